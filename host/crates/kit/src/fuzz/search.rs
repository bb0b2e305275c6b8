//! The search itself. It goes in rounds of tasks that see only what earlier rounds found, and takes
//! their results in order, so that the number of threads changes nothing but the time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::appraisal::{self, NewEdges};
use super::corpus::{Corpus, Merit, Novelty};
use crate::hints::Hints;
use crate::instrument::Map;
use crate::mutable::Mutable;
use crate::subject::Subject;
use crate::tracer::{Member, Outcome, Tracer};

const TASKS_IN_A_ROUND: usize = 32;
const RUNS_IN_A_TASK: u64 = 64;
const MOST_CHANGES: u32 = 6;
const MOST_DONORS: u32 = 8;
/// An input may grow to this, or to twice the largest case.
const ROOM: usize = 16 << 10;

/// Whether the members' outcomes are what the search is for.
pub type Goal<'a, S> = &'a (dyn Fn(&[Outcome<S>]) -> bool + Sync);

pub struct Search<'a, S: Subject> {
    members: &'a [Member<'a, S>],
    goal: Goal<'a, S>,
    map: Map,
    random: Rng,
    most_runs: u64,
    deadline: Option<Instant>,
    largest: usize,
    pub corpus: Corpus<S::Input>,
    pub runs: u64,
    pub found: Option<S::Input>,
}

struct Task {
    parent: usize,
    seed: u64,
    runs: u64,
}

struct Harvest<Input> {
    runs: u64,
    novelties: Vec<Novelty<Input>>,
    found: Option<Input>,
}

impl<'a, S: Subject> Search<'a, S> {
    pub fn new(
        members: &'a [Member<'a, S>],
        goal: Goal<'a, S>,
        seed: u64,
        runs: Option<u64>,
        deadline: Option<Instant>,
    ) -> Self {
        let map = Map::joined(members.iter().filter_map(Member::map));
        let corpus = Corpus::new(map.offsets.len());
        let (random, most_runs) = (Rng::with_seed(seed), runs.unwrap_or(u64::MAX));
        Self { members, goal, map, random, most_runs, deadline, largest: ROOM, corpus, runs: 0, found: None }
    }

    pub fn is_over(&self) -> bool {
        self.found.is_some() || self.runs == self.most_runs || self.is_late()
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs an input as it is. A case is always kept, and any other if it shows something new.
    /// Only a case counts as a run, or a growing corpus would in the end leave no runs for new inputs.
    pub fn sow(&mut self, input: S::Input, is_a_case: bool) {
        if self.found.is_some() {
            return;
        }
        self.runs += u64::from(is_a_case && self.runs < self.most_runs);
        if self.is_confirmed(&input) {
            self.found = Some(input);
            return;
        }
        let mut tracer = Tracer::new(self.members);
        let novelty = appraisal::observe(&mut tracer, input);
        let edges = NewEdges::of(&novelty.counters, &self.corpus.seen, &self.map);
        if is_a_case {
            self.largest = self.largest.max(2 * novelty.size);
            self.corpus.add(novelty, Merit::Case);
        } else if self.corpus.seen.add(&novelty.counters) {
            let merit = appraisal::merit(&mut tracer, &novelty, &edges, &self.map);
            self.corpus.add(novelty, merit);
        }
    }

    /// Calls `keep` with each input that joins the corpus.
    pub fn round(&mut self, mut keep: impl FnMut(&S::Input) -> Result<()>) -> Result<()> {
        let mut unplanned = self.most_runs - self.runs;
        let mut tasks = Vec::new();
        while tasks.len() < TASKS_IN_A_ROUND && unplanned > 0 {
            let runs = unplanned.min(RUNS_IN_A_TASK);
            tasks.push(Task { parent: self.corpus.take_turn(), seed: self.random.u64(..), runs });
            unplanned -= runs;
        }
        let harvests = self.work_on_all(&tasks);

        let mut seen = self.corpus.seen.clone();
        let mut novelties = Vec::new();
        for (task, harvest) in tasks.iter().zip(harvests) {
            self.runs += harvest.runs;
            for novelty in harvest.novelties {
                let edges = NewEdges::of(&novelty.counters, &seen, &self.map);
                let is_worth_keeping = !edges.is_empty() || seen.differs_widely_from(&novelty.counters);
                seen.add(&novelty.counters);
                novelties.extend(is_worth_keeping.then_some((novelty, edges)));
            }
            self.found = harvest.found;
            if self.found.is_some() || harvest.runs < task.runs {
                break;
            }
        }

        let appraise = |(novelty, edges)| {
            let mut tracer = Tracer::new(self.members);
            let novelty = appraisal::trim(&mut tracer, novelty, &edges, || self.found.is_some() || self.is_late());
            let merit = appraisal::merit(&mut tracer, &novelty, &edges, &self.map);
            (novelty, merit, tracer.lead.filter(|lead| self.is_confirmed(lead)))
        };
        for (novelty, merit, found) in novelties.into_par_iter().map(appraise).collect::<Vec<_>>() {
            self.found = self.found.take().or(found);
            keep(&novelty.input)?;
            self.corpus.add(novelty, merit);
        }
        // What trimming lost would otherwise be found again and again.
        self.corpus.seen.include(&seen);
        Ok(())
    }

    fn work_on_all(&self, tasks: &[Task]) -> Vec<Harvest<S::Input>> {
        let first_to_find = AtomicUsize::new(usize::MAX);
        let work = |(number, task)| {
            // What follows a finding is thrown away.
            let harvest = self.work(task, || self.is_late() || first_to_find.load(Ordering::Relaxed) < number);
            if harvest.found.is_some() {
                first_to_find.fetch_min(number, Ordering::Relaxed);
            }
            harvest
        };
        tasks.par_iter().enumerate().map(work).collect()
    }

    fn work(&self, task: &Task, must_stop: impl Fn() -> bool) -> Harvest<S::Input> {
        let mut harvest = Harvest { runs: 0, novelties: Vec::new(), found: None };
        if must_stop() {
            return harvest;
        }
        let (inputs, mut seen) = (&self.corpus.inputs, self.corpus.seen.clone());
        let (mut tracer, mut random) = (Tracer::new(self.members), Rng::with_seed(task.seed));
        let parent = &inputs[task.parent];
        tracer.run(parent);
        let operands = tracer.operands();
        let hints = Hints::new(&self.map, &tracer.counters, &operands, &self.corpus.holders);

        let mut operands_of = |input: &S::Input| {
            tracer.run(input);
            tracer.operands()
        };
        let solutions = parent.solve(&hints, &mut operands_of, &mut random);
        let mut solutions = tracer.lead.take().into_iter().chain(solutions);

        while harvest.runs < task.runs && harvest.found.is_none() && !must_stop() {
            let input = solutions.next().unwrap_or_else(|| self.child_of(parent, &hints, &mut random));
            let outcomes = tracer.run(&input);
            harvest.runs += 1;
            let is_a_lead = (self.goal)(&outcomes) || outcomes.iter().any(Result::is_err);
            if is_a_lead && self.is_confirmed(&input) {
                harvest.found = Some(input);
            } else if seen.add(&tracer.counters) {
                let (counters, was_answered) = (tracer.counters.clone(), appraisal::was_answered::<S>(&outcomes));
                harvest.novelties.push(Novelty { size: input.size(), input, counters, was_answered });
            }
        }
        harvest
    }

    fn child_of(&self, parent: &S::Input, hints: &Hints, random: &mut Rng) -> S::Input {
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
                child.mutate(donor, hints, random)
            }
            if child.size() > self.largest {
                child = parent.clone();
            }
        }
        child
    }

    fn is_confirmed(&self, input: &S::Input) -> bool {
        (self.goal)(&Vec::from_iter(self.members.iter().map(|member| member.judge(input))))
    }
}
