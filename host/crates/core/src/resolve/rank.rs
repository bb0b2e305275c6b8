//! Each vendor puts one GPU forward, and one of those wins.

use crate::catalog::Catalog;
use crate::model::candidate::{Candidate, Order};
use crate::model::names::Vendor;
use crate::model::report::{Kind, State};
use crate::vendors::rules_of;

pub struct Ranking {
    /// Its position among the GPUs.
    pub winner: Option<usize>,
    /// How it came about.
    pub reasoning: Vec<String>,
}

/// What a GPU is to someone who wants to compute, the best first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Also a GPU without a name, since failing is better than building for an integrated one beside it.
    Card,
    /// A chip of unknown kind, from a vendor whose new chips are often part of a processor.
    MaybeIntegrated,
    Integrated,
}

/// `present` is in the order of the policy, which breaks a tie.
pub fn rank(gpus: &[Candidate], present: &[Vendor], catalog: &Catalog) -> Ranking {
    let nominees: Vec<usize> = present.iter().filter_map(|vendor| nominee(vendor, gpus)).collect();
    let winner = nominees.iter().copied().min_by_key(|&position| place_among_nominees(&gpus[position], catalog));

    let reasoning = winner.map(|winner| reasoning(winner, gpus, &nominees, catalog)).unwrap_or_default();
    Ranking { winner, reasoning }
}

fn nominee(vendor: &Vendor, gpus: &[Candidate]) -> Option<usize> {
    let mut own: Vec<(usize, &Candidate)> = gpus
        .iter()
        .enumerate()
        .filter(|(_, gpu)| gpu.seen.vendor == *vendor && !gpu.seen.is_passed_through())
        .collect();
    own.sort_by_cached_key(|(_, gpu)| place_within_vendor(gpu));
    let (position, best) = *own.first()?;
    // A fault may change which GPU it is, but never the architecture.
    let is_its_sound_equal =
        |gpu: &Candidate| gpu.fault.is_none() && gpu.state() == best.state() && gpu.seen.arch == best.seen.arch;
    Some(own.iter().find(|(_, gpu)| is_its_sound_equal(gpu)).map_or(position, |(sound, _)| *sound))
}

/// The least comes first, here and below.
fn place_within_vendor(gpu: &Candidate) -> impl Ord + use<> {
    (state_order(gpu), class(gpu), is_a_mystery(gpu), gpu.index.or(gpu.place_if_reachable))
}

fn place_among_nominees(gpu: &Candidate, catalog: &Catalog) -> impl Ord + use<> {
    (!gpu.seen.declared, class(gpu), state_order(gpu), is_a_mystery(gpu), is_dropped(gpu, catalog))
}

pub fn class(gpu: &Candidate) -> Class {
    match gpu.seen.kind {
        Some(Kind::Integrated) => Class::Integrated,
        None if gpu.chip.is_some() && rules_of(&gpu.seen.vendor).new_chip_may_be_integrated() => Class::MaybeIntegrated,
        _ => Class::Card,
    }
}

/// Whether its vendor's current toolkit no longer supports it.
pub fn is_dropped(gpu: &Candidate, catalog: &Catalog) -> bool {
    gpu.chip.as_ref().and_then(|chip| catalog.chip(chip)).is_some_and(|chip| chip.dropped)
}

fn is_a_mystery(gpu: &Candidate) -> bool {
    gpu.seen.kind.is_none() && gpu.seen.arch.is_none()
}

fn state_order(gpu: &Candidate) -> u8 {
    match gpu.state() {
        State::Usable => 0,
        State::Unreachable => 1,
        State::Masked => 2,
    }
}

/// A sentence about the winner, and one for each reason for which it beat others.
fn reasoning(position: usize, gpus: &[Candidate], nominees: &[usize], catalog: &Catalog) -> Vec<String> {
    let winner = &gpus[position];
    let mut beaten: Vec<(&str, &Candidate, usize)> = Vec::new();
    let mut alike = 1;
    for (other, gpu) in gpus.iter().enumerate().filter(|(other, _)| *other != position) {
        let reason = if gpu.seen.is_passed_through() {
            "a card that is lent to a virtual machine never answers"
        } else if gpu.seen.vendor != winner.seen.vendor {
            if !nominees.contains(&other) {
                continue;
            }
            why_first_among_nominees(winner, gpu, catalog)
        } else if (&gpu.seen.arch, gpu.state(), &gpu.fault) == (&winner.seen.arch, winner.state(), &winner.fault) {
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

const BY_STATE: &str = "a usable GPU beats one that is out of reach, and that beats one that a mask hides";
const BY_CLASS: &str = "a card beats a GPU that is, or may be, part of the processor";
const BY_NAME: &str = "a known GPU beats one of which nothing is known";

/// In the order of `place_within_vendor`.
fn why_first_of_its_vendor(winner: &Candidate, other: &Candidate) -> &'static str {
    let reasons = [
        (state_order(winner) != state_order(other), BY_STATE),
        (class(winner) != class(other), BY_CLASS),
        (is_a_mystery(winner) != is_a_mystery(other), BY_NAME),
        (other.fault.is_some() && winner.fault.is_none() && other.seen.arch == winner.seen.arch, "it is working"),
        (winner.order != Order::Known, "it is probably the first in their runtime's order, which is not known"),
    ];
    first_that_holds(&reasons).unwrap_or("it is the first in their runtime's order")
}

/// In the order of `place_among_nominees`.
fn why_first_among_nominees(winner: &Candidate, other: &Candidate, catalog: &Catalog) -> &'static str {
    let reasons = [
        (winner.seen.declared != other.seen.declared, "a variable names it"),
        (class(winner) != class(other), BY_CLASS),
        (state_order(winner) != state_order(other), BY_STATE),
        (is_a_mystery(winner) != is_a_mystery(other), BY_NAME),
        (
            is_dropped(winner, catalog) != is_dropped(other, catalog),
            "the other's current toolkit has dropped that chip",
        ),
    ];
    first_that_holds(&reasons).unwrap_or("they are equals, and the policy names its vendor first")
}

fn first_that_holds(reasons: &[(bool, &'static str)]) -> Option<&'static str> {
    reasons.iter().find(|(holds, _)| *holds).map(|(_, reason)| *reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{candidates, vendors};

    fn winner(gpus: &[Candidate]) -> Option<usize> {
        rank(gpus, &vendors(&["amd", "nvidia"]), &Catalog::built_in()).winner
    }

    #[test]
    fn the_second_of_each_pair_wins() {
        let pairs = [
            ["amd gfx1036 integrated", "amd gfx1100 discrete"],
            ["amd gfx1100 discrete denied", "amd gfx1036 integrated"],
            ["amd 0xfff0", "amd gfx1100 discrete"],
            ["amd gfx1036 integrated", "nvidia sm_89 discrete denied"],
            ["amd gfx1036 integrated", "nvidia 0xfff0"],
            ["amd gfx1100 discrete denied", "nvidia sm_89 discrete"],
            ["amd gfx1100 discrete", "nvidia sm_87 integrated declared"],
            ["nvidia sm_89 discrete", "amd gfx1100 discrete"],
            ["amd gfx803 discrete", "nvidia sm_75 discrete"],
            ["nvidia sm_75 discrete denied", "amd gfx803 discrete"],
            ["amd gfx1990", "amd gfx1201 discrete"],
            ["amd gfx1990", "nvidia sm_89 discrete"],
            ["amd gfx1036 integrated", "amd gfx1990"],
        ];
        for pair in pairs {
            assert_eq!(winner(&candidates(&pair)), Some(1), "{pair:?}");
        }
    }

    #[test]
    fn the_reasoning_names_the_rule_that_decided() {
        let cases = [
            (["amd gfx1036 integrated", "amd gfx1100 discrete"], BY_CLASS),
            (["amd gfx1100 discrete denied", "amd gfx1036 integrated"], BY_STATE),
            (["amd gfx1036 integrated", "nvidia sm_89 discrete denied"], BY_CLASS),
            (["amd gfx803 discrete", "nvidia sm_75 discrete"], "dropped"),
            (["nvidia sm_89 discrete", "amd gfx1100 discrete"], "policy"),
            (["amd gfx942 discrete", "amd gfx90a discrete"], "probably"),
            (["nvidia sm_89 discrete passthrough", "amd gfx1036 integrated"], "lent"),
        ];
        for (pair, reason) in cases {
            let ranking = rank(&candidates(&pair), &vendors(&["amd", "nvidia"]), &Catalog::built_in());
            assert!(matches!(&ranking.reasoning[..], [_, why] if why.contains(reason)), "{:?}", ranking.reasoning);
        }
    }

    #[test]
    fn among_like_cards_the_runtimes_first_wins() {
        let mut gpus = candidates(&["amd gfx90a", "amd gfx942"]);
        (gpus[0].index, gpus[1].index) = (Some(1), Some(0));
        assert_eq!(winner(&gpus), Some(1));
    }

    #[test]
    fn a_fault_moves_the_choice_only_among_gpus_of_one_architecture() {
        let with_first_faulty = |second| {
            let mut gpus = candidates(&["nvidia sm_89 denied", second]);
            gpus[0].fault = gpus[0].seen.unreachable.take();
            winner(&gpus)
        };
        assert_eq!([with_first_faulty("nvidia sm_89"), with_first_faulty("nvidia sm_61")], [Some(1), Some(0)]);
    }

    #[test]
    fn a_lent_card_never_wins() {
        assert_eq!(winner(&candidates(&["amd gfx1100 discrete passthrough"])), None);
    }
}
