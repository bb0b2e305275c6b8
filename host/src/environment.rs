//! The variables of `whichgpu env`, for one machine or a fleet.

use anyhow::{Result, ensure};
use whichgpu_core::build_variables::{self, Assignments};
use whichgpu_core::model::question::Depth;
use whichgpu_core::resolve::Resolution;
use whichgpu_core::{Doubt, DoubtCode, Failure, FailureKind, Report, select};

use crate::detect::Detector;
use crate::fleet::Fleet;

/// What a build system is told.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// Names and values, in the order in which `whichgpu env` prints them. Empty if there is a `failure`.
    pub variables: Vec<(String, String)>,
    /// Why there are none.
    pub failure: Option<Failure>,
    /// Reasons to doubt them.
    pub warnings: Vec<String>,
}

/// The report too, unless it is of a fleet.
pub fn environment(detector: &Detector) -> Result<(Environment, Option<Report>)> {
    let options = &detector.options;
    if options.is_for_a_fleet() {
        ensure!(!options.select, "`--select` is for one machine");
        return Ok((of_fleet(detector)?, None));
    }
    let machine = options.machine()?;
    let seen = detector.observe(&*machine, Depth::Details, &[]);
    let mut resolution = detector.resolve(&seen, &*machine)?;
    let report = &mut resolution.report;
    if build_variables::may_need_other_gpus(report, &build_variables::targets(report, options.all)) {
        detector.add_software(report, &detector.observe_software(&*machine));
    }
    let masks = options.select.then(|| select::select(&seen, detector.question(&*machine), options.all));
    Ok((of_machine(detector, &resolution, masks), Some(resolution.report)))
}

fn of_machine(detector: &Detector, resolution: &Resolution, masks: Option<Result<Assignments, String>>) -> Environment {
    let report = &resolution.report;
    let failed = |failure| Environment { failure, warnings: report.warnings.clone(), ..Environment::default() };
    let Some(primary) = report.primary_gpu().filter(|_| report.failure.is_none()) else {
        return failed(report.failure.clone());
    };
    let gpus = build_variables::targets(report, detector.options.all);
    // Masks of our own leave nothing of the primary GPU's vendor but the targets.
    let mut listed = build_variables::with_needed_gpus(report, &gpus, &detector.catalog);
    if masks.as_ref().is_some_and(|masks| masks.as_ref().is_ok_and(|masks| !masks.is_empty())) {
        listed.retain(|gpu| gpu.vendor != primary.vendor || gpus.contains(gpu));
    }
    let (mut variables, left_out) = build_variables::variables(primary, &gpus, &listed, detector.catalog.vendors());
    match &masks {
        Some(Ok(masks)) => variables.extend(masks.iter().cloned()),
        Some(Err(why)) => {
            return failed(Some(Failure::new(FailureKind::CouldNotTell, format!("cannot select a GPU: {why}"))));
        }
        None => {}
    }
    let is_cured = |code| masks.is_some() && matches!(code, DoubtCode::NotDeviceZero | DoubtCode::OrderGuessed);
    let remaining = report.doubts.iter().filter(|doubt| !is_cured(doubt.code)).map(Doubt::to_string);
    let warnings = remaining.chain(left_out).chain(resolution.doubts_about_list(&listed)).collect();
    Environment { variables, failure: None, warnings }
}

fn of_fleet(detector: &Detector) -> Result<Environment> {
    let all = detector.options.all;
    let fleet = Fleet::listing(detector, |report| build_variables::targets(report, all))?;
    let failure = fleet.failure();
    let (variables, left_out) = match failure {
        None => build_variables::of_fleet(&fleet.answering(), all, &detector.catalog),
        Some(_) => Default::default(),
    };
    Ok(Environment { variables, failure, warnings: [fleet.warnings, left_out].concat() })
}
