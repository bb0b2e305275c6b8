//! Shows probes what someone saved: a tool's output, or a copy of the kernel's files. There is no machine.

use std::path::Path;

use anyhow::{Context, Result};
use whichgpu_core::best_reading::best_reading;
use whichgpu_core::catalog::Catalog;
use whichgpu_core::detection::Detection;
use whichgpu_core::model::{Attempt, Cause, CauseKind, Evidence, Outcome, ProbeRef, Request, Role, Step};
use whichgpu_core::resolve::Observations;
use whichgpu_core::saved_output::{Folded, SavedOutput};
use whichgpu_core::variables::Variables;
use whichgpu_core::{Doubts, limits, text};
use whichgpu_machine::Rooted;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::recording::Recording;
use whichgpu_sandbox::Sandbox;

use crate::runner;

/// A tool's bare complaint is short, and its words are often those of any program. In a long log they mean nothing.
const LONGEST_COMPLAINT: usize = 16 << 10;

/// What has been loaded, as far as reading saved output needs it.
pub struct Reader<'a> {
    pub steps: &'a [Step],
    pub catalog: &'a Catalog,
    pub sandbox: &'a Sandbox,
    pub variables: Variables,
    pub drop_in_doubts: &'a Doubts,
}

pub enum Input {
    Text(SavedOutput),
    /// A folder that stands for `/`.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Root(Rooted),
}

impl Input {
    #[cfg(feature = "cli")]
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Root(Rooted::open(path, Variables::default())?));
        }
        Self::of_text(&whichgpu_config::files::read_named(path, limits::TOOL_OUTPUT)?, path)
    }

    pub fn of_text(bytes: &[u8], path: &Path) -> Result<Self> {
        let text = text::normalize(bytes);
        limits::TOOL_OUTPUT
            .check(text.len())
            .with_context(|| format!("cannot read {} once decoded", path.display()))?;
        Ok(Self::Text(SavedOutput::new(text)))
    }
}

/// Reads `input` as `step` would, or else with whichever probe recognises it. The flag says whether any made something of it.
pub fn detect(reader: &Reader, input: &Input, step: Option<Step>, request: &Request) -> Result<(Detection, bool)> {
    let folded = if let Input::Text(saved) = input { Some(Folded::new(saved.text())) } else { None };
    let is_likely = |step: &Step| folded.as_ref().is_none_or(|text| may_read(reader, step, text));
    let (finding_gpus, mut finding_versions) = (steps_for_gpus(reader, input), steps_for_versions(reader, input));
    finding_versions.retain(is_likely);
    let no_step = Step::default();
    let mut reading = match &step {
        Some(step) => read(reader, input, step)?,
        None => {
            let mut best = read_with_each(reader, input, finding_gpus.iter().filter(|step| is_likely(step)));
            if best.is_err() && matches!(input, Input::Text(saved) if saved.text().len() <= LONGEST_COMPLAINT) {
                best = read_with_each(reader, input, finding_gpus.iter());
            }
            best.unwrap_or_else(|cause| Attempt::new(&no_step, Outcome::Failed(cause)))
        }
    };
    let is_pasted_text = matches!(input, Input::Text(_));
    let request = Request { is_saved_output: true, is_pasted_text, ..request.clone() };
    let mut seen = Observations::new(reader.catalog, reader.steps, &request);
    if reading.step.role == Role::Software && reading.findings().is_some() {
        let cause = Cause::new(CauseKind::Inconclusive, "this probe reads versions, and no GPUs");
        seen.add_software(Attempt::new(reading.step, std::mem::replace(&mut reading.outcome, Outcome::Failed(cause))));
    }
    if reading.cause().is_some() && matches!(input, Input::Text(saved) if Recording::resembles(saved.text())) {
        let cause =
            Cause::new(CauseKind::Unrecognized, "this is a recording from `whichgpu capture`, and not a tool's output");
        reading.outcome = Outcome::Failed(cause.with_hint("replay it with `whichgpu --from FILE`"));
    }
    let is_unread =
        matches!(reading.cause(), Some(Cause { kind: CauseKind::Unrecognized | CauseKind::Unreadable, .. }));
    seen.add(reading);
    let unabridged = match input {
        Input::Text(saved) if !finding_versions.is_empty() => saved.unabridged().map(Input::Text),
        _ => None,
    };
    for step in &finding_versions {
        // Most input states no version, and that is no fault.
        if let Ok(attempt) = read(reader, unabridged.as_ref().unwrap_or(input), step)
            && attempt.findings().is_some()
        {
            seen.add_software(attempt);
        }
    }
    let setup = [&reader.drop_in_doubts[..], &reader.sandbox.doubts()].concat();
    Ok((Detection::of_saved_output(&seen, &setup)?, !is_unread || !seen.software().is_empty()))
}

/// Settings can make a probe read other text than its keywords are for.
fn may_read(reader: &Reader, step: &Step, text: &Folded) -> bool {
    let keywords = whichgpu_sandbox::keywords(&step.probe, &reader.sandbox.config);
    !step.settings.is_empty() || keywords.is_none_or(|keywords| text.has_any(keywords))
}

fn read_with_each<'a>(
    reader: &Reader,
    input: &Input,
    steps: impl Iterator<Item = &'a Step>,
) -> Result<Attempt<'a>, Cause> {
    best_reading(steps.filter_map(|step| read(reader, input, step).ok()).collect(), reader.catalog)
}

/// A step for `probe`, with the files and the settings of the policy's usual step for it, if there is one.
#[cfg(feature = "cli")]
pub fn step_for(reader: &Reader, probe: ProbeRef) -> Step {
    let mut names = vec![probe.clone()];
    // A plugin's file may stand for the built-in whose name it gives itself.
    if let Ok(loaded) = reader.sandbox.load(&probe)
        && let Ok(about) = loaded.describe()
    {
        names.push(ProbeRef::Name(about.name));
    }
    for name in &names {
        if let Some(step) = usual_step(reader.steps.iter().filter(|step| step.probe == *name)) {
            return Step { probe, ..step.clone() };
        }
    }
    bare_step(probe)
}

/// A step that waits for a variable is for a special case.
#[cfg(feature = "cli")]
pub fn usual_step<'a>(steps: impl Iterator<Item = &'a Step>) -> Option<&'a Step> {
    steps.min_by_key(|step| !step.if_env.is_empty())
}

fn bare_step(probe: ProbeRef) -> Step {
    Step { name: text::clean(&probe.to_string()), probe, ..Step::default() }
}

/// Every step that could read such input, and for text also every probe that no step uses.
fn steps_for_gpus(reader: &Reader, input: &Input) -> Vec<Step> {
    let is_text = matches!(input, Input::Text(_));
    let mut steps = Vec::new();
    for step in reader.steps {
        let reads_such_input = !step.files.is_empty() || (is_text && step.runs_a_tool());
        if reads_such_input && step.role.finds_gpus() && step.role != Role::Refine {
            steps.push(step.clone());
        }
    }
    steps.sort_by_key(|step| !step.if_env.is_empty());
    for probe in reader.sandbox.installed_names().into_iter().map(ProbeRef::Name) {
        if is_text && reader.steps.iter().all(|step| step.probe != probe) {
            steps.push(bare_step(probe));
        }
    }
    steps.dedup_by(|one, other| one.probe == other.probe && one.settings == other.settings && one.files == other.files);
    steps
}

fn steps_for_versions(reader: &Reader, input: &Input) -> Vec<Step> {
    let mut steps: Vec<Step> = reader.steps.iter().filter(|step| step.role == Role::Software).cloned().collect();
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
fn read<'a>(reader: &Reader, input: &Input, step: &'a Step) -> Result<Attempt<'a>> {
    let probe = reader.sandbox.load(&step.probe)?;
    let evidence = match gather(input, step) {
        Ok(evidence) => runner::complete(evidence, step, &reader.variables, reader.catalog.vendors()),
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
