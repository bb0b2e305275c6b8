//! One run of the fuzzer: its plan, its progress and its result.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::saved_corpus;
use super::search::{Goal, Search};
use crate::case;
use crate::laws::Law;
use crate::specimen::Specimen;
use crate::subject::Subject;
use crate::tracer::{Member, Traced};

const BAR_LENGTH: u64 = 1000;
/// Between two lines of progress where no bar can be drawn, as in a log.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);

pub struct Plan<'a> {
    pub seed: u64,
    /// Whichever of the two is reached first ends the run.
    pub runs: Option<u64>,
    pub time: Option<Duration>,
    pub jobs: NonZero<usize>,
    pub corpus: Option<PathBuf>,
    /// Takes a line of progress.
    pub log: &'a dyn Fn(&str),
}

#[derive(Default, Serialize)]
pub struct Campaign {
    pub seed: u64,
    pub runs: u64,
    /// Without the time for compiling and for shrinking.
    pub seconds: f64,
    /// Both 0 if the plugin could not be instrumented.
    pub edges_reached: usize,
    pub edges: usize,
    pub corpus: usize,
    /// How many changes of each law were tried.
    pub law_checks: BTreeMap<Law, usize>,
    pub finding: Option<Finding>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub law: Option<Law>,
    pub message: String,
    /// The folder that it was saved as.
    pub case: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingKind {
    Crash,
    Law,
    Difference,
}

/// Returns the first input that meets `goal`, as it was found.
pub fn seek<S: Subject>(
    plugins: &[(&S, &Specimen)],
    cases: Vec<S::Input>,
    goal: Goal<S>,
    plan: &Plan,
) -> Result<(Campaign, Option<S::Input>)> {
    let saved = plan.corpus.as_deref().map(saved_corpus::read::<S>).transpose()?.unwrap_or_default();
    let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {wide_msg}")?;
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style).with_message("instrumenting");
    bar.tick();
    let mut warnings = Vec::new();
    let mut members = Vec::new();
    for (subject, specimen) in plugins {
        let blind = |error| warnings.push(format!("{} is fuzzed without guidance: {error:#}", specimen.reference));
        let member = Member::new(*subject, Traced::of(specimen).map_err(blind).ok(), &cases);
        if cases.iter().any(|case| member.loses_track_of(case)) {
            warnings.push(format!(
                "the instrumented copy of {} fails on a case, so that case gives no guidance",
                specimen.reference
            ));
        }
        members.push(member);
        if !cases.iter().any(|case| subject.run(case).map_or(true, |answer| S::is_an_answer(&answer))) {
            warnings
                .push(format!("{} reads none of the cases, so fuzzing starts far from its code", specimen.reference));
        }
    }

    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(plan.jobs.get()).build().context("cannot start threads")?;
    let started = Instant::now();
    let mut search =
        Search::new(&members, goal, plan.seed, plan.runs, plan.time.and_then(|time| started.checked_add(time)));
    cases.into_iter().for_each(|case| search.sow(case, true));
    let saved_count = saved.len();
    for (number, input) in saved.into_iter().enumerate() {
        if search.is_late() {
            warnings.push(format!("the time ran out after {number} of the corpus's {saved_count} inputs"));
            break;
        }
        search.sow(input, false);
    }
    let mut reported = started;
    while !search.is_over() {
        let folder = plan.corpus.as_deref();
        threads
            .install(|| search.round(|input| folder.map_or(Ok(()), |folder| saved_corpus::add::<S>(folder, input))))?;
        let progress = progress(&search, started.elapsed());
        if bar.is_hidden() && reported.elapsed() >= REPORT_INTERVAL {
            (plan.log)(&progress);
            reported = Instant::now();
        }
        bar.set_position((plan.fraction_used(search.runs, started.elapsed()) * BAR_LENGTH as f64) as u64);
        bar.set_message(progress);
    }
    bar.finish_and_clear();

    let (edges_reached, edges) = search.corpus.seen.edges();
    let (runs, seconds, corpus) = (search.runs, started.elapsed().as_secs_f64(), search.corpus.inputs.len());
    let campaign =
        Campaign { seed: plan.seed, runs, seconds, edges_reached, edges, corpus, warnings, ..Campaign::default() };
    Ok((campaign, search.found))
}

fn progress<S: Subject>(search: &Search<S>, elapsed: Duration) -> String {
    let (runs, (reached, edges), kept) = (search.runs, search.corpus.seen.edges(), search.corpus.inputs.len());
    let rate = runs as f64 / elapsed.as_secs_f64();
    format!("{runs} runs ({rate:.0} a second), {reached} of {edges} edges, {kept} inputs kept")
}

impl Plan<'_> {
    /// A corpus among the cases would be taken for more of them.
    pub(crate) fn keep_corpus_outside(&self, cases: &Path) -> Result<()> {
        let Some(corpus) = &self.corpus else { return Ok(()) };
        fs::create_dir_all(corpus).with_context(|| format!("cannot make the corpus {}", corpus.display()))?;
        let is_inside = corpus.canonicalize()?.starts_with(cases.canonicalize()?);
        ensure!(!is_inside, "keep the corpus outside {}, or its inputs become cases", cases.display());
        Ok(())
    }

    fn fraction_used(&self, runs: u64, elapsed: Duration) -> f64 {
        let of_runs = self.runs.map_or(0.0, |most| runs as f64 / most as f64);
        of_runs.max(self.time.map_or(0.0, |most| elapsed.div_duration_f64(most)))
    }
}

/// Writes a finding's input as a case in `folder`, and returns its path.
pub fn save<S: Subject>(folder: &Path, prefix: &str, input: &S::Input, message: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{prefix}-{:.8}", case::digest(input)));
    S::write(&path, input)
        .with_context(|| format!("{message}, but the input cannot be saved as {}", path.display()))?;
    Ok(path)
}
