//! The report: the winner or why there is none, and what the user should hear.

mod failure;
mod step_doubts;
mod vendor_conflicts;

use std::collections::{BTreeMap, BTreeSet};

use super::name::describe;
use super::observations::Observations;
use super::rank::Ranking;
use super::reasoning::reasoning;
use crate::model::{Attempt, CauseKind, Doubt, MergedGpu, Remarks, Report, Vendor};

/// What holds of a machine whatever the purpose. `Detection` makes the answer of it.
pub struct Resolution {
    /// It has every doubt about the primary GPU, and no software yet.
    pub report: Report,
    /// How the primary GPU was chosen.
    pub reasoning: Vec<String>,
    /// A doubt for each other vendor whose GPUs answer though none is reachable. It matters only where they are used.
    pub unreachable_vendors: BTreeMap<Vendor, Doubt>,
    /// The vendors that have a GPU of which no file says that it lacks their driver.
    pub may_have_drivers: BTreeSet<Vendor>,
    /// For each of the report's GPUs, its index in its vendor's last mask.
    pub selectors: Vec<Option<usize>>,
}

pub fn conclude(mut gpus: Vec<MergedGpu>, ranking: Ranking, seen: &Observations, mut remarks: Remarks) -> Resolution {
    let (trace, catalog) = (seen.trace(), seen.catalog());
    let reasoning = reasoning(&ranking, &gpus, catalog);
    let failure = failure::failure(ranking.winner.map(|position| &gpus[position]), &gpus, seen);
    let primary = ranking.winner.filter(|&position| gpus[position].answers);
    let primary_vendor = primary.map(|position| &gpus[position].probed.vendor);

    let mut unreachable_vendors =
        step_doubts::add_doubts(trace, &gpus, primary_vendor, failure.is_some(), &mut remarks);
    vendor_conflicts::add_doubts(trace, &gpus, &mut remarks.doubts);
    // That the primary GPU is out of reach concerns every purpose, unless a failure says the same.
    if let Some(doubt) = primary_vendor.and_then(|vendor| unreachable_vendors.remove(vendor))
        && failure.is_none()
    {
        remarks.doubts.push(doubt);
    }

    renumber_without_lost(&mut gpus);
    let mut report = Report { primary, notes: remarks.notes, ..Report::new(failure, remarks.doubts) };
    let (mut may_have_drivers, mut selectors) = (BTreeSet::new(), Vec::new());
    for gpu in gpus {
        if !lacks_driver(&gpu, trace) {
            may_have_drivers.insert(gpu.probed.vendor.clone());
        }
        selectors.push(gpu.selector.as_ref().map(|(_, index)| *index));
        report.gpus.push(describe(gpu, catalog));
    }
    Resolution { report, reasoning, unreachable_vendors, may_have_drivers, selectors }
}

/// A tool that cannot talk to the driver does not show that there is none, since the two may only differ in version.
fn lacks_driver(gpu: &MergedGpu, trace: &[Attempt]) -> bool {
    let Some(cause) = &gpu.probed.unreachable else { return false };
    matches!(cause.kind, CauseKind::NoDriver | CauseKind::Passthrough)
        && trace.iter().all(|attempt| attempt.cause() != Some(cause))
}

/// A GPU that is lost had its place while the answer was chosen, but the runtime gives it none.
fn renumber_without_lost(gpus: &mut [MergedGpu]) {
    let mut lost: Vec<(Vendor, usize)> = Vec::new();
    for gpu in gpus.iter() {
        if let Some(index) = gpu.index
            && gpu.not_working.is_some()
            && !gpu.standing.keeps_its_number
        {
            lost.push((gpu.probed.vendor.clone(), index));
        }
    }
    for gpu in gpus {
        if let Some(index) = &mut gpu.index {
            *index -= lost.iter().filter(|(vendor, place)| *vendor == gpu.probed.vendor && place < index).count();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::resolve::fixtures::{merged_gpus, observed};

    /// The first of `gpus` has won.
    fn concluded(gpus: &[&str], answers: bool) -> Resolution {
        let gpus = merged_gpus(gpus).into_iter().map(|gpu| MergedGpu { answers, ..gpu }).collect();
        let ranking = Ranking { winner: Some(0), nominees: vec![0] };
        conclude(gpus, ranking, &observed(&Catalog::built_in(), []), Remarks::default())
    }

    #[test]
    fn only_the_primary_gpus_vendor_is_doubted_for_being_out_of_reach() {
        let resolution = concluded(&["amd gfx90a denied", "nvidia sm_90 denied"], true);
        assert!(matches!(resolution.report.warnings.as_slice(), [only] if only.starts_with("no amd GPU is reachable")));
        assert_eq!(resolution.unreachable_vendors.into_keys().collect::<Vec<_>>(), [Vendor::NVIDIA]);
    }

    #[test]
    fn an_unnamed_winner_is_primary_but_one_that_does_not_answer_is_not() {
        let unnamed = concluded(&["amd denied"], true).report;
        assert_eq!((unnamed.primary, unnamed.failure.is_some(), unnamed.warnings.len()), (Some(0), true, 0));
        assert_eq!(concluded(&["amd gfx90a denied"], false).report.primary, None);
    }
}
