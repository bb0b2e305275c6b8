//! The answer of `temp`: one reading of every GPU's sensors.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{
    Attempt, Doubt, DoubtCode, Doubts, Gpu, Outcome, PciAddress, ProbedGpu, Report, SCHEMA, SkipReason, State, Step,
    Subject, Vendor,
};
use crate::resolve::{Identity, Observations, twins};

#[derive(Serialize)]
pub struct Sample {
    schema: u32,
    /// Seconds since 1970.
    time: f64,
    pub gpus: Vec<Reading>,
    pub doubts: Doubts,
}

#[derive(Serialize)]
pub struct Reading {
    pub index: Option<usize>,
    pub vendor: Vendor,
    name: Option<String>,
    pub pci: Option<PciAddress>,
    /// In degrees Celsius, by sensor. It is empty where none is available.
    pub temperatures: BTreeMap<String, f64>,
    pub asleep: bool,
}

/// A sample while the `temperature` steps are still running.
pub struct Sampler<'a> {
    report: &'a Report,
    readings: Vec<Reading>,
    /// The steps that gave no readings, and why.
    failed: Vec<(&'a Step, String)>,
}

impl<'a> Sampler<'a> {
    /// `seen` says which GPUs are asleep now.
    pub fn new(report: &'a Report, seen: &Observations) -> Self {
        let mut readings = Vec::new();
        for Gpu { index, vendor, name, pci, .. } in report.gpus.iter().cloned() {
            let asleep = pci.is_some() && seen.sleeping().iter().any(|sleeper| sleeper.pci == pci);
            readings.push(Reading { index, vendor, name, pci, temperatures: BTreeMap::new(), asleep });
        }
        Self { report, readings, failed: Vec::new() }
    }

    /// Whether `step` could give a reading that is still lacking.
    pub fn needs(&self, step: &Step) -> bool {
        self.readings.iter().any(|reading| reading.is_lacking() && step.covers(&reading.vendor))
    }

    pub fn add(&mut self, attempt: &Attempt<'a>) {
        match &attempt.outcome {
            Outcome::Skipped(SkipReason::WouldWake(_)) => self.failed.push((attempt.step, attempt.outcome.to_string())),
            Outcome::Failed(cause) => self.failed.push((attempt.step, cause.message.clone())),
            _ => {}
        }
        let mut vendors: Vec<&Vendor> = self.report.gpus.iter().map(|gpu| &gpu.vendor).collect();
        vendors.dedup();
        for vendor in vendors.into_iter().filter(|vendor| attempt.step.covers(vendor)) {
            for (position, sensors) in pair(&self.report.gpus, vendor, &Vec::from_iter(attempt.gpus_of(vendor))) {
                if self.readings[position].is_lacking() {
                    self.readings[position].temperatures = sensors.temperatures.clone();
                }
            }
        }
    }

    /// A step's failure is a doubt only if no other step made up for it.
    pub fn finish(self, time: f64, setup: &[Doubt]) -> Sample {
        let mut doubts = Doubts::default();
        doubts.extend(setup);
        doubts.extend(&self.report.doubts);
        for (step, why) in &self.failed {
            if self.needs(step) {
                doubts.add(DoubtCode::StepFailed, Subject::Step(step.name.clone()), format!("{}: {why}", step.name));
            }
        }
        Sample { schema: SCHEMA, time, gpus: self.readings, doubts }
    }
}

impl Reading {
    fn is_lacking(&self) -> bool {
        self.temperatures.is_empty() && !self.asleep
    }
}

/// The position of each of the vendor's GPUs that one of `sensors` surely belongs to, with those sensors.
fn pair<'s>(gpus: &[Gpu], vendor: &Vendor, sensors: &[&'s ProbedGpu]) -> Vec<(usize, &'s ProbedGpu)> {
    let mut own: Vec<usize> = (0..gpus.len()).filter(|&position| gpus[position].vendor == *vendor).collect();
    if sensors.iter().all(|sensor| sensor.pci.is_none()) && own.len() != sensors.len() {
        // A tool lists all GPUs, or only this job's.
        own.retain(|&position| gpus[position].state != State::Unreachable);
    }
    // A tool that gives no address lists in the bus's order.
    own.sort_by_key(|&position| gpus[position].pci);
    let order_is_known = own.len() == 1 || own.iter().all(|&position| gpus[position].pci.is_some());
    let may_go_by_order = order_is_known && own.len() == sensors.len();

    let (mut of_gpus, mut of_sensors) = (Vec::new(), Vec::new());
    for &position in &own {
        of_gpus.push(identity(vendor, gpus[position].pci, may_go_by_order));
    }
    for sensor in sensors {
        of_sensors.push(identity(vendor, sensor.pci, may_go_by_order));
    }
    let mut pairs = Vec::new();
    for (position, twin) in own.into_iter().zip(twins(&of_gpus, &of_sensors)) {
        if let Some(twin) = twin {
            pairs.push((position, sensors[twin]));
        }
    }
    pairs
}

fn identity(vendor: &Vendor, pci: Option<PciAddress>, may_go_by_order: bool) -> Option<Identity<'_>> {
    if pci.is_some() || may_go_by_order { Some(Identity::by_address(vendor, pci)) } else { None }
}
