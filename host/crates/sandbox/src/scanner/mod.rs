//! One loaded scanner. Each file gets a fresh instance, whose one import reads a range of that file.

mod contract;
mod window;

use std::io;
use std::ops::Range;

use anyhow::{Context, Result};
use wasmtime::component::{Component, Linker};
use wasmtime::{StoreContextMut, Trap};
use whichgpu_core::{limits, text};

pub use self::contract::{Contents, Member, Refusal, RefusalKind};
pub use self::window::{HEAD_SIZE, Window};
use crate::contract::About;
use crate::crash::Crash;
use crate::instance::{Instance, State};
use crate::source::Source;
use crate::world::SCANNER;

const IMPORT: &str = "whichgpu:scanner/file@1.0.0";

/// It keeps nothing from one call to the next, so threads can share it.
pub struct Scanner {
    prepared: contract::ScannerPre<State<Reading>>,
    pub(super) fuel_factor: u64,
    pub name: String,
    /// `built-in`, or the file.
    pub origin: String,
    pub sha256: String,
}

pub struct ScannerInstance {
    instance: Instance<Reading>,
    exports: contract::Exports,
}

/// What the import `read` works on.
struct Reading {
    file: Window,
    /// Why the file could not be read, which is not the scanner's fault.
    error: Option<io::Error>,
}

impl Scanner {
    pub(super) fn new(name: String, component: &Component, source: &Source) -> Result<Self> {
        SCANNER.check_version(component)?;
        let mut linker = Linker::new(component.engine());
        linker.instance(IMPORT)?.func_wrap("read", read)?;
        // Other toolchains import WASI whether or not they call it.
        linker.define_unknown_imports_as_traps(component)?;
        let prepared = linker.instantiate_pre(component).and_then(contract::ScannerPre::new);
        let prepared = prepared.map_err(anyhow::Error::from).context("it does not fit the world whichgpu:scanner")?;
        Ok(Self {
            prepared,
            fuel_factor: 1,
            name: text::clean(&name),
            origin: source.origin(),
            sha256: source.sha256().into(),
        })
    }

    pub fn describe(&self) -> Result<About, Crash> {
        self.start()?.describe()
    }

    /// For each file's head, whether it is worth a scan. A wheel has thousands, so they share an instance.
    pub fn recognizes(&self, heads: &[Vec<u8>]) -> Result<Vec<bool>, Crash> {
        self.start()?.recognizes(heads)
    }

    pub fn scan(&self, file: &Window) -> Result<Result<Contents, Refusal>, Crash> {
        self.start()?.scan(file)
    }

    /// For a caller that wants several calls of one instance.
    pub fn start(&self) -> Result<ScannerInstance, Crash> {
        let (prepared, reading) = (self.prepared.instance_pre(), Reading::nothing());
        let (instance, exports) = Instance::start(prepared, reading, &SCANNER, self.fuel_factor, |store, instance| {
            contract::Exports::new(store, instance)
        })?;
        Ok(ScannerInstance { instance, exports })
    }
}

impl ScannerInstance {
    pub fn describe(&mut self) -> Result<About, Crash> {
        let formats = self.exports.whichgpu_scanner_formats();
        self.instance.call(fuel_for(0), |store| formats.call_describe(store)).map(About::from)
    }

    pub fn recognizes(&mut self, heads: &[Vec<u8>]) -> Result<Vec<bool>, Crash> {
        let formats = self.exports.whichgpu_scanner_formats();
        self.instance.call(fuel_for((heads.len() * HEAD_SIZE) as u64), |store| {
            heads.iter().map(|head| formats.call_recognizes(&mut *store, head)).collect()
        })
    }

    pub fn scan(&mut self, file: &Window) -> Result<Result<Contents, Refusal>, Crash> {
        let formats = self.exports.whichgpu_scanner_formats();
        self.instance.data().file = file.clone();
        let answer = self.instance.call(fuel_for(file.size()), |store| formats.call_scan(store, file.size()));
        if let Some(error) = std::mem::replace(self.instance.data(), Reading::nothing()).error {
            return Ok(Err(Refusal::new(RefusalKind::Unreadable, &error.to_string())));
        }
        match answer? {
            Ok(answer) => Ok(contract::contents(answer, file.size())),
            Err(failure) => Ok(Err(failure.into())),
        }
    }

    /// By starting it, and by all calls so far.
    pub fn fuel_used(&self) -> u64 {
        self.instance.fuel_used
    }

    pub fn has_overdrawn(&self) -> bool {
        self.instance.has_overdrawn
    }

    pub fn trace(&mut self, part: &Range<u32>) -> Result<Vec<u8>, Crash> {
        self.instance.trace(part)
    }
}

impl Reading {
    fn nothing() -> Self {
        Self { file: Window::of_bytes(Vec::new()), error: None }
    }
}

fn fuel_for(input_size: u64) -> u64 {
    limits::FUEL_PER_BYTE.saturating_mul(input_size).saturating_add(limits::BASE_FUEL).min(limits::MOST_SCAN_FUEL)
}

/// Costs fuel, or a loop of reads would take many times as long as any other.
fn read(mut store: StoreContextMut<State<Reading>>, (offset, length): (u64, u32)) -> wasmtime::Result<(Vec<u8>,)> {
    if length as usize > limits::SCAN_READ.bytes() {
        wasmtime::bail!("it asked for more than the limit of {} in one read", limits::SCAN_READ);
    }
    let reading = &mut store.data_mut().data;
    let bytes = reading.file.read_at(offset, length as usize).map_err(|error| {
        reading.error = Some(error);
        wasmtime::format_err!("the file cannot be read")
    })?;
    let left = store.get_fuel()?.checked_sub(limits::FUEL_PER_READ + bytes.len() as u64).ok_or(Trap::OutOfFuel)?;
    store.set_fuel(left)?;
    Ok((bytes,))
}
