//! Whether the runtime would start on GPUs whose devices are within reach.

use super::observations::Observations;
use crate::installed;
use crate::model::{
    Attempt, Cause, CauseKind, Doubt, DoubtCode, MergedGpu, Remarks, Role, Subject, System, Vendor, merged_gpu,
};
use crate::vendors::{Installation, rules_of};

/// `system` is None for saved output.
pub fn start(
    gpus: &mut [MergedGpu],
    present: &[Vendor],
    seen: &Observations,
    system: Option<System>,
    remarks: &mut Remarks,
) {
    for gpu in gpus.iter_mut().filter(|gpu| gpu.why_unusable().is_none()) {
        gpu.fails_to_start(gpu.probed.cannot_start());
    }
    let mut software = Vec::new();
    // Saved output may hold versions of other machines, and settling them reads a table that most runs do not need.
    if system.is_some() && gpus.iter().any(|gpu| rules_of(&gpu.probed.vendor).depends_on_release(gpu)) {
        software = installed::settle(installed::stated_by(seen.software()), &[], false, seen.catalog());
    }
    let is_partly_unread = system.is_some() && seen.software().iter().any(|attempt| !attempt.problems().is_empty());
    let installation = Installation { software: &software, is_partly_unread, system, catalog: seen.catalog() };
    for vendor in present {
        let mut own = merged_gpu::of_vendor(gpus, vendor);
        own.retain(|gpu| !gpu.probed.declared);
        rules_of(vendor).start(&mut own, installation, remarks);
    }
}

/// Warns of whatever may still stop a program on the GPUs that the masks have left.
pub fn add_doubts(
    gpus: &[MergedGpu],
    present: &[Vendor],
    seen: &Observations,
    usable_only: bool,
    remarks: &mut Remarks,
) {
    for vendor in present {
        let mut told = Vec::new();
        for (subject, cause) in why_it_may_not_start(vendor, gpus, seen, usable_only) {
            // Like GPUs have the same cause, which is told of the first.
            let Some(cause) = cause.filter(|cause| !told.contains(cause)) else { continue };
            let message = format!("a program may not start on the {vendor} GPUs: {}", cause.message);
            let doubt = Doubt::new(DoubtCode::MayNotStart, subject, message).cured_by(cause.hint.as_ref());
            remarks.doubts.push(doubt);
            told.push(cause);
        }
    }
}

/// What each GPU, each step and the vendor's own rules have to say, if anything.
fn why_it_may_not_start(
    vendor: &Vendor,
    gpus: &[MergedGpu],
    seen: &Observations,
    usable_only: bool,
) -> Vec<(Subject, Option<Cause>)> {
    let (mut offered, mut causes) = (Vec::new(), Vec::new());
    for gpu in gpus {
        if gpu.probed.vendor != *vendor || !gpu.answers || gpu.why_unusable().is_some() {
            continue;
        }
        offered.push(gpu);
        causes.push((Subject::Gpu(gpu.label()), gpu.probed.may_not_start()));
        if gpu.only_in_inventory {
            causes.push((Subject::Step(gpu.source.clone()), gpu.probed.may_not_start_until_detected()));
        }
    }
    if offered.is_empty() {
        return Vec::new();
    }
    for attempt in seen.trace().iter().filter(|attempt| attempt.step.covers(vendor)) {
        let cause = match attempt.findings() {
            Some(findings) => findings.may_not_start(),
            None if usable_only && offered.iter().all(|gpu| !gpu.only_in_inventory) => untested_devices(attempt),
            None => continue,
        };
        causes.push((Subject::Step(attempt.step.name.clone()), cause));
    }
    causes.push((Subject::Vendor(vendor.clone()), rules_of(vendor).may_not_start(&offered)));
    if let Some(gpu) = gpus.iter().find(|gpu| gpu.probed.vendor == *vendor && still_in_sight(gpu).is_some()) {
        causes.push((Subject::Gpu(gpu.label()), still_in_sight(gpu)));
    }
    causes
}

/// A tool's list makes up for a failed inventory of the vendor's, but not for its test of the devices.
fn untested_devices(attempt: &Attempt) -> Option<Cause> {
    let (step, cause) = (attempt.step, attempt.cause()?);
    if step.role != Role::Inventory || step.vendors.len() != 1 || step.devices.is_empty() {
        return None;
    }
    Some(Cause::new(cause.kind.clone(), format!("{} could not test the devices: {}", step.name, cause.message)))
}

/// `--usable` leaves out a GPU that does not work, and a program does not.
fn still_in_sight(gpu: &MergedGpu) -> Option<Cause> {
    let cause = gpu.not_working.as_ref()?;
    if !gpu.standing.keeps_its_number || gpu.answers || gpu.masked_by.is_some() {
        return None;
    }
    let message = format!("it also sees the {}, which cannot be used: {}", gpu.label(), cause.message);
    Some(Cause::new(CauseKind::NoDevice, message).with_hint("hide that one with `whichgpu env --select`"))
}

#[cfg(test)]
mod tests {
    use crate::catalog::Catalog;
    use crate::model::{Attempt, Findings, Outcome, Role};
    use crate::resolve::fixtures::{found, observed, on_linux, step, variables};
    use crate::resolve::resolve;

    /// Each GPU's architecture and state, with `*` if it answers, and then the codes of the doubts.
    fn outcome(rocm: &str, set: &[(&str, &str)], gpus: &[&str]) -> String {
        let (catalog, source) = (Catalog::built_in(), step("source", Role::Detect, &[]));
        let mut seen = observed(&catalog, [found(&source, gpus)]);
        let extra = [("host:version:00".into(), format!("rocm {rocm}"))].into();
        if seen.needs_software_steps() {
            seen.add_software(Attempt::new(&source, Outcome::Found(Findings { extra, ..Findings::default() })));
        }
        let report = resolve(&seen, on_linux(&variables(set)), false).report;
        let mut words = Vec::new();
        for gpu in &report.gpus {
            words.push(format!("{}:{}{}", gpu.arch.as_ref().unwrap(), gpu.state, if gpu.answers { "*" } else { "" }));
        }
        words.extend(report.doubts.iter().map(|doubt| doubt.code.to_string()));
        words.join(" ")
    }

    #[test]
    fn a_card_from_before_vega_stops_rocm_7_under_any_mask_and_may_stop_later_releases() {
        let gpus = ["amd gfx1100 rank=1", "amd gfx803 rank=2"];
        assert_eq!(outcome("6.4.2", &[], &gpus), "gfx1100:usable* gfx803:usable*");
        for set in [&[][..], &[("ROCR_VISIBLE_DEVICES", "0")]] {
            assert_eq!(outcome("7.2.4", set, &gpus), "gfx1100:unreachable* gfx803:unreachable none-reachable");
        }
        assert_eq!(outcome("10.1", &[], &gpus), "gfx1100:usable* gfx803:unreachable may-not-start");
        assert_eq!(outcome("7.2", &[], &[gpus[0], "amd gfx803 driverless"]), "gfx1100:usable* gfx803:unreachable");
        assert_eq!(outcome("7.2", &[], &["amd gfx701"]), "gfx701:unreachable* none-reachable");
    }

    #[test]
    fn the_installed_release_names_the_first_stepping_of_gfx1250() {
        let gpu = ["amd gfx1250-strict host:named-by-release"];
        assert_eq!(outcome("10.1.0", &[], &gpu), "gfx1250:usable*");
        assert_eq!(outcome("7.16", &[], &gpu), "gfx1250:usable*");
        for unsettled in ["10.2", "7", "unknown"] {
            assert_eq!(outcome(unsettled, &[], &gpu), "gfx1250-strict:usable* named-by-release");
        }
        assert_eq!(outcome("10.1", &[], &["amd gfx1250-strict"]), "gfx1250-strict:usable*");
    }

    #[test]
    fn cuda_starts_only_under_the_two_orders_that_it_knows() {
        let under = |order| outcome("", &[("CUDA_DEVICE_ORDER", order)], &["nvidia sm_89"]);
        assert_eq!(["PCI_BUS_ID", "FASTEST_FIRST"].map(under), ["sm_89:usable*"; 2]);
        assert_eq!(["", "pci_bus_id"].map(under), ["sm_89:unreachable* none-reachable"; 2]);
    }

    #[test]
    fn mig_mode_needs_a_slice_and_a_slice_may_hide_a_whole_gpu() {
        let without = "nvidia sm_80 mig_mode=enabled host:mig-listed";
        assert_eq!(outcome("", &[], &[without]), "sm_80:unreachable* none-reachable");
        assert_eq!(outcome("", &[], &["nvidia sm_80 mig_mode=enabled"]), "sm_80:usable*");
        let gpus = ["nvidia sm_80 01:00.0 mig_mode=enabled host:mig-listed mig=MIG-1", "nvidia sm_80 02:00.0"];
        assert_eq!(outcome("", &[], &gpus), "sm_80:usable* sm_80:usable* may-not-start");
        assert_eq!(outcome("", &[("CUDA_VISIBLE_DEVICES", "1")], &gpus), "sm_80:masked sm_80:usable*");
    }

    #[test]
    fn what_a_probe_says_against_starting_concerns_only_gpus_that_answer() {
        let gpus = ["nvidia sm_86 host:cannot-start=no", "nvidia sm_90 denied host:may-not-start=maybe"];
        assert_eq!(outcome("", &[], &gpus), "sm_86:unreachable* sm_90:unreachable none-reachable");
        assert_eq!(outcome("", &[], &["nvidia sm_86 host:may-not-start=maybe"]), "sm_86:usable* may-not-start");
    }
}
