//! The answer and its reasons, and then what each step did.

use serde::Serialize;
use whichgpu_core::detection::Detection;
use whichgpu_core::model::{Attempt, Outcome, Role, SkipReason};
use whichgpu_core::resolve::Observations;
use whichgpu_core::{Failure, Gpu, Report, installed, text};
use whichgpu_sandbox::Sandbox;

use super::columns::cell;
use super::table;
use super::terminal::Terminal;

/// On a terminal, a step's list of files is cut to this many characters.
const LONGEST_LIST: usize = 110;

#[derive(Serialize)]
pub struct Explanation<'a> {
    #[serde(flatten)]
    report: &'a Report,
    steps: Vec<StepEntry<'a>>,
    reasoning: &'a [String],
}

#[derive(Serialize)]
struct StepEntry<'a> {
    name: &'a str,
    outcome: &'static str,
    message: String,
    input: Option<&'a str>,
    milliseconds: f64,
    /// None where it was not loaded.
    probe: Option<ProbeEntry>,
    #[serde(skip)]
    attempt: &'a Attempt<'a>,
}

#[derive(Serialize)]
struct ProbeEntry {
    name: String,
    version: Option<String>,
    origin: String,
    sha256: String,
    engine: &'static str,
}

impl<'a> Explanation<'a> {
    pub fn new(seen: &'a Observations, detection: &'a Detection, sandbox: &Sandbox) -> Self {
        let attempts = seen.trace().iter().chain(seen.software());
        let steps = attempts.map(|attempt| StepEntry::new(attempt, sandbox)).collect();
        Self { report: &detection.report, steps, reasoning: &detection.reasoning }
    }

    pub fn render(&self, terminal: Option<Terminal>) -> String {
        let (mut ran, mut absent) = (String::new(), String::new());
        let mut by_reason: Vec<(&SkipReason, Vec<&str>)> = Vec::new();
        for step in &self.steps {
            match &step.attempt.outcome {
                Outcome::Skipped(reason) => match by_reason.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, names)) => names.push(step.name),
                    None => by_reason.push((reason, vec![step.name])),
                },
                Outcome::Absent(_) => absent += &format!("  {}: {}\n", step.name, step.message),
                Outcome::Failed(_) | Outcome::Found(_) => ran += &step.details(terminal),
            }
        }
        let skipped = by_reason.iter().map(|(reason, names)| format!("  {}: {reason}\n", names.join(", "))).collect();

        let mut parts = vec![wrapped(self.summary(), terminal), table::render(self.report, terminal)];
        for (heading, body) in [
            ("Steps that ran:", ran),
            ("Steps that found nothing to read or run:", absent),
            ("Steps that were skipped:", skipped),
        ] {
            if !body.is_empty() {
                parts.push(wrapped(format!("{heading}\n{body}"), terminal));
            }
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn summary(&self) -> String {
        let mut text = match (self.report.arch(), &self.report.failure) {
            (Some(arch), _) => format!("answer: {arch}\n"),
            (None, failure) => format!("no answer: {}\n", failure.as_ref().map_or("", |failure| &failure.message)),
        };
        for sentence in self.sentences() {
            text += &format!("  {sentence}\n");
        }
        text
    }

    fn sentences(&self) -> Vec<String> {
        let Some(primary) = self.report.primary_gpu().filter(|gpu| gpu.arch.is_some()) else {
            return self.reasoning.to_vec();
        };
        for step in self.steps.iter().map(|entry| entry.attempt.step) {
            if step.name == primary.source && step.role == Role::Fallback {
                return vec![format!("Detection gave no architecture, so it comes from {}.", step.env.join(" or "))];
            }
        }
        [self.reasoning, &origin(primary)].concat()
    }
}

/// The failure for stderr, without what was tried, which the explanation has just shown in full.
pub fn without_steps(failure: &Failure) -> String {
    let mut text = failure.message.clone();
    for hint in &failure.hints {
        text += &format!("\nhint: {hint}");
    }
    text
}

fn wrapped(text: String, terminal: Option<Terminal>) -> String {
    match terminal {
        Some(terminal) => terminal.wrap(&text),
        None => text,
    }
}

impl<'a> StepEntry<'a> {
    fn new(attempt: &'a Attempt, sandbox: &Sandbox) -> Self {
        let (outcome, probe) = match attempt.outcome {
            Outcome::Skipped(_) => ("skipped", None),
            Outcome::Absent(_) => ("absent", None),
            Outcome::Failed(_) => ("failed", ProbeEntry::of(attempt, sandbox)),
            Outcome::Found(_) => ("found", ProbeEntry::of(attempt, sandbox)),
        };
        let milliseconds = attempt.elapsed.as_micros() as f64 / 1000.0;
        let (name, input) = (&attempt.step.name, attempt.input.as_deref());
        Self { name, outcome, message: message(attempt), input, milliseconds, probe, attempt }
    }

    fn details(&self, terminal: Option<Terminal>) -> String {
        let mut text = format!("  {}: {} ({:.1} ms)\n", self.name, self.message, self.milliseconds);
        if let Some(input) = self.input {
            let longest = if self.attempt.step.runs_a_tool() || terminal.is_none() { usize::MAX } else { LONGEST_LIST };
            text += &format!("      {}\n", console::truncate_str(input, longest, "…"));
        }
        if let Some(ProbeEntry { name, version, origin, sha256, engine }) = &self.probe {
            // A built-in's version says which it is.
            let digest =
                if origin == whichgpu_sandbox::BUILT_IN { String::new() } else { format!(", sha256 {sha256}") };
            text += &format!("      probe: {name} {} ({origin}, {engine}){digest}\n", cell(version.as_ref()));
        }
        text
    }
}

impl ProbeEntry {
    fn of(attempt: &Attempt, sandbox: &Sandbox) -> Option<Self> {
        let probe = sandbox.loaded(&attempt.step.probe)?;
        Some(Self {
            name: text::clean(&attempt.step.probe.to_string()),
            version: probe.describe().ok().map(|about| about.version),
            origin: probe.origin.clone(),
            sha256: probe.sha256.clone(),
            engine: probe.engine(),
        })
    }
}

/// Where the GPU's architecture comes from, and what keeps programs from it.
fn origin(gpu: &Gpu) -> Vec<String> {
    let mut sentences = vec![match gpu.inferred {
        true => format!("The step `{}` found it, and whichgpu's catalog of GPUs names its chip.", gpu.source),
        false => format!("The step `{}` reported it.", gpu.source),
    }];
    if let Some((arch, chip)) = gpu.arch.as_ref().zip(gpu.overridden_chip()) {
        sentences.push(format!("Its chip is {chip}, but an override makes the runtime load code for {arch}."));
    }
    if let Some(reason) = &gpu.reason {
        sentences.push(format!("No program could use it now: {reason}."));
    }
    sentences
}

fn message(attempt: &Attempt) -> String {
    let (Some(findings), Role::Software) = (attempt.findings(), attempt.step.role) else {
        return attempt.outcome.to_string();
    };
    let mut stated: Vec<String> =
        installed::stated(findings, "").iter().map(|found| format!("{} {}", found.name, found.version)).collect();
    stated.dedup();
    if stated.is_empty() { "found no version".into() } else { format!("found {}", stated.join(", ")) }
}
