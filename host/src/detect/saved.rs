//! One probe on saved output: with the catalog, but with no masks and no device checks.

mod choice;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use whichgpu_config::files::read_named;
use whichgpu_core::model::cause::{Cause, CauseKind};
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::question::Question;
use whichgpu_core::model::step::{Os, ProbeRef, Role, Step};
use whichgpu_core::model::trace::{Attempt, Outcome};
use whichgpu_core::resolve::Observations;
use whichgpu_core::saved_output::SavedOutput;
use whichgpu_core::variables::Variables;
use whichgpu_core::{Report, limits, text};
use whichgpu_machine::Rooted;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::recording::Recording;

use super::detector::Detector;
use super::step;

pub enum Saved {
    Output(SavedOutput),
    /// A folder that stands for `/`.
    Root(Rooted),
}

pub enum Chooser {
    Probe(ProbeRef),
    Step(String),
    /// Whichever probe recognises the input.
    Any,
}

impl Saved {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Root(Rooted::open(path, Variables::default())?));
        }
        let output = text::normalize(&read_named(path, limits::TOOL_OUTPUT)?);
        limits::TOOL_OUTPUT
            .check(output.len())
            .map_err(|error| anyhow::anyhow!("cannot read {}: once decoded, {error}", path.display()))?;
        Ok(Self::Output(SavedOutput::new(output)))
    }
}

impl Detector {
    pub fn parse(&self, input: &Saved, chooser: &Chooser) -> Result<Report> {
        let (step, outcome) = match chooser {
            Chooser::Probe(probe) => self.try_step(self.step_for(probe), input)?,
            Chooser::Step(name) => self.try_step(self.policy.step(name)?.clone(), input)?,
            Chooser::Any => self.recognise(input),
        };
        let (mut stating, outcome) = match outcome {
            Outcome::Found(_) if step.role == Role::Software => {
                let cause = Cause::new(CauseKind::Inconclusive, "this probe reads versions, and no GPUs");
                (vec![Attempt::new(&step, outcome)], Outcome::Failed(cause))
            }
            Outcome::Found(ref findings) => (vec![Attempt::new(&step, Outcome::Found(findings.versions()))], outcome),
            _ => (Vec::new(), outcome),
        };
        let readings = self.read_versions(input);
        let (steps, outcomes): (Vec<Step>, Vec<Outcome>) = readings.into_iter().unzip();
        stating.extend(steps.iter().zip(outcomes).map(|(step, outcome)| Attempt::new(step, outcome)));

        let step = Step { role: Role::Detect, keep_override: false, hint: None, ..step.clone() };
        let variables = Variables::default();
        let question = Question { usable_only: false, os: Os::Linux, variables: &variables, is_saved_output: true };
        let mut seen = Observations::new(&self.catalog, self.options.vendor.as_ref());
        seen.add(Attempt::new(&step, outcome));
        let mut report = self.answer(&seen, question)?.report;
        if let (Some(failure), Some(cause)) = (&mut report.failure, seen.trace()[0].cause()) {
            failure.message.clone_from(&cause.message);
            failure.tried.clear();
            if matches!(input, Saved::Output(saved) if Recording::resembles(saved.text())) {
                failure.message = "this is a recording from `whichgpu capture`, and not a tool's output".into();
                failure.hints = vec!["replay it with `whichgpu --from FILE`".into()];
            }
            let others = report.doubts.iter().filter(|doubt| !doubt.message.contains(&cause.message));
            report.set_doubts(others.cloned().collect());
        }
        self.add_software(&mut report, &stating);
        Ok(report)
    }

    /// What the software steps make of the input. Most input states no version, and that is no fault.
    fn read_versions(&self, input: &Saved) -> Vec<(Step, Outcome)> {
        let mut steps: Vec<Step> = self.software_steps().cloned().collect();
        if let Saved::Output(_) = input {
            steps.dedup_by(|one, other| one.probe == other.probe && one.settings == other.settings);
            steps.iter_mut().for_each(|step| step.name = "the input".into());
        }
        let readings = steps.into_iter().filter_map(|step| self.try_step(step, input).ok());
        readings.filter(|(_, outcome)| matches!(outcome, Outcome::Found(_))).collect()
    }

    /// The first step that uses the probe, special cases aside, says which files it reads and what its settings are.
    fn step_for(&self, probe: &ProbeRef) -> Step {
        let own_name = self
            .sandbox
            .load(probe)
            .ok()
            .and_then(|probe| probe.describe().ok())
            .map(|about| ProbeRef::Name(about.name));
        let uses = |wanted: &ProbeRef| {
            self.policy.steps.iter().filter(|step| step.probe == *wanted).min_by_key(|step| !step.if_env.is_empty())
        };
        match uses(probe).or_else(|| uses(own_name.as_ref()?)) {
            Some(step) => Step { probe: probe.clone(), ..step.clone() },
            None => Step { name: text::clean(&probe.to_string()), probe: probe.clone(), ..Step::default() },
        }
    }

    fn try_step(&self, step: Step, input: &Saved) -> Result<(Step, Outcome)> {
        let probe = self.sandbox.load(&step.probe)?;
        let gathered = match input {
            Saved::Output(saved) if saved.text().trim().is_empty() => Err("the input is empty".into()),
            Saved::Output(_) => Ok(Evidence::default()),
            Saved::Root(root) if step.files.is_empty() => Gatherer::new(root).read_everything(),
            Saved::Root(root) => Gatherer::new(root).read(&step.without_skipping()),
        };
        let outcome = match gathered {
            Err(message) => Outcome::Failed(Cause::new(CauseKind::Unreadable, message)),
            Ok(evidence) if matches!(input, Saved::Root(_)) && shows_nothing(&step, &evidence) => {
                Outcome::Failed(Cause::new(
                    CauseKind::Unrecognized,
                    format!("nothing in the folder matches {}", step.files.first().map_or("*", String::as_str)),
                ))
            }
            Ok(evidence) => {
                let evidence = step::complete(evidence, &step, &self.options.variables(), self.catalog.vendors());
                step::outcome(match input {
                    Saved::Output(saved) => probe.parse_saved(saved, &evidence),
                    Saved::Root(_) => probe.parse(&evidence),
                })
            }
        };
        Ok((step, outcome))
    }

    /// Tries every probe that could read such input.
    fn recognise(&self, input: &Saved) -> (Step, Outcome) {
        let reads_such_input =
            |step: &&Step| !step.files.is_empty() || (matches!(input, Saved::Output(_)) && !step.command.is_empty());
        let lists_gpus = |step: &&Step| step.role.finds_gpus() && step.role != Role::Refine;
        let mut steps: Vec<Step> =
            self.policy.steps.iter().filter(reads_such_input).filter(lists_gpus).cloned().collect();
        steps.sort_by_key(|step| !step.if_env.is_empty());
        let in_policy: BTreeSet<&ProbeRef> = self.policy.steps.iter().map(|step| &step.probe).collect();
        let unused = whichgpu_sandbox::installed_names(&self.config)
            .into_iter()
            .map(ProbeRef::Name)
            .filter(|probe| !in_policy.contains(probe));
        if let Saved::Output(_) = input {
            steps.extend(unused.map(|probe| Step { name: text::clean(&probe.to_string()), probe, ..Step::default() }));
        }
        steps.dedup_by(|one, other| {
            one.probe == other.probe && one.settings == other.settings && one.files == other.files
        });

        let readings = Vec::from_iter(steps.into_iter().filter_map(|step| self.try_step(step, input).ok()));
        let refusal = unrecognized(&readings);
        choice::best(readings, &self.catalog).unwrap_or((Step::default(), Outcome::Failed(refusal)))
    }
}

/// A probe that went past a limit may well be the one for this format.
fn unrecognized(readings: &[(Step, Outcome)]) -> Cause {
    let mut message = String::from("no probe recognises this input");
    for (step, outcome) in readings {
        if let Outcome::Failed(Cause { kind: CauseKind::CrashedProbe, message: crash, .. }) = outcome {
            message += &format!("; {}: {crash}", step.probe);
        }
    }
    let hint = "`--probe NAME` gives one probe's reason; `whichgpu probe list` shows them";
    Cause::new(CauseKind::Unrecognized, message).with_hint(hint)
}

/// Only a version can be read from a file's name alone.
fn shows_nothing(step: &Step, evidence: &Evidence) -> bool {
    evidence.files.is_empty() && (step.role != Role::Software || evidence.links.is_empty())
}
