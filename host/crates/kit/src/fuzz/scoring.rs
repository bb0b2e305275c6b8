//! Decides what an input with a new trace is worth, and trims it to the part that matters.

use super::corpus::{Score, SeenCounts, TracedInput};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::{FuzzTarget, Outcome};
use crate::instrument::TraceMap;
use crate::shrink::Budget;
use crate::tracer::Tracer;

const TRIMMING: Budget = Budget { tries: 96, within_lines: false };

/// A counter that makes an input new, with the least count that does.
pub type Edge = (usize, u8);

/// A further round of a short loop counts as an edge too, since a loop may go over a list of conditions.
pub fn new_edges(counters: &[u8], seen: &SeenCounts, map: &TraceMap) -> Vec<Edge> {
    let mut edges = Vec::new();
    for counter in seen.in_new_ranges(counters) {
        if map.has_label_near(counter) && map.is_in_a_short_loop(counter, counters) {
            edges.push((counter, counters[counter]));
        } else if !seen.is_reached(counter) {
            edges.push((counter, 1));
        }
    }
    edges
}

fn reaches_all(counters: &[u8], edges: &[Edge]) -> bool {
    edges.iter().all(|(counter, least)| counters.get(*counter) >= Some(least))
}

pub fn trace<T: FuzzTarget>(tracer: &mut Tracer<T>, input: T::Input) -> TracedInput<T::Input> {
    let was_accepted = any_accepted::<T>(&tracer.run(&input));
    TracedInput { input, counters: tracer.counters.clone(), was_accepted }
}

pub fn any_accepted<T: FuzzTarget>(outcomes: &[Outcome<T>]) -> bool {
    outcomes.iter().flatten().any(T::is_accepted)
}

/// Drops the lines that its new edges do not need, so that the next change hits one that matters.
pub fn trim<T: FuzzTarget>(
    tracer: &mut Tracer<T>,
    traced: TracedInput<T::Input>,
    edges: &[Edge],
    must_stop: impl Fn() -> bool,
) -> TracedInput<T::Input> {
    if edges.is_empty() {
        return traced;
    }
    let input = traced.input.shrink(TRIMMING, |smaller| {
        !must_stop()
            && tracer.crashing_input.is_none()
            && any_accepted::<T>(&tracer.run(smaller)) == traced.was_accepted
            && reaches_all(&tracer.counters, edges)
    });
    trace(tracer, input)
}

/// Counts the module's `words` without which the input would lose a new edge.
pub fn score<T: FuzzTarget>(
    tracer: &mut Tracer<T>,
    traced: &TracedInput<T::Input>,
    mut edges: Vec<Edge>,
    words: &[String],
) -> Score {
    if edges.is_empty() {
        return Score::NewCount;
    }
    // Some edges depend on where the text lies in memory, and any change would seem to lose those.
    edges.retain(|&edge| reaches_all(&traced.counters, &[edge]));
    let mut needed = 0;
    for misspelt in traced.input.misspellings(words) {
        tracer.run(&misspelt);
        needed += u32::from(!reaches_all(&tracer.counters, &edges));
    }
    Score::NewEdge(needed)
}
