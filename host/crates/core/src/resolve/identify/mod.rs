//! One entry for each GPU, whichever steps saw it. GPUs merge between steps, never within one.

mod identity;
mod pairing;

pub use self::identity::Identity;
pub use self::pairing::twins;
use self::pairing::twins_of_merged;
use crate::catalog::Catalog;
use crate::model::pci::same_slot;
use crate::model::{Attempt, MergedGpu, Naming, Role, Step, Vendor};

/// With `only`, that vendor's GPUs alone.
pub fn identify(trace: &[Attempt], catalog: &Catalog, only: Option<&Vendor>) -> Vec<MergedGpu> {
    let (mut detected, mut inventory) = (Vec::new(), Vec::new());
    for (position, attempt) in trace.iter().enumerate() {
        let mut gpus = attempt.merged_gpus(only);
        match attempt.step.role {
            Role::Detect => {
                gpus.retain(|gpu| !trace[..position].iter().any(|earlier| earlier.settles(&gpu.probed.vendor)));
                detected = add_later_step(detected, gpus, attempt.step, catalog);
            }
            Role::Inventory => inventory = add_later_step(inventory, gpus, attempt.step, catalog),
            Role::Refine | Role::Fallback | Role::Temperature | Role::Power | Role::Software => {}
        }
    }
    let mut gpus = add_inventory(detected, inventory, catalog);
    for attempt in trace.iter().filter(|attempt| attempt.step.role == Role::Refine) {
        refine(&mut gpus, &attempt.merged_gpus(only), catalog);
    }
    gpus
}

/// A refining step adds no GPU. What it says against one marks it as not working, since `arch` may not have asked it.
fn refine(gpus: &mut [MergedGpu], refined: &[MergedGpu], catalog: &Catalog) {
    let twins = twins_of_merged(gpus, refined, catalog);
    for (gpu, twin) in gpus.iter_mut().zip(twins) {
        let Some(twin) = twin.map(|position| &refined[position]) else { continue };
        gpu.fill_from(twin);
        gpu.fails_to_start(twin.probed.unreachable.clone());
        if gpu.standing.naming == Naming::Unknown && twin.chip == gpu.chip && twin.probed.arch.is_some() {
            gpu.probed.arch.clone_from(&twin.probed.arch);
            gpu.standing.naming = Naming::Installed;
        }
    }
}

/// The later step's word counts, and the earlier ones fill its gaps.
fn add_later_step(
    earlier: Vec<MergedGpu>,
    mut later: Vec<MergedGpu>,
    step: &Step,
    catalog: &Catalog,
) -> Vec<MergedGpu> {
    // A driver's own inventory knows better than the bus what it offers.
    let knows_better = step.role == Role::Inventory && !step.vendors.is_empty();
    let twins = twins_of_merged(&later, &earlier, catalog);
    for (gpu, twin) in later.iter_mut().zip(&twins) {
        let Some(twin) = twin.map(|position| &earlier[position]) else { continue };
        gpu.fill_from(twin);
        if gpu.probed.unreachable.is_none() && !knows_better {
            gpu.probed.unreachable.clone_from(&twin.probed.unreachable);
        }
    }
    left_over(earlier, &twins).chain(later).collect()
}

/// The bus knows the address. A detect step knows better what is reachable, unless the GPU's own device was tested.
fn add_inventory(mut detected: Vec<MergedGpu>, inventory: Vec<MergedGpu>, catalog: &Catalog) -> Vec<MergedGpu> {
    let twins = twins_of_merged(&detected, &inventory, catalog);
    for (gpu, twin) in detected.iter_mut().zip(&twins) {
        let Some(on_bus) = twin.map(|position| &inventory[position]) else { continue };
        gpu.fill_from(on_bus);
        gpu.probed.pci = on_bus.probed.pci.or(gpu.probed.pci);
        if on_bus.probed.own_device_was_tested() {
            gpu.not_working = std::mem::replace(&mut gpu.probed.unreachable, on_bus.probed.unreachable.clone());
        }
    }
    let mut undetected = Vec::from_iter(left_over(inventory, &twins));
    // A step that reports a provisional vendor's card under a name of its own speaks for all of that vendor's cards.
    let mut claimed = Vec::new();
    for on_bus in undetected.iter().filter(|gpu| catalog.vendors().is_provisional(&gpu.probed.vendor)) {
        let Some(slot) = on_bus.probed.pci else { continue };
        if detected.iter().any(|gpu| !gpu.only_in_inventory && gpu.probed.pci.is_some_and(|own| same_slot(own, slot))) {
            claimed.push(on_bus.probed.vendor.clone());
        }
    }
    undetected.retain(|gpu| !claimed.contains(&gpu.probed.vendor));
    detected.extend(undetected);
    detected
}

/// Those of `others` that are nobody's twin.
fn left_over(others: Vec<MergedGpu>, twins: &[Option<usize>]) -> impl Iterator<Item = MergedGpu> {
    others.into_iter().enumerate().filter(|(position, _)| !twins.contains(&Some(*position))).map(|(_, gpu)| gpu)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::State;
    use crate::resolve::fixtures::{found, labels, step};

    fn merged(trace: &[Attempt]) -> Vec<MergedGpu> {
        identify(trace, &Catalog::built_in(), None)
    }

    #[test]
    fn the_bus_gives_the_address_and_the_detect_step_the_reach() {
        let (bus, tool) = (step("bus", Role::Inventory, &[]), step("tool", Role::Detect, &["amd"]));
        let trace = [found(&bus, &["intel 00:02.0", "amd 0001:03:00.0 denied"]), found(&tool, &["amd gfx90a 03:00.0"])];
        let gpus = merged(&trace);
        assert_eq!(labels(&gpus), ["amd gfx90a at 0001:03:00.0", "intel GPU at 0000:00:02.0"]);
        assert_eq!((gpus[0].state(), gpus[0].source.as_str()), (State::Usable, "tool"));
        assert_eq!(labels(&identify(&trace, &Catalog::built_in(), Some(&Vendor::INTEL))), labels(&gpus[1..]));
    }

    #[test]
    fn a_test_of_the_gpus_own_device_outweighs_the_bus_and_the_tool() {
        let (bus, files) = (step("bus", Role::Inventory, &[]), step("files", Role::Inventory, &["nvidia"]));
        let tool = step("tool", Role::Detect, &["nvidia"]);
        let gpus = merged(&[
            found(&bus, &["nvidia 01:00.0 denied", "nvidia 02:00.0"]),
            found(&files, &["nvidia 01:00.0 host:device", "nvidia 02:00.0 host:device denied"]),
            found(&tool, &["nvidia 01:00.0 denied", "nvidia 02:00.0"]),
        ]);
        let states: Vec<_> = gpus.iter().map(|gpu| (gpu.state(), gpu.not_working.is_some())).collect();
        assert_eq!(states, [(State::Usable, true), (State::Unreachable, false)]);
    }

    #[test]
    fn partitions_replace_their_package() {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        let trace = [found(&bus, &["amd 05:00.0"]), found(&kfd, &["amd gfx942 05:00.0", "amd gfx942 05:00.1"])];
        assert_eq!(labels(&merged(&trace)), ["amd gfx942 at 0000:05:00.0"; 2]);
    }

    #[test]
    fn a_later_step_names_what_an_earlier_one_saw_and_it_stays_unreachable() {
        let (first, second) = (step("first", Role::Detect, &["amd"]), step("second", Role::Detect, &["amd"]));
        let gpus =
            merged(&[found(&first, &["amd 03:00.0 denied", "amd 04:00.0"]), found(&second, &["amd gfx90a 03:00.0"])]);
        assert_eq!(labels(&gpus), ["amd GPU at 0000:04:00.0", "amd gfx90a at 0000:03:00.0"]);
        assert_eq!(gpus[1].state(), State::Unreachable);
    }

    #[test]
    fn a_refining_step_gives_a_fault_or_the_runtimes_name_and_never_a_gpu() {
        let (kfd, more) = (step("kfd", Role::Detect, &["amd"]), step("more", Role::Refine, &["amd"]));
        let gpus = merged(&[
            found(&kfd, &["amd gfx1250-strict 03:00.0 host:named-by-release", "amd gfx1250-strict 04:00.0"]),
            found(&more, &["amd gfx1250 03:00.0", "amd gfx1250 04:00.0 denied", "amd gfx90a 05:00.0"]),
        ]);
        assert_eq!(labels(&gpus), ["amd gfx1250 at 0000:03:00.0", "amd gfx1250-strict at 0000:04:00.0"]);
        assert_eq!([gpus[0].not_working.is_some(), gpus[1].not_working.is_some()], [false, true]);
    }

    #[test]
    fn a_settled_vendor_gains_no_gpu_from_a_later_step() {
        let (kfd, clinfo) = (step("kfd", Role::Detect, &["amd"]), step("clinfo", Role::Detect, &[]));
        let trace = [found(&kfd, &["amd gfx90a"]), found(&clinfo, &["amd gfx1100", "intel dg2"])];
        assert_eq!(labels(&merged(&trace)), ["amd gfx90a", "intel dg2"]);
    }
}
