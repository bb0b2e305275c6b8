//! Shows probes what someone saved: a tool's output, or a copy of the kernel's files. There is no machine.

use std::path::Path;

use anyhow::{Context, Result};
use whichgpu_config::files::read_named;
use whichgpu_core::best_reading::best_reading;
use whichgpu_core::detection::Detection;
use whichgpu_core::model::{Attempt, Cause, CauseKind, Evidence, Outcome, ProbeRef, Purpose, Role, Step};
use whichgpu_core::resolve::Observations;
use whichgpu_core::saved_output::SavedOutput;
use whichgpu_core::variables::Variables;
use whichgpu_core::{Report, limits, text};
use whichgpu_machine::Rooted;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::recording::Recording;

use crate::detector::Detector;
use crate::runner;

pub enum Input {
    Text(SavedOutput),
    /// A folder that stands for `/`.
    Root(Rooted),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Root(Rooted::open(path, Variables::default())?));
        }
        let text = text::normalize(&read_named(path, limits::TOOL_OUTPUT)?);
        limits::TOOL_OUTPUT
            .check(text.len())
            .with_context(|| format!("cannot read {} once decoded", path.display()))?;
        Ok(Self::Text(SavedOutput::new(text)))
    }
}

/// Reads `input` as `step` would, or else with whichever probe recognises it.
pub fn parse(detector: &Detector, input: &Input, step: Option<Step>) -> Result<Report> {
    let (finding_gpus, finding_versions) = (steps_for_gpus(detector, input), steps_for_versions(detector, input));
    let no_step = Step::default();
    let mut reading = match &step {
        Some(step) => read(detector, input, step)?,
        None => {
            let readings = finding_gpus.iter().filter_map(|step| read(detector, input, step).ok()).collect();
            best_reading(readings, &detector.catalog)
                .unwrap_or_else(|cause| Attempt::new(&no_step, Outcome::Failed(cause)))
        }
    };
    let mut seen =
        Observations::new(&detector.catalog, &detector.policy.steps, &detector.request(Purpose::SavedOutput, true));
    if reading.step.role == Role::Software && reading.findings().is_some() {
        let cause = Cause::new(CauseKind::Inconclusive, "this probe reads versions, and no GPUs");
        seen.add_software(Attempt::new(reading.step, std::mem::replace(&mut reading.outcome, Outcome::Failed(cause))));
    }
    if reading.cause().is_some() && matches!(input, Input::Text(saved) if Recording::resembles(saved.text())) {
        let cause =
            Cause::new(CauseKind::Unrecognized, "this is a recording from `whichgpu capture`, and not a tool's output");
        reading.outcome = Outcome::Failed(cause.with_hint("replay it with `whichgpu --from FILE`"));
    }
    seen.add(reading);
    for step in &finding_versions {
        // Most input states no version, and that is no fault.
        if let Ok(attempt) = read(detector, input, step)
            && attempt.findings().is_some()
        {
            seen.add_software(attempt);
        }
    }
    Ok(Detection::of_saved_output(&seen, &detector.setup_doubts())?.report)
}

/// A step for `probe`, with the files and the settings of the policy's usual step for it, if there is one.
pub fn step_for(detector: &Detector, probe: ProbeRef) -> Step {
    let mut names = vec![probe.clone()];
    // A plugin's file may stand for the built-in whose name it gives itself.
    if let Ok(loaded) = detector.sandbox.load(&probe)
        && let Ok(about) = loaded.describe()
    {
        names.push(ProbeRef::Name(about.name));
    }
    for name in &names {
        if let Some(step) = usual_step(detector.policy.steps.iter().filter(|step| step.probe == *name)) {
            return Step { probe, ..step.clone() };
        }
    }
    bare_step(probe)
}

/// A step that waits for a variable is for a special case.
pub fn usual_step<'a>(steps: impl Iterator<Item = &'a Step>) -> Option<&'a Step> {
    steps.min_by_key(|step| !step.if_env.is_empty())
}

fn bare_step(probe: ProbeRef) -> Step {
    Step { name: text::clean(&probe.to_string()), probe, ..Step::default() }
}

/// Every step that could read such input, and for text also every probe that no step uses.
fn steps_for_gpus(detector: &Detector, input: &Input) -> Vec<Step> {
    let is_text = matches!(input, Input::Text(_));
    let mut steps = Vec::new();
    for step in &detector.policy.steps {
        let reads_such_input = !step.files.is_empty() || (is_text && step.runs_a_tool());
        if reads_such_input && step.role.finds_gpus() && step.role != Role::Refine {
            steps.push(step.clone());
        }
    }
    steps.sort_by_key(|step| !step.if_env.is_empty());
    for probe in detector.sandbox.installed_names().into_iter().map(ProbeRef::Name) {
        if is_text && detector.policy.steps.iter().all(|step| step.probe != probe) {
            steps.push(bare_step(probe));
        }
    }
    steps.dedup_by(|one, other| one.probe == other.probe && one.settings == other.settings && one.files == other.files);
    steps
}

fn steps_for_versions(detector: &Detector, input: &Input) -> Vec<Step> {
    let mut steps: Vec<Step> = detector.steps(Role::Software).cloned().collect();
    if let Input::Text(_) = input {
        steps.dedup_by(|one, other| one.probe == other.probe && one.settings == other.settings);
        // A step's name is given as the source of a version.
        for step in &mut steps {
            step.name = "the input".into();
        }
    }
    steps
}

/// An error says that the step's probe does not load.
fn read<'a>(detector: &Detector, input: &Input, step: &'a Step) -> Result<Attempt<'a>> {
    let probe = detector.sandbox.load(&step.probe)?;
    let evidence = match gather(input, step) {
        Ok(evidence) => runner::complete(evidence, step, &detector.options.variables(), detector.catalog.vendors()),
        Err(cause) => return Ok(Attempt::new(step, Outcome::Failed(cause))),
    };
    let outcome = runner::outcome(match input {
        Input::Text(saved) => probe.parse_saved(saved, &evidence),
        Input::Root(_) => probe.parse(&evidence),
    });
    Ok(Attempt::new(step, outcome))
}

fn gather(input: &Input, step: &Step) -> Result<Evidence, Cause> {
    let gathered = match input {
        Input::Text(saved) if saved.text().trim().is_empty() => Err("the input is empty".into()),
        Input::Text(_) => return Ok(Evidence::default()),
        Input::Root(root) if step.files.is_empty() => Gatherer::new(root).read_everything(),
        Input::Root(root) => Gatherer::new(root).read(&step.without_skipping()),
    };
    let evidence = gathered.map_err(|message| Cause::new(CauseKind::Unreadable, message))?;
    // Only a version can be read from a link's name alone.
    if evidence.files.is_empty() && (step.role != Role::Software || evidence.links.is_empty()) {
        let pattern = step.files.first().map_or("*", String::as_str);
        return Err(Cause::new(CauseKind::Unrecognized, format!("nothing in the folder matches {pattern}")));
    }
    Ok(evidence)
}
