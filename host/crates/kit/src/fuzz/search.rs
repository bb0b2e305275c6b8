//! The search itself. It goes in rounds of tasks that see only what earlier rounds found, and takes
//! their results in order, so that the number of threads changes nothing but the time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::corpus::{Corpus, Score, TracedInput};
use super::scoring::{self, NewEdges};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::FuzzTarget;
use crate::guide::Guide;
use crate::instrument::TraceMap;
use crate::tracer::{Outcome, Runner, Tracer};

const TASKS_IN_A_ROUND: usize = 32;
const RUNS_IN_A_TASK: u64 = 64;
const MOST_CHANGES: u32 = 6;
const MOST_DONORS: u32 = 8;
/// An input may grow to this, or to twice the largest case.
const ROOM: usize = 16 << 10;

/// Whether the members' outcomes are what the search is for.
pub type Goal<'a, T> = &'a (dyn Fn(&[Outcome<T>]) -> bool + Sync);

pub struct Search<'a, T: FuzzTarget> {
    runners: &'a [Runner<'a, T>],
    goal: Goal<'a, T>,
    map: TraceMap,
    random: Rng,
    most_runs: u64,
    deadline: Option<Instant>,
    largest: usize,
    pub corpus: Corpus<T::Input>,
    pub runs: u64,
    pub found: Option<T::Input>,
}

struct Task {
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
    pub fn new(
        runners: &'a [Runner<'a, T>],
        goal: Goal<'a, T>,
        seed: u64,
        runs: Option<u64>,
        deadline: Option<Instant>,
    ) -> Self {
        let map = TraceMap::joined(runners.iter().filter_map(Runner::map));
        let corpus = Corpus::new(map.offsets.len());
        let (random, most_runs) = (Rng::with_seed(seed), runs.unwrap_or(u64::MAX));
        Self { runners, goal, map, random, most_runs, deadline, largest: ROOM, corpus, runs: 0, found: None }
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
        if self.is_confirmed(&input) {
            self.found = Some(input);
            return;
        }
        let mut tracer = Tracer::new(self.runners);
        let traced = scoring::observe(&mut tracer, input);
        let edges = NewEdges::of(&traced.counters, &self.corpus.seen, &self.map);
        if is_a_case {
            self.largest = self.largest.max(2 * traced.size);
            self.corpus.add(traced, Score::Case);
        } else if self.corpus.seen.add(&traced.counters) {
            let score = scoring::score(&mut tracer, &traced, &edges, &self.map);
            self.corpus.add(traced, score);
        }
    }

    /// Calls `keep` with each input that joins the corpus.
    pub fn round(&mut self, mut keep: impl FnMut(&T::Input) -> Result<()>) -> Result<()> {
        let mut unplanned = self.most_runs - self.runs;
        let mut tasks = Vec::new();
        while tasks.len() < TASKS_IN_A_ROUND && unplanned > 0 {
            let runs = unplanned.min(RUNS_IN_A_TASK);
            tasks.push(Task { parent: self.corpus.take_turn(), seed: self.random.u64(..), runs });
            unplanned -= runs;
        }
        let results = self.work_on_all(&tasks);

        let mut seen = self.corpus.seen.clone();
        let mut new_inputs = Vec::new();
        for (task, result) in tasks.iter().zip(results) {
            self.runs += result.runs;
            for traced in result.new_inputs {
                let edges = NewEdges::of(&traced.counters, &seen, &self.map);
                let is_worth_keeping = !edges.is_empty() || seen.has_new_range(&traced.counters);
                seen.add(&traced.counters);
                new_inputs.extend(is_worth_keeping.then_some((traced, edges)));
            }
            self.found = result.found;
            if self.found.is_some() || result.runs < task.runs {
                break;
            }
        }

        let trim_and_score = |(traced, edges)| {
            let mut tracer = Tracer::new(self.runners);
            let traced = scoring::trim(&mut tracer, traced, &edges, || self.found.is_some() || self.is_late());
            let score = scoring::score(&mut tracer, &traced, &edges, &self.map);
            (traced, score, tracer.crashing_input.filter(|crashing_input| self.is_confirmed(crashing_input)))
        };
        for (traced, score, found) in new_inputs.into_par_iter().map(trim_and_score).collect::<Vec<_>>() {
            self.found = self.found.take().or(found);
            keep(&traced.input)?;
            self.corpus.add(traced, score);
        }
        // What trimming lost would otherwise be found again and again.
        self.corpus.seen.include(&seen);
        Ok(())
    }

    fn work_on_all(&self, tasks: &[Task]) -> Vec<TaskResult<T::Input>> {
        let first_to_find = AtomicUsize::new(usize::MAX);
        let work = |(number, task)| {
            // What follows a finding is thrown away.
            let result = self.work(task, || self.is_late() || first_to_find.load(Ordering::Relaxed) < number);
            if result.found.is_some() {
                first_to_find.fetch_min(number, Ordering::Relaxed);
            }
            result
        };
        tasks.par_iter().enumerate().map(work).collect()
    }

    fn work(&self, task: &Task, must_stop: impl Fn() -> bool) -> TaskResult<T::Input> {
        let mut result = TaskResult { runs: 0, new_inputs: Vec::new(), found: None };
        if must_stop() {
            return result;
        }
        let (inputs, mut seen) = (&self.corpus.inputs, self.corpus.seen.clone());
        let (mut tracer, mut random) = (Tracer::new(self.runners), Rng::with_seed(task.seed));
        let parent = &inputs[task.parent];
        tracer.run(parent);
        let operands = tracer.operands();
        let guide = Guide::new(&self.map, &tracer.counters, &operands, &self.corpus.inputs_reaching);

        let mut operands_of = |input: &T::Input| {
            tracer.run(input);
            tracer.operands()
        };
        let solutions = parent.solve(&guide, &mut operands_of, &mut random);
        let mut solutions = tracer.crashing_input.take().into_iter().chain(solutions);

        while result.runs < task.runs && result.found.is_none() && !must_stop() {
            let input = solutions.next().unwrap_or_else(|| self.child_of(parent, &guide, &mut random));
            let outcomes = tracer.run(&input);
            result.runs += 1;
            let is_suspicious = (self.goal)(&outcomes) || outcomes.iter().any(Result::is_err);
            if is_suspicious && self.is_confirmed(&input) {
                result.found = Some(input);
            } else if seen.add(&tracer.counters) {
                let (counters, was_accepted) = (tracer.counters.clone(), scoring::was_accepted::<T>(&outcomes));
                result.new_inputs.push(TracedInput { size: input.size(), input, counters, was_accepted });
            }
        }
        result
    }

    fn child_of(&self, parent: &T::Input, guide: &Guide, random: &mut Rng) -> T::Input {
        let mut child = parent.clone();
        // Conditions that were met one by one may have to be met together.
        let combines = random.u8(..6) == 0;
        // One change is twice as likely as two, and so on.
        let changes = if combines {
            random.u32(1..=MOST_DONORS)
        } else {
            (1 + random.u32(..).trailing_zeros()).min(MOST_CHANGES)
        };
        for _ in 0..changes {
            let donor = self.corpus.donor(random);
            if combines {
                child.combine(donor, random)
            } else {
                child.mutate(donor, guide, random)
            }
            if child.size() > self.largest {
                child = parent.clone();
            }
        }
        child
    }

    fn is_confirmed(&self, input: &T::Input) -> bool {
        (self.goal)(&Vec::from_iter(self.runners.iter().map(|runner| runner.run_original(input))))
    }
}
