//! Turns a probe into code that can run: native where the system allows it, and otherwise Pulley's.

use std::cell::{Cell, OnceCell};

use anyhow::{Result, bail};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::source::Source;
use super::{cache, settings};
use crate::config::Config;

pub struct Loader {
    try_native: Cell<bool>,
    native: OnceCell<Option<Engine>>,
    pulley: OnceCell<Engine>,
}

impl Loader {
    pub fn new(no_jit: bool) -> Self {
        Self { try_native: Cell::new(!no_jit), native: OnceCell::new(), pulley: OnceCell::new() }
    }

    pub fn load(&self, source: &Source, config: &Config) -> Result<Component> {
        let native =
            self.try_native.get().then(|| self.native.get_or_init(|| settings::engine(env!("WHICHGPU_TARGET")).ok()));
        if let Some(Some(engine)) = native {
            let loaded = match source {
                Source::Builtin(builtin) => builtin.native.map(|code| deserialize(engine, code)),
                Source::File { wasm, sha256, .. } => Some(deserialize(engine, &compile(engine, wasm, sha256, config)?)),
            };
            match loaded {
                Some(Ok(component)) => return Ok(component),
                // Sound code that does not load means that executable memory is denied.
                _ => self.try_native.set(false),
            }
        }
        let engine = match self.pulley.get() {
            Some(engine) => engine,
            None => {
                let engine = settings::engine(settings::pulley_target(
                    cfg!(target_pointer_width = "64"),
                    cfg!(target_endian = "big"),
                ))?;
                self.pulley.get_or_init(|| engine)
            }
        };
        match source {
            Source::Builtin(builtin) => deserialize(engine, builtin.pulley),
            Source::File { wasm, sha256, .. } => deserialize(engine, &compile(engine, wasm, sha256, config)?),
        }
    }
}

fn compile(engine: &Engine, wasm: &[u8], sha256: &str, config: &Config) -> Result<Vec<u8>> {
    match wasm {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("it is a core module, not a component; `whichgpu probe build FILE` wraps one")
        }
        [0, b'a', b's', b'm', ..] => {}
        _ => bail!("it is not a WebAssembly file"),
    }
    let key = settings::artifact_key(engine, sha256);
    if let Some(code) = cache::get(config, &key) {
        return Ok(code);
    }
    let code = engine
        .precompile_component(wasm)
        .map_err(|error| anyhow::Error::from(error).context("it is truncated or is not a valid component"))?;
    cache::put(config, &key, &code);
    Ok(code)
}

#[expect(unsafe_code)]
fn deserialize(engine: &Engine, code: &[u8]) -> Result<Component> {
    // SAFETY: wasmtime runs these bytes unchecked, so they must be its own output. They are: from
    // our build, from `compile` just now, or from a cache entry that only root or this user can
    // have written and whose checksum holds.
    Ok(unsafe { Component::deserialize(engine, code) }?)
}
