//! What a build is judged against: a machine's GPUs and driver, as detected or as the user states them.

use std::collections::BTreeMap;

use crate::detection::Detection;
use crate::model::{
    Abi, Failure, Gpu, GpuModel, Neighbours, OtherReading, Platform, Report, ReportedBuild, State, Vendor,
};
use crate::variables::Variables;
use crate::vendors::{rules_of, rules_read};

#[derive(Clone, Default)]
pub struct CheckedMachine {
    /// Its name among several.
    pub name: Option<String>,
    pub gpus: Vec<CheckedGpu>,
    pub platform: Platform,
    pub failure: Option<Failure>,
    /// Whether there surely is none, not even one that is masked or out of reach.
    pub has_no_gpu: bool,
    /// The platform and the build that pasted text names.
    pub stated_platform: Option<Abi>,
    pub reported: Option<ReportedBuild>,
    pub other_readings: Vec<OtherReading>,
}

#[derive(Clone, Default)]
pub struct CheckedGpu {
    pub vendor: Option<Vendor>,
    /// None where its architecture is unknown.
    pub model: Option<GpuModel>,
    /// Its product's name.
    pub name: Option<String>,
    pub neighbours: Neighbours,
    /// Why no program could use it now.
    pub why_unusable: Option<String>,
    pub is_required: bool,
    pub is_primary: bool,
}

impl CheckedMachine {
    /// `all` also requires a build to run on an integrated GPU beside a card, and on one that is out of reach beside
    /// a usable one.
    pub fn detected(detection: &Detection, all: bool) -> Self {
        let Detection { name, report, has_no_gpu, os, variables, .. } = detection;
        let platform = Platform {
            os: *os,
            is_pasted_text: detection.is_saved_output,
            software: report.software.clone(),
            variables: variables.clone(),
        };
        let (name, failure, reported) = (name.clone(), report.failure.clone(), report.build.clone());
        let mut machine = Self {
            name,
            gpus: Vec::new(),
            platform,
            failure,
            has_no_gpu: *has_no_gpu,
            stated_platform: detection.platform.clone(),
            reported,
            other_readings: detection.other_readings.clone(),
        };
        // Where the best GPU is masked or out of reach, another vendor's does not stand in for it.
        let Some(primary) = report.primary_gpu() else { return machine };
        let targets = report.build_targets(all);
        for position in report.answering() {
            let gpu = &report.gpus[position];
            let is_excused =
                !all && primary.state == State::Usable && gpu.state != State::Usable && gpu.vendor != primary.vendor;
            machine.gpus.push(CheckedGpu {
                vendor: Some(gpu.vendor.clone()),
                model: GpuModel::of(gpu),
                name: gpu.name.clone(),
                neighbours: neighbours_of(gpu, report),
                // The build may bring its own runtime, and is judged under whichever would load it.
                why_unusable: if gpu.standing.is_stopped_by_release { None } else { gpu.reason.clone() },
                is_required: targets.contains(&position) && !is_excused,
                is_primary: report.primary == Some(position),
            });
        }
        machine
    }

    pub fn lists(&self, vendor: &Vendor) -> bool {
        self.gpus.iter().any(|gpu| gpu.vendor.as_ref() == Some(vendor))
    }

    pub fn another_reading_has(&self, vendor: &Vendor) -> bool {
        self.other_readings.iter().flat_map(|other| &other.gpus).any(|gpu| gpu.vendor == *vendor)
    }

    /// The first of `models` is the primary GPU. They get no neighbours, since each usually stands for a machine.
    pub fn stated(models: &[GpuModel], variables: &Variables) -> Self {
        let mut machine = Self::default();
        machine.platform.variables = variables.matching(rules_read);
        for (position, model) in models.iter().enumerate() {
            let (vendor, name) = (Some(model.vendor.clone()), model.product.clone());
            let model = Some(under(variables, model));
            machine.gpus.push(CheckedGpu {
                vendor,
                model,
                name,
                is_required: true,
                is_primary: position == 0,
                ..Default::default()
            });
        }
        machine
    }
}

fn neighbours_of(gpu: &Gpu, report: &Report) -> Neighbours {
    let mut neighbours = Neighbours { order_is_known: gpu.standing.place.is_some(), ..Neighbours::default() };
    if !rules_of(&gpu.vendor).heeds_other_gpus() {
        return neighbours;
    }
    for other in report.gpus.iter().filter(|other| other.vendor == gpu.vendor) {
        // A build may bring a runtime that takes a chip which the installed one refuses.
        let is_refused = other.standing.is_refused;
        if other.state != State::Unreachable || is_refused {
            neighbours.within_reach.extend(other.chip.clone());
        }
        let is_alike = (&other.arch, &other.features) == (&gpu.arch, &gpu.features);
        if is_alike || !(other.answers || is_refused) {
            continue;
        }
        let side = if gpu.may_come_after(other) { &mut neighbours.earlier } else { &mut neighbours.later };
        let model = GpuModel::of(other);
        if !side.contains(&model) {
            side.push(model);
        }
    }
    neighbours
}

fn under(variables: &Variables, model: &GpuModel) -> GpuModel {
    match rules_of(&model.vendor).forced_arch(variables).filter(|arch| *arch != model.arch) {
        Some(arch) => {
            GpuModel { arch, overridden_chip: Some(model.arch.chip()), modes: BTreeMap::new(), ..model.clone() }
        }
        None => model.clone(),
    }
}
