//! The ranking in words, for `explain`.

use super::rank::{Class, Ranking, class, is_dropped, is_unidentified, state_order};
use crate::catalog::Catalog;
use crate::model::merged_gpu::{MergedGpu, Order};
use crate::model::report::State;

/// A sentence about the winner, and one for each reason for which it beat others.
pub fn reasoning(ranking: &Ranking, gpus: &[MergedGpu], catalog: &Catalog) -> Vec<String> {
    let Some(position) = ranking.winner else { return Vec::new() };
    let winner = &gpus[position];
    let mut beaten: Vec<(&str, &MergedGpu, usize)> = Vec::new();
    let mut alike = 1;
    for (other, gpu) in gpus.iter().enumerate().filter(|(other, _)| *other != position) {
        let reason = if gpu.probed.is_passed_through() {
            "a card that is lent to a virtual machine never answers"
        } else if gpu.probed.vendor != winner.probed.vendor {
            if !ranking.nominees.contains(&other) {
                continue;
            }
            why_first_among_nominees(winner, gpu, catalog)
        } else if (&gpu.probed.arch, gpu.state(), &gpu.not_working)
            == (&winner.probed.arch, winner.state(), &winner.not_working)
        {
            alike += 1;
            continue;
        } else {
            why_first_of_its_vendor(winner, gpu)
        };
        match beaten.iter_mut().find(|(known, ..)| *known == reason) {
            Some((.., more)) => *more += 1,
            None => beaten.push((reason, gpu, 0)),
        }
    }
    let role = match alike {
        1 if beaten.is_empty() => "is the only GPU to choose from".into(),
        1 => "ranks first".into(),
        _ => format!("is the first of {alike} that are alike"),
    };
    let sentences = beaten.into_iter().map(|(reason, gpu, more)| {
        let others = if more > 0 { format!(" and {more} more") } else { String::new() };
        format!("It comes before the {}{others}, because {reason}.", gpu.label())
    });
    [format!("The {} {role}.", winner.label())].into_iter().chain(sentences).collect()
}

const BY_CLASS: &str = "a card beats a GPU that is, or may be, part of the processor";
const BY_NAME: &str = "a known GPU beats one of which nothing is known";

/// In the order of `place_within_vendor`.
fn why_first_of_its_vendor(winner: &MergedGpu, other: &MergedGpu) -> &'static str {
    let reasons = [
        (state_order(winner) != state_order(other), by_state(other)),
        (winner.standing.is_refused != other.standing.is_refused, "the installed runtime refuses the other's chip"),
        (class(winner) != class(other), BY_CLASS),
        (is_unidentified(winner) != is_unidentified(other), BY_NAME),
        (
            other.not_working.is_some() && winner.not_working.is_none() && other.probed.arch == winner.probed.arch,
            "it is working",
        ),
        (winner.order != Order::Known, "it is probably the first in their runtime's order, which is not known"),
    ];
    first_that_holds(&reasons).unwrap_or("it is the first in their runtime's order")
}

/// In the order of `place_among_nominees`.
fn why_first_among_nominees(winner: &MergedGpu, other: &MergedGpu, catalog: &Catalog) -> &'static str {
    let reasons = [
        (winner.probed.declared != other.probed.declared, "a variable names it"),
        (class(other) == Class::UnlistedDisplay, BY_NAME),
        (class(winner) != class(other), BY_CLASS),
        (state_order(winner) != state_order(other), by_state(other)),
        (is_unidentified(winner) != is_unidentified(other), BY_NAME),
        (
            is_dropped(winner, catalog) != is_dropped(other, catalog),
            "the other's current toolkit has dropped that chip",
        ),
    ];
    first_that_holds(&reasons).unwrap_or("they are equals, and the policy names its vendor first")
}

fn by_state(loser: &MergedGpu) -> &'static str {
    if loser.state() == State::Masked {
        "a GPU that a mask hides comes last"
    } else {
        "a usable GPU beats one that is out of reach"
    }
}

fn first_that_holds(reasons: &[(bool, &'static str)]) -> Option<&'static str> {
    reasons.iter().find(|(holds, _)| *holds).map(|(_, reason)| *reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{merged_gpus, vendors};
    use crate::resolve::rank::rank;

    #[test]
    fn the_reasoning_names_the_rule_that_decided() {
        let cases = [
            (["amd gfx1036 integrated", "amd gfx1100 discrete"], BY_CLASS),
            (["amd gfx1100 discrete denied", "amd gfx1036 integrated"], "out of reach"),
            (["amd gfx1036 integrated", "nvidia sm_89 discrete denied"], BY_CLASS),
            (["amd gfx803 discrete", "nvidia sm_75 discrete"], "dropped"),
            (["nvidia sm_89 discrete", "amd gfx1100 discrete"], "policy"),
            (["amd gfx942 discrete", "amd gfx90a discrete"], "probably"),
            (["nvidia sm_89 discrete passthrough", "amd gfx1036 integrated"], "lent"),
        ];
        for (pair, reason) in cases {
            let (gpus, catalog) = (merged_gpus(&pair), Catalog::built_in());
            let sentences = reasoning(&rank(&gpus, &vendors(&["amd", "nvidia"]), &catalog), &gpus, &catalog);
            assert!(matches!(&sentences[..], [_, why] if why.contains(reason)), "{sentences:?}");
        }
    }
}
