//! Turns a probe's or a scanner's crate, or a core module from any compiler, into `NAME.wasm`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use whichgpu_config::files::read_named;
use whichgpu_core::limits;
use whichgpu_sandbox::Sandbox;

use crate::{componentize, source_map};

const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Returns the file that it wrote, which is named as the probe names itself.
pub fn build(source: &Path, output: Option<&Path>, sandbox: &Sandbox) -> Result<PathBuf> {
    let (module, folder) =
        if source.is_dir() { (compile(source)?, source) } else { (source.into(), source.parent().unwrap_or(source)) };
    let component = componentize::wrap(if source.is_dir() {
        let own_crate = module.file_stem().unwrap_or_default().to_string_lossy();
        source_map::replace_debug_info(&fs::read(&module)?, &own_crate)
            .context("cannot read the module that cargo built")?
    } else {
        read_named(&module, limits::PROBE_FILE)?
    })?;
    let name = sandbox.load_unsaved(source, component.clone())?.describe()?.name;
    crate::scaffold::check_name(&name)?;

    let path = output.map_or_else(|| folder.join(format!("{name}.wasm")), PathBuf::from);
    ensure!(
        !path.canonicalize().is_ok_and(|path| module.canonicalize().is_ok_and(|module| module == path)),
        "{} would overwrite its own source; give --output",
        path.display()
    );
    fs::write(&path, component).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Returns the core module that cargo built.
fn compile(folder: &Path) -> Result<PathBuf> {
    ensure!(
        folder.join("Cargo.toml").exists(),
        "{} holds no Cargo.toml; `whichgpu probe new NAME` starts a probe",
        folder.display()
    );
    let built = Command::new("cargo")
        .current_dir(folder)
        .args(["build", "--release", "--target", WASM_TARGET, "--message-format=json-render-diagnostics"])
        // For the outline, which takes its place.
        .envs([("CARGO_PROFILE_RELEASE_DEBUG", "limited"), ("CARGO_PROFILE_RELEASE_STRIP", "none")])
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(
        built.status.success(),
        "cargo could not build the probe; if it lacks the target, run `rustup target add {WASM_TARGET}`"
    );
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().map_while(Result::ok);
    let files = messages.filter_map(|message| message["filenames"].as_array().cloned()).flatten();
    let module =
        files.filter_map(|file| file.as_str().filter(|name| name.ends_with(".wasm")).map(PathBuf::from)).last();
    module.context("cargo built no .wasm: the crate needs `crate-type = [\"cdylib\"]`")
}
