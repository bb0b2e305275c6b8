//! What an input with a new trace is worth, and how little of it is enough.

use super::corpus::{Merit, Novelty, Seen};
use crate::instrument::Map;
use crate::mutable::Mutable;
use crate::shrink::Effort;
use crate::subject::Subject;
use crate::tracer::{Outcome, Tracer};

const TRIMMING: Effort = Effort { tries: 96, is_thorough: false };

/// The counters that make an input new, each with the least count that does.
pub struct NewEdges(Vec<(usize, u8)>);

impl NewEdges {
    /// A further round of a short loop counts too, since a loop may go over a list of conditions.
    pub fn of(counters: &[u8], seen: &Seen, map: &Map) -> Self {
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

pub fn observe<S: Subject>(tracer: &mut Tracer<S>, input: S::Input) -> Novelty<S::Input> {
    let was_answered = was_answered::<S>(&tracer.run(&input));
    Novelty { size: input.size(), input, counters: tracer.counters.clone(), was_answered }
}

pub fn was_answered<S: Subject>(outcomes: &[Outcome<S>]) -> bool {
    outcomes.iter().flatten().any(S::is_an_answer)
}

/// Drops the lines that its new edges do not need, so that the next change hits one that matters.
pub fn trim<S: Subject>(
    tracer: &mut Tracer<S>,
    novelty: Novelty<S::Input>,
    edges: &NewEdges,
    is_late: impl Fn() -> bool,
) -> Novelty<S::Input> {
    if edges.is_empty() {
        return novelty;
    }
    let input = novelty.input.shrink(TRIMMING, |smaller| {
        !is_late()
            && tracer.lead.is_none()
            && was_answered::<S>(&tracer.run(smaller)) == novelty.was_answered
            && edges.are_in(&tracer.counters)
    });
    observe(tracer, input)
}

/// Counts the module's words without which the input would lose a new edge.
pub fn merit<S: Subject>(tracer: &mut Tracer<S>, novelty: &Novelty<S::Input>, edges: &NewEdges, map: &Map) -> Merit {
    if edges.is_empty() {
        return Merit::NewCount;
    }
    // Some edges depend on where the text lies in memory, and any change would seem to lose those.
    let steady = NewEdges(edges.0.iter().copied().filter(|edge| is_in(edge, &novelty.counters)).collect());
    let misspelt = novelty.input.misspellings(&map.words);
    let needed = misspelt.iter().filter(|input| {
        tracer.run(input);
        !steady.are_in(&tracer.counters)
    });
    Merit::NewEdge { words: needed.count() as u32 }
}
