//! Finds, loads and runs probes and scanners. No other crate names wasmtime or a generated type.

#![deny(unsafe_code)]

mod allowance;
mod builtin;
mod cache;
mod calls;
#[cfg(feature = "compiler")]
mod compiler;
mod contract;
mod crash;
mod instance;
mod loader;
mod outdated;
mod probe;
pub mod scanner;
mod settings;
mod source;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use whichgpu_config::Config;
use whichgpu_core::model::ProbeRef;
use whichgpu_core::{Doubts, limits};

pub use self::builtin::builtin_sources;
pub use self::cache::Cache;
pub use self::contract::About;
pub use self::crash::Crash;
pub use self::instance::TRACE_EXPORT;
use self::loader::Loader;
pub use self::probe::{Probe, ProbeInstance};
use self::scanner::Scanner;
pub use self::settings::sha256;
use self::source::Source;
pub use self::source::{BUILT_IN, builtin_names, builtin_scanner_names, is_replaced, keywords, shadowed};
pub use self::world::{PROBE_WIT, SCANNER_WIT, is_scanner};

const INSTRUMENTED_FUEL_FACTOR: u64 = 10;

/// The binary calls this before anything else, so that it can start itself anew to compile a plugin under limits.
/// In that new process the call does not return. A program that never calls it compiles in its own process.
pub fn init_compiler_process() {
    #[cfg(all(unix, feature = "compiler"))]
    compiler::child::init();
}

/// Threads can share one. They take turns to load, and run what is loaded side by side.
pub struct Sandbox {
    pub config: Config,
    loading: Mutex<Loading>,
    scanners: OnceLock<Result<Vec<ScannerSlot>, String>>,
}

/// A built-in scanner is loaded only once a file gets as far as it, since unpacking one takes milliseconds.
struct ScannerSlot {
    name: String,
    source: Source,
    loaded: OnceLock<Result<Scanner, String>>,
}

/// All scanners that are installed, in the order in which they are asked.
#[derive(Clone, Copy)]
pub struct Scanners<'a> {
    sandbox: &'a Sandbox,
    slots: &'a [ScannerSlot],
}

impl<'a> Scanners<'a> {
    /// None past the last.
    pub fn get(self, position: usize) -> Option<Result<&'a Scanner>> {
        let (ScannerSlot { name, source, loaded }, sandbox) = (self.slots.get(position)?, self.sandbox);
        let load =
            || sandbox.loading().scanner(name.clone(), source, &sandbox.config).map_err(|error| format!("{error:#}"));
        Some(loaded.get_or_init(load).as_ref().map_err(|reason| anyhow!("{reason}")))
    }
}

struct Loading {
    loader: Loader,
    /// A failure is kept too, since failing can take as long as compiling may.
    probes: BTreeMap<ProbeRef, Result<Arc<Probe>, String>>,
    doubts: Doubts,
}

/// For the commands that take both kinds.
pub enum Plugin {
    Probe(Probe),
    Scanner(Scanner),
}

impl Sandbox {
    pub fn new(config: Config) -> Self {
        let loading =
            Loading { loader: Loader::new(config.no_jit), probes: BTreeMap::new(), doubts: Doubts::default() };
        Self { config, loading: Mutex::new(loading), scanners: OnceLock::new() }
    }

    /// About the plugins that were asked for so far, such as one that is not trusted or is older than the built-in.
    pub fn doubts(&self) -> Doubts {
        self.loading().doubts.clone()
    }

    /// The built-in probes and whatever is in a probes folder.
    pub fn installed_names(&self) -> BTreeSet<String> {
        let plugins = source::plugin_names(&self.config, &mut self.loading().doubts);
        builtin_names().map(String::from).chain(plugins).collect()
    }

    pub fn loaded(&self, reference: &ProbeRef) -> Option<Arc<Probe>> {
        self.loading().probes.get(reference)?.clone().ok()
    }

    pub fn load(&self, reference: &ProbeRef) -> Result<Arc<Probe>> {
        let mut loading = self.loading();
        let probe = match loading.probes.get(reference) {
            Some(known) => known.clone(),
            None => {
                let probe = loading.locate_probe(reference, &self.config).map_err(|error| format!("{error:#}"));
                loading.probes.insert(reference.clone(), probe.clone());
                probe
            }
        };
        probe.map_err(|reason| anyhow!(reason))
    }

    pub fn load_either(&self, reference: &ProbeRef) -> Result<Plugin> {
        let source = self.locate(reference)?;
        let mut loading = self.loading();
        let plugin = loading.plugin(reference, &source, &self.config)?;
        outdated::add_doubts(reference, &source, || plugin.describe(), &mut loading.doubts);
        Ok(plugin)
    }

    /// The component that `reference` stands for.
    pub fn wasm(&self, reference: &ProbeRef) -> Result<Vec<u8>> {
        match self.locate(reference)? {
            Source::Builtin(builtin) => builtin.wasm(),
            Source::File { wasm, .. } => Ok(wasm),
        }
    }

    /// Loads a component that was just made from `origin`.
    pub fn load_unsaved(&self, origin: &Path, wasm: Vec<u8>) -> Result<Plugin> {
        self.loading().plugin(&ProbeRef::Path(origin.into()), &Source::file(origin, wasm), &self.config)
    }

    /// Loads the instrumented copy of the component that `reference` stands for. It runs several times as
    /// many instructions, and gets the fuel for them.
    pub fn load_instrumented(&self, reference: &ProbeRef, wasm: Vec<u8>) -> Result<Plugin> {
        let source = Source::file_with_time(Path::new(&reference.to_string()), wasm, limits::PATIENT_COMPILING_TIME);
        let mut plugin = self.loading().plugin(reference, &source, &self.config)?;
        let (Plugin::Probe(Probe { fuel_factor, .. }) | Plugin::Scanner(Scanner { fuel_factor, .. })) = &mut plugin;
        *fuel_factor = INSTRUMENTED_FUEL_FACTOR;
        Ok(plugin)
    }

    /// A plugin that does not load is an error, since a list of targets could be short without it.
    pub fn scanners(&self) -> Result<Scanners<'_>> {
        let load = || self.loading().all_scanners(&self.config).map_err(|error| format!("{error:#}"));
        let slots = self.scanners.get_or_init(load).as_deref().map_err(|reason| anyhow!("{reason}"))?;
        Ok(Scanners { sandbox: self, slots })
    }

    /// Returns the plugin's file, or None for a built-in, which needs no compiling.
    pub fn compile_into(&self, cache: &Cache, reference: &ProbeRef) -> Result<Option<String>> {
        let source = self.locate(reference)?;
        let Source::File { wasm, sha256, .. } = &source else { return Ok(None) };
        loader::compile_into(cache, wasm, sha256, &self.config, &mut self.loading().doubts)
            .with_context(|| format!("cannot compile {}", source.label()))?;
        Ok(Some(source.origin()))
    }

    /// Keeps only the code of `plugins`. Returns how many files and bytes went.
    pub fn prune(&self, cache: &Cache, plugins: &[ProbeRef]) -> Result<(usize, u64)> {
        let mut needed = Vec::new();
        for plugin in plugins {
            if let Ok(source) = self.locate(plugin) {
                needed.push(source.sha256().to_owned());
            }
        }
        cache.keep_only(&needed).with_context(|| format!("cannot prune {}", cache.folder.display()))
    }

    fn locate(&self, reference: &ProbeRef) -> Result<Source> {
        source::locate_either(reference, &self.config, &mut self.loading().doubts)
    }

    fn loading(&self) -> MutexGuard<'_, Loading> {
        self.loading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Loading {
    fn locate_probe(&mut self, reference: &ProbeRef, config: &Config) -> Result<Arc<Probe>> {
        let source = source::locate(reference, config, &mut self.doubts)?;
        let probe = self.probe(&source, config)?;
        outdated::add_doubts(reference, &source, || probe.describe(), &mut self.doubts);
        Ok(Arc::new(probe))
    }

    fn all_scanners(&mut self, config: &Config) -> Result<Vec<ScannerSlot>> {
        let mut scanners = Vec::new();
        for (name, source) in source::scanners(config, &mut self.doubts)? {
            let mut loaded = OnceLock::new();
            if matches!(source, Source::File { .. }) {
                let scanner = self.scanner(name.clone(), &source, config)?;
                outdated::add_doubts(&ProbeRef::Name(name.clone()), &source, || scanner.describe(), &mut self.doubts);
                loaded = Ok(scanner).into();
            }
            scanners.push(ScannerSlot { name, source, loaded });
        }
        Ok(scanners)
    }

    fn plugin(&mut self, reference: &ProbeRef, source: &Source, config: &Config) -> Result<Plugin> {
        if source.is_scanner() {
            self.scanner(reference.to_string(), source, config).map(Plugin::Scanner)
        } else {
            self.probe(source, config).map(Plugin::Probe)
        }
    }

    fn probe(&mut self, source: &Source, config: &Config) -> Result<Probe> {
        let component = self.loader.load(source, config, &mut self.doubts);
        let probe = component.and_then(|component| Probe::new(&component, source));
        probe.with_context(|| format!("cannot load the probe {}", source.label()))
    }

    fn scanner(&mut self, name: String, source: &Source, config: &Config) -> Result<Scanner> {
        let component = self.loader.load(source, config, &mut self.doubts);
        let scanner = component.and_then(|component| Scanner::new(name, &component, source));
        scanner.with_context(|| format!("cannot load the scanner {}", source.label()))
    }
}

impl Plugin {
    /// `built-in`, or the file.
    pub fn origin(&self) -> &str {
        match self {
            Self::Probe(probe) => &probe.origin,
            Self::Scanner(scanner) => &scanner.origin,
        }
    }

    pub fn sha256(&self) -> &str {
        match self {
            Self::Probe(probe) => &probe.sha256,
            Self::Scanner(scanner) => &scanner.sha256,
        }
    }

    pub fn describe(&self) -> Result<About, Crash> {
        match self {
            Self::Probe(probe) => probe.describe(),
            Self::Scanner(scanner) => scanner.describe(),
        }
    }
}
