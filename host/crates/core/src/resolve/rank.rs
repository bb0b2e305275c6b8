//! Each vendor puts one GPU forward, and one of those wins.

use crate::catalog::Catalog;
use crate::model::{Kind, MergedGpu, State, Vendor};
use crate::vendors::rules_of;

pub struct Ranking {
    /// Its position among the GPUs.
    pub winner: Option<usize>,
    /// Those of the GPUs that the vendors put forward.
    pub nominees: Vec<usize>,
}

/// What a GPU is to someone who wants to compute, the best first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Also a GPU without a name, since failing is better than building for an integrated one beside it.
    Card,
    /// A chip of unknown kind, from a vendor whose new chips are often part of a processor.
    MaybeIntegrated,
    Integrated,
    /// A display of an unlisted maker, which is as likely to be a server's console.
    UnlistedDisplay,
}

/// A way in which one GPU can be better than another.
#[derive(Clone, Copy, PartialEq)]
pub enum Criterion {
    /// A variable names it.
    Declared,
    Class,
    /// Usable comes before unreachable, and that before masked.
    State,
    /// The installed runtime does not refuse its chip.
    Accepted,
    /// Its kind or its architecture is known.
    Identified,
    /// Its vendor's current toolkit supports it.
    Supported,
    /// Its runtime counts it earlier.
    RuntimeOrder,
}

/// The first criterion in which two GPUs differ decides between them.
pub const WITHIN_A_VENDOR: [Criterion; 5] =
    [Criterion::State, Criterion::Accepted, Criterion::Class, Criterion::Identified, Criterion::RuntimeOrder];
pub const AMONG_VENDORS: [Criterion; 5] =
    [Criterion::Declared, Criterion::Class, Criterion::State, Criterion::Identified, Criterion::Supported];

impl Criterion {
    /// The lower, the better.
    pub fn score(self, gpu: &MergedGpu, catalog: &Catalog) -> usize {
        match self {
            Self::Declared => usize::from(!gpu.probed.declared),
            Self::Class => class(gpu) as usize,
            Self::State => match gpu.state() {
                State::Usable => 0,
                State::Unreachable => 1,
                State::Masked => 2,
            },
            Self::Accepted => usize::from(gpu.standing.is_refused),
            Self::Identified => usize::from(gpu.probed.kind.is_none() && gpu.probed.arch.is_none()),
            Self::Supported => usize::from(is_dropped(gpu, catalog)),
            Self::RuntimeOrder => gpu.index.or(gpu.place_if_reachable).map_or(0, |place| place + 1),
        }
    }
}

/// These compare as the GPUs rank.
pub fn scores<const N: usize>(criteria: [Criterion; N], gpu: &MergedGpu, catalog: &Catalog) -> [usize; N] {
    criteria.map(|criterion| criterion.score(gpu, catalog))
}

/// `present` is in the order of the policy, which breaks a tie.
pub fn rank(gpus: &[MergedGpu], present: &[Vendor], catalog: &Catalog) -> Ranking {
    let nominees: Vec<usize> = present.iter().filter_map(|vendor| nominee(vendor, gpus, catalog)).collect();
    let winner = nominees.iter().copied().min_by_key(|&position| scores(AMONG_VENDORS, &gpus[position], catalog));
    Ranking { winner, nominees }
}

fn nominee(vendor: &Vendor, gpus: &[MergedGpu], catalog: &Catalog) -> Option<usize> {
    let mut own: Vec<usize> = (0..gpus.len()).collect();
    own.retain(|&position| gpus[position].probed.vendor == *vendor && !gpus[position].probed.is_passed_through());
    own.sort_by_cached_key(|&position| scores(WITHIN_A_VENDOR, &gpus[position], catalog));
    let best = &gpus[*own.first()?];
    // That a GPU is not working may change which one is chosen, but never the architecture.
    for &position in &own {
        let gpu = &gpus[position];
        if gpu.not_working.is_none() && gpu.state() == best.state() && gpu.probed.arch == best.probed.arch {
            return Some(position);
        }
    }
    Some(own[0])
}

pub fn class(gpu: &MergedGpu) -> Class {
    match gpu.probed.kind {
        _ if gpu.is_unlisted_display() => Class::UnlistedDisplay,
        Some(Kind::Integrated) => Class::Integrated,
        None if gpu.chip.is_some() && rules_of(&gpu.probed.vendor).new_chip_may_be_integrated() => {
            Class::MaybeIntegrated
        }
        _ => Class::Card,
    }
}

/// Whether its vendor's current toolkit no longer supports it.
pub fn is_dropped(gpu: &MergedGpu, catalog: &Catalog) -> bool {
    gpu.chip.as_ref().and_then(|chip| catalog.chip(chip)).is_some_and(|chip| chip.dropped)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{merged_gpus, vendors};

    fn winner(gpus: &[MergedGpu]) -> Option<usize> {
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
            assert_eq!(winner(&merged_gpus(&pair)), Some(1), "{pair:?}");
        }
    }

    #[test]
    fn among_like_cards_the_runtimes_first_wins() {
        let mut gpus = merged_gpus(&["amd gfx90a", "amd gfx942"]);
        (gpus[0].index, gpus[1].index) = (Some(1), Some(0));
        assert_eq!(winner(&gpus), Some(1));
    }

    #[test]
    fn a_fault_moves_the_choice_only_among_gpus_of_one_architecture() {
        let with_first_faulty = |second| {
            let mut gpus = merged_gpus(&["nvidia sm_89 denied", second]);
            gpus[0].not_working = gpus[0].probed.unreachable.take();
            winner(&gpus)
        };
        assert_eq!([with_first_faulty("nvidia sm_89"), with_first_faulty("nvidia sm_61")], [Some(1), Some(0)]);
    }

    #[test]
    fn a_lent_card_never_wins() {
        assert_eq!(winner(&merged_gpus(&["amd gfx1100 discrete passthrough"])), None);
    }
}
