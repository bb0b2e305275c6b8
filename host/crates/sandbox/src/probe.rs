//! One loaded probe. Each call gets a fresh instance, with its own fuel and memory.

use std::ops::Range;

use anyhow::{Context, Result};
use wasmtime::component::{Component, Linker};
use whichgpu_core::limits;
use whichgpu_core::model::{Cause, Evidence, Findings};
use whichgpu_core::saved_output::SavedOutput;
use whichgpu_core::text::clean;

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
    /// These two start further instances.
    prepared: contract::ProbePre<State<()>>,
    fuel_factor: u64,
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

    /// Like `parse`, for saved output that several probes are shown. It takes the place of the evidence's `stdout`.
    pub fn parse_saved(&self, saved: &SavedOutput, evidence: &Evidence) -> Result<Result<Findings, Cause>, Crash> {
        self.start()?.parse_saved(saved, evidence)
    }

    /// For a caller that wants several calls of one instance.
    pub fn start(&self) -> Result<ProbeInstance, Crash> {
        ProbeInstance::start(&self.prepared, self.fuel_factor)
    }
}

impl ProbeInstance {
    fn start(prepared: &contract::ProbePre<State<()>>, fuel_factor: u64) -> Result<Self, Crash> {
        let (instance, exports) =
            Instance::start(prepared.instance_pre(), (), &PROBE, fuel_factor, |store, instance| {
                contract::Exports::new(store, instance)
            })?;
        Ok(Self { instance, exports, prepared: prepared.clone(), fuel_factor })
    }

    pub fn describe(&mut self) -> Result<About, Crash> {
        let parser = self.exports.whichgpu_probe_parser();
        self.instance.call(limits::BASE_FUEL, |store| parser.call_describe(store)).map(About::from)
    }

    pub fn parse(&mut self, evidence: &Evidence) -> Result<Result<Findings, Cause>, Crash> {
        if evidence.is_saved_output {
            return self.parse_saved(&SavedOutput::new(evidence.stdout.clone()), evidence);
        }
        self.call(evidence, &evidence.stdout, false)
    }

    /// A probe may count on a fresh instance, so only the first text that it is shown goes to this one.
    fn parse_saved(&mut self, saved: &SavedOutput, evidence: &Evidence) -> Result<Result<Findings, Cause>, Crash> {
        let mut is_first = true;
        saved.read(&mut |text| {
            if is_first {
                is_first = false;
                return self.call(evidence, text, true);
            }
            let mut fresh = Self::start(&self.prepared, self.fuel_factor)?;
            let answer = fresh.call(evidence, text, true);
            self.instance.has_overdrawn |= fresh.has_overdrawn();
            answer
        })
    }

    fn call(&mut self, evidence: &Evidence, stdout: &str, is_saved: bool) -> Result<Result<Findings, Cause>, Crash> {
        let rate = if is_saved { limits::FUEL_PER_SAVED_BYTE } else { limits::FUEL_PER_BYTE };
        let other_bytes = evidence.size() - evidence.stdout.len();
        let fuel = limits::BASE_FUEL + rate * stdout.len() as u64 + limits::FUEL_PER_BYTE * other_bytes as u64;
        let evidence = contract::evidence(evidence, stdout, is_saved);
        let parser = self.exports.whichgpu_probe_parser();
        match self.instance.call(fuel, |store| parser.call_parse(store, &evidence))? {
            Ok(findings) => match contract::findings(findings) {
                Ok(findings) => Ok(Ok(findings)),
                Err(fault) => Err(Crash::InvalidAnswer(clean(&fault.to_string()))),
            },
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
