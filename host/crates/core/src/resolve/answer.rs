//! Which GPUs a build should target.

use std::collections::BTreeSet;

use super::rank::{Class, class};
use crate::catalog::Catalog;
use crate::model::{MergedGpu, State};

/// Usable GPUs answer. So do a vendor's GPUs of which none is reachable, as in an image build.
/// A chip that its runtime refuses, or a display of an unlisted maker, answers only for want of any other. A
/// smaller vendor's card that nothing names does not answer beside a usable card that has a name.
pub fn answer(gpus: &mut [MergedGpu], catalog: &Catalog, usable_only: bool) {
    let (mut reached_vendors, mut accepted_vendors, mut named_vendors) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for gpu in gpus.iter() {
        if gpu.state() != State::Unreachable {
            reached_vendors.insert(gpu.probed.vendor.clone());
        }
        if !gpu.standing.is_refused && !gpu.probed.is_passed_through() {
            accepted_vendors.insert(gpu.probed.vendor.clone());
        }
        if gpu.state() == State::Usable && gpu.probed.arch.is_some() && class(gpu) == Class::Card {
            named_vendors.insert(gpu.probed.vendor.clone());
        }
    }
    let any_is_for_compute = gpus.iter().any(MergedGpu::is_for_compute);
    for gpu in gpus {
        let vendor = &gpu.probed.vendor;
        let is_only_listed =
            gpu.probed.arch.is_none() && !named_vendors.contains(vendor) && catalog.vendors().is_provisional(vendor);
        let yields_to_others = (gpu.standing.is_refused && accepted_vendors.contains(vendor))
            || (!gpu.is_for_compute() && any_is_for_compute)
            || (is_only_listed && !named_vendors.is_empty());
        let answers_out_of_reach = !usable_only && !reached_vendors.contains(vendor) && !gpu.probed.is_passed_through();
        gpu.answers = !yields_to_others && (gpu.state() == State::Usable || answers_out_of_reach);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::merged_gpus;

    fn answering(mut gpus: Vec<MergedGpu>, usable_only: bool) -> Vec<bool> {
        answer(&mut gpus, &Catalog::built_in(), usable_only);
        gpus.iter().map(|gpu| gpu.answers).collect()
    }

    #[test]
    fn unreachable_gpus_answer_only_where_their_vendor_has_no_other() {
        let gpus = merged_gpus(&["amd", "amd denied", "nvidia denied", "nvidia passthrough"]);
        assert_eq!(answering(gpus.clone(), false), [true, false, true, false]);
        assert_eq!(answering(gpus, true), [true, false, false, false]);
    }

    #[test]
    fn an_unlisted_makers_display_answers_only_alone() {
        assert_eq!(answering(merged_gpus(&["pci-1ec8", "nvidia denied"]), false), [false, true]);
        assert_eq!(answering(merged_gpus(&["pci-1ec8", "nvidia passthrough"]), false), [true, false]);
    }

    #[test]
    fn a_smaller_vendors_unnamed_card_yields_to_a_named_card_and_not_to_an_integrated_gpu() {
        assert_eq!(answering(merged_gpus(&["metax", "nvidia sm_89"]), false), [false, true]);
        assert_eq!(answering(merged_gpus(&["metax", "amd gfx1036 integrated"]), false), [true, true]);
    }

    #[test]
    fn masking_the_reachable_gpu_does_not_bring_in_the_others() {
        let mut gpus = merged_gpus(&["amd", "amd denied"]);
        gpus[0].masked_by = Some("a mask".into());
        assert_eq!(answering(gpus, false), [false, false]);
    }
}
