//! The ranking in words, for `explain`.

use super::rank::{AMONG_VENDORS, Class, Criterion, Ranking, WITHIN_A_VENDOR, class};
use crate::catalog::Catalog;
use crate::model::{MergedGpu, Order, State};

const BY_CLASS: &str = "a card beats a GPU that is, or may be, part of the processor";
const BY_NAME: &str = "a known GPU beats one of which nothing is known";

/// A sentence about the winner, and one for each reason for which it beat others.
pub fn reasoning(ranking: &Ranking, gpus: &[MergedGpu], catalog: &Catalog) -> Vec<String> {
    let Some(winning) = ranking.winner else { return Vec::new() };
    let winner = &gpus[winning];
    // Each reason, the first GPU that lost for it, and how many more did.
    let mut beaten: Vec<(&str, &MergedGpu, usize)> = Vec::new();
    let mut alike = 1;
    for (position, gpu) in gpus.iter().enumerate() {
        let is_of_another_vendor = gpu.probed.vendor != winner.probed.vendor;
        if position == winning {
            continue;
        }
        let reason = if gpu.probed.is_passed_through() {
            "a card that is lent to a virtual machine never answers"
        } else if is_of_another_vendor && !ranking.nominees.contains(&position) {
            continue;
        } else if is_of_another_vendor {
            why_first_among_vendors(winner, gpu, catalog)
        } else if (&gpu.probed.arch, gpu.state(), &gpu.not_working)
            == (&winner.probed.arch, winner.state(), &winner.not_working)
        {
            alike += 1;
            continue;
        } else {
            why_first_of_its_vendor(winner, gpu, catalog)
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
    let mut sentences = vec![format!("The {} {role}.", winner.label())];
    for (reason, gpu, more) in beaten {
        let others = if more > 0 { format!(" and {more} more") } else { String::new() };
        sentences.push(format!("It comes before the {}{others}, because {reason}.", gpu.label()));
    }
    sentences
}

fn why_first_of_its_vendor(winner: &MergedGpu, loser: &MergedGpu, catalog: &Catalog) -> &'static str {
    let criterion = deciding(&WITHIN_A_VENDOR, winner, loser, catalog).unwrap_or(Criterion::RuntimeOrder);
    in_words(criterion, winner, loser)
}

fn why_first_among_vendors(winner: &MergedGpu, loser: &MergedGpu, catalog: &Catalog) -> &'static str {
    match deciding(&AMONG_VENDORS, winner, loser, catalog) {
        Some(criterion) => in_words(criterion, winner, loser),
        None => "they are equals, and the policy names its vendor first",
    }
}

fn deciding(criteria: &[Criterion], winner: &MergedGpu, loser: &MergedGpu, catalog: &Catalog) -> Option<Criterion> {
    criteria.iter().copied().find(|criterion| criterion.score(winner, catalog) != criterion.score(loser, catalog))
}

fn in_words(criterion: Criterion, winner: &MergedGpu, loser: &MergedGpu) -> &'static str {
    let works_in_its_place =
        loser.not_working.is_some() && winner.not_working.is_none() && loser.probed.arch == winner.probed.arch;
    match criterion {
        Criterion::Declared => "a variable names it",
        Criterion::Class if class(loser) == Class::UnlistedDisplay => BY_NAME,
        Criterion::Class => BY_CLASS,
        Criterion::State if loser.state() == State::Masked => "a GPU that a mask hides comes last",
        Criterion::State => "a usable GPU beats one that is out of reach",
        Criterion::Accepted => "the installed runtime refuses the other's chip",
        Criterion::Identified => BY_NAME,
        Criterion::Supported => "the other's current toolkit has dropped that chip",
        Criterion::RuntimeOrder if works_in_its_place => "it is working",
        Criterion::RuntimeOrder if winner.order == Order::Known => "it is the first in their runtime's order",
        Criterion::RuntimeOrder => "it is probably the first in their runtime's order, which is not known",
    }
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
