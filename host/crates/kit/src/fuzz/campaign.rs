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
use crate::fuzz_target::FuzzTarget;
use crate::laws::Law;
use crate::loaded_plugin::LoadedPlugin;
use crate::tracer::{Instrumented, Runner};

const BAR_LENGTH: u64 = 1000;
/// Between two lines of progress where no bar can be drawn, as in a log.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);

pub struct FuzzOptions<'a> {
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
pub struct FuzzReport {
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
    pub finding: Option<FuzzFinding>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct FuzzFinding {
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
pub fn run_campaign<T: FuzzTarget>(
    plugins: &[(&T, &LoadedPlugin)],
    cases: Vec<T::Input>,
    goal: Goal<T>,
    options: &FuzzOptions,
) -> Result<(FuzzReport, Option<T::Input>)> {
    let saved = options.corpus.as_deref().map(saved_corpus::read::<T>).transpose()?.unwrap_or_default();
    let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {wide_msg}")?;
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style).with_message("instrumenting");
    bar.tick();
    let mut warnings = Vec::new();
    let mut runners = Vec::new();
    for (target, loaded) in plugins {
        let blind = |error| warnings.push(format!("{} is fuzzed without guidance: {error:#}", loaded.reference));
        let runner = Runner::new(*target, Instrumented::of(loaded).map_err(blind).ok(), &cases);
        if cases.iter().any(|case| runner.only_copy_fails_on(case)) {
            warnings.push(format!(
                "the instrumented copy of {} fails on a case, so that case gives no guidance",
                loaded.reference
            ));
        }
        runners.push(runner);
        if !cases.iter().any(|case| target.run(case).map_or(true, |answer| T::is_accepted(&answer))) {
            warnings.push(format!("{} reads none of the cases, so fuzzing starts far from its code", loaded.reference));
        }
    }

    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(options.jobs.get()).build().context("cannot start threads")?;
    let started = Instant::now();
    let mut search = Search::new(
        &runners,
        goal,
        options.seed,
        options.runs,
        options.time.and_then(|time| started.checked_add(time)),
    );
    cases.into_iter().for_each(|case| search.add_seed(case, true));
    let saved_count = saved.len();
    for (number, input) in saved.into_iter().enumerate() {
        if search.is_late() {
            warnings.push(format!("the time ran out after {number} of the corpus's {saved_count} inputs"));
            break;
        }
        search.add_seed(input, false);
    }
    let mut reported = started;
    while !search.is_over() {
        let folder = options.corpus.as_deref();
        threads
            .install(|| search.round(|input| folder.map_or(Ok(()), |folder| saved_corpus::add::<T>(folder, input))))?;
        let progress = progress(&search, started.elapsed());
        if bar.is_hidden() && reported.elapsed() >= REPORT_INTERVAL {
            (options.log)(&progress);
            reported = Instant::now();
        }
        bar.set_position((options.fraction_used(search.runs, started.elapsed()) * BAR_LENGTH as f64) as u64);
        bar.set_message(progress);
    }
    bar.finish_and_clear();

    let (edges_reached, edges) = search.corpus.seen.edges();
    let (runs, seconds, corpus) = (search.runs, started.elapsed().as_secs_f64(), search.corpus.inputs.len());
    let campaign = FuzzReport {
        seed: options.seed,
        runs,
        seconds,
        edges_reached,
        edges,
        corpus,
        warnings,
        ..FuzzReport::default()
    };
    Ok((campaign, search.found))
}

fn progress<T: FuzzTarget>(search: &Search<T>, elapsed: Duration) -> String {
    let (runs, (reached, edges), kept) = (search.runs, search.corpus.seen.edges(), search.corpus.inputs.len());
    let rate = runs as f64 / elapsed.as_secs_f64();
    format!("{runs} runs ({rate:.0} a second), {reached} of {edges} edges, {kept} inputs kept")
}

impl FuzzOptions<'_> {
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
pub fn save<T: FuzzTarget>(folder: &Path, prefix: &str, input: &T::Input, message: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{prefix}-{:.8}", case::digest(input)));
    T::write_case(&path, input)
        .with_context(|| format!("{message}, but the input cannot be saved as {}", path.display()))?;
    Ok(path)
}
