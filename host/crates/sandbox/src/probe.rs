//! One loaded probe. Each call gets a fresh instance, with its own fuel and memory.

use std::ops::Range;

use anyhow::{Context, Result};
use wasmtime::component::{Component, Linker};
use whichgpu_core::limits;
use whichgpu_core::model::cause::Cause;
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::findings::Findings;

use crate::contract::{self, About};
use crate::crash::Crash;
use crate::instance::{Instance, State};
use crate::source::Source;
use crate::world::PROBE;

pub struct Probe {
    prepared: contract::ProbePre<State<()>>,
    pub(super) fuel_factor: u64,
    /// `built-in`, or the file.
    pub origin: String,
    pub sha256: String,
}

pub struct ProbeInstance {
    instance: Instance<()>,
    exports: contract::Exports,
}

impl Probe {
    pub(super) fn new(component: &Component, source: &Source) -> Result<Self> {
        PROBE.check_version(component)?;
        let mut linker = Linker::new(component.engine());
        // Other toolchains import WASI whether or not they call it.
        linker.define_unknown_imports_as_traps(component)?;
        let prepared = contract::ProbePre::new(linker.instantiate_pre(component)?);
        let prepared =
            prepared.map_err(anyhow::Error::from).context("its exports do not fit the world whichgpu:probe")?;
        Ok(Self { prepared, fuel_factor: 1, origin: source.origin(), sha256: source.sha256().into() })
    }

    /// `native`, or `pulley` where it is interpreted.
    pub fn engine(&self) -> &'static str {
        if self.prepared.engine().is_pulley() { "pulley" } else { "native" }
    }

    pub fn describe(&self) -> Result<About, Crash> {
        self.start()?.describe()
    }

    pub fn parse(&self, evidence: &Evidence) -> Result<Result<Findings, Cause>, Crash> {
        self.start()?.parse(evidence)
    }

    /// For a caller that wants several calls of one instance.
    pub fn start(&self) -> Result<ProbeInstance, Crash> {
        let (instance, exports) =
            Instance::start(self.prepared.instance_pre(), (), &PROBE, self.fuel_factor, |store, instance| {
                contract::Exports::new(store, instance)
            })?;
        Ok(ProbeInstance { instance, exports })
    }
}

impl ProbeInstance {
    pub fn describe(&mut self) -> Result<About, Crash> {
        let parser = self.exports.whichgpu_probe_parser();
        self.instance.call(limits::BASE_FUEL, |store| parser.call_describe(store)).map(About::from)
    }

    pub fn parse(&mut self, evidence: &Evidence) -> Result<Result<Findings, Cause>, Crash> {
        let saved = if evidence.status.is_none() { evidence.stdout.len() } else { 0 };
        let fuel = limits::BASE_FUEL
            + limits::FUEL_PER_BYTE * (evidence.size() - saved) as u64
            + limits::FUEL_PER_SAVED_BYTE * saved as u64;
        let parser = self.exports.whichgpu_probe_parser();
        match self.instance.call(fuel, |store| parser.call_parse(store, &evidence.into()))? {
            Ok(findings) => findings.try_into().map(Ok).map_err(Crash::InvalidAnswer),
            Err(failure) => Ok(Err(failure.into())),
        }
    }

    pub fn has_overdrawn(&self) -> bool {
        self.instance.has_overdrawn
    }

    pub fn trace(&mut self, part: &Range<u32>) -> Result<Vec<u8>, Crash> {
        self.instance.trace(part)
    }
}
