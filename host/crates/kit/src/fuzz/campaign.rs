//! One run of the fuzzer: its options, its progress and its report.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use whichgpu_core::{Doubt, DoubtCode, Doubts, Subject};

use super::saved_corpus;
use super::search::{Goal, Search};
use crate::case::{self, Law};
use crate::fuzz_target::FuzzTarget;
use crate::loaded_plugin::LoadedPlugin;
use crate::tracer::{Instrumented, Runner};

const BAR_LENGTH: u64 = 1000;
/// The time between two lines of progress where no bar can be drawn, as in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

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
    /// The time of the search alone, without compiling and shrinking.
    pub seconds: f64,
    /// Both are 0 if the plugin could not be instrumented.
    pub edges_reached: usize,
    pub edges: usize,
    pub corpus: usize,
    /// How many changes of each law were tried.
    pub law_checks: BTreeMap<Law, usize>,
    pub finding: Option<FuzzFinding>,
    pub warnings: Vec<String>,
    /// The command prints these together with those about the set-up.
    #[serde(skip)]
    pub doubts: Vec<Doubt>,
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

/// Returns the first input that meets `goal`, not yet shrunk.
pub fn run_campaign<T: FuzzTarget>(
    plugins: &[(&T, &LoadedPlugin)],
    cases: Vec<T::Input>,
    goal: Goal<T>,
    options: &FuzzOptions,
) -> Result<(FuzzReport, Option<T::Input>)> {
    let corpus_folder = options.corpus.as_deref();
    let saved = if let Some(folder) = corpus_folder { saved_corpus::read::<T>(folder)? } else { Vec::new() };
    let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {wide_msg}")?;
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style).with_message("instrumenting");
    bar.tick();
    let mut report = FuzzReport { seed: options.seed, ..FuzzReport::default() };
    let (mut runners, mut doubts) = (Vec::new(), Doubts::default());
    for &(target, loaded) in plugins {
        runners.push(prepare(target, loaded, &cases, &mut doubts));
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.get()).build();
    let threads = threads.context("cannot start threads")?;

    let started = Instant::now();
    let deadline = options.time.and_then(|time| started.checked_add(time));
    let mut search = Search::new(&runners, goal, options.seed, options.runs.unwrap_or(u64::MAX), deadline);
    for case in cases {
        search.add_seed(case, true);
    }
    let saved_count = saved.len();
    for (number, input) in saved.into_iter().enumerate() {
        if let (Some(folder), true) = (corpus_folder, search.is_late()) {
            let message = format!("the time ran out after {number} of the corpus's {saved_count} inputs");
            doubts.add(DoubtCode::WeakFuzzing, Subject::file(folder), message);
            break;
        }
        search.add_seed(input, false);
    }
    (report.warnings, report.doubts) = doubts.finish();
    let mut last_logged = started;
    loop {
        (report.runs, report.seconds) = (search.runs, started.elapsed().as_secs_f64());
        (report.edges_reached, report.edges) = search.corpus.seen.edges();
        report.corpus = search.corpus.entries.len();
        if search.is_over() {
            bar.finish_and_clear();
            return Ok((report, search.found));
        }
        if bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
            (options.log)(&progress(&report));
            last_logged = Instant::now();
        }
        bar.set_position((options.fraction_used(&report) * BAR_LENGTH as f64) as u64);
        bar.set_message(progress(&report));
        threads.install(|| search.run_round(corpus_folder))?;
    }
}

/// Instruments a plugin, and warns of whatever will weaken the search.
fn prepare<'a, T: FuzzTarget>(
    target: &'a T,
    loaded: &LoadedPlugin,
    cases: &[T::Input],
    doubts: &mut Doubts,
) -> Runner<'a, T> {
    let (name, copy) = (&loaded.reference, Instrumented::of(loaded));
    let mut reasons = Vec::new();
    if let Err(error) = &copy {
        reasons.push(format!("{name} is fuzzed without guidance: {error:#}"));
    }
    let runner = Runner::new(target, copy.ok(), cases);
    if cases.iter().any(|case| runner.only_copy_fails_on(case)) {
        reasons.push(format!("the instrumented copy of {name} fails on a case, so that case gives no guidance"));
    }
    if cases.iter().all(|case| matches!(target.run(case), Ok(answer) if !T::is_accepted(&answer))) {
        reasons.push(format!("{name} reads none of the cases, so fuzzing starts far from its code"));
    }
    for reason in reasons {
        doubts.add(DoubtCode::WeakFuzzing, Subject::File(name.to_string()), reason);
    }
    runner
}

fn progress(FuzzReport { runs, seconds, edges_reached, edges, corpus, .. }: &FuzzReport) -> String {
    let rate = *runs as f64 / seconds;
    format!("{runs} runs ({rate:.0} a second), {edges_reached} of {edges} edges, {corpus} inputs kept")
}

impl FuzzOptions<'_> {
    /// Makes the corpus's folder. Among the cases, its inputs would be taken for more of them.
    pub(crate) fn make_corpus_outside(&self, cases: &Path) -> Result<()> {
        let Some(corpus) = &self.corpus else { return Ok(()) };
        fs::create_dir_all(corpus).with_context(|| format!("cannot make the corpus {}", corpus.display()))?;
        let is_inside = corpus.canonicalize()?.starts_with(cases.canonicalize()?);
        ensure!(!is_inside, "keep the corpus outside {}, or its inputs become cases", cases.display());
        Ok(())
    }

    fn fraction_used(&self, report: &FuzzReport) -> f64 {
        let of_runs = report.runs as f64 / self.runs.unwrap_or(u64::MAX) as f64;
        of_runs.max(report.seconds / self.time.unwrap_or(Duration::MAX).as_secs_f64())
    }
}

/// Writes a finding's input as a case in `folder`, and returns its path.
pub fn save<T: FuzzTarget>(folder: &Path, prefix: &str, input: &T::Input, message: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{prefix}-{:.8}", case::digest(input)));
    let written = T::write_case(&path, input);
    written.with_context(|| format!("{message}, but the input cannot be saved as {}", path.display()))?;
    Ok(path)
}
