//! Vendors come in the order of the policy.

use crate::model::{Attempt, MergedGpu, Vendor};

/// The vendors of `gpus`, each at the first step that detects it. Those without a step come last.
pub fn vendors(gpus: &[MergedGpu], trace: &[Attempt]) -> Vec<Vendor> {
    let mut vendors: Vec<Vendor> = Vec::new();
    for gpu in gpus {
        if !vendors.contains(&gpu.probed.vendor) {
            vendors.push(gpu.probed.vendor.clone());
        }
    }
    vendors.sort_by_cached_key(|vendor| trace.iter().position(|attempt| attempt.detects(vendor)).unwrap_or(usize::MAX));
    vendors
}

/// Within a vendor, its source's order stays.
pub fn by_vendor(gpus: &mut [MergedGpu], present: &[Vendor]) {
    gpus.sort_by_cached_key(|gpu| present.iter().position(|vendor| *vendor == gpu.probed.vendor));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Role;
    use crate::resolve::fixtures::{found, labels, merged_gpus, step};

    #[test]
    fn the_policy_orders_vendors_and_the_source_their_gpus() {
        let (amd, nvidia) = (step("kfd", Role::Detect, &["amd"]), step("smi", Role::Detect, &["nvidia"]));
        let mut gpus = merged_gpus(&["intel dg2", "amd gfx942", "nvidia sm_90", "amd gfx90a"]);
        let vendors = vendors(&gpus, &[found(&nvidia, &[]), found(&amd, &[])]);
        by_vendor(&mut gpus, &vendors);
        assert_eq!(labels(&gpus), ["nvidia sm_90", "amd gfx942", "amd gfx90a", "intel dg2"]);
    }
}
