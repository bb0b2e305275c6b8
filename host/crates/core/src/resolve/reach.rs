//! What the vendors' steps and runtimes say against GPUs that an inventory offers.

use super::coverage;
use super::observations::Observations;
use crate::model::{Attempt, Cause, CauseKind, MergedGpu, Vendor, merged_gpu};
use crate::vendors::rules_of;

pub fn reach(gpus: &mut [MergedGpu], present: &[Vendor], trace: &[Attempt]) {
    for vendor in present {
        let mut own = merged_gpu::of_vendor(gpus, vendor);
        if let Some((attempt, cause)) = objection(vendor, trace) {
            let is_the_users_word = attempt.gpus_of(vendor).any(|gpu| gpu.declared);
            for gpu in own.iter_mut().filter(|gpu| gpu.only_in_inventory && gpu.probed.unreachable.is_none()) {
                gpu.is_left_out = attempt.findings().is_some() && !is_the_users_word;
                if gpu.probed.own_device_was_tested() && attempt.step.runs_a_tool() {
                    gpu.not_working = Some(cause.clone());
                } else {
                    gpu.probed.unreachable = Some(cause.clone());
                }
            }
        }
        rules_of(vendor).spread_denial(&mut own);
    }
}

/// On a machine that surely has no GPU, the one that the fallback names can be built for and never used.
pub fn mark_absent(gpus: &mut [MergedGpu], seen: &Observations) {
    let none_was_seen = gpus.iter().all(|gpu| gpu.standing.is_from_fallback || gpu.probed.is_passed_through());
    if none_was_seen && coverage::proves_no_gpu(seen.trace(), seen.only()) {
        for gpu in gpus.iter_mut().filter(|gpu| gpu.standing.is_from_fallback) {
            let message = "found no GPU, and only the fallback variable names this one";
            gpu.probed.unreachable = Some(Cause::new(CauseKind::NoDriver, message));
        }
    }
}

/// Puts out of reach each GPU that has left the driver's list, so that masks count without it.
pub fn drop_lost(gpus: &mut [MergedGpu]) {
    for gpu in gpus {
        if !gpu.standing.keeps_its_number {
            gpu.probed.unreachable = gpu.why_unusable().cloned();
        }
    }
}

/// Puts out of reach each GPU that is not working, so that it cannot answer.
pub fn drop_not_working(gpus: &mut [MergedGpu]) {
    for gpu in gpus {
        if gpu.not_working.is_some() {
            (gpu.probed.unreachable, gpu.index) = (gpu.why_unusable().cloned(), None);
        }
    }
}

/// Why a GPU of `vendor` that no detect step lists is not ours, and the step that shows it.
fn objection<'t>(vendor: &Vendor, trace: &'t [Attempt<'t>]) -> Option<(&'t Attempt<'t>, Cause)> {
    if let Some(attempt) = trace.iter().find(|attempt| attempt.lists_all_of(vendor)) {
        let message = format!("the step `{}` does not list it", attempt.step.name);
        return Some((attempt, Cause::new(CauseKind::NoDevice, message)));
    }
    // A partial list says nothing of the GPUs that it lacks, but shows that the driver answers.
    if trace.iter().any(|attempt| attempt.detects(vendor) && attempt.found_a_gpu()) {
        return None;
    }
    for attempt in trace {
        if let Some(cause) = attempt.cause()
            && attempt.detects(vendor)
            && cause.kind.stops_programs()
        {
            return Some((attempt, cause.clone()));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Role, State};
    use crate::resolve::fixtures::{failed, found, found_part, merged_gpus, step, tool};

    fn reached(mut gpus: Vec<MergedGpu>, present: &[Vendor], trace: &[Attempt]) -> Vec<MergedGpu> {
        reach(&mut gpus, present, trace);
        gpus
    }

    fn on_bus(gpus: &[&str]) -> Vec<MergedGpu> {
        found(&step("bus", Role::Inventory, &[]), gpus).merged_gpus(None)
    }

    /// Why an AMD card that only the bus shows is out of reach, after `trace`.
    fn why_unreachable(trace: &[Attempt]) -> Option<String> {
        reached(on_bus(&["amd 03:00.0"]), &[Vendor::AMD], trace).remove(0).probed.unreachable.map(|cause| cause.message)
    }

    #[test]
    fn its_vendors_step_speaks_for_it_even_with_an_empty_list_but_not_with_a_partial_one() {
        let kfd = step("kfd", Role::Detect, &["amd"]);
        assert_eq!(why_unreachable(&[found(&kfd, &[])]).unwrap(), "the step `kfd` does not list it");
        assert_eq!(why_unreachable(&[found_part(&kfd, &["amd gfx90a 04:00.0"])]), None);
        assert_eq!(why_unreachable(&[failed(&kfd, CauseKind::Unreadable, "denied")]), None);
    }

    #[test]
    fn a_step_for_everyone_speaks_only_for_the_vendors_that_it_lists() {
        let clinfo = step("clinfo", Role::Detect, &[]);
        assert_eq!(why_unreachable(&[found(&clinfo, &["intel dg2"])]), None);
        assert_eq!(why_unreachable(&[failed(&clinfo, CauseKind::Hung, "hung")]), None);
        assert!(why_unreachable(&[found(&clinfo, &["amd gfx90a 04:00.0"])]).is_some());
    }

    #[test]
    fn a_tool_that_hangs_or_finds_no_driver_shows_that_no_program_would_start() {
        let smi = tool("smi", &["amd"]);
        assert_eq!(why_unreachable(&[failed(&smi, CauseKind::Hung, "hung")]).unwrap(), "hung");
        assert_eq!(why_unreachable(&[failed(&smi, CauseKind::NoDriver, "mismatch")]).unwrap(), "mismatch");
        assert_eq!(why_unreachable(&[failed(&smi, CauseKind::ToolError, "unknown flag")]), None);
        assert_eq!(why_unreachable(&[failed(&smi, CauseKind::Hung, "hung"), found_part(&smi, &["amd 04:00.0"])]), None);
    }

    #[test]
    fn against_a_tested_device_a_tools_word_is_a_fault() {
        let smi = tool("smi", &["nvidia"]);
        let gpus =
            reached(on_bus(&["nvidia host:device"]), &[Vendor::NVIDIA], &[failed(&smi, CauseKind::Hung, "hung")]);
        assert_eq!((gpus[0].state(), gpus[0].not_working.is_some()), (State::Usable, true));
    }

    #[test]
    fn a_render_node_denied_by_its_mode_stops_rocm_and_one_denied_by_a_cgroup_does_not() {
        let state_beside = |denied: Vec<MergedGpu>| {
            reached([merged_gpus(&["amd gfx1100"]), denied].concat(), &[Vendor::AMD], &[])[0].state()
        };
        assert_eq!(state_beside(merged_gpus(&["amd gfx1030 denied"])), State::Unreachable);
        assert_eq!(state_beside(on_bus(&["amd gfx1030 denied"])), State::Usable);
    }
}
