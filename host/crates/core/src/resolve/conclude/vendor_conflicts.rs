//! Drop-ins that spell one vendor in two ways. Its masks would then miss its GPUs without a sign.

use std::collections::BTreeMap;

use crate::model::{Attempt, DoubtCode, Doubts, MergedGpu, Subject};

pub fn add_doubts(trace: &[Attempt], gpus: &[MergedGpu], doubts: &mut Doubts) {
    for attempt in trace {
        if let ([meant], [found, ..]) = (attempt.step.vendors.as_slice(), attempt.gpus())
            && !meant.is_known_to_every_probe()
            && attempt.gpus_of(meant).next().is_none()
        {
            let name = &attempt.step.name;
            let message = format!("{name}: the step is for {meant}, but its probe says {}", found.vendor);
            doubts.add(DoubtCode::BadSetup, Subject::Step(name.clone()), message);
        }
    }
    let mut owners = BTreeMap::new();
    for gpu in gpus {
        // Without its domain, an address can be several devices'.
        let Some(address) = gpu.probed.pci.filter(|address| address.domain.is_some()) else { continue };
        let (first, vendor) = (*owners.entry(address).or_insert(&gpu.probed.vendor), &gpu.probed.vendor);
        if first != vendor {
            let message = format!("the GPU at {address} is listed twice, as {first}'s and as {vendor}'s");
            return doubts.add(DoubtCode::BadSetup, Subject::Gpu(gpu.label()), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Role;
    use crate::resolve::fixtures::{found, merged_gpus, step};

    fn of_vendors(trace: &[Attempt], gpus: &[MergedGpu]) -> Vec<String> {
        let mut doubts = Doubts::default();
        add_doubts(trace, gpus, &mut doubts);
        doubts.finish().0
    }

    #[test]
    fn an_added_vendors_step_that_finds_only_others_is_doubted() {
        let tool = step("tool", Role::Detect, &["acme"]);
        let doubts = |gpus| of_vendors(&[found(&tool, gpus)], &[]);
        assert_eq!(doubts(&["acm"]), ["tool: the step is for acme, but its probe says acm"]);
        assert_eq!(doubts(&["amd", "acme"]), [""; 0]);
    }

    #[test]
    fn one_whole_address_has_one_vendor() {
        let doubts = |gpus| of_vendors(&[], &merged_gpus(gpus));
        assert_eq!(doubts(&["acme 0000:03:00.0", "acm 0000:03:00.0"]).len(), 1);
        assert_eq!(doubts(&["amd 0000:03:00.0", "amd 0000:03:00.0", "intel 04:00.0", "nvidia 04:00.0"]), [""; 0]);
    }
}
