//! The search itself. It goes in rounds of tasks that see only what earlier rounds found, and takes
//! their results in order, so that the number of threads changes nothing but the time.

use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::corpus::{Corpus, Merit};
use crate::hints::Hints;
use crate::instrument::Map;
use crate::shrink::Effort;
use crate::subject::Subject;
use crate::tracer::{Member, Outcome, Tracer};

const TASKS_IN_A_ROUND: usize = 32;
const RUNS_IN_A_TASK: u64 = 64;
const MOST_CHANGES: u32 = 6;
/// An input may grow to this, or to twice the largest case.
const ROOM: usize = 16 << 10;
const TRIMMING: Effort = Effort { tries: 96, is_thorough: false };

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

struct Novelty<Input> {
    input: Input,
    counters: Vec<u8>,
    was_answered: bool,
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

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs an input as it is. A case is always kept, and any other if it shows something new.
    pub fn sow(&mut self, input: S::Input, is_a_case: bool) {
        if self.found.is_some() || self.runs == self.most_runs {
            return;
        }
        self.runs += 1;
        if self.is_confirmed(&input) {
            return self.found = Some(input);
        }
        let Novelty { input, counters, was_answered } = self.observe(&mut Tracer::new(self.members), input);
        let merit = if self.corpus.seen.new_edges(&counters).is_empty() { Merit::NewCount } else { Merit::NewEdge };
        if is_a_case {
            self.largest = self.largest.max(2 * S::size(&input));
            self.corpus.add(input, &counters, Merit::Case, was_answered);
        } else if self.corpus.seen.add(&counters) {
            self.corpus.add(input, &counters, merit, was_answered);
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
        let harvests: Vec<_> = tasks.par_iter().map(|task| self.work(task)).collect();

        let mut seen = self.corpus.seen.clone();
        let mut novelties = Vec::new();
        for (task, harvest) in tasks.iter().zip(harvests) {
            self.runs += harvest.runs;
            for novelty in harvest.novelties {
                let new_edges = seen.new_edges(&novelty.counters);
                if seen.add(&novelty.counters) {
                    novelties.push((novelty, new_edges));
                }
            }
            self.found = harvest.found;
            if self.found.is_some() || harvest.runs < task.runs {
                break;
            }
        }

        let trimmed: Vec<_> = novelties.into_par_iter().map(|(novelty, edges)| self.trim(novelty, &edges)).collect();
        for (Novelty { input, counters, was_answered }, merit) in trimmed {
            keep(&input)?;
            self.corpus.add(input, &counters, merit, was_answered);
        }
        // What trimming lost would otherwise be found again and again.
        self.corpus.seen.include(&seen);
        Ok(())
    }

    fn work(&self, task: &Task) -> Harvest<S::Input> {
        let mut harvest = Harvest { runs: 0, novelties: Vec::new(), found: None };
        if self.is_late() {
            return harvest;
        }
        let (inputs, mut seen) = (&self.corpus.inputs, self.corpus.seen.clone());
        let (mut tracer, mut random) = (Tracer::new(self.members), Rng::with_seed(task.seed));
        let parent = &inputs[task.parent];
        tracer.run(parent);
        let operands = tracer.operands();
        let hints = Hints::new(&self.map, &tracer.counters, &operands, &self.corpus.holders);

        while harvest.runs < task.runs && harvest.found.is_none() && !self.is_late() {
            let input = self.child_of(parent, &hints, &mut random);
            let outcomes = tracer.run(&input);
            harvest.runs += 1;
            let is_a_lead = (self.goal)(&outcomes) || outcomes.iter().any(Result::is_err);
            if is_a_lead && self.is_confirmed(&input) {
                harvest.found = Some(input);
            } else if seen.add(&tracer.counters) {
                let (counters, was_answered) = (tracer.counters.clone(), was_answered::<S>(&outcomes));
                harvest.novelties.push(Novelty { input, counters, was_answered });
            }
        }
        harvest
    }

    fn child_of(&self, parent: &S::Input, hints: &Hints, random: &mut Rng) -> S::Input {
        let inputs = &self.corpus.inputs;
        let mut child = parent.clone();
        // One change is twice as likely as two, and so on.
        for _ in 0..=random.u32(..).trailing_zeros().min(MOST_CHANGES - 1) {
            S::mutate(&mut child, &inputs[random.usize(..inputs.len())], hints, random);
            if S::size(&child) > self.largest {
                child = parent.clone();
            }
        }
        child
    }

    fn is_confirmed(&self, input: &S::Input) -> bool {
        (self.goal)(&Vec::from_iter(self.members.iter().map(|member| member.judge(input))))
    }

    fn observe(&self, tracer: &mut Tracer<S>, input: S::Input) -> Novelty<S::Input> {
        let was_answered = was_answered::<S>(&tracer.run(&input));
        Novelty { input, counters: tracer.counters.clone(), was_answered }
    }

    /// Drops the lines that its new edges do not need, so that the next change hits one that matters.
    fn trim(&self, novelty: Novelty<S::Input>, new_edges: &[usize]) -> (Novelty<S::Input>, Merit) {
        if new_edges.is_empty() {
            return (novelty, Merit::NewCount);
        }
        let mut tracer = Tracer::new(self.members);
        let input = S::shrink(novelty.input, TRIMMING, |smaller| {
            !self.is_late()
                && was_answered::<S>(&tracer.run(smaller)) == novelty.was_answered
                && new_edges.iter().all(|&edge| tracer.counters.get(edge).is_some_and(|&count| count > 0))
        });
        (self.observe(&mut tracer, input), Merit::NewEdge)
    }
}

fn was_answered<S: Subject>(outcomes: &[Outcome<S>]) -> bool {
    outcomes.iter().flatten().any(S::is_an_answer)
}
