//! Builds the probes for WebAssembly, precompiles them, and writes the table that embeds them.

#[path = "src/settings.rs"]
mod settings;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use wasmtime::Engine;
use zstd::zstd_safe;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// A folder of `NAME.wasm` components to embed instead of building them.
const PREBUILT: &str = "WHICHGPU_PREBUILT_PROBES";
/// A folder to which to copy the built probes, for a packaged crate to carry.
const EXPORT: &str = "WHICHGPU_EXPORT_PROBES";
/// Where a packaged crate has those, since it has no workspace to build them from.
const BUNDLE: &str = "bundled/probes";
const BUNDLED_VERSIONS: &str = "versions.toml";
/// What the probes are built from.
const SOURCES: [&str; 4] = ["Cargo.toml", "Cargo.lock", "probes", "wit"];
/// These read files on every run, so their native code is ready to run. The others follow a tool,
/// which takes far longer than decompressing them.
const KEPT_PLAIN: [&str; 3] = ["kfd-topology", "nvidia-procfs", "pci-sysfs"];
/// Most of a probe is the SDK and Rust's library, so it is compressed with another one as the dictionary.
const COMMON_BASE: &str = "pci-sysfs";
/// These also share a JSON parser, and the first is the base of the others.
const JSON_READERS: [&str; 6] =
    ["parse-amd-smi", "parse-clinfo", "parse-rocm-smi", "parse-system-profiler", "parse-windows-cim", "versions"];
/// The folders of `probes/` that are no component.
const SDKS: [&str; 2] = ["sdk", "scanner-sdk"];
/// Scanners have a table of their own, so that a program that scans nothing does not carry them.
const SCANNER_PREFIX: &str = "scan-";

/// Each probe's version, by its name.
type Versions = BTreeMap<String, String>;

struct Probe {
    name: String,
    version: String,
    component: Vec<u8>,
    /// The same with its functions' names, for the kit.
    named: Vec<u8>,
    sha256: String,
}

impl Probe {
    fn new(name: &str, version: &str, component: Vec<u8>, named: Vec<u8>) -> Self {
        Self { name: name.into(), version: version.into(), sha256: settings::sha256(&component), component, named }
    }
}

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error:#}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    println!("cargo::rerun-if-env-changed={EXPORT}");
    println!("cargo::rustc-env=WHICHGPU_TARGET={}", env::var("TARGET")?);

    let bundle = package.join(BUNDLE);
    let (probes, folder) = if bundle.is_dir() {
        (bundled_probes(&bundle)?, out.join("precompiled"))
    } else {
        let workspace = package.ancestors().nth(3).context("no workspace")?;
        ensure!(workspace.join("probes/sdk").is_dir(), "this package lacks its probes; `make crates` adds them");
        // Above PROFILE/build/PACKAGE/out, so that all profiles share it.
        let shared = out.ancestors().nth(4).context("no target folder")?.join("probes");
        (workspace_probes(workspace, &shared)?, shared.join("precompiled"))
    };

    let pulley = Compiler::new(settings::pulley_target(
        env::var("CARGO_CFG_TARGET_POINTER_WIDTH")? == "64",
        env::var("CARGO_CFG_TARGET_ENDIAN")? == "big",
    ))?;
    println!("cargo::rustc-env=WHICHGPU_ENGINE_FINGERPRINT={}", pulley.fingerprint);
    // Cranelift may have no back end for the target; Pulley then serves alone.
    let target = env::var("TARGET")?;
    let native = if settings::may_run_natively(&target) { Compiler::new(&target).ok() } else { None };
    fs::create_dir_all(&folder)?;
    let (native, pulley) = thread::scope(|scope| {
        let native = scope.spawn(|| native.map(|native| native.embed_all(&probes, &folder)).transpose());
        let pulley = pulley.embed_all(&probes, &folder);
        (native.join().expect("precompiling panicked"), pulley)
    });
    let (native, pulley) = (native?, pulley?);

    let (scanners, parsers): (Vec<&Probe>, _) = probes.iter().partition(|probe| probe.name.starts_with(SCANNER_PREFIX));
    let tables = [table("BUILTINS", &parsers, native.is_some())?, table("SCANNERS", &scanners, native.is_some())?];
    let items = [native.unwrap_or_default(), pulley, tables.concat(), archive(&probes, &folder)?];
    Ok(fs::write(out.join("builtins.rs"), items.concat())?)
}

fn bundled_probes(bundle: &Path) -> Result<Vec<Probe>> {
    println!("cargo::rerun-if-changed={}", bundle.display());
    let versions: Versions = toml::from_slice(&read(&bundle.join(BUNDLED_VERSIONS))?)?;
    wrap_modules(bundle, &versions)
}

fn workspace_probes(workspace: &Path, shared: &Path) -> Result<Vec<Probe>> {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    let versions = probe_versions(workspace)?;
    if let Some(folder) = env::var_os(PREBUILT) {
        return prebuilt_probes(Path::new(&folder), &versions);
    }
    let modules = build_modules(workspace, shared, &versions)?;
    if let Some(bundle) = env::var_os(EXPORT) {
        export(&modules, &versions, Path::new(&bundle))?;
    }
    let probes = wrap_modules(&modules, &versions)?;
    // From here a packager can ship them.
    let components = shared.join("components");
    fs::create_dir_all(&components)?;
    for probe in &probes {
        fs::write(components.join(format!("{}.wasm", probe.name)), &probe.component)?;
    }
    Ok(probes)
}

fn prebuilt_probes(folder: &Path, versions: &Versions) -> Result<Vec<Probe>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut probes = Vec::new();
    for (name, version) in versions {
        let component = read(&folder.join(format!("{name}.wasm")))?;
        probes.push(Probe::new(name, version, component.clone(), component));
    }
    Ok(probes)
}

fn export(modules: &Path, versions: &Versions, bundle: &Path) -> Result<()> {
    fs::create_dir_all(bundle)?;
    for name in versions.keys() {
        fs::copy(modules.join(module_file(name)), bundle.join(module_file(name)))?;
    }
    Ok(fs::write(bundle.join(BUNDLED_VERSIONS), toml::to_string(versions)?)?)
}

fn version_of(workspace: &Path, name: &str) -> Result<String> {
    let manifest: toml::Table = toml::from_slice(&read(&workspace.join("probes").join(name).join("Cargo.toml"))?)?;
    let version = manifest.get("package").and_then(|package| package.get("version")?.as_str());
    Ok(version.with_context(|| format!("the probe {name} needs a version of its own"))?.into())
}

/// All components in one stream, since they are much alike. A program without the kit does not link it.
fn archive(probes: &[Probe], folder: &Path) -> Result<String> {
    let (mut all, mut parts) = (Vec::new(), Vec::new());
    for probe in probes {
        parts.push((&probe.name, all.len()..all.len() + probe.named.len()));
        all.extend(&probe.named);
    }
    let level = compression_level()?;
    let path = folder.join(format!("{}.{level}.zst", settings::sha256(&all)));
    make_once(&path, || compress(&all, &[], level))?;
    let bytes = format!("Embedded::Compressed {{ bytes: include_bytes!({path:?}), size: {}, base: None }}", all.len());
    Ok(format!("static ARCHIVE: Embedded = {bytes};\nstatic ARCHIVED: &[(&str, Range<usize>)] = &{parts:?};\n"))
}

/// A build script's zstd is not optimised, and only a release needs its best.
fn compression_level() -> Result<i32> {
    Ok(if env::var("PROFILE")? == "release" { 19 } else { 1 })
}

fn table(title: &str, probes: &[&Probe], has_native: bool) -> Result<String> {
    let mut table = format!("pub static {title}: &[Builtin] = &[\n");
    for Probe { name, version, sha256, .. } in probes {
        let native = if has_native { format!("Some(&{})", static_name(name, false)) } else { "None".into() };
        let pulley = static_name(name, true);
        let identity = format!("name: {name:?}, version: {version:?}, sha256: {sha256:?}");
        writeln!(table, "Builtin {{ {identity}, native: {native}, pulley: &{pulley} }},")?;
    }
    Ok(table + "];\n")
}

fn static_name(probe: &str, is_pulley: bool) -> String {
    format!("{}_{}", if is_pulley { "PULLEY" } else { "NATIVE" }, probe.replace('-', "_").to_uppercase())
}

fn base_of<'a>(probe: &Probe, probes: &'a [Probe]) -> Option<&'a Probe> {
    let name = if JSON_READERS[1..].contains(&probe.name.as_str()) { JSON_READERS[0] } else { COMMON_BASE };
    probes.iter().find(|base| base.name == name && base.name != probe.name)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn probe_versions(workspace: &Path) -> Result<Versions> {
    let mut versions = Versions::new();
    for entry in fs::read_dir(workspace.join("probes"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !SDKS.contains(&name.as_str()) && entry.path().join("Cargo.toml").exists() {
            let version = version_of(workspace, &name)?;
            versions.insert(name, version);
        }
    }
    Ok(versions)
}

/// Returns the folder in which cargo has left them.
fn build_modules(workspace: &Path, shared: &Path, versions: &Versions) -> Result<PathBuf> {
    let libraries =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    ensure!(
        Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir(),
        "the probes need Rust's WebAssembly target. Add it with:\n\n    rustup target add {WASM_TARGET}\n"
    );
    let mut cargo = Command::new(env::var("CARGO")?);
    // The probes' profile inherits from the release's, which a packager's variables would change.
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PROFILE_")) {
        cargo.env_remove(name);
    }
    let status = cargo
        .current_dir(workspace)
        .args(["build", "--locked", "--profile", "probe", "--target", WASM_TARGET])
        .args(versions.keys().map(|name| format!("--package={name}")))
        .arg("--target-dir")
        .arg(shared)
        // A separate build folder would be the outer cargo's, which is locked.
        .env("CARGO_BUILD_BUILD_DIR", shared)
        // Flags and wrappers meant for the host, even from a config file, break the wasm build.
        .env("CARGO_ENCODED_RUSTFLAGS", path_remappings(workspace))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the probes did not build");
    Ok(shared.join(WASM_TARGET).join("probe"))
}

/// A panic's message names its source file, which would make a probe's bytes depend on where it was built.
fn path_remappings(workspace: &Path) -> String {
    let mut flags = vec![format!("--remap-path-prefix={}=/whichgpu", workspace.display())];
    if let Ok(cargo_home) = env::var("CARGO_HOME") {
        flags.push(format!("--remap-path-prefix={cargo_home}/registry=/cargo/registry"));
    }
    flags.join("\x1f")
}

fn module_file(probe: &str) -> String {
    format!("{}.wasm", probe.replace('-', "_"))
}

fn wrap_modules(modules: &Path, versions: &Versions) -> Result<Vec<Probe>> {
    let encode = |module: &[u8]| wit_component::ComponentEncoder::default().module(module)?.encode();
    let mut probes = Vec::new();
    for (name, version) in versions {
        let module = read(&modules.join(module_file(name)))?;
        probes.push(Probe::new(name, version, encode(&without_names(&module)?)?, encode(&module)?));
    }
    Ok(probes)
}

fn without_names(module: &[u8]) -> Result<Vec<u8>> {
    let mut stripped = wasm_encoder::Module::new();
    for payload in wasmparser::Parser::new(0).parse_all(module) {
        let payload = payload?;
        let holds_names = matches!(&payload, wasmparser::Payload::CustomSection(section) if section.name() == "name");
        if let Some((id, range)) = payload.as_section().filter(|_| !holds_names) {
            stripped.section(&wasm_encoder::RawSection { id, data: &module[range] });
        }
    }
    Ok(stripped.finish())
}

struct Compiler {
    engine: Engine,
    /// Changes with whatever would change its code.
    fingerprint: String,
}

impl Compiler {
    fn new(target: &str) -> Result<Self> {
        let engine = Engine::new(&settings::config(target)?)?;
        let mut hasher = DefaultHasher::new();
        (include_str!("src/settings.rs"), engine.precompile_compatibility_hash()).hash(&mut hasher);
        Ok(Self { fingerprint: format!("{:016x}", hasher.finish()), engine })
    }

    /// For each probe, a static of the type `Embedded`.
    fn embed_all(&self, probes: &[Probe], folder: &Path) -> Result<String> {
        let item = |probe: &Probe| {
            let code = self.embed(probe, base_of(probe, probes), folder)?;
            Ok(format!("static {}: Embedded = {code};\n", static_name(&probe.name, self.engine.is_pulley())))
        };
        probes.iter().map(item).collect()
    }

    fn embed(&self, probe: &Probe, base: Option<&Probe>, folder: &Path) -> Result<String> {
        let plain = self.precompile(probe, folder)?;
        if !self.engine.is_pulley() && KEPT_PLAIN.contains(&probe.name.as_str()) {
            return Ok(format!("native_code!({plain:?})"));
        }
        let level = compression_level()?;
        let compressed = plain.with_extension(format!("{level}-{:.16}.zst", base.map_or("", |base| &base.sha256)));
        make_once(&compressed, || {
            let dictionary = base.map(|base| read(&self.precompile(base, folder)?)).transpose()?;
            compress(&read(&plain)?, &dictionary.unwrap_or_default(), level)
        })?;
        let base =
            base.map_or("None".into(), |base| format!("Some(&{})", static_name(&base.name, self.engine.is_pulley())));
        let size = plain.metadata()?.len();
        Ok(format!("Embedded::Compressed {{ bytes: include_bytes!({compressed:?}), size: {size}, base: {base} }}"))
    }

    fn precompile(&self, probe: &Probe, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(format!("{}-{}", probe.sha256, self.fingerprint));
        make_once(&path, || Ok(self.engine.precompile_component(&probe.component)?))?;
        Ok(path)
    }
}

fn compress(code: &[u8], dictionary: &[u8], level: i32) -> Result<Vec<u8>> {
    let mut compressed = Vec::with_capacity(zstd_safe::compress_bound(code.len()));
    zstd_safe::CCtx::create()
        .compress_using_dict(&mut compressed, code, dictionary, level)
        .map_err(|error| anyhow::anyhow!(zstd_safe::get_error_name(error)))?;
    Ok(compressed)
}

/// Keeps what an earlier build made: an unoptimised Cranelift takes seconds for each probe.
fn make_once(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    if !path.exists() {
        let draft = path.with_extension(std::process::id().to_string());
        fs::write(&draft, make()?)?;
        fs::rename(draft, path)?;
    }
    Ok(())
}
