//! What is still unknown, and so whether a step is worth running.

use std::fmt;

use super::coverage;
use super::observations::Observations;
use crate::model::findings::ProbedGpu;
use crate::model::merged_gpu::MergedGpu;
use crate::model::names::{Arch, Vendor};
use crate::model::question::{Depth, Question};
use crate::model::report::Kind;
use crate::model::step::{Role, Step, When};
use crate::vendors::{Device, Selection};

/// Why a step could tell us nothing new.
#[derive(Debug, PartialEq)]
pub enum SkipReason<'a> {
    Settled { vendor: &'a Vendor, by: &'a str },
    NotInInventory(&'a Vendor),
    FilesDecide(&'a Vendor),
    AllNamed,
    AllListed,
    OnlyDetails,
    NoSuchGpu,
}

/// The reasons, or None if something that `step` is for is still unknown.
pub fn skip_reason<'a>(
    step: &'a Step,
    seen: &Observations<'a>,
    question: Question,
    depth: Depth,
) -> Option<Vec<SkipReason<'a>>> {
    if step.role == Role::Refine && step.when == When::Detail && depth == Depth::Architecture {
        return Some(vec![SkipReason::OnlyDetails]);
    }
    if (step.role == Role::Refine || !step.if_gpu.is_empty()) && !has_such_a_gpu(step, seen) {
        return Some(vec![SkipReason::NoSuchGpu]);
    }
    if step.role == Role::Refine {
        return None;
    }
    // Each inventory that reads files sees a part of the machine that the others cannot.
    let adds_to_inventory = step.role == Role::Inventory && !step.runs_a_tool();
    // A step that waits for a variable knows something about that variable.
    let only_confirms =
        depth == Depth::Architecture && (step.runs_a_tool() || step.wakes_gpu) && step.if_env.is_empty();
    if !step.vendors.is_empty() {
        let why = |vendor| {
            let known = if adds_to_inventory { None } else { why_known(vendor, seen) };
            let decided =
                || (only_confirms && files_decide(vendor, seen, question)).then_some(SkipReason::FilesDecide(vendor));
            known.or_else(decided)
        };
        if let Some(reasons) = step.vendors.iter().map(why).collect() {
            return Some(reasons);
        }
    }
    let only_for_unnamed = match step.when {
        When::Unlisted if coverage::was_all_seen(seen.trace()) => return Some(vec![SkipReason::AllListed]),
        When::Unnamed if step.role == Role::Inventory && may_hide_a_card(seen) => false,
        When::Unnamed => true,
        When::Detail => depth == Depth::Architecture,
        When::Unsettled | When::Unlisted => step.role == Role::Fallback,
    };
    (only_for_unnamed && all_are_named(seen)).then(|| vec![SkipReason::AllNamed])
}

fn why_known<'a>(vendor: &'a Vendor, seen: &Observations<'a>) -> Option<SkipReason<'a>> {
    match seen.trace().iter().find(|attempt| attempt.settles(vendor)) {
        Some(attempt) => Some(SkipReason::Settled { vendor, by: &attempt.step.name }),
        None => coverage::rules_out(seen.trace(), vendor).then_some(SkipReason::NotInInventory(vendor)),
    }
}

/// Whether files say which of the vendor's GPUs are ours, what each is, and which of them the masks name.
fn files_decide(vendor: &Vendor, seen: &Observations, question: Question) -> bool {
    let own = || seen.identify_and_name().iter().filter(|gpu| gpu.probed.vendor == *vendor);
    let reachable: Vec<&MergedGpu> = own().filter(|gpu| gpu.probed.unreachable.is_none()).collect();
    let devices: Vec<Device> = reachable.iter().map(|gpu| Device::of(&gpu.probed)).collect();
    let masks = seen.catalog().vendors().masks_in_force(vendor, question);
    !reachable.is_empty()
        && reachable.iter().all(|gpu| gpu.probed.own_device_was_tested() && gpu.probed.arch.is_some())
        && !seen
            .with_role(Role::Inventory)
            .any(|attempt| attempt.step.vendors.contains(vendor) && attempt.coverage().has_gap())
        && masks.iter().all(|mask| mask.select(&devices) != Selection::Undecidable)
}

/// Whether `step` is for some GPU that has been found. One that is known not to work needs no refining, and a tool
/// is not asked again about a GPU that no step has detected.
fn has_such_a_gpu(step: &Step, seen: &Observations) -> bool {
    for gpu in seen.identify_and_name() {
        let is_beyond_refining = gpu.why_unusable().is_some() || (step.runs_a_tool() && gpu.only_in_inventory);
        if gpu.probed.declared || !step.covers(&gpu.probed.vendor) || (step.role == Role::Refine && is_beyond_refining)
        {
            continue;
        }
        if step.if_gpu.is_empty() || step.if_gpu.iter().any(|pattern| fits(pattern, &gpu.probed)) {
            return true;
        }
    }
    false
}

/// `KEY=PATTERN` is for one of the GPU's extra facts, and any other pattern for its vendor, architecture or name.
fn fits(pattern: &str, gpu: &ProbedGpu) -> bool {
    let matches = |pattern: &str, text: &str| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(text));
    if let Some((key, pattern)) = pattern.split_once('=') {
        return gpu.extra.get(key).is_some_and(|value| matches(pattern, value));
    }
    let words = [Some(gpu.vendor.as_str()), gpu.arch.as_ref().map(Arch::as_str), gpu.name.as_deref()];
    words.into_iter().flatten().any(|word| matches(pattern, word))
}

/// Whether only integrated GPUs are known, on a machine that no inventory has seen whole.
fn may_hide_a_card(seen: &Observations) -> bool {
    let is_integrated = |gpu: &MergedGpu| gpu.probed.kind == Some(Kind::Integrated);
    !coverage::has_whole_inventory(seen.trace()) && seen.identify_and_name().iter().all(is_integrated)
}

/// Whether there is a GPU, and none lacks an architecture.
fn all_are_named(seen: &Observations) -> bool {
    let mut ours = seen.identify_and_name().iter().filter(|gpu| gpu.is_for_compute()).peekable();
    ours.peek().is_some() && ours.all(|gpu| gpu.probed.arch.is_some())
}

impl fmt::Display for SkipReason<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settled { vendor, by } => write!(formatter, "{by} settled {vendor}"),
            Self::NotInInventory(vendor) => write!(formatter, "the inventory lists no {vendor} GPU"),
            Self::FilesDecide(vendor) => write!(formatter, "files name every {vendor} GPU"),
            Self::AllNamed => formatter.write_str("every GPU has an architecture"),
            Self::AllListed => formatter.write_str("an inventory has listed every GPU"),
            Self::OnlyDetails => formatter.write_str("the architecture does not depend on it"),
            Self::NoSuchGpu => formatter.write_str("it is for none of these GPUs"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::model::cause::CauseKind;
    use crate::model::trace::Attempt;
    use crate::resolve::fixtures::{absent, failed, found, found_part, observed, on_linux, step, tool, variables};

    fn why_under(set: &[(&str, &str)], depth: Depth, attempt: Attempt, next: &Step) -> Option<String> {
        let (catalog, variables) = (Catalog::built_in(), variables(set));
        let reasons = skip_reason(next, &observed(&catalog, [attempt]), on_linux(&variables), depth)?;
        Some(reasons.iter().map(ToString::to_string).collect())
    }

    fn why(attempt: Attempt, next: &Step) -> Option<String> {
        why_under(&[], Depth::Architecture, attempt, next)
    }

    #[test]
    fn a_vendor_is_settled_once_a_step_names_all_its_gpus() {
        let (kfd, next) = (step("kfd", Role::Detect, &["amd"]), |vendors| tool("next", vendors));
        assert_eq!(why(found(&kfd, &["amd gfx90a"]), &next(&["amd"])).unwrap(), "kfd settled amd");
        assert_eq!(why(found(&kfd, &["amd gfx90a", "amd 0x744c"]), &next(&["amd"])), None);
        assert_eq!(why(found(&kfd, &["amd gfx90a"]), &next(&["amd", "nvidia"])), None);
        assert_eq!(why(found(&kfd, &["amd gfx90a"]), &next(&[])), None);
    }

    #[test]
    fn the_bus_spares_a_vendors_tool_but_not_its_other_inventory() {
        let (bus, board) = (step("bus", Role::Inventory, &[]), step("board", Role::Inventory, &["nvidia"]));
        assert_eq!(why(found(&bus, &["amd"]), &tool("smi", &["nvidia"])).unwrap(), "the inventory lists no nvidia GPU");
        assert_eq!(why(found(&bus, &["amd"]), &board), None);
    }

    #[test]
    fn files_spare_the_tool_only_where_they_decide_the_architecture() {
        let (files, smi) = (step("files", Role::Inventory, &["nvidia"]), tool("smi", &["nvidia"]));
        let known = "nvidia 0x2684 host:device";
        assert_eq!(why(found(&files, &[known, "nvidia denied"]), &smi).unwrap(), "files name every nvidia GPU");
        assert_eq!(why_under(&[], Depth::Details, found(&files, &[known]), &smi), None);
        assert_eq!(why(found_part(&files, &[known]), &smi), None);
        for undecided in ["nvidia 0x2684", "nvidia 0xfff0 host:device", "nvidia 0x2684 host:device denied"] {
            assert_eq!(why(found(&files, &[undecided]), &smi), None, "{undecided}");
        }

        let under_uuid =
            |gpu| why_under(&[("CUDA_VISIBLE_DEVICES", "GPU-1")], Depth::Architecture, found(&files, &[gpu]), &smi);
        assert_eq!(under_uuid(known), None);
        assert!(under_uuid("nvidia 0x2684 host:device GPU-12").is_some());
    }

    #[test]
    fn files_that_wake_a_gpu_are_spared_where_the_bus_decides() {
        let bus = step("bus", Role::Inventory, &[]);
        let procfs = Step { wakes_gpu: true, ..step("procfs", Role::Inventory, &["nvidia"]) };
        assert!(why(found(&bus, &["nvidia 0x2684 host:device"]), &procfs).is_some());
        assert_eq!(why(found(&bus, &["nvidia 0x2684"]), &procfs), None);
        assert_eq!(why_under(&[], Depth::Details, found(&bus, &["nvidia 0x2684 host:device"]), &procfs), None);
    }

    #[test]
    fn a_refining_tool_runs_only_for_a_working_gpu_that_fits_and_that_a_step_has_detected() {
        let (bus, smi) = (step("bus", Role::Inventory, &[]), tool("smi", &["nvidia"]));
        let if_gpu = ["sm_10?", "*RTX 4090*", "mig_mode=en*"].map(String::from).into();
        let refining = Step { role: Role::Refine, when: When::Detail, if_gpu, ..tool("more", &["nvidia"]) };
        let runs = |source, gpu| why_under(&[], Depth::Details, found(source, &[gpu]), &refining).is_none();
        for gpu in ["nvidia sm_103", "nvidia 0x2684", "nvidia sm_80 mig_mode=enabled"] {
            assert!(runs(&smi, gpu) && !runs(&bus, gpu), "{gpu}");
            assert!(why(found(&smi, &[gpu]), &refining).is_some(), "{gpu}");
        }
        for gpu in ["nvidia sm_86", "nvidia sm_103 denied", "amd sm_103"] {
            assert!(!runs(&smi, gpu), "{gpu}");
        }
    }

    #[test]
    fn an_inventory_for_unnamed_gpus_also_runs_where_a_card_may_hide_behind_an_integrated_one() {
        let (clinfo, windows) =
            (tool("clinfo", &[]), Step { role: Role::Inventory, when: When::Unnamed, ..tool("windows", &[]) });
        assert_eq!(why(found(&clinfo, &["intel 0x4680"]), &windows), None);
        assert!(why(found(&clinfo, &["intel 0x4680", "nvidia sm_89"]), &windows).is_some());
    }

    #[test]
    fn the_last_resorts_run_while_no_gpu_is_known_or_one_is_unnamed() {
        let (bus, fallback) = (step("bus", Role::Inventory, &[]), step("fallback", Role::Fallback, &[]));
        assert_eq!(why(found(&bus, &[]), &fallback), None);
        assert_eq!(why(found(&bus, &["amd 0x744c", "intel 0xfff0"]), &fallback), None);
        assert!(why(found(&bus, &["amd 0x744c", "nvidia 0xfff0 passthrough"]), &fallback).is_some());
    }

    #[test]
    fn a_second_inventory_runs_for_what_the_first_lacks() {
        let first = step("first", Role::Inventory, &[]);
        let [unlisted, detail] = [When::Unlisted, When::Detail].map(|when| Step { when, ..tool("second", &[]) });
        assert!(why(found(&first, &["amd 0xfff0"]), &unlisted).is_some());
        assert_eq!(why(absent(&first), &unlisted), None);
        assert_eq!(why(failed(&first, CauseKind::Unreadable, "no"), &unlisted), None);
        assert!(why(failed(&first, CauseKind::Inconclusive, "a stand-in"), &unlisted).is_some());
        assert!(why(found(&first, &["apple apple-m1"]), &detail).is_some());
        assert_eq!(why_under(&[], Depth::Details, found(&first, &["apple apple-m1"]), &detail), None);
    }
}
