//! Finds, loads and runs probes and scanners. No other crate names wasmtime or a generated type.

#![deny(unsafe_code)]

mod allowance;
mod builtin;
mod cache;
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

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use whichgpu_config::Config;
use whichgpu_core::limits;
use whichgpu_core::model::step::ProbeRef;

pub use self::cache::Cache;
pub use self::contract::About;
pub use self::crash::Crash;
pub use self::instance::TRACE_EXPORT;
use self::loader::Loader;
pub use self::probe::{Probe, ProbeInstance};
use self::scanner::Scanner;
pub use self::settings::sha256;
use self::source::Source;
pub use self::source::{BUILT_IN, builtin_names, builtin_scanner_names, installed_names, is_replaced, shadowed};
pub use self::world::{PROBE_WIT, SCANNER_WIT, is_scanner};

const INSTRUMENTED_FUEL_FACTOR: u64 = 10;

/// The binary calls this before anything else, so that it can start itself anew to compile a plugin under limits.
/// In that new process the call does not return. A program that never calls it compiles in its own process.
pub fn init_compiler_process() {
    #[cfg(all(unix, feature = "compiler"))]
    compiler::child::init();
}

pub struct Sandbox {
    config: Rc<Config>,
    loader: Loader,
    loaded: RefCell<BTreeMap<ProbeRef, Rc<Probe>>>,
    /// Why each did not load. Failing can take as long as compiling may, so it is tried once.
    refused: RefCell<BTreeMap<ProbeRef, String>>,
}

/// For the commands that take both kinds.
pub enum Plugin {
    Probe(Probe),
    Scanner(Scanner),
}

impl Sandbox {
    pub fn new(config: Rc<Config>) -> Self {
        Self { loader: Loader::new(config.no_jit), config, loaded: RefCell::default(), refused: RefCell::default() }
    }

    pub fn loaded(&self, reference: &ProbeRef) -> Option<Rc<Probe>> {
        self.loaded.borrow().get(reference).cloned()
    }

    pub fn load(&self, reference: &ProbeRef) -> Result<Rc<Probe>> {
        if let Some(probe) = self.loaded(reference) {
            return Ok(probe);
        }
        if let Some(reason) = self.refused.borrow().get(reference) {
            anyhow::bail!("{reason}");
        }
        let source = source::locate(reference, &self.config)?;
        let remember =
            |error: &anyhow::Error| drop(self.refused.borrow_mut().insert(reference.clone(), format!("{error:#}")));
        let probe = Rc::new(self.load_probe(&source).inspect_err(remember)?);
        self.warn_if_outdated(reference, &source, || probe.describe());
        self.loaded.borrow_mut().insert(reference.clone(), probe.clone());
        Ok(probe)
    }

    pub fn load_either(&self, reference: &ProbeRef) -> Result<Plugin> {
        let source = source::locate_either(reference, &self.config)?;
        let plugin = self.load_plugin(reference, &source)?;
        self.warn_if_outdated(reference, &source, || plugin.describe());
        Ok(plugin)
    }

    /// The component that `reference` stands for.
    pub fn wasm(&self, reference: &ProbeRef) -> Result<Vec<u8>> {
        match source::locate_either(reference, &self.config)? {
            Source::Builtin(builtin) => builtin.wasm(),
            Source::File { wasm, .. } => Ok(wasm),
        }
    }

    /// Loads a component that was just made from `origin`.
    pub fn load_unsaved(&self, origin: &Path, wasm: Vec<u8>) -> Result<Plugin> {
        self.load_plugin(&ProbeRef::Path(origin.into()), &Source::file(origin, wasm))
    }

    /// Loads the instrumented copy of the component that `reference` stands for. It runs several times as
    /// many instructions, and gets the fuel for them.
    pub fn load_instrumented(&self, reference: &ProbeRef, wasm: Vec<u8>) -> Result<Plugin> {
        let source = Source::file_with_time(Path::new(&reference.to_string()), wasm, limits::PATIENT_COMPILING_TIME);
        let mut plugin = self.load_plugin(reference, &source)?;
        let (Plugin::Probe(Probe { fuel_factor, .. }) | Plugin::Scanner(Scanner { fuel_factor, .. })) = &mut plugin;
        *fuel_factor = INSTRUMENTED_FUEL_FACTOR;
        Ok(plugin)
    }

    /// All that are installed, in the order in which they are asked. One that does not load is an error,
    /// since a list of targets could be short without it.
    pub fn scanners(&self) -> Result<Vec<Scanner>> {
        let load = |(name, source): (String, Source)| {
            let scanner = self.load_scanner(name.clone(), &source)?;
            self.warn_if_outdated(&ProbeRef::Name(name), &source, || scanner.describe());
            Ok(scanner)
        };
        source::scanners(&self.config)?.into_iter().map(load).collect()
    }

    /// Returns the plugin's file, or None for a built-in, which needs no compiling.
    pub fn compile_into(&self, cache: &Cache, reference: &ProbeRef) -> Result<Option<String>> {
        let source = source::locate_either(reference, &self.config)?;
        let Source::File { wasm, sha256, .. } = &source else { return Ok(None) };
        loader::compile_into(cache, wasm, sha256, &self.config)
            .with_context(|| format!("cannot compile {}", source.label()))?;
        Ok(Some(source.origin()))
    }

    /// Keeps only the code of `plugins`. Returns how many files and bytes went.
    pub fn prune(&self, cache: &Cache, plugins: &[ProbeRef]) -> Result<(usize, u64)> {
        let sources = plugins.iter().filter_map(|plugin| source::locate_either(plugin, &self.config).ok());
        let needed = Vec::from_iter(sources.map(|source| source.sha256().to_owned()));
        cache.keep_only(&needed).with_context(|| format!("cannot prune {}", cache.folder.display()))
    }

    fn warn_if_outdated(&self, reference: &ProbeRef, source: &Source, describe: impl Fn() -> Result<About, Crash>) {
        let Source::File { .. } = source else { return };
        let name = match reference {
            ProbeRef::Name(name) => name.clone(),
            ProbeRef::DropInPath(_) => describe().map(|about| about.name).unwrap_or_default(),
            // The user has asked for this very file.
            ProbeRef::Path(_) => return,
        };
        let replaced =
            if source.is_scanner() { source::builtin_scanner_named(&name) } else { source::builtin_named(&name) };
        if let Some(builtin) = replaced
            && let Ok(about) = describe()
            && let Some(warning) = outdated::warning(&source.origin(), &about.version, builtin)
        {
            self.config.caution(warning);
        }
    }

    fn load_plugin(&self, reference: &ProbeRef, source: &Source) -> Result<Plugin> {
        if source.is_scanner() {
            self.load_scanner(reference.to_string(), source).map(Plugin::Scanner)
        } else {
            self.load_probe(source).map(Plugin::Probe)
        }
    }

    fn load_probe(&self, source: &Source) -> Result<Probe> {
        let probe = self.loader.load(source, &self.config).and_then(|component| Probe::new(&component, source));
        probe.map_err(|error| error.context(format!("cannot load the probe {}", source.label())))
    }

    fn load_scanner(&self, name: String, source: &Source) -> Result<Scanner> {
        let scanner =
            self.loader.load(source, &self.config).and_then(|component| Scanner::new(name, &component, source));
        scanner.map_err(|error| error.context(format!("cannot load the scanner {}", source.label())))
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
