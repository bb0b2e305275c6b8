//! Which of the steps' and the GPUs' causes the user hears of. Most are made good by another step, and stay quiet.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::cause::{Cause, CauseKind};
use crate::model::doubt::{Doubt, DoubtCode};
use crate::model::merged_gpu::MergedGpu;
use crate::model::names::Vendor;
use crate::model::question::Remarks;
use crate::model::step::{Role, Step};
use crate::model::trace::Attempt;
use crate::resolve::coverage;

/// Adds to `remarks`, and returns a caution for each vendor whose GPUs answer though none can be
/// used. That vendor's causes go into it, so that such a machine gets one warning and not one for
/// each tool. A failure lists the steps' causes itself.
pub fn tell(
    trace: &[Attempt],
    gpus: &[MergedGpu],
    primary: Option<&Vendor>,
    has_failed: bool,
    remarks: &mut Remarks,
) -> BTreeMap<Vendor, Doubt> {
    let mut cautions = cautions(gpus, remarks);
    let mut told = BTreeSet::new();
    for (position, attempt) in trace.iter().enumerate() {
        let step = attempt.step;
        if let Some(findings) = attempt.findings() {
            remarks.notes.extend(findings.notes.iter().cloned());
            for warning in findings.warnings.iter().filter(|warning| told.insert(*warning)) {
                remarks.doubt(Doubt::new(DoubtCode::PartialList, said_by(step, warning)));
            }
        }
        let Some(cause) = attempt.cause().filter(|cause| told.insert(&cause.message)) else { continue };
        let doubt = |code| Doubt::new(code, said_by(step, &cause.message)).cured_by(cause.hint.as_ref());
        // What someone set up wrongly stays wrong, whoever else answers.
        if step.role == Role::Fallback || matches!(cause.kind, CauseKind::BrokenProbe | CauseKind::BadSetting) {
            remarks.doubt(doubt(DoubtCode::BadSetup));
        } else if !has_failed && !is_made_good(attempt, cause, trace, &trace[position..]) {
            let doubt = doubt(DoubtCode::StepFailed);
            match cautions.iter_mut().find(|(vendor, _)| step.role == Role::Detect && step.vendors.contains(vendor)) {
                Some((_, caution)) if !caution.message.contains(&cause.message) => {
                    caution.message += &format!("; {doubt}")
                }
                // The caution is this very cause. Another vendor's would go unheard, and may be why that vendor lost.
                Some((vendor, _)) if Some(vendor) == primary => {}
                _ => remarks.doubt(doubt),
            }
        }
    }
    for gpu in gpus.iter().filter(|gpu| gpu.answers && !cautions.contains_key(&gpu.probed.vendor)) {
        if let Some(fault) = gpu.not_working.as_ref().filter(|fault| !is_told(fault, remarks)) {
            let message = format!("the {} cannot be used: {}", gpu.label(), fault.message);
            remarks.doubt(Doubt::new(DoubtCode::GpuNotWorking, message).cured_by(fault.hint.as_ref()));
        }
    }
    cautions
}

/// Most steps bear their tool's name, with which the message may already begin.
fn said_by(step: &Step, message: &str) -> String {
    let names_it = message.strip_prefix(&step.name).is_some_and(|rest| rest.starts_with([' ', ':']));
    if names_it { message.into() } else { format!("{}: {message}", step.name) }
}

fn is_told(cause: &Cause, remarks: &Remarks) -> bool {
    remarks.doubts.iter().any(|doubt| doubt.code != DoubtCode::GpuNotWorking && doubt.message.contains(&cause.message))
}

fn cautions(gpus: &[MergedGpu], remarks: &Remarks) -> BTreeMap<Vendor, Doubt> {
    let answering = || gpus.iter().filter(|gpu| gpu.answers);
    let working: BTreeSet<&Vendor> =
        answering().filter(|gpu| gpu.why_unusable().is_none()).map(|gpu| &gpu.probed.vendor).collect();
    let mut cautions = BTreeMap::new();
    // Naming a GPU that is not here is what the fallback is for.
    for gpu in answering().filter(|gpu| !working.contains(&gpu.probed.vendor) && !gpu.standing.is_stand_in) {
        let Some(Cause { message, hint, .. }) = gpu.why_unusable().filter(|cause| !is_told(cause, remarks)) else {
            continue;
        };
        let vendor = &gpu.probed.vendor;
        cautions.entry(vendor.clone()).or_insert_with(|| {
            let message = format!("no {vendor} GPU is reachable ({message}), so the answer is what is installed");
            Doubt::new(DoubtCode::NoneReachable, message)
                .cured_by(hint.as_ref().map(|hint| format!("to use it, {hint}")))
        });
    }
    cautions
}

fn is_made_good(failed: &Attempt, cause: &Cause, trace: &[Attempt], later: &[Attempt]) -> bool {
    let vendors = failed.step.vendors.as_slice();
    let is_listed_later = |vendor| {
        let lists = |attempt: &Attempt| attempt.lists_all_of(vendor) && attempt.found_a_gpu();
        later.iter().any(|attempt| attempt.settles(vendor) || lists(attempt))
    };
    match (failed.step.role, &cause.kind) {
        (Role::Refine, _) => false,
        (Role::Inventory, _) if coverage::is_made_up_for(later) => true,
        // It saw that there is something, and another step has said what.
        (Role::Inventory, kind) if kind.saw_but_cannot_judge() => {
            trace.iter().any(|attempt| attempt.step.role != Role::Fallback && attempt.found_a_gpu())
        }
        (Role::Inventory, _) => !vendors.is_empty() && vendors.iter().all(is_listed_later),
        // On a machine that surely has no GPU, tools are bound to complain.
        _ if is_only_the_fallback(trace) && coverage::proves_no_gpu(trace, None) => true,
        _ if vendors.is_empty() => {
            later.iter().any(|attempt| attempt.step.role == Role::Detect && attempt.found_a_gpu())
        }
        _ => vendors.iter().any(is_listed_later),
    }
}

fn is_only_the_fallback(trace: &[Attempt]) -> bool {
    trace.iter().filter(|attempt| attempt.found_a_gpu()).all(|attempt| attempt.step.role == Role::Fallback)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{failed, found, merged_gpu, step};

    /// The warnings and the cautions, with an AMD GPU as the primary one.
    fn heard(trace: &[Attempt], gpus: &[&str]) -> (Vec<String>, Vec<String>) {
        let gpus: Vec<MergedGpu> = gpus.iter().map(|gpu| MergedGpu { answers: true, ..merged_gpu(gpu) }).collect();
        let mut remarks = Remarks::default();
        let cautions = tell(trace, &gpus, Some(&Vendor::AMD), false, &mut remarks);
        (remarks.warnings(), cautions.values().map(Doubt::to_string).collect())
    }

    #[test]
    fn a_failure_is_quiet_once_its_vendor_is_listed_unless_it_was_set_up_wrongly() {
        let (first, second) = (step("first", Role::Detect, &["amd"]), step("second", Role::Detect, &[]));
        let warnings = |kind, later| heard(&[failed(&first, kind, "no"), found(&second, &[later])], &[]).0;
        assert_eq!(warnings(CauseKind::ToolError, "amd gfx90a"), [""; 0]);
        assert_eq!(warnings(CauseKind::ToolError, "amd 0x744c"), [""; 0]);
        assert_eq!(warnings(CauseKind::ToolError, "intel dg2"), ["first: no"]);
        assert_eq!(warnings(CauseKind::BrokenProbe, "amd gfx90a"), ["first: no"]);
        assert_eq!(warnings(CauseKind::BadSetting, "amd gfx90a"), ["first: no"]);
    }

    #[test]
    fn a_warning_names_its_step_once() {
        let tool = step("smi", Role::Detect, &["amd"]);
        let warning = |message| heard(&[failed(&tool, CauseKind::ToolError, message)], &[]).0.concat();
        let warnings = ["smi crashed", "smi: no such file", "smi2 crashed"].map(warning);
        assert_eq!(warnings, ["smi crashed", "smi: no such file", "smi: smi2 crashed"]);
    }

    #[test]
    fn one_vendors_gpu_does_not_make_up_for_an_unread_inventory() {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        let warnings = |kind, later| heard(&[failed(&bus, kind, "no"), found(later, &["amd gfx90a"])], &[]).0;
        assert_eq!(warnings(CauseKind::Unreadable, &kfd), ["bus: no"]);
        assert_eq!(warnings(CauseKind::Unreadable, &bus), [""; 0]);
        assert_eq!(warnings(CauseKind::Inconclusive, &kfd), [""; 0]);
    }

    #[test]
    fn a_vendor_out_of_reach_gets_one_caution_that_holds_its_tools_troubles() {
        let tool = step("tool", Role::Detect, &["amd"]);
        let (warnings, cautions) = heard(&[failed(&tool, CauseKind::ToolError, "broke")], &["amd gfx90a denied"; 2]);
        assert_eq!(warnings, [""; 0]);
        assert_eq!(cautions, ["no amd GPU is reachable (denied), so the answer is what is installed; tool: broke"]);
    }

    #[test]
    fn the_tool_that_put_another_vendor_out_of_reach_is_always_heard() {
        let tool = step("tool", Role::Detect, &["nvidia"]);
        let warnings = heard(&[failed(&tool, CauseKind::Denied, "denied")], &["amd gfx803", "nvidia sm_89 denied"]).0;
        assert_eq!(warnings, ["tool: denied"]);
    }
}
