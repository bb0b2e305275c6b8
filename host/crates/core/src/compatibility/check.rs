//! The verdict for every GPU of every machine.

use std::collections::BTreeSet;

use serde::Serialize;

use super::build::Judge;
use super::checked_machine::CheckedMachine;
use crate::catalog::Catalog;
use crate::model::build::Build;
use crate::model::names::Arch;
use crate::model::report::{Failure, FailureKind, SCHEMA};
use crate::model::verdict::{Part, Verdict, all_run};
use crate::vendors::rules_of;

/// Whether a build runs here.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of this layout.
    pub schema: u32,
    /// Whether it runs on every GPU that is `required`; None if that is not settled. It is false without a GPU.
    pub runs: Option<bool>,
    /// Each GPU that answers.
    pub gpus: Vec<GpuCheck>,
    /// Of several machines, those on which it does not surely run.
    pub failing_machines: Vec<String>,
    /// Why there is no GPU to judge, if there is none.
    pub failure: Option<Failure>,
    /// Reasons to doubt what was detected.
    pub warnings: Vec<String>,
}

/// The verdict for one GPU.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GpuCheck {
    /// None where it is unknown.
    pub arch: Option<Arch>,
    /// Whether the build runs on it.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Whether it counts towards the whole. An integrated GPU beside a card does not, nor another vendor's that is out
    /// of reach beside a usable one.
    pub required: bool,
    /// Whether it is its machine's primary GPU.
    pub primary: bool,
    /// Its machine's name, where there are several.
    pub machine: Option<String>,
    /// Each file of several, or each member of a wheel that has code for this GPU's vendor.
    pub parts: Vec<Part>,
}

/// `builds` must all run. A machine of several that surely has no GPU is passed over.
pub fn check(builds: &[(&str, &Build)], machines: &[CheckedMachine], catalog: &Catalog) -> Check {
    let mut judged: Vec<(Judge, (Verdict, Vec<Part>))> = Vec::new();
    let (mut gpus, mut warnings) = (Vec::new(), BTreeSet::new());
    for machine in machines {
        let entry = |arch, (verdict, parts), required, primary| GpuCheck {
            arch,
            verdict,
            required,
            primary,
            machine: machine.name.clone(),
            parts,
        };
        let unsettled = |reason: &str| (Verdict::unsure(reason), Vec::new());
        for gpu in &machine.gpus {
            let Some(model) = &gpu.model else {
                gpus.push(entry(None, unsettled("Its architecture is unknown."), gpu.is_required, gpu.is_primary));
                continue;
            };
            // A cluster has thousands of GPUs of a few kinds, and a library hundreds of bundles.
            let judge = Judge { gpu: model, neighbours: &gpu.neighbours, platform: &machine.platform, catalog };
            let position = judged.iter().position(|(other, _)| other.is_like(&judge)).unwrap_or(judged.len());
            if position == judged.len() {
                let verdicts = judge.all(builds);
                judged.push((judge, verdicts));
            }
            let (mut verdict, parts) = judged[position].1.clone();
            if let (Some(obstacle), Some(true)) = (&gpu.obstacle, verdict.runs) {
                verdict = verdict.and(format!("But this GPU cannot be used now: {obstacle}."));
            } else if verdict.untested.is_some() && gpu.is_required && machine.platform.os.is_some() {
                warnings.extend(rules_of(&model.vendor).unstated_version(model, &machine.platform));
            }
            gpus.push(entry(Some(model.arch.clone()), (verdict, parts), gpu.is_required, gpu.is_primary));
        }
        if machine.name.is_some() && machine.gpus.is_empty() && !machine.has_no_gpu {
            let reason = match &machine.failure {
                Some(failure) if !could_not_tell(machine) => format!("It has a GPU, but {}.", failure.message),
                _ => "Its GPUs are unknown.".into(),
            };
            gpus.push(entry(None, unsettled(&reason), true, true));
        }
    }

    let required = || gpus.iter().filter(|gpu| gpu.required);
    let runs = match required().next() {
        Some(_) => all_run(required().map(|gpu| gpu.verdict.runs)),
        None => (!machines.iter().any(could_not_tell)).then_some(false),
    };
    let failing = required().filter(|gpu| gpu.verdict.runs != Some(true));
    let mut failing_machines: Vec<String> = failing.filter_map(|gpu| gpu.machine.clone()).collect();
    failing_machines.dedup();
    let failure = machines.first().filter(|_| gpus.is_empty()).and_then(|machine| machine.failure.clone());
    Check { schema: SCHEMA, runs, gpus, failing_machines, failure, warnings: warnings.into_iter().collect() }
}

fn could_not_tell(machine: &CheckedMachine) -> bool {
    machine.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::CouldNotTell)
}
