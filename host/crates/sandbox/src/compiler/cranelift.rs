//! The call of the compiler itself, with no limit on what it costs.

use anyhow::{Context, Result};
use wasmtime::Engine;

use crate::settings;

pub const INVALID: &str = "it is truncated or is not a valid component";

/// An error if Cranelift cannot compile for `target`.
pub fn engine(target: &str) -> Result<Engine> {
    Ok(Engine::new(&settings::config(target)?)?)
}

pub fn compile(engine: &Engine, wasm: &[u8]) -> Result<Vec<u8>> {
    engine.precompile_component(wasm).map_err(anyhow::Error::from).context(INVALID)
}
