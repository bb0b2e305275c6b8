//! What an input with a new trace is worth, and how little of it is enough.

use super::corpus::{Score, SeenCounts, TracedInput};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::FuzzTarget;
use crate::instrument::TraceMap;
use crate::shrink::Budget;
use crate::tracer::{Outcome, Tracer};

const TRIMMING: Budget = Budget { tries: 96, is_thorough: false };

/// The counters that make an input new, each with the least count that does.
pub struct NewEdges(Vec<(usize, u8)>);

impl NewEdges {
    /// A further round of a short loop counts too, since a loop may go over a list of conditions.
    pub fn of(counters: &[u8], seen: &SeenCounts, map: &TraceMap) -> Self {
        let is_a_step = |counter| map.has_words_near(counter) && map.is_in_a_short_loop(counter, counters);
        let edge = |(counter, is_first): (usize, bool)| match is_a_step(counter) {
            true => Some((counter, counters[counter])),
            false => is_first.then_some((counter, 1)),
        };
        Self(seen.news(counters).into_iter().filter_map(edge).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn are_in(&self, counters: &[u8]) -> bool {
        self.0.iter().all(|edge| is_in(edge, counters))
    }
}

fn is_in(&(counter, least): &(usize, u8), counters: &[u8]) -> bool {
    counters.get(counter).is_some_and(|&count| count >= least)
}

pub fn observe<T: FuzzTarget>(tracer: &mut Tracer<T>, input: T::Input) -> TracedInput<T::Input> {
    let was_accepted = was_accepted::<T>(&tracer.run(&input));
    TracedInput { size: input.size(), input, counters: tracer.counters.clone(), was_accepted }
}

pub fn was_accepted<T: FuzzTarget>(outcomes: &[Outcome<T>]) -> bool {
    outcomes.iter().flatten().any(T::is_accepted)
}

/// Drops the lines that its new edges do not need, so that the next change hits one that matters.
pub fn trim<T: FuzzTarget>(
    tracer: &mut Tracer<T>,
    traced: TracedInput<T::Input>,
    edges: &NewEdges,
    is_late: impl Fn() -> bool,
) -> TracedInput<T::Input> {
    if edges.is_empty() {
        return traced;
    }
    let input = traced.input.shrink(TRIMMING, |smaller| {
        !is_late()
            && tracer.crashing_input.is_none()
            && was_accepted::<T>(&tracer.run(smaller)) == traced.was_accepted
            && edges.are_in(&tracer.counters)
    });
    observe(tracer, input)
}

/// Counts the module's words without which the input would lose a new edge.
pub fn score<T: FuzzTarget>(
    tracer: &mut Tracer<T>,
    traced: &TracedInput<T::Input>,
    edges: &NewEdges,
    map: &TraceMap,
) -> Score {
    if edges.is_empty() {
        return Score::NewCount;
    }
    // Some edges depend on where the text lies in memory, and any change would seem to lose those.
    let steady = NewEdges(edges.0.iter().copied().filter(|edge| is_in(edge, &traced.counters)).collect());
    let misspelt = traced.input.misspellings(&map.words);
    let needed = misspelt.iter().filter(|input| {
        tracer.run(input);
        !steady.are_in(&tracer.counters)
    });
    Score::NewEdge { words: needed.count() as u32 }
}
