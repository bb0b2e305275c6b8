//! Compiles the components to machine code, compresses that, and writes the Rust that `src/builtin.rs` includes.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::Result;
use wasmtime::Engine;

use crate::probes::Probe;
use crate::settings;

/// The files that the Rust includes are kept in `folder`.
pub fn tables(probes: &[Probe], folder: &Path) -> Result<String> {
    fs::create_dir_all(folder)?;
    let target = env::var("TARGET")?;
    let is_64_bit = env::var("CARGO_CFG_TARGET_POINTER_WIDTH")? == "64";
    let pulley = engine(settings::pulley_target(is_64_bit, env::var("CARGO_CFG_TARGET_ENDIAN")? == "big"))?;
    // Cranelift may have no back end for the target; Pulley then serves alone.
    let native = if settings::may_run_natively(&target) { engine(&target).ok() } else { None };
    println!("cargo::rustc-env=WHICHGPU_TARGET={target}");
    println!("cargo::rustc-env=WHICHGPU_ENGINE_FINGERPRINT={}", fingerprint(&pulley));
    let mut rust = thread::scope(|scope| -> Result<String> {
        let Some(native) = &native else { return statics("PULLEY", &pulley, probes, folder) };
        let thread = scope.spawn(|| statics("NATIVE", native, probes, folder));
        Ok(statics("PULLEY", &pulley, probes, folder)? + &thread.join().expect("precompiling panicked")?)
    })?;

    // Scanners have a table of their own, so that a program that scans nothing does not carry them.
    let (mut parsers, mut scanners) = (String::new(), String::new());
    // The components themselves go into one stream, since they are much alike. Only the kit links it.
    let mut archive = Vec::new();
    for (index, Probe { name, version, sha256, named, .. }) in probes.iter().enumerate() {
        let native = if native.is_some() { format!("Some(&NATIVE_{index})") } else { "None".into() };
        let archived = archive.len()..archive.len() + named.len();
        archive.extend(named);
        writeln!(
            if name.starts_with("scan-") { &mut scanners } else { &mut parsers },
            "Builtin {{ name: {name:?}, version: {version:?}, sha256: {sha256:?}, \
             native: {native}, pulley: &PULLEY_{index}, archived: {archived:?} }},"
        )?;
    }
    writeln!(rust, "pub static BUILTINS: &[Builtin] = &[\n{parsers}];")?;
    writeln!(rust, "pub static SCANNERS: &[Builtin] = &[\n{scanners}];")?;
    writeln!(rust, "static ARCHIVE: Embedded = {};", compressed(&archive, &[], "None", folder)?)?;
    Ok(rust)
}

fn engine(target: &str) -> Result<Engine> {
    Ok(Engine::new(&settings::config(target)?)?)
}

/// Changes with whatever would change the engine's code.
fn fingerprint(engine: &Engine) -> String {
    hash((include_str!("../src/settings.rs"), engine.precompile_compatibility_hash()))
}

fn hash(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}

/// For each probe, a static `PREFIX_INDEX` with its code.
fn statics(prefix: &str, engine: &Engine, probes: &[Probe], folder: &Path) -> Result<String> {
    let mut paths = Vec::new();
    for probe in probes {
        let path = folder.join(format!("{}-{}", probe.sha256, fingerprint(engine)));
        paths.push(make_once(path, || Ok(engine.precompile_component(&probe.component)?))?);
    }
    let mut rust = String::new();
    for (index, (probe, path)) in probes.iter().zip(&paths).enumerate() {
        let value = match dictionary_of(index, probes) {
            _ if probe.is_uncompressed && !engine.is_pulley() => format!("native_code!({path:?})"),
            Some(base) => {
                compressed(&fs::read(path)?, &fs::read(&paths[base])?, &format!("Some(&{prefix}_{base})"), folder)?
            }
            None => compressed(&fs::read(path)?, &[], "None", folder)?,
        };
        writeln!(rust, "static {prefix}_{index}: Embedded = {value};")?;
    }
    Ok(rust)
}

/// Most of a probe is the SDK and Rust's library, so another's code makes a good dictionary. That is the first probe
/// with the same JSON parser, or else the largest of those that are at hand without decompressing.
fn dictionary_of(index: usize, probes: &[Probe]) -> Option<usize> {
    if probes[index].reads_json
        && let Some(earlier) = probes[..index].iter().position(|probe| probe.reads_json)
    {
        return Some(earlier);
    }
    let uncompressed = probes.iter().enumerate().filter(|(_, probe)| probe.is_uncompressed);
    let (largest, _) = uncompressed.max_by_key(|(_, probe)| probe.component.len())?;
    if largest == index { None } else { Some(largest) }
}

/// An `Embedded::Compressed`, in which `base` is the Rust for the dictionary.
fn compressed(bytes: &[u8], dictionary: &[u8], base: &str, folder: &Path) -> Result<String> {
    // A build script's zstd is not optimised, and only a release needs its best.
    let level = if env::var("PROFILE")? == "release" { 19 } else { 1 };
    let path = folder.join(format!("{}.{level}.zst", hash((bytes, dictionary))));
    let path = make_once(path, || {
        let mut output = Vec::with_capacity(zstd::zstd_safe::compress_bound(bytes.len()));
        let outcome = zstd::zstd_safe::CCtx::create().compress_using_dict(&mut output, bytes, dictionary, level);
        outcome.map_err(|code| anyhow::anyhow!(zstd::zstd_safe::get_error_name(code)))?;
        Ok(output)
    })?;
    Ok(format!("Embedded::Compressed {{ bytes: include_bytes!({path:?}), size: {}, base: {base} }}", bytes.len()))
}

/// Keeps what an earlier build made: an unoptimised Cranelift takes seconds for each probe.
fn make_once(path: PathBuf, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<PathBuf> {
    if !path.exists() {
        let draft = path.with_extension(std::process::id().to_string());
        fs::write(&draft, make()?)?;
        fs::rename(draft, &path)?;
    }
    Ok(path)
}
