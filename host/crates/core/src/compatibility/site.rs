//! What a build is judged against: a machine's GPUs and driver, as detected or as the user states them.

use std::collections::BTreeMap;

use crate::build_variables;
use crate::model::platform::{GpuModel, Platform};
use crate::model::report::{Failure, Gpu, Report, State};
use crate::model::software::Software;
use crate::model::step::Os;
use crate::model::version::Version;
use crate::variables::Variables;
use crate::vendors::{rules_of, rules_read};

/// One machine.
pub struct Site {
    /// Its name among several.
    pub(super) name: Option<String>,
    pub(super) gpus: Vec<SiteGpu>,
    pub(super) platform: Platform,
    pub(super) failure: Option<Failure>,
}

pub(super) struct SiteGpu {
    /// None where its architecture is unknown.
    pub model: Option<GpuModel>,
    pub is_required: bool,
    pub is_primary: bool,
}

impl Site {
    /// `all` also requires a build to run on an integrated GPU beside a card, and on one that is out of reach beside
    /// a usable one.
    pub fn of_report(report: &Report, os: Os, variables: &Variables, all: bool) -> Self {
        let mut required = build_variables::targets(report, all);
        if let Some(primary) = report.primary_gpu().filter(|primary| primary.state == State::Usable && !all) {
            required.retain(|gpu| gpu.state == State::Usable || gpu.vendor == primary.vendor);
        }
        let gpu = |gpu: &Gpu| SiteGpu {
            model: GpuModel::of(gpu),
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
        Self { name: None, gpus: answering.into_iter().map(gpu).collect(), platform, failure }
    }

    /// The first of `models` is the primary GPU.
    pub fn of_models(models: &[GpuModel], driver: Option<&Version>, variables: &Variables) -> Self {
        let gpu = |(position, model): (usize, &GpuModel)| SiteGpu {
            model: Some(under(variables, model)),
            is_required: true,
            is_primary: position == 0,
        };
        let platform = Platform { os: None, software: Vec::new(), variables: variables.matching(rules_read) };
        Self { name: None, gpus: models.iter().enumerate().map(gpu).collect(), platform, failure: None }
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

fn under(variables: &Variables, model: &GpuModel) -> GpuModel {
    match rules_of(&model.vendor).forced_arch(variables).filter(|arch| *arch != model.arch) {
        Some(arch) => {
            GpuModel { arch, overridden_chip: Some(model.arch.chip()), modes: BTreeMap::new(), ..model.clone() }
        }
        None => model.clone(),
    }
}
