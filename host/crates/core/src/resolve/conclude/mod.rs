//! The report: the winner or why there is none, and what the user should hear.

mod failure;
mod step_doubts;
mod vendor_conflicts;

use std::collections::{BTreeMap, BTreeSet};

use super::name::describe;
use super::observations::Observations;
use super::rank::Ranking;
use super::reasoning::reasoning;
use crate::model::cause::CauseKind;
use crate::model::doubt::{Doubt, DoubtCode};
use crate::model::merged_gpu::MergedGpu;
use crate::model::names::Vendor;
use crate::model::question::Remarks;
use crate::model::report::{FailureKind, Gpu, Report, SCHEMA};
use crate::model::software::Software;

pub struct Resolution {
    pub report: Report,
    /// How the primary GPU was chosen.
    pub reasoning: Vec<String>,
    /// For vendors other than the primary GPU's whose GPUs answer though none is reachable. These
    /// matter only to a command that lists them.
    cautions: BTreeMap<Vendor, Doubt>,
    /// The vendors that have a GPU of which no file says that it lacks their driver.
    may_have_drivers: BTreeSet<Vendor>,
    /// Whether a step failed, and so may have missed a GPU.
    has_failed_step: bool,
    /// For each of the report's GPUs, its index in its vendor's last mask.
    pub(crate) selectors: Vec<Option<usize>>,
}

impl Resolution {
    /// A list takes in GPUs that the report's own warnings, which concern the primary GPU, pass over.
    pub fn doubts_about_list(&self, gpus: &[&Gpu]) -> Vec<String> {
        let listed = |vendor: &Vendor| gpus.iter().any(|gpu| gpu.vendor == *vendor && gpu.arch.is_some());
        let cautions = self.cautions.iter().filter(|(vendor, _)| listed(vendor));
        let unnamed: BTreeSet<_> = gpus.iter().filter(|gpu| gpu.arch.is_none()).map(|gpu| &gpu.vendor).collect();
        let left_out =
            unnamed.iter().map(|vendor| format!("the list leaves out {vendor} GPUs whose architecture is unknown"));
        cautions.map(|(_, caution)| caution.to_string()).chain(left_out).collect()
    }

    /// What a verdict on a build must add to the report's own warnings.
    pub fn doubts_about_running(&self) -> Vec<String> {
        let mut doubts: Vec<String> = self.cautions.values().map(Doubt::to_string).collect();
        for gpu in self.report.gpus.iter().filter(|gpu| gpu.standing.is_stand_in && gpu.answers) {
            let Some(arch) = &gpu.arch else { continue };
            let finding = if gpu.is_absent() { "this machine has no such GPU" } else { "no GPU was detected" };
            doubts.push(format!("{finding}: the verdict is for the {arch} that the fallback variable names"));
        }
        doubts
    }

    /// Why software of this name, or of any, may be installed although none was found.
    pub fn why_unstated(&self, name: Option<&str>) -> Option<String> {
        let vendors: &[Vendor] = match name {
            None => &[Vendor::NVIDIA, Vendor::AMD],
            Some(Software::NVIDIA_DRIVER | Software::CUDA) => &[Vendor::NVIDIA],
            Some(Software::AMDGPU_DRIVER) => &[Vendor::AMD],
            Some(_) => return None,
        };
        if let Some(vendor) = vendors.iter().find(|vendor| self.may_have_drivers.contains(vendor)) {
            return Some(format!("there is an {vendor} GPU, but no source states the version of its driver"));
        }
        let failure = self.report.failure.as_ref()?;
        let may_hide_one = self.report.gpus.is_empty() && self.has_failed_step;
        (failure.kind == FailureKind::CouldNotTell && may_hide_one).then(|| failure.message.clone())
    }
}

pub fn conclude(gpus: Vec<MergedGpu>, ranking: Ranking, seen: &Observations, mut remarks: Remarks) -> Resolution {
    let (trace, catalog) = (seen.trace(), seen.catalog());
    let winner = ranking.winner.map(|position| &gpus[position]);
    let reasoning = reasoning(&ranking, &gpus, catalog);
    let failure = failure::failure(winner, &gpus, seen);
    let primary = ranking.winner.filter(|&position| gpus[position].answers);
    let primary_vendor = primary.map(|position| &gpus[position].probed.vendor);

    let mut cautions = step_doubts::tell(trace, &gpus, primary_vendor, failure.is_some(), &mut remarks);
    remarks.doubts.extend(
        vendor_conflicts::of_vendors(trace, &gpus).into_iter().map(|text| Doubt::new(DoubtCode::BadSetup, text)),
    );
    // The primary GPU's caution concerns every command, unless a failure says the same.
    let own_caution = primary_vendor.and_then(|vendor| cautions.remove(vendor));
    if failure.is_none() {
        remarks.doubts.extend(own_caution);
    }

    let may_have_drivers = gpus.iter().filter(|gpu| !lacks_driver(gpu)).map(|gpu| gpu.probed.vendor.clone()).collect();
    let has_failed_step = trace.iter().any(|attempt| attempt.cause().is_some());
    let selectors = gpus.iter().map(|gpu| Some(gpu.selector.as_ref()?.1)).collect();
    let gpus = renumber_without_lost(gpus).into_iter().map(|gpu| describe(gpu, catalog)).collect();
    let (warnings, doubts, software) = Default::default();
    let mut report =
        Report { schema: SCHEMA, primary, warnings, doubts, notes: remarks.notes, failure, gpus, software };
    report.set_doubts(remarks.doubts);
    Resolution { report, reasoning, cautions, may_have_drivers, has_failed_step, selectors }
}

fn lacks_driver(gpu: &MergedGpu) -> bool {
    let kind = gpu.probed.unreachable.as_ref().map(|cause| &cause.kind);
    matches!(kind, Some(CauseKind::NoDriver | CauseKind::Passthrough))
}

/// A GPU that is lost had its place while the answer was chosen, but the runtime gives it none.
fn renumber_without_lost(mut gpus: Vec<MergedGpu>) -> Vec<MergedGpu> {
    let faulty = gpus.iter().filter(|gpu| gpu.not_working.is_some() && !gpu.standing.keeps_its_number);
    let places: Vec<(Vendor, usize)> = faulty.filter_map(|gpu| Some((gpu.probed.vendor.clone(), gpu.index?))).collect();
    for gpu in &mut gpus {
        if let Some(index) = &mut gpu.index {
            *index -= places.iter().filter(|(vendor, place)| *vendor == gpu.probed.vendor && place < index).count();
        }
    }
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::resolve::fixtures::merged_gpus;

    /// The first of `gpus` has won.
    fn concluded(gpus: &[&str], answers: bool) -> Resolution {
        let gpus = merged_gpus(gpus).into_iter().map(|gpu| MergedGpu { answers, ..gpu }).collect();
        let ranking = Ranking { winner: Some(0), nominees: vec![0] };
        conclude(gpus, ranking, &Observations::new(&Catalog::built_in(), None), Remarks::default())
    }

    #[test]
    fn only_the_primary_gpus_caution_is_a_warning() {
        let resolution = concluded(&["amd gfx90a denied", "nvidia sm_90 denied"], true);
        assert!(matches!(resolution.report.warnings.as_slice(), [only] if only.starts_with("no amd GPU is reachable")));
        assert_eq!(resolution.cautions.into_keys().collect::<Vec<_>>(), [Vendor::NVIDIA]);
    }

    #[test]
    fn an_unnamed_winner_is_primary_but_one_that_does_not_answer_is_not() {
        let unnamed = concluded(&["amd denied"], true).report;
        assert_eq!((unnamed.primary, unnamed.failure.is_some(), unnamed.warnings.len()), (Some(0), true, 0));
        assert_eq!(concluded(&["amd gfx90a denied"], false).report.primary, None);
    }
}
