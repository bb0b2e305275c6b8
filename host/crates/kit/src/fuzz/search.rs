//! The fuzzer's main loop. It goes in rounds of tasks that see only what earlier rounds found, and takes
//! their results in order, so that the number of threads changes nothing but the time.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::corpus::{Corpus, Score, TracedInput};
use super::{saved_corpus, scoring};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::{FuzzTarget, Outcome};
use crate::guide::Guide;
use crate::instrument::TraceMap;
use crate::tracer::{Runner, Tracer};

const TASKS_IN_A_ROUND: usize = 32;
const RUNS_IN_A_TASK: u64 = 64;
const MOST_CHANGES: u32 = 6;
const MOST_DONORS: u32 = 8;
/// An input may grow to this, or to twice the largest case.
const SIZE_LIMIT: usize = 16 << 10;

/// Says whether the plugins' outcomes on an input are what the search is for.
pub type Goal<T> = fn(&[Outcome<T>]) -> bool;

pub struct Search<'a, T: FuzzTarget> {
    runners: &'a [Runner<'a, T>],
    goal: Goal<T>,
    map: TraceMap,
    random: Rng,
    size_limit: usize,
    most_runs: u64,
    deadline: Option<Instant>,
    pub corpus: Corpus<T::Input>,
    pub runs: u64,
    pub found: Option<T::Input>,
}

/// A number of changes to try on one input of the corpus.
struct Task {
    number: usize,
    parent: usize,
    seed: u64,
    runs: u64,
}

struct TaskResult<Input> {
    runs: u64,
    new_inputs: Vec<TracedInput<Input>>,
    found: Option<Input>,
}

impl<'a, T: FuzzTarget> Search<'a, T> {
    pub fn new(runners: &'a [Runner<T>], goal: Goal<T>, seed: u64, most_runs: u64, deadline: Option<Instant>) -> Self {
        let mut map = TraceMap::default();
        for copy in runners.iter().flat_map(|runner| &runner.copy) {
            map.append(&copy.map);
        }
        let (corpus, random) = (Corpus::new(map.offsets.len()), Rng::with_seed(seed));
        Self { runners, goal, map, random, size_limit: SIZE_LIMIT, most_runs, deadline, corpus, runs: 0, found: None }
    }

    pub fn is_over(&self) -> bool {
        self.found.is_some() || self.runs == self.most_runs || self.is_late()
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs an input as it is. A case is always kept, and any other if it shows something new.
    /// Only a case counts as a run, or a growing corpus would in the end leave no runs for new inputs.
    pub fn add_seed(&mut self, input: T::Input, is_a_case: bool) {
        if self.found.is_some() {
            return;
        }
        self.runs += u64::from(is_a_case && self.runs < self.most_runs);
        if self.originals_confirm(&input) {
            self.found = Some(input);
            return;
        }
        let mut tracer = Tracer::new(self.runners);
        let traced = scoring::trace(&mut tracer, input);
        let edges = scoring::new_edges(&traced.counters, &self.corpus.seen, &self.map);
        if is_a_case {
            self.size_limit = self.size_limit.max(2 * traced.input.size());
            self.corpus.add(traced, Score::Case);
        } else if self.corpus.seen.add(&traced.counters) {
            let score = scoring::score(&mut tracer, &traced, edges, &self.map.words);
            self.corpus.add(traced, score);
        }
    }

    /// Each input that joins the corpus is also saved in `corpus_folder`.
    pub fn run_round(&mut self, corpus_folder: Option<&Path>) -> Result<()> {
        let mut unplanned = self.most_runs - self.runs;
        let mut tasks = Vec::new();
        while tasks.len() < TASKS_IN_A_ROUND && unplanned > 0 {
            let runs = unplanned.min(RUNS_IN_A_TASK);
            tasks.push(Task { number: tasks.len(), parent: self.corpus.take_turn(), seed: self.random.u64(..), runs });
            unplanned -= runs;
        }
        let first_to_find = AtomicUsize::new(usize::MAX);
        let results: Vec<_> = tasks.par_iter().map(|task| self.run_task(task, &first_to_find)).collect();

        let mut seen = self.corpus.seen.clone();
        let mut worth_keeping = Vec::new();
        for (task, result) in tasks.iter().zip(results) {
            self.runs += result.runs;
            for traced in result.new_inputs {
                let edges = scoring::new_edges(&traced.counters, &seen, &self.map);
                // A third or a fourth round of a loop would only fill the corpus with like inputs.
                let new_counts = seen.in_new_ranges(&traced.counters);
                let has_new_count = new_counts.iter().any(|&counter| !matches!(traced.counters[counter], 3 | 4));
                seen.add(&traced.counters);
                if has_new_count || !edges.is_empty() {
                    worth_keeping.push((traced, edges));
                }
            }
            self.found = result.found;
            if self.found.is_some() || result.runs < task.runs {
                break;
            }
        }

        let scored = worth_keeping.into_par_iter().map(|(traced, edges)| {
            let mut tracer = Tracer::new(self.runners);
            let traced = scoring::trim(&mut tracer, traced, &edges, || self.found.is_some() || self.is_late());
            let score = scoring::score(&mut tracer, &traced, edges, &self.map.words);
            (traced, score, tracer.crashing_input.filter(|input| self.originals_confirm(input)))
        });
        for (traced, score, found) in scored.collect::<Vec<_>>() {
            self.found = self.found.take().or(found);
            if let Some(folder) = corpus_folder {
                saved_corpus::add::<T>(folder, &traced.input)?;
            }
            self.corpus.add(traced, score);
        }
        // What trimming lost would otherwise be found again and again.
        self.corpus.seen.include(&seen);
        Ok(())
    }

    /// `first_to_find` is the lowest number of a task that has met the goal. Later tasks stop, as they will not count.
    fn run_task(&self, task: &Task, first_to_find: &AtomicUsize) -> TaskResult<T::Input> {
        let must_stop = || self.is_late() || first_to_find.load(Ordering::Relaxed) < task.number;
        let mut result = TaskResult { runs: 0, new_inputs: Vec::new(), found: None };
        if must_stop() {
            return result;
        }
        let (parent, mut seen) = (&self.corpus.entries[task.parent].input, self.corpus.seen.clone());
        let (mut tracer, mut random) = (Tracer::new(self.runners), Rng::with_seed(task.seed));
        let operands = tracer.operands(parent);
        let guide = Guide::new(&self.map, &tracer.counters, &operands, &self.corpus.inputs_reaching);
        let solutions = parent.solve(&guide, &mut |input| tracer.operands(input), &mut random);
        let mut to_try_first = tracer.crashing_input.take().into_iter().chain(solutions);

        while result.runs < task.runs && result.found.is_none() && !must_stop() {
            let input = to_try_first.next().unwrap_or_else(|| self.child_of(parent, &guide, &mut random));
            let outcomes = tracer.run(&input);
            result.runs += 1;
            let is_suspicious = (self.goal)(&outcomes) || outcomes.iter().any(Result::is_err);
            if is_suspicious && self.originals_confirm(&input) {
                first_to_find.fetch_min(task.number, Ordering::Relaxed);
                result.found = Some(input);
            } else if seen.add(&tracer.counters) {
                let was_accepted = scoring::any_accepted::<T>(&outcomes);
                result.new_inputs.push(TracedInput { input, counters: tracer.counters.clone(), was_accepted });
            }
        }
        result
    }

    fn child_of(&self, parent: &T::Input, guide: &Guide, random: &mut Rng) -> T::Input {
        let mut child = parent.clone();
        // Conditions that were met one by one may have to be met together.
        let combines = random.u8(..6) == 0;
        // Otherwise one change is twice as likely as two, and so on.
        let changes = if combines {
            random.u32(1..=MOST_DONORS)
        } else {
            (1 + random.u32(..).trailing_zeros()).min(MOST_CHANGES)
        };
        for _ in 0..changes {
            let donor = self.corpus.donor(random);
            if combines {
                child.combine(donor, random);
            } else {
                child.mutate(donor, guide, random);
            }
            if child.size() > self.size_limit {
                child = parent.clone();
            }
        }
        child
    }

    /// Whether the unchanged plugins meet the goal on `input`, in fresh instances.
    fn originals_confirm(&self, input: &T::Input) -> bool {
        (self.goal)(&Vec::from_iter(self.runners.iter().map(|runner| runner.original.run(input))))
    }
}
