//! Runs the `temperature` steps until each GPU has a reading, and leaves a sleeping GPU asleep.

use std::collections::BTreeMap;

use anyhow::Result;
use whichgpu_core::model::findings::ProbedGpu;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::step::{Role, Step};
use whichgpu_core::model::trace::Attempt;
use whichgpu_core::{Gpu, Report, State, Vendor};
use whichgpu_machine::Machine;

use super::detector::Detector;
use super::step::Runner;

#[derive(Clone, Default)]
pub struct Readings {
    /// By sensor; empty where none is available.
    pub celsius: BTreeMap<String, f64>,
    pub is_asleep: bool,
}

impl Readings {
    fn is_lacking(&self) -> bool {
        self.celsius.is_empty() && !self.is_asleep
    }
}

impl Detector {
    pub fn detect_without_waking(&self, machine: &dyn Machine) -> Result<Report> {
        let sleepers = self.sleepers(machine, &mut self.runner(machine));
        let seen = self.observe(machine, Depth::Architecture, &vendors_of(&sleepers));
        Ok(self.resolve(&seen, machine)?.report)
    }

    /// Each call gives the readings of each of `gpus`, and why steps gave none if some GPU was left without any.
    pub fn thermometer<'a>(
        &'a self,
        machine: &'a dyn Machine,
        gpus: &'a [Gpu],
    ) -> impl FnMut() -> (Vec<Readings>, Vec<String>) + 'a {
        let mut runner = self.runner(machine);
        move || {
            runner.renew_allowance();
            self.temperatures(machine, gpus, &mut runner)
        }
    }

    fn temperatures(&self, machine: &dyn Machine, gpus: &[Gpu], runner: &mut Runner) -> (Vec<Readings>, Vec<String>) {
        let sleepers = self.sleepers(machine, runner);
        let is_asleep = |gpu: &Gpu| sleepers.iter().any(|sleeper| sleeper.pci.is_some() && sleeper.pci == gpu.pci);
        let mut readings: Vec<Readings> =
            gpus.iter().map(|gpu| Readings { is_asleep: is_asleep(gpu), ..Readings::default() }).collect();

        let mut causes: Vec<(&Step, String)> = Vec::new();
        for step in self.applicable(Role::Temperature, machine) {
            let unread = lacking(step, gpus, &readings);
            if unread.is_empty() {
                continue;
            }
            if let Some(reason) = self.why_it_would_wake(step, &vendors_of(&sleepers)) {
                causes.push((step, format!("skipped: {reason}")));
                continue;
            }
            let attempt = runner.attempt(step);
            for gpu in unread {
                let seen: Vec<&ProbedGpu> = attempt.gpus_of(&gpus[gpu].vendor).collect();
                readings[gpu].celsius =
                    sighting_of(gpu, gpus, &seen).map(|seen| seen.temperatures.clone()).unwrap_or_default();
            }
            causes.extend(attempt.cause().map(|cause| (step, cause.message.clone())));
        }
        causes.retain(|(step, _)| !lacking(step, gpus, &readings).is_empty());
        (readings, causes.iter().map(|(step, message)| format!("{}: {message}", step.name)).collect())
    }

    fn sleepers(&self, machine: &dyn Machine, runner: &mut Runner) -> Vec<ProbedGpu> {
        let attempts: Vec<Attempt> = self.applicable(Role::Power, machine).map(|step| runner.attempt(step)).collect();
        let gpus = attempts.iter().filter_map(Attempt::findings).flat_map(|findings| &findings.gpus);
        gpus.filter(|gpu| gpu.is_asleep()).cloned().collect()
    }

    fn applicable(&self, role: Role, machine: &dyn Machine) -> impl Iterator<Item = &Step> {
        self.policy.steps.iter().filter(move |step| step.role == role && self.why_inapplicable(step, machine).is_none())
    }
}

fn vendors_of(gpus: &[ProbedGpu]) -> Vec<Vendor> {
    gpus.iter().map(|gpu| gpu.vendor.clone()).collect()
}

/// The positions of the GPUs for which `step` could still give a reading.
fn lacking(step: &Step, gpus: &[Gpu], readings: &[Readings]) -> Vec<usize> {
    (0..gpus.len()).filter(|&gpu| readings[gpu].is_lacking() && step.covers(&gpus[gpu].vendor)).collect()
}

fn sighting_of<'a>(position: usize, gpus: &[Gpu], seen: &[&'a ProbedGpu]) -> Option<&'a ProbedGpu> {
    let gpu = &gpus[position];
    if let (Some(address), true) = (gpu.pci, seen.iter().any(|seen| seen.pci.is_some())) {
        // Partitions share their package's sensors; an address without its domain may fit several.
        let mut in_slot = seen
            .iter()
            .filter(|seen| seen.pci.is_some_and(|other| whichgpu_core::model::pci::same_slot(other, address)));
        let first = in_slot.next()?;
        return in_slot
            .all(|other| other.pci.map(|pci| pci.domain) == first.pci.map(|pci| pci.domain))
            .then_some(first);
    }
    // A tool that gives no address lists in the bus's order: all GPUs, or only this job's.
    let mut own: Vec<usize> = (0..gpus.len()).filter(|&other| gpus[other].vendor == gpu.vendor).collect();
    if own.len() != seen.len() {
        own.retain(|&other| gpus[other].state != State::Unreachable);
    }
    own.sort_by_key(|&other| gpus[other].pci);
    let order_is_known = own.len() == 1 || own.iter().all(|&other| gpus[other].pci.is_some());
    (own.len() == seen.len() && order_is_known).then(|| Some(seen[own.iter().position(|&other| other == position)?]))?
}
