//! Compiles the components to machine code, compresses that, and writes the Rust that `src/builtin.rs` includes.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::Result;
use wasmtime::Engine;

use crate::probes::Probe;
use crate::sources::Sources;
use crate::{calls, settings};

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
    // A program that leaves out all features wants to be small, and only scanning is too slow without native code.
    let has_feature = env::var_os("CARGO_FEATURE_NATIVE_PROBES").is_some();
    let runs_natively =
        |probe: &&Probe| native.is_some() && (probe.is_scanner() || (has_feature && !probe.is_interpreted));
    let (all, natives) = (Vec::from_iter(probes), Vec::from_iter(probes.iter().filter(runs_natively)));
    let mut rust = thread::scope(|scope| -> Result<String> {
        let Some(native) = &native else { return statics("PULLEY", &pulley, &all, folder) };
        let thread = scope.spawn(|| statics("NATIVE", native, &natives, folder));
        Ok(statics("PULLEY", &pulley, &all, folder)? + &thread.join().expect("precompiling panicked")?)
    })?;

    // Scanners have a table of their own, and another without code, so that a program that scans nothing lacks it.
    let (mut parsers, mut scanners) = (String::new(), String::new());
    // The components themselves go into one stream, since they are much alike. Only the kit links it.
    let mut archive = Vec::new();
    for (index, probe @ Probe { name, version, sha256, named, keywords, .. }) in probes.iter().enumerate() {
        let native = natives.iter().position(|own| own.name == *name);
        let native = native.map_or("None".into(), |index| format!("Some(&NATIVE_{index})"));
        let keywords = keywords.as_ref().map_or("None".into(), |keywords| format!("Some(&{keywords:?})"));
        let archived = archive.len()..archive.len() + named.len();
        archive.extend(named);
        writeln!(
            if probe.is_scanner() { &mut scanners } else { &mut parsers },
            "Builtin {{ name: {name:?}, version: {version:?}, sha256: {sha256:?}, keywords: {keywords}, \
             native: {native}, pulley: &PULLEY_{index}, archived: {archived:?} }},"
        )?;
    }
    writeln!(rust, "pub static BUILTINS: &[Builtin] = &[\n{parsers}];")?;
    writeln!(rust, "pub static SCANNERS: &[Builtin] = &[\n{scanners}];")?;
    let versions = probes.iter().filter(|probe| probe.is_scanner()).map(|probe| (&probe.name, &probe.version));
    writeln!(rust, "pub static SCANNER_VERSIONS: &[(&str, &str)] = &{:?};", Vec::from_iter(versions))?;
    writeln!(rust, "static ARCHIVE: Embedded = {};", compressed(archive, None, false, folder)?)?;
    Ok(rust)
}

/// The files that `probe new` copies from, as one stream. Only the kit links it.
pub fn source_table(sources: &Sources, folder: &Path) -> Result<String> {
    let (mut places, mut archive) = (Vec::new(), Vec::new());
    for (path, content) in &sources.files {
        places.push((path, archive.len()..archive.len() + content.len()));
        archive.extend(content);
    }
    let mut rust = format!("static SOURCES: &[(&str, Range<usize>)] = &{places:?};\n");
    writeln!(rust, "static SOURCE_ARCHIVE: Embedded = {};", compressed(archive, None, false, folder)?)?;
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
fn statics(prefix: &str, engine: &Engine, probes: &[&Probe], folder: &Path) -> Result<String> {
    let mut paths = Vec::new();
    for probe in probes {
        let path = folder.join(format!("{}-{}", probe.sha256, fingerprint(engine)));
        paths.push(make_once(path, || Ok(engine.precompile_component(&probe.component)?))?);
    }
    let is_x86 = !engine.is_pulley() && env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64";
    let mut rust = String::new();
    for (index, (probe, path)) in probes.iter().zip(&paths).enumerate() {
        let value = if probe.is_uncompressed && !engine.is_pulley() {
            format!("native_code!({path:?})")
        } else {
            let base = dictionary_of(index, probes).map(|base| (format!("{prefix}_{base}"), paths[base].as_path()));
            compressed(fs::read(path)?, base, is_x86, folder)?
        };
        writeln!(rust, "static {prefix}_{index}: Embedded = {value};")?;
    }
    Ok(rust)
}

/// Most of a probe is the SDK and Rust's library, so another's code makes a good dictionary. That is the first probe
/// with the same JSON parser, or else the largest of those that are at hand without decompressing.
fn dictionary_of(index: usize, probes: &[&Probe]) -> Option<usize> {
    if probes[index].reads_json
        && let Some(earlier) = probes[..index].iter().position(|probe| probe.reads_json)
    {
        return Some(earlier);
    }
    let uncompressed = probes.iter().enumerate().filter(|(_, probe)| probe.is_uncompressed);
    let (largest, _) = uncompressed.max_by_key(|(_, probe)| probe.component.len())?;
    if largest == index { None } else { Some(largest) }
}

/// An `Embedded::Compressed`. `base` is the static and the file of its dictionary.
fn compressed(mut bytes: Vec<u8>, base: Option<(String, &Path)>, has_x86_calls: bool, folder: &Path) -> Result<String> {
    let (base, dictionary) = match base {
        Some((name, path)) => (format!("Some(&{name})"), fs::read(path)?),
        None => ("None".into(), Vec::new()),
    };
    if has_x86_calls {
        calls::convert(&mut bytes, u32::wrapping_add);
    }
    // A build script's zstd is not optimised, and only a release needs its best.
    let level = if env::var("PROFILE")? == "release" { 19 } else { 1 };
    let path = folder.join(format!("{}.{level}.zst", hash((&bytes, &dictionary))));
    let path = make_once(path, || {
        let mut output = Vec::with_capacity(zstd::zstd_safe::compress_bound(bytes.len()));
        let outcome = zstd::zstd_safe::CCtx::create().compress_using_dict(&mut output, &bytes, &dictionary, level);
        outcome.map_err(|code| anyhow::anyhow!(zstd::zstd_safe::get_error_name(code)))?;
        Ok(output)
    })?;
    let fields = format!("size: {}, base: {base}, has_x86_calls: {has_x86_calls}", bytes.len());
    Ok(format!("Embedded::Compressed {{ bytes: include_bytes!({path:?}), {fields} }}"))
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
