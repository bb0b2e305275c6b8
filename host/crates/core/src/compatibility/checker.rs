//! The verdict for every GPU of every machine.

use std::collections::BTreeMap;

use super::build::{NamedBuild, judge_all};
use super::checked_machine::{CheckedGpu, CheckedMachine};
use super::judge::Judge;
use super::results::{Check, Form, GpuCheck};
use super::tally::{GpuKind, Tally};
use super::{heading, named_targets};
use crate::catalog::Catalog;
use crate::fleet::Fleet;
use crate::model::verdict::all_run;
use crate::model::{
    Abi, Doubt, DoubtCode, Doubts, FailureKind, GpuModel, Problem, ProblemCode, SCHEMA, Software, Subject, Toolkit,
    Vendor, Verdict, Version,
};
use crate::variables::Variables;
use crate::vendors::rules_of;

/// The machines on which builds are judged.
#[derive(Clone)]
pub struct Checker<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) machines: Vec<CheckedMachine>,
    /// About the machines and the set-up.
    pub(super) doubts: Doubts,
    /// The caller has stated GPUs and no driver, and so asks about the code alone.
    pub(super) only_code: bool,
    /// The caller has stated the GPUs.
    pub(super) is_stated: bool,
    /// Those that the caller states, in order of preference.
    pub(super) runtimes: Vec<Toolkit>,
    /// The one for which the caller wants a package's builds.
    pub platform: Option<Abi>,
    /// The processor, where the machine is the one that whichgpu runs on.
    pub processor: Option<&'a str>,
    /// By a package's title, the sentence that ends its cure.
    pub(super) commands: BTreeMap<String, String>,
    /// Any warning makes the answer a no.
    pub is_strict: bool,
}

impl<'a> Checker<'a> {
    /// `all` also requires an integrated GPU beside a card, and another vendor's that is out of reach.
    pub fn of_fleet(fleet: &Fleet, all: bool, catalog: &'a Catalog) -> Self {
        let machines = fleet.machines.iter().map(|machine| CheckedMachine::detected(machine, all)).collect();
        Self::new(machines, fleet.doubts.clone(), catalog)
    }

    /// For GPUs that the caller states, of which the first is the primary one.
    pub fn of_models(models: &[GpuModel], variables: &Variables, mut setup: Doubts, catalog: &'a Catalog) -> Self {
        for model in models {
            setup.extend(catalog.doubt_about_stated(model).as_slice());
        }
        let machines = vec![CheckedMachine::stated(models, variables)];
        Self { only_code: true, is_stated: true, ..Self::new(machines, setup, catalog) }
    }

    fn new(machines: Vec<CheckedMachine>, doubts: Doubts, catalog: &'a Catalog) -> Self {
        let (only_code, is_stated, runtimes, platform, processor, commands, is_strict) = Default::default();
        Self { catalog, machines, doubts, only_code, is_stated, runtimes, platform, processor, commands, is_strict }
    }

    /// Judges under this NVIDIA driver, in place of the machines' own.
    pub fn set_driver(&mut self, driver: &Version) {
        self.only_code = false;
        for machine in &mut self.machines {
            machine.platform.state(Software::NVIDIA_DRIVER, driver);
        }
    }

    /// Picks only builds that one of these serves, and judges under them in place of the machines' own.
    pub fn set_runtimes(&mut self, runtimes: &[Toolkit]) {
        self.runtimes = runtimes.into();
        for machine in &mut self.machines {
            for Toolkit { vendor, version } in runtimes.iter().rev() {
                machine.platform.state(Toolkit::software_of(vendor), version);
            }
        }
    }

    /// The verdict on `list` for one GPU alone, under any driver. None if it is no list of targets.
    pub(crate) fn runs_on(model: &GpuModel, list: &str, catalog: &Catalog) -> Option<bool> {
        let build = NamedBuild::new("", catalog.build_from_list(list).ok()?);
        let machine = CheckedMachine::stated(std::slice::from_ref(model), &Variables::default());
        Checker::new(vec![machine], Doubts::default(), catalog).judge(&[build], Doubts::default()).runs
    }

    /// As under a mask that leaves a program only the GPU that it is to use. None if that would change nothing.
    pub(super) fn with_each_gpu_alone(&self) -> Option<Self> {
        let (mut masked, mut differs) = (self.clone(), false);
        for gpu in masked.machines.iter_mut().flat_map(|machine| &mut machine.gpus) {
            differs |= !gpu.neighbours.earlier.is_empty() || !gpu.neighbours.later.is_empty();
            (gpu.neighbours.earlier, gpu.neighbours.later) = Default::default();
        }
        differs.then_some(masked)
    }

    /// Whether some GPU that is judged is this vendor's.
    pub(super) fn has(&self, vendor: &Vendor) -> bool {
        self.machines.iter().any(|machine| machine.lists(vendor) || machine.another_reading_has(vendor))
    }

    /// A machine of several that surely has no GPU is passed over.
    pub(super) fn judge(&self, builds: &[NamedBuild], doubts: Doubts) -> Check {
        let mut tally = Tally { doubts, ..Tally::default() };
        for machine in &self.machines {
            let disagreement = self.disagreement(machine, builds);
            for gpu in &machine.gpus {
                let entry = match &disagreement {
                    Some(reason) => unsettled_gpu(gpu, machine, reason.clone()),
                    None => self.judge_gpu(gpu, machine, builds, &mut tally),
                };
                tally.gpus.push(entry);
            }
            if machine.name.is_some() && machine.gpus.is_empty() && !machine.has_no_gpu {
                let reason = match &machine.failure {
                    Some(failure) if !could_not_tell(machine) => format!("It has a GPU, but {}.", failure.message),
                    _ => "Its GPUs are unknown.".into(),
                };
                tally.gpus.push(unsettled(machine, reason));
            }
        }
        let (problems, packages) = (tally.all_problems(builds), tally.packages(builds));
        let Tally { gpus, mut doubts, .. } = tally;
        add_doubts_of(&problems, &mut doubts);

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
            _ if problems.iter().any(Problem::is_error) => Some(false),
            [] if self.machines.iter().any(could_not_tell) => None,
            [] => Some(false),
            _ => all_run(required),
        };
        let failure = match self.machines.first() {
            Some(machine) if gpus.is_empty() => machine.failure.clone(),
            _ => None,
        };
        let form = match builds {
            [NamedBuild { reported: Some(build), .. }] => Form::Report(heading::of_report(&self.machines, build)),
            [only] if only.build.installed.is_some() => Form::Environment(heading::of(&self.machines, only)),
            _ if builds.iter().all(|named| named.build.installed.is_some()) => Form::SeveralEnvironments,
            [only] if only.build.packages.len() <= 1 => Form::OneBuild,
            _ => Form::SeveralFiles,
        };
        let mut needs: Vec<_> = builds.iter().flat_map(|named| named.build.needs.clone()).collect();
        needs.sort();
        needs.dedup_by(|later, kept| later.library == kept.library);
        let (warnings, doubts) = doubts.finish();
        Check {
            schema: SCHEMA,
            runs,
            problems,
            packages,
            needs,
            gpus,
            failing_machines,
            failure,
            warnings,
            doubts,
            form,
            fails_strictly: false,
        }
    }

    fn judge_gpu<'j>(
        &'j self,
        gpu: &'j CheckedGpu,
        machine: &'j CheckedMachine,
        builds: &[NamedBuild],
        tally: &mut Tally<'j>,
    ) -> GpuCheck {
        let entry = unsettled_gpu(gpu, machine, "Its architecture is unknown.".into());
        let Some(model) = &gpu.model else {
            let builds = builds.iter().map(|named| &named.build);
            let yes = gpu.vendor.as_ref().and_then(|vendor| named_targets::for_unnamed_gpu(vendor, builds));
            return GpuCheck { verdict: yes.unwrap_or(entry.verdict), ..entry };
        };

        let (neighbours, platform, commands) = (&gpu.neighbours, &machine.platform, &self.commands);
        let judge =
            Judge { gpu: model, neighbours, platform, commands, processor: self.processor, catalog: self.catalog };
        let position = tally.kinds.iter().position(|kind| kind.judge.is_like(&judge)).unwrap_or(tally.kinds.len());
        if position == tally.kinds.len() {
            tally.kinds.push(GpuKind {
                judgement: judge_all(builds, &judge),
                judge,
                first: tally.gpus.len(),
                is_required: false,
                machines: Vec::new(),
            });
        }
        let kind = &mut tally.kinds[position];
        kind.is_required |= gpu.is_required;
        if gpu.is_required && kind.machines.last() != machine.name.as_ref() {
            kind.machines.extend(machine.name.clone());
        }
        let is_a_repeat = machine.name.is_some() && kind.first < tally.gpus.len();
        let (parts, same_as) =
            if is_a_repeat { (Vec::new(), Some(kind.first)) } else { (kind.judgement.parts.clone(), None) };

        let mut verdict = kind.judgement.verdict.clone();
        if let Some(why) = &gpu.why_unusable {
            // A file may be checked while an image is built, but an environment is about to be used.
            let is_fatal = builds.iter().any(|named| named.build.installed.is_some() && !named.build.is_image);
            let message = format!("No program can use the {} now: {why}.", model.arch);
            let problem = Problem::error(
                ProblemCode::UnusableGpu,
                message,
                "Mend the machine; `whichgpu explain` shows how it fails.",
            );
            if verdict.runs == Some(true) && is_fatal {
                verdict = Verdict::no(&problem.message).cured_by(&problem.cure);
            } else if verdict.runs == Some(true) {
                verdict = verdict.and(format!("But this GPU cannot be used now: {why}."));
            }
            if gpu.is_required {
                tally.problems.push((problem.error_if(is_fatal), machine.name.clone()));
            }
        } else if verdict.untested.is_some()
            && gpu.is_required
            && machine.platform.os.is_some()
            && let Some(message) = rules_of(&model.vendor).unstated_version(model, &machine.platform)
        {
            tally.doubts.add(DoubtCode::VersionUnknown, Subject::Vendor(model.vendor.clone()), message);
        } else if let Some(sentence) = &verdict.untested
            && self.is_strict
            && gpu.is_required
            && (!self.is_stated || (!self.only_code && model.vendor == Vendor::NVIDIA))
        {
            // A gate is not passed by leaving out a test. Beside stated GPUs, only a stated driver asks for one.
            let message = format!("the build may not start on {}. {sentence}", model.arch);
            tally.doubts.add(DoubtCode::MayNotStart, Subject::Gpu(model.arch.to_string()), message);
        }
        GpuCheck { verdict, parts, same_as, ..entry }
    }
}

/// Each problem that is no error is a warning like any other. The machine's own doubts tell of a GPU that cannot be used.
pub(super) fn add_doubts_of(problems: &[Problem], doubts: &mut Doubts) {
    for problem in problems.iter().filter(|problem| !problem.is_error() && problem.code != ProblemCode::UnusableGpu) {
        let subject = match &problem.package {
            Some(package) => Subject::Package(package.clone()),
            None => Subject::Build(problem.file.clone().unwrap_or_default()),
        };
        // A doubt is clauses, and a problem sentences.
        let (message, mut cure) =
            (problem.message.trim_end_matches('.'), problem.cure.trim_end_matches('.').to_owned());
        if let Some(first) = cure.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        doubts.push(Doubt::new(DoubtCode::Problem(problem.code), subject, message).cured_by(Some(cure)));
    }
}

fn unsettled(machine: &CheckedMachine, reason: String) -> GpuCheck {
    let (verdict, machine) = (Verdict::unsure(reason), machine.name.clone());
    GpuCheck { arch: None, verdict, required: true, primary: true, machine, parts: Vec::new(), same_as: None }
}

fn unsettled_gpu(gpu: &CheckedGpu, machine: &CheckedMachine, reason: String) -> GpuCheck {
    let arch = gpu.model.as_ref().map(|model| model.arch.clone());
    GpuCheck { arch, required: gpu.is_required, primary: gpu.is_primary, ..unsettled(machine, reason) }
}

fn could_not_tell(machine: &CheckedMachine) -> bool {
    machine.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::CouldNotTell)
}
