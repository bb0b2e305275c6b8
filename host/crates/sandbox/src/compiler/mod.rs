//! Compiles a plugin. Cranelift cannot be stopped, and some code costs it the square of its size.

#[cfg(unix)]
mod child;
mod cost;

use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::Engine;
use whichgpu_config::Config;

use crate::settings;

const INVALID: &str = "it is truncated or is not a valid component";

/// None if Cranelift cannot compile for `target`.
pub fn compile(target: &str, wasm: &[u8], time: Duration, config: &Config) -> Result<Option<Vec<u8>>> {
    let Ok(engine) = settings::config(target).and_then(|settings| Ok(Engine::new(&settings)?)) else {
        return Ok(None);
    };
    let work = || engine.precompile_component(wasm).map_err(anyhow::Error::from).context(INVALID);
    let code = if cost::is_surely_low(wasm).context(INVALID)? { work() } else { within_limits(work, time, config) };
    code.map(Some)
}

#[cfg(unix)]
fn within_limits(work: impl FnOnce() -> Result<Vec<u8>>, time: Duration, config: &Config) -> Result<Vec<u8>> {
    const NEEDS_A_PROCESS: &str =
        "compiling it may be costly, and needs a process of its own; `whichgpu cache fill` compiles it beforehand";

    anyhow::ensure!(!config.no_exec, NEEDS_A_PROCESS);
    child::Child::start(work, time).context(NEEDS_A_PROCESS)?.result()
}

#[cfg(not(unix))]
fn within_limits(work: impl FnOnce() -> Result<Vec<u8>>, _: Duration, _: &Config) -> Result<Vec<u8>> {
    work()
}
