//! Turns a probe into code that can run: native where the system allows it, and otherwise Pulley's.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wasmtime::component::Component;
use wasmtime::{CustomCodeMemory, Engine};
use whichgpu_config::Config;
use whichgpu_core::{Doubts, limits};

use crate::builtin::{Embedded, RUNS_IN_PLACE};
use crate::cache::{self, Cache};
#[cfg(feature = "compiler")]
use crate::compiler::compile;
use crate::settings;
use crate::source::Source;

const NATIVE: &str = env!("WHICHGPU_TARGET");
const PULLEY: &str = settings::pulley_target(cfg!(target_pointer_width = "64"), cfg!(target_endian = "big"));

#[derive(Clone, Copy, PartialEq)]
enum Backend {
    /// Native code that is already executable, as part of this binary.
    InPlace,
    Native,
    Pulley,
}

/// Borrowed if it is part of this binary as it stands.
type Code = Cow<'static, [u8]>;

pub struct Loader {
    try_native: bool,
    /// By backend.
    engines: [Option<Engine>; 3],
}

impl Loader {
    pub fn new(no_jit: bool) -> Self {
        Self { try_native: !no_jit && settings::may_run_natively(NATIVE), engines: Default::default() }
    }

    pub fn load(&mut self, source: &Source, config: &Config, doubts: &mut Doubts) -> Result<Component> {
        if let Some(component) = self.load_native(source, config, doubts)? {
            return Ok(component);
        }
        let code = match source {
            Source::Builtin(builtin) => builtin.pulley.code()?,
            Source::File { wasm, sha256, compiling_time, .. } => {
                plugin_code(Backend::Pulley, wasm, sha256, *compiling_time, config, doubts)?.context(
                    "it is not compiled yet, and this program has no compiler; `whichgpu cache fill` compiles it",
                )?
            }
        };
        self.deserialize(Backend::Pulley, code)
    }

    /// None where there is no native code, or it may not run.
    fn load_native(&mut self, source: &Source, config: &Config, doubts: &mut Doubts) -> Result<Option<Component>> {
        if !self.try_native {
            return Ok(None);
        }
        let code = match source {
            Source::Builtin(builtin) => builtin.native.map(Embedded::code).transpose()?,
            Source::File { wasm, sha256, compiling_time, .. } => {
                plugin_code(Backend::Native, wasm, sha256, *compiling_time, config, doubts)?
            }
        };
        let Some(code) = code else { return Ok(None) };
        let component = match code {
            Cow::Borrowed(code) if RUNS_IN_PLACE => self.load_in_place(code),
            code => self.deserialize(Backend::Native, code).ok(),
        };
        // Sound code that does not load means that executable memory is denied.
        self.try_native = component.is_some();
        Ok(component)
    }

    /// Wasmtime knows code by its address, and panics if one is loaded twice at a time. So all threads share these.
    fn load_in_place(&mut self, code: &'static [u8]) -> Option<Component> {
        static LOADED: Mutex<BTreeMap<usize, Component>> = Mutex::new(BTreeMap::new());

        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let component = match loaded.entry(code.as_ptr().addr()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(self.deserialize(Backend::InPlace, code.into()).ok()?),
        };
        Some(component.clone())
    }

    /// It has no compiler, which costs time to set up and is rarely needed.
    fn engine(&mut self, backend: Backend) -> Result<&Engine> {
        let slot = &mut self.engines[backend as usize];
        if let Some(engine) = slot {
            return Ok(engine);
        }
        let mut config = settings::config(backend.target())?;
        if backend == Backend::InPlace {
            config.with_custom_code_memory(Some(Arc::new(AlreadyExecutable)));
        }
        #[cfg(feature = "compiler")]
        config.enable_compiler(false);
        Ok(slot.insert(Engine::new(&config)?))
    }

    #[expect(unsafe_code)]
    fn deserialize(&mut self, backend: Backend, code: Code) -> Result<Component> {
        let engine = self.engine(backend)?;
        // SAFETY: wasmtime runs these bytes unchecked, so they must be its own output. They are: from
        // our build, from `compile` just now, or from a cache entry that only root or this user can
        // have written and whose checksum holds. Those used in place are part of this binary.
        let component = unsafe {
            match code {
                Cow::Borrowed(code) if backend == Backend::InPlace => Component::deserialize_raw(engine, code.into()),
                code => Component::deserialize(engine, code),
            }
        };
        Ok(component?)
    }
}

/// From a cache or the compiler. None if neither has code for the backend.
fn plugin_code(
    backend: Backend,
    wasm: &[u8],
    sha256: &str,
    time: Duration,
    config: &Config,
    doubts: &mut Doubts,
) -> Result<Option<Code>> {
    check_is_a_component(wasm)?;
    let key = cache::key(sha256, backend.target());
    let caches = [Cache::of_user(config), Cache::of_system(config)];
    if let Some(entry) = caches.iter().flatten().find_map(|cache| cache.get(&key, doubts)) {
        return Ok(Some(entry.into()));
    }
    let code = compile(backend.target(), wasm, time, config)?;
    if let (Some(cache), Some(code)) = (Cache::of_user(config), &code) {
        // Without a writable home, each run compiles again.
        let _ = cache.put(&key, code);
    }
    Ok(code.map(Cow::Owned))
}

/// For both backends, since another user may be denied executable memory.
pub fn compile_into(cache: &Cache, wasm: &[u8], sha256: &str, config: &Config, doubts: &mut Doubts) -> Result<()> {
    check_is_a_component(wasm)?;
    for backend in [Backend::Native, Backend::Pulley] {
        let key = cache::key(sha256, backend.target());
        if !settings::may_run_natively(backend.target()) || cache.get(&key, doubts).is_some() {
            continue;
        }
        match compile(backend.target(), wasm, limits::PATIENT_COMPILING_TIME, config)? {
            Some(code) => {
                cache.put(&key, &code).with_context(|| format!("cannot write to {}", cache.folder.display()))?
            }
            None if backend == Backend::Pulley => bail!("this program has no compiler"),
            None => {}
        }
    }
    Ok(())
}

fn check_is_a_component(wasm: &[u8]) -> Result<()> {
    match wasm {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("it is a core module, not a component; `whichgpu probe build FILE` wraps one")
        }
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ => bail!("it is not a WebAssembly file"),
    }
}

#[cfg(not(feature = "compiler"))]
fn compile(_: &str, _: &[u8], _: Duration, _: &Config) -> Result<Option<Vec<u8>>> {
    Ok(None)
}

impl Backend {
    fn target(self) -> &'static str {
        if self == Self::Pulley { PULLEY } else { NATIVE }
    }
}

struct AlreadyExecutable;

impl CustomCodeMemory for AlreadyExecutable {
    fn required_alignment(&self) -> usize {
        1
    }

    fn publish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }

    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}
