//! What the steps found and the variables in, the report out. The stages are the rules that
//! `docs/detection.md` lists, in the same order.

mod answer;
mod conclude;
mod coverage;
mod cross_check;
#[cfg(test)]
pub(crate) mod fixtures;
mod identify;
#[cfg(test)]
mod laws;
mod mask;
mod name;
mod observations;
mod order;
mod primary_doubts;
mod rank;
mod reach;
mod reasoning;
mod retarget;
mod skip_reason;
mod start;

pub use self::conclude::Resolution;
pub use self::observations::Observations;
pub use self::skip_reason::{SkipReason, skip_reason};
use crate::model::question::{Question, Remarks};

pub fn resolve(seen: &Observations, question: Question) -> Resolution {
    let mut remarks = Remarks::default();
    let named = seen.identify_and_name().to_vec();
    let checked = cross_check::cross_check(named, seen.catalog(), question, &mut remarks);
    let present = order::vendors(&checked, seen.trace());
    let reached = reach::mark_absent(reach::reach(checked, &present, seen.trace()), seen);
    let started = start::start(reached, &present, seen, question, &mut remarks);
    let ordered = if question.is_saved_output { started } else { order::by_vendor(started, &present) };
    let retargeted = retarget::retarget(ordered, &present, seen.catalog(), question, &mut remarks);
    let counted = if question.usable_only { reach::without_lost(retargeted) } else { retargeted };
    let masked = mask::mask(counted, &present, seen.catalog(), question, &mut remarks);
    let working = if question.usable_only { reach::without_faulty(masked) } else { masked };
    let answering = answer::answer(working, seen.catalog(), question.usable_only);
    start::doubt(&answering, &present, seen, question, &mut remarks);
    let ranking = rank::rank(&answering, &present, seen.catalog());
    if let Some(winner) = ranking.winner.map(|position| &answering[position]).filter(|_| !question.is_saved_output) {
        remarks.doubts.extend(primary_doubts::doubts(winner, &answering, &present, seen, question.os));
    }
    conclude::conclude(answering, ranking, seen, remarks)
}
