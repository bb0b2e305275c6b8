//! What a build is judged against: a machine's GPUs and driver, as detected or as the user states them.

use std::collections::BTreeMap;

use crate::build_variables;
use crate::model::platform::{GpuModel, Neighbours, Platform};
use crate::model::report::{Failure, Gpu, Report, State};
use crate::model::software::Software;
use crate::model::step::Os;
use crate::model::version::Version;
use crate::variables::Variables;
use crate::vendors::{rules_of, rules_read};

/// One machine.
pub struct CheckedMachine {
    /// Its name among several.
    pub(super) name: Option<String>,
    pub(super) gpus: Vec<CheckedGpu>,
    pub(super) platform: Platform,
    pub(super) failure: Option<Failure>,
    /// Not even one that is masked or out of reach.
    pub has_no_gpu: bool,
}

pub(super) struct CheckedGpu {
    /// None where its architecture is unknown.
    pub model: Option<GpuModel>,
    pub neighbours: Neighbours,
    /// Why no program could use it now.
    pub obstacle: Option<String>,
    pub is_required: bool,
    pub is_primary: bool,
}

impl CheckedMachine {
    /// `all` also requires a build to run on an integrated GPU beside a card, and on one that is out of reach beside
    /// a usable one.
    pub fn of_report(report: &Report, os: Os, variables: &Variables, all: bool) -> Self {
        let mut required = build_variables::targets(report, all);
        if let Some(primary) = report.primary_gpu().filter(|primary| primary.state == State::Usable && !all) {
            required.retain(|gpu| gpu.state == State::Usable || gpu.vendor == primary.vendor);
        }
        let gpu = |gpu: &Gpu| CheckedGpu {
            model: GpuModel::of(gpu),
            neighbours: neighbours_of(gpu, report),
            // The build may bring its own runtime, and is judged under whichever would load it.
            obstacle: gpu.reason.clone().filter(|_| !gpu.standing.is_stopped_by_release),
            is_required: required.iter().any(|other| std::ptr::eq(*other, gpu)),
            is_primary: report.primary_gpu().is_some_and(|primary| std::ptr::eq(primary, gpu)),
        };
        // Where the best GPU is masked or out of reach, another vendor's does not stand in for it.
        let answering = if report.primary.is_some() { report.answering_gpus() } else { Vec::new() };
        let platform =
            Platform { os: Some(os), software: report.software.clone(), variables: variables.matching(rules_read) };
        let mut failure = report.failure.clone();
        if let Some(failure) = failure.as_mut().filter(|_| report.has_no_gpu()) {
            failure.hints = vec!["to judge a GPU that is not here, pass `--gpu ARCH` or `--from RECORDING`".into()];
        }
        Self {
            name: None,
            gpus: answering.into_iter().map(gpu).collect(),
            platform,
            failure,
            has_no_gpu: report.has_no_gpu(),
        }
    }

    /// The first of `models` is the primary GPU.
    pub fn of_models(models: &[GpuModel], driver: Option<&Version>, variables: &Variables) -> Self {
        let gpu = |(position, model): (usize, &GpuModel)| CheckedGpu {
            model: Some(under(variables, model)),
            // Stated GPUs usually stand for a machine each.
            neighbours: Neighbours::default(),
            obstacle: None,
            is_required: true,
            is_primary: position == 0,
        };
        let platform = Platform { os: None, software: Vec::new(), variables: variables.matching(rules_read) };
        Self {
            name: None,
            gpus: models.iter().enumerate().map(gpu).collect(),
            platform,
            failure: None,
            has_no_gpu: false,
        }
        .with_driver(driver)
    }

    /// With `driver`, if there is one, in place of every NVIDIA driver that was found.
    pub fn with_driver(mut self, driver: Option<&Version>) -> Self {
        if let Some(version) = driver {
            self.platform.software.retain(|found| found.name != Software::NVIDIA_DRIVER);
            let stated = Software::new(Software::NVIDIA_DRIVER, version.clone(), "the caller");
            self.platform.software.push(Software { in_force: true, ..stated });
        }
        self
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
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
