//! The answer and its reasons, and then what each step did.

use serde::Serialize;
use whichgpu_core::model::step::Role;
use whichgpu_core::model::trace::{Attempt, Outcome};
use whichgpu_core::resolve::Resolution;
use whichgpu_core::{Gpu, Report, installed};
use whichgpu_sandbox::Sandbox;

use super::columns::cell;
use super::table;
use super::terminal::Terminal;

/// Of a step's list of files, on a terminal.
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
    pub fn new(trace: impl Iterator<Item = &'a Attempt<'a>>, resolution: &'a Resolution, sandbox: &Sandbox) -> Self {
        let entry = |attempt: &'a Attempt| StepEntry {
            attempt,
            name: &attempt.step.name,
            outcome: match attempt.outcome {
                Outcome::Skipped(_) => "skipped",
                Outcome::Absent(_) => "absent",
                Outcome::Failed(_) => "failed",
                Outcome::Found(_) => "found",
            },
            message: message(attempt),
            input: attempt.input.as_deref(),
            milliseconds: attempt.elapsed.as_micros() as f64 / 1000.0,
            probe: sandbox
                .loaded(&attempt.step.probe)
                .filter(|_| matches!(attempt.outcome, Outcome::Failed(_) | Outcome::Found(_)))
                .map(|probe| ProbeEntry {
                    name: whichgpu_core::text::clean(&attempt.step.probe.to_string()),
                    version: probe.describe().ok().map(|about| about.version),
                    origin: probe.origin.clone(),
                    sha256: probe.sha256.clone(),
                    engine: probe.engine(),
                }),
        };
        Self { report: &resolution.report, steps: trace.map(entry).collect(), reasoning: &resolution.reasoning }
    }

    pub fn render(&self, terminal: Option<Terminal>) -> String {
        let wrapped = |text: String| terminal.map(|terminal| terminal.wrap(&text)).unwrap_or(text);
        let (mut ran, mut absent, mut skipped) = (String::new(), String::new(), Vec::<(&str, Vec<&str>)>::new());
        for step in &self.steps {
            match &step.attempt.outcome {
                Outcome::Skipped(reason) => match skipped.iter_mut().find(|(known, _)| known == reason) {
                    Some((_, names)) => names.push(step.name),
                    None => skipped.push((reason, vec![step.name])),
                },
                Outcome::Absent(_) => absent += &format!("  {}: {}\n", step.name, step.message),
                Outcome::Failed(_) | Outcome::Found(_) => ran += &step.details(terminal),
            }
        }
        let skipped = skipped.iter().map(|(reason, names)| format!("  {}: {reason}\n", names.join(", "))).collect();
        let section =
            |heading, body: String| if body.is_empty() { body } else { wrapped(format!("{heading}\n{body}")) };
        let parts = [
            wrapped(self.summary()),
            table::render(self.report, terminal),
            section("Steps that ran:", ran),
            section("Steps that found nothing to read or run:", absent),
            section("Steps that were skipped:", skipped),
        ];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
    }

    fn summary(&self) -> String {
        let mut lines = vec![match (self.report.arch(), &self.report.failure) {
            (Some(arch), _) => format!("answer: {arch}"),
            (None, failure) => format!("no answer: {}", failure.as_ref().map_or("", |failure| &failure.message)),
        }];
        let primary = self.report.primary_gpu().filter(|gpu| gpu.arch.is_some());
        let mut steps = self.steps.iter().map(|entry| entry.attempt.step);
        let source = primary.and_then(|gpu| steps.find(|step| step.name == gpu.source));
        let sentences = match source.filter(|step| step.role == Role::Fallback) {
            Some(step) => vec![format!("Detection gave no architecture, so it comes from {}.", step.env.join(" or "))],
            None => self.reasoning.iter().cloned().chain(primary.into_iter().flat_map(origin)).collect(),
        };
        lines.extend(sentences.iter().map(|sentence| format!("  {sentence}")));
        lines.join("\n") + "\n"
    }
}

impl StepEntry<'_> {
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

/// Where the GPU's architecture comes from, and what keeps programs from it.
fn origin(gpu: &Gpu) -> Vec<String> {
    let mut sentences = vec![match gpu.inferred {
        true => format!("The step `{}` found it, and whichgpu's catalog of GPUs names its chip.", gpu.source),
        false => format!("The step `{}` reported it.", gpu.source),
    }];
    if let Some((arch, chip)) = gpu.arch.as_ref().zip(gpu.overridden_chip()) {
        sentences.push(format!("Its chip is {chip}, but an override makes the runtime load code for {arch}."));
    }
    sentences.extend(gpu.reason.as_ref().map(|reason| format!("No program could use it now: {reason}.")));
    sentences
}

fn message(attempt: &Attempt) -> String {
    let Some(findings) = attempt.findings().filter(|_| attempt.step.role == Role::Software) else {
        return attempt.outcome.to_string();
    };
    let mut stated: Vec<String> =
        installed::stated(findings, "").iter().map(|found| format!("{} {}", found.name, found.version)).collect();
    stated.dedup();
    if stated.is_empty() { "found no version".into() } else { format!("found {}", stated.join(", ")) }
}
