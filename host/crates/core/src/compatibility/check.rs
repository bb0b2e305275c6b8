//! The verdict for every GPU of every machine.

use serde::Serialize;

use super::build::{Judge, NamedBuild};
use super::checked_machine::{CheckedGpu, CheckedMachine};
use crate::catalog::Catalog;
use crate::fleet::Fleet;
use crate::model::verdict::all_run;
use crate::model::{
    Arch, Doubt, DoubtCode, Doubts, Failure, FailureKind, GpuModel, Part, SCHEMA, Subject, Verdict, Version,
};
use crate::variables::Variables;
use crate::vendors::rules_of;

/// Whether a build runs here. It displays as the command line prints it.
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
    /// Reasons to doubt the verdict. Show them to the user.
    pub warnings: Vec<String>,
    /// The same reasons in the same order, each with a code that a program can match.
    pub doubts: Vec<Doubt>,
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

/// The machines on which builds are known.
pub struct Checker<'a> {
    catalog: &'a Catalog,
    pub(super) machines: Vec<CheckedMachine>,
    /// About the machines and the set-up.
    pub(super) doubts: Doubts,
    /// The caller has stated GPUs and no driver, and so asks about the code alone.
    pub(super) only_code: bool,
}

/// A cluster has thousands of GPUs of a few kinds, and a library hundreds of bundles, so each kind is judged once.
type KnownVerdicts<'a> = Vec<(Judge<'a>, Verdict, Vec<Part>)>;

impl<'a> Checker<'a> {
    /// `all` also requires an integrated GPU beside a card, and another vendor's that is out of reach.
    pub fn of_fleet(fleet: &Fleet, all: bool, catalog: &'a Catalog) -> Self {
        let machines = fleet.machines.iter().map(|machine| CheckedMachine::detected(machine, all)).collect();
        Self { catalog, machines, doubts: fleet.doubts.clone(), only_code: false }
    }

    /// For GPUs that the caller states, of which the first is the primary one.
    pub fn of_models(models: &[GpuModel], variables: &Variables, setup: Doubts, catalog: &'a Catalog) -> Self {
        Self { catalog, machines: vec![CheckedMachine::stated(models, variables)], doubts: setup, only_code: true }
    }

    /// Judges under this NVIDIA driver, in place of the machines' own.
    pub fn set_driver(&mut self, driver: &Version) {
        self.only_code = false;
        for machine in &mut self.machines {
            machine.set_driver(driver);
        }
    }

    /// Whether all of `builds` run.
    pub fn check(&self, builds: &[NamedBuild]) -> Check {
        let mut doubts = self.doubts.clone();
        for build in builds {
            build.add_doubts(&mut doubts);
        }
        self.judge(builds, doubts)
    }

    /// A machine of several that surely has no GPU is passed over.
    pub(super) fn judge(&self, builds: &[NamedBuild], mut doubts: Doubts) -> Check {
        let (mut gpus, mut known) = (Vec::new(), KnownVerdicts::new());
        for machine in &self.machines {
            for gpu in &machine.gpus {
                gpus.push(self.judge_gpu(gpu, machine, builds, &mut known, &mut doubts));
            }
            if machine.name.is_some() && machine.gpus.is_empty() && !machine.has_no_gpu {
                let reason = match &machine.failure {
                    Some(failure) if !could_not_tell(machine) => format!("It has a GPU, but {}.", failure.message),
                    _ => "Its GPUs are unknown.".into(),
                };
                gpus.push(GpuCheck::unsettled(machine, reason));
            }
        }

        let (mut required, mut failing_machines) = (Vec::new(), Vec::new());
        for gpu in gpus.iter().filter(|gpu| gpu.required) {
            required.push(gpu.verdict.runs);
            if let Some(name) = &gpu.machine
                && gpu.verdict.runs != Some(true)
            {
                failing_machines.push(name.clone());
            }
        }
        failing_machines.dedup();
        let runs = match required[..] {
            [] if self.machines.iter().any(could_not_tell) => None,
            [] => Some(false),
            _ => all_run(required),
        };
        let failure = match self.machines.first() {
            Some(machine) if gpus.is_empty() => machine.failure.clone(),
            _ => None,
        };
        let (warnings, doubts) = doubts.finish();
        Check { schema: SCHEMA, runs, gpus, failing_machines, failure, warnings, doubts }
    }

    fn judge_gpu<'j>(
        &'j self,
        gpu: &'j CheckedGpu,
        machine: &'j CheckedMachine,
        builds: &[NamedBuild],
        known: &mut KnownVerdicts<'j>,
        doubts: &mut Doubts,
    ) -> GpuCheck {
        let unsettled = GpuCheck::unsettled(machine, "Its architecture is unknown.".into());
        let entry = GpuCheck { required: gpu.is_required, primary: gpu.is_primary, ..unsettled };
        let Some(model) = &gpu.model else { return entry };

        let judge =
            Judge { gpu: model, neighbours: &gpu.neighbours, platform: &machine.platform, catalog: self.catalog };
        let (mut verdict, parts) = match known.iter().find(|(other, ..)| other.is_like(&judge)) {
            Some((_, verdict, parts)) => (verdict.clone(), parts.clone()),
            None => {
                let (verdict, parts) = judge.all(builds);
                known.push((judge, verdict.clone(), parts.clone()));
                (verdict, parts)
            }
        };
        if let (Some(why), Some(true)) = (&gpu.why_unusable, verdict.runs) {
            verdict = verdict.and(format!("But this GPU cannot be used now: {why}."));
        } else if verdict.untested.is_some()
            && gpu.is_required
            && machine.platform.os.is_some()
            && let Some(message) = rules_of(&model.vendor).unstated_version(model, &machine.platform)
        {
            doubts.add(DoubtCode::VersionUnknown, Subject::Vendor(model.vendor.clone()), message);
        }
        GpuCheck { arch: Some(model.arch.clone()), verdict, parts, ..entry }
    }
}

impl GpuCheck {
    fn unsettled(machine: &CheckedMachine, reason: String) -> Self {
        let (verdict, machine) = (Verdict::unsure(reason), machine.name.clone());
        Self { arch: None, verdict, required: true, primary: true, machine, parts: Vec::new() }
    }
}

fn could_not_tell(machine: &CheckedMachine) -> bool {
    machine.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::CouldNotTell)
}
