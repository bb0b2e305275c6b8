//! The answer of `temp`: one reading of every GPU's sensors.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::pci::same_slot;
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
    /// Those of their own kinds that the probes have raised.
    own_doubts: Doubts,
}

impl<'a> Sampler<'a> {
    /// `seen` says which GPUs are asleep now.
    pub fn new(report: &'a Report, seen: &Observations) -> Self {
        let mut readings = Vec::new();
        for Gpu { index, vendor, name, pci, .. } in report.gpus.iter().cloned() {
            let asleep = pci.is_some() && seen.sleeping().any(|sleeper| sleeper.pci == pci);
            readings.push(Reading { index, vendor, name, pci, temperatures: BTreeMap::new(), asleep });
        }
        Self { report, readings, failed: Vec::new(), own_doubts: Doubts::default() }
    }

    /// Whether `step` could give a reading that is still lacking.
    pub fn needs(&self, step: &Step) -> bool {
        self.readings.iter().any(|reading| reading.is_lacking() && step.covers(&reading.vendor))
    }

    pub fn add(&mut self, attempt: &Attempt<'a>) {
        attempt.add_own_doubts(&mut self.own_doubts);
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
        doubts.extend(&self.own_doubts);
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
    if own.len() != sensors.len() {
        // A tool lists all GPUs or only this job's, and without addresses only the count tells which.
        let has_addresses = sensors.iter().any(|sensor| sensor.pci.is_some());
        own.retain(|&position| {
            gpus[position].state != State::Unreachable || (has_addresses && gpus[position].pci.is_some())
        });
    }
    own.retain(|&position| !fits_several_domains(gpus[position].pci, sensors));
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

/// An address without its domain can fit the sensors of several GPUs.
fn fits_several_domains(address: Option<PciAddress>, sensors: &[&ProbedGpu]) -> bool {
    let Some(address) = address else { return false };
    let mut domains = BTreeSet::new();
    for other in sensors.iter().filter_map(|sensor| sensor.pci) {
        if same_slot(address, other) {
            domains.insert(other.domain);
        }
    }
    domains.len() > 1
}

fn identity(vendor: &Vendor, pci: Option<PciAddress>, may_go_by_order: bool) -> Option<Identity<'_>> {
    if pci.is_some() || may_go_by_order { Some(Identity::by_address(vendor, pci)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{merged_gpus, probed_gpu};

    /// The positions of each GPU that gets sensors, and of those sensors.
    fn paired(gpus: &[&str], sensors: &[&str]) -> Vec<(usize, usize)> {
        let gpus: Vec<Gpu> = merged_gpus(gpus).into_iter().map(|gpu| gpu.into_report(None, None)).collect();
        let sensors =
            Vec::from_iter(sensors.iter().zip(0..).map(|(words, rank)| probed_gpu(&format!("{words} rank={rank}"))));
        let pairs = pair(&gpus, &Vendor::AMD, &Vec::from_iter(&sensors));
        pairs.into_iter().map(|(gpu, sensor)| (gpu, sensor.rank.unwrap() as usize)).collect()
    }

    #[test]
    fn sensors_go_by_their_address_or_else_by_the_order_of_the_bus() {
        let gpus = ["amd 04:00.0", "amd 03:00.0", "amd 02:00.0 denied"];
        assert_eq!(paired(&gpus, &["amd 0000:04:00.0"]), [(0, 0)]);
        assert_eq!(paired(&gpus, &["amd"; 2]), [(1, 0), (0, 1)]);
        assert_eq!(paired(&["amd", "amd denied"], &["amd 03:00.0"]), [(0, 0)]);
    }

    #[test]
    fn sensors_that_could_be_another_gpus_go_to_none() {
        assert_eq!(paired(&["amd 04:00.0", "amd 03:00.0"], &["amd"]), []);
        assert_eq!(paired(&["amd 03:00.0"], &["amd 0000:03:00.0", "amd 0001:03:00.0"]), []);
    }
}
