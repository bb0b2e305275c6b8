//! Compiles a plugin. Cranelift cannot be stopped, and some code costs it the square of its size.

#[cfg(unix)]
mod child;
#[cfg(unix)]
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
    within_limits(work, wasm, time, config).map(Some)
}

#[cfg(unix)]
fn within_limits(work: impl Fn() -> Result<Vec<u8>>, wasm: &[u8], time: Duration, config: &Config) -> Result<Vec<u8>> {
    if !config.no_exec
        && let Ok(child) = child::Child::start(&work, time)
    {
        return child.result();
    }
    anyhow::ensure!(
        cost::looks_low(wasm).context(INVALID)?,
        "compiling it may be costly, and needs a process of its own; `whichgpu cache fill` compiles it beforehand"
    );
    work()
}

#[cfg(not(unix))]
fn within_limits(work: impl Fn() -> Result<Vec<u8>>, _: &[u8], _: Duration, _: &Config) -> Result<Vec<u8>> {
    work()
}
