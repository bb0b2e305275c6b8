//! Finds the built-in probes and scanners, and makes a WebAssembly component of each.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use toml::Value;
use wasmparser::{Parser, Payload};

use crate::settings::sha256;
use crate::sources::{Sources, read};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// A folder of `NAME.wasm` components to embed instead of building them.
const PREBUILT: &str = "WHICHGPU_PREBUILT_PROBES";

#[derive(Default)]
pub struct Probe {
    pub name: String,
    pub version: String,
    /// Whether its native code is embedded ready to run, because ordinary runs need it.
    pub is_uncompressed: bool,
    /// Whether it has no native code, because its input is rare and short.
    pub is_interpreted: bool,
    pub reads_json: bool,
    pub keywords: Option<Vec<String>>,
    pub component: Vec<u8>,
    /// The component with its functions' names, for the kit.
    pub named: Vec<u8>,
    pub sha256: String,
}

impl Probe {
    pub fn is_scanner(&self) -> bool {
        self.name.starts_with("scan-")
    }
}

/// In the order of their names. What is built goes below `work`.
pub fn load(sources: &Sources, work: &Path) -> Result<Vec<Probe>> {
    let mut probes = list(sources)?;

    println!("cargo::rerun-if-env-changed={PREBUILT}");
    if let Some(folder) = env::var_os(PREBUILT) {
        println!("cargo::rerun-if-changed={}", folder.display());
        for probe in &mut probes {
            probe.component = read(&Path::new(&folder).join(format!("{}.wasm", probe.name)))?;
            (probe.named, probe.sha256) = (probe.component.clone(), sha256(&probe.component));
        }
        return Ok(probes);
    }
    // `make crates` adds these to the package, so that its users need no WebAssembly target.
    let packaged = sources.root.join("modules");
    let modules =
        if !sources.is_checkout && packaged.is_dir() { packaged } else { build_modules(sources, work, &probes)? };
    fs::create_dir_all(work.join("components"))?;
    for probe in &mut probes {
        let module = read(&modules.join(format!("{}.wasm", probe.name.replace('-', "_"))))?;
        probe.component = wit_component::ComponentEncoder::default().module(&without_names(&module)?)?.encode()?;
        probe.named = wit_component::ComponentEncoder::default().module(&module)?.encode()?;
        probe.sha256 = sha256(&probe.component);
        // From here a packager can ship them.
        fs::write(work.join(format!("components/{}.wasm", probe.name)), &probe.component)?;
    }
    Ok(probes)
}

/// The crates that are components, without their code. The others are libraries, such as the SDK.
fn list(sources: &Sources) -> Result<Vec<Probe>> {
    let mut probes = Vec::new();
    for (path, content) in &sources.files {
        let ["probes", name, "Cargo.toml"] = Vec::from_iter(path.split('/'))[..] else { continue };
        let manifest: Value = toml::from_slice(content).with_context(|| format!("cannot read {path}"))?;
        if !lists(&manifest, "lib.crate-type", "cdylib") {
            continue;
        }
        let version = lookup(&manifest, "package.version").and_then(Value::as_str);
        probes.push(Probe {
            version: version.with_context(|| format!("the probe {name} needs a version of its own"))?.into(),
            name: name.into(),
            is_uncompressed: lookup(&manifest, "package.metadata.whichgpu.uncompressed") == Some(&true.into()),
            is_interpreted: lookup(&manifest, "package.metadata.whichgpu.interpreted") == Some(&true.into()),
            keywords: lookup(&manifest, "package.metadata.whichgpu.keywords")
                .cloned()
                .map(Value::try_into)
                .transpose()?,
            reads_json: lists(&manifest, "dependencies.whichgpu-probe.features", "json"),
            ..Probe::default()
        });
    }
    probes.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(probes)
}

fn lookup<'a>(manifest: &'a Value, dotted_key: &str) -> Option<&'a Value> {
    dotted_key.split('.').try_fold(manifest, Value::get)
}

fn lists(manifest: &Value, dotted_key: &str, item: &str) -> bool {
    matches!(lookup(manifest, dotted_key), Some(Value::Array(items)) if items.contains(&item.into()))
}

/// Runs a nested cargo, and returns the folder in which it has left the modules.
fn build_modules(sources: &Sources, work: &Path, probes: &[Probe]) -> Result<PathBuf> {
    let libraries =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    ensure!(
        Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir(),
        "the probes need Rust's WebAssembly target. Add it with:\n\n    rustup target add {WASM_TARGET}\n"
    );
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--profile", "probe", "--target", WASM_TARGET]);
    let workspace = if sources.is_checkout { sources.root.clone() } else { work.join("workspace") };
    if sources.is_checkout {
        cargo.arg("--locked");
    } else {
        // Here cargo must drop the host's crates from the lock file. It keeps the versions of the rest.
        sources.write_workspace(&workspace)?;
    }
    cargo.current_dir(&workspace);
    cargo.args(probes.iter().map(|probe| format!("--package={}", probe.name)));
    // A separate build folder would be the outer cargo's, which is locked.
    cargo.arg("--target-dir").arg(work).env("CARGO_BUILD_BUILD_DIR", work);
    // The probes' profile inherits from the release's, which a packager's variables would change.
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("CARGO_PROFILE_") {
            cargo.env_remove(name);
        }
    }
    // A panic's message names its source file, which would make a probe's bytes depend on where it was built.
    let mut flags = format!("--remap-path-prefix={}=/whichgpu", workspace.display());
    if let Ok(cargo_home) = env::var("CARGO_HOME") {
        flags += &format!("\x1f--remap-path-prefix={cargo_home}/registry=/cargo/registry");
    }
    // This also displaces the flags and wrappers that are meant for the host, which would break the wasm build.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env_remove("RUSTC_WORKSPACE_WRAPPER");
    let hint = format!("hint: to build offline, name a folder of built probes in {PREBUILT}");
    ensure!(cargo.status()?.success(), "the probes did not build\n{hint}");
    Ok(work.join(WASM_TARGET).join("probe"))
}

fn without_names(module: &[u8]) -> Result<Vec<u8>> {
    let mut stripped = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let holds_names = matches!(&payload, Payload::CustomSection(section) if section.name() == "name");
        if !holds_names && let Some((id, range)) = payload.as_section() {
            stripped.section(&wasm_encoder::RawSection { id, data: &module[range] });
        }
    }
    Ok(stripped.finish())
}
