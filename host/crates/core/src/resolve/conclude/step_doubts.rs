//! Which of the steps' and the GPUs' problems the user hears of. Another step makes most of them good.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Attempt, Cause, CauseKind, Doubt, DoubtCode, MergedGpu, Remarks, Role, Subject, Vendor};
use crate::resolve::coverage;

/// Adds to `remarks`, and returns a doubt for each vendor whose GPUs answer though none can be used. The failures of
/// that vendor's steps go into it, so that such a machine gets one warning and not one for each tool.
pub fn add_doubts(
    trace: &[Attempt],
    gpus: &[MergedGpu],
    primary: Option<&Vendor>,
    has_failed: bool,
    remarks: &mut Remarks,
) -> BTreeMap<Vendor, Doubt> {
    let mut unreachable = unreachable_vendors(gpus, remarks);
    // Several steps can run one tool or read one file, and then have the same to say of it.
    let (mut warnings, mut failures) = (BTreeSet::new(), BTreeSet::new());
    for (position, attempt) in trace.iter().enumerate() {
        let step = attempt.step;
        if let Some(findings) = attempt.findings() {
            remarks.notes.extend(findings.notes.iter().cloned());
            for warning in findings.warnings.iter().filter(|warning| warnings.insert(*warning)) {
                remarks.doubts.push_with_reason(attempt.doubt(DoubtCode::PartialList, warning), warning);
            }
            attempt.add_own_doubts(&mut remarks.doubts);
        }
        let Some(cause) = attempt.cause() else { continue };
        if remarks.has_told(cause) || warnings.contains(&cause.message) || !failures.insert(&cause.message) {
            continue;
        }
        // What someone set up wrongly stays wrong, whoever else answers.
        if step.role == Role::Fallback || matches!(cause.kind, CauseKind::BrokenProbe | CauseKind::BadSetting) {
            remarks.tell(cause, attempt.doubt(DoubtCode::BadSetup, &cause.message).cured_by(cause.hint.as_ref()));
            continue;
        }
        // A failure lists what each step came to.
        if has_failed || is_made_good(attempt, cause, trace, &trace[position..]) {
            continue;
        }
        let doubt = attempt.doubt(DoubtCode::StepFailed, &cause.message).cured_by(cause.hint.as_ref());
        match unreachable.iter_mut().find(|(vendor, _)| step.role == Role::Detect && step.vendors.contains(vendor)) {
            Some((_, (own_cause, vendors_doubt))) if own_cause.message != cause.message => {
                vendors_doubt.message += &format!("; {doubt}");
            }
            // The vendor's doubt tells of this very failure. That doubt is shown only for the primary
            // vendor, unless the purpose lists the others, so their failures are told apart.
            Some((vendor, _)) if Some(vendor) == primary => {}
            _ => remarks.tell(cause, doubt),
        }
    }
    for gpu in gpus {
        if let Some(cause) = &gpu.not_working
            && gpu.answers
            && !unreachable.contains_key(&gpu.probed.vendor)
            && !remarks.has_told(cause)
            // A probe that sees a GPU fail may also have called its list partial for that very reason.
            && !warnings.contains(&cause.message)
        {
            let message = format!("the {} cannot be used: {}", gpu.label(), cause.message);
            let doubt = Doubt::new(DoubtCode::GpuNotWorking, Subject::Gpu(gpu.label()), message);
            remarks.doubts.push(doubt.cured_by(cause.hint.as_ref()));
        }
    }
    unreachable.into_iter().map(|(vendor, (_, doubt))| (vendor, doubt)).collect()
}

/// For each vendor whose GPUs answer though none can be used: the first GPU's cause, and a doubt that tells of it.
fn unreachable_vendors<'a>(gpus: &'a [MergedGpu], remarks: &Remarks) -> BTreeMap<Vendor, (&'a Cause, Doubt)> {
    let mut unreachable = BTreeMap::new();
    let mut working = BTreeSet::new();
    for gpu in gpus.iter().filter(|gpu| gpu.answers) {
        let vendor = &gpu.probed.vendor;
        let Some(cause) = gpu.why_unusable() else {
            working.insert(vendor);
            continue;
        };
        // Naming a GPU that is not here is what the fallback is for.
        if gpu.standing.is_from_fallback || remarks.has_told(cause) || unreachable.contains_key(vendor) {
            continue;
        }
        let message = format!("no {vendor} GPU is reachable ({}), so the answer is what is installed", cause.message);
        let cure = cause.hint.as_ref().map(|hint| format!("to use it, {hint}"));
        let doubt = Doubt::new(DoubtCode::NoneReachable, Subject::Vendor(vendor.clone()), message).cured_by(cure);
        unreachable.insert(vendor.clone(), (cause, doubt));
    }
    unreachable.retain(|vendor, _| !working.contains(vendor));
    unreachable
}

fn is_made_good(failed: &Attempt, cause: &Cause, trace: &[Attempt], later: &[Attempt]) -> bool {
    let vendors = failed.step.vendors.as_slice();
    match (failed.step.role, &cause.kind) {
        (Role::Refine, _) => false,
        (Role::Inventory, _) if coverage::is_made_up_for(later) => true,
        // It saw that there is something, and another step has said what.
        (Role::Inventory, kind) if kind.saw_but_cannot_judge() => {
            trace.iter().any(|attempt| attempt.step.role != Role::Fallback && attempt.found_a_gpu())
        }
        (Role::Inventory, _) => !vendors.is_empty() && vendors.iter().all(|vendor| is_listed(vendor, later)),
        // On a machine that surely has no GPU, tools are bound to complain.
        _ if is_only_the_fallback(trace) && coverage::proves_no_gpu(trace, None) => true,
        _ if vendors.is_empty() => {
            later.iter().any(|attempt| attempt.step.role == Role::Detect && attempt.found_a_gpu())
        }
        _ => vendors.iter().any(|vendor| is_listed(vendor, later)),
    }
}

fn is_listed(vendor: &Vendor, trace: &[Attempt]) -> bool {
    trace.iter().any(|attempt| attempt.settles(vendor) || (attempt.lists_all_of(vendor) && attempt.found_a_gpu()))
}

fn is_only_the_fallback(trace: &[Attempt]) -> bool {
    trace.iter().all(|attempt| attempt.step.role == Role::Fallback || !attempt.found_a_gpu())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{failed, found, merged_gpu, step};

    /// The warnings, and the doubts about unreachable vendors, with an AMD GPU as the primary one.
    fn heard<const N: usize>(trace: [Attempt; N], gpus: &[&str]) -> (Vec<String>, Vec<String>) {
        let gpus: Vec<MergedGpu> = gpus.iter().map(|gpu| MergedGpu { answers: true, ..merged_gpu(gpu) }).collect();
        let mut remarks = Remarks::default();
        let of_vendors = add_doubts(&trace, &gpus, Some(&Vendor::AMD), false, &mut remarks);
        (remarks.warnings(), of_vendors.values().map(Doubt::to_string).collect())
    }

    #[test]
    fn a_failure_is_quiet_once_its_vendor_is_listed_unless_it_was_set_up_wrongly() {
        let (first, second) = (step("first", Role::Detect, &["amd"]), step("second", Role::Detect, &[]));
        let warnings = |kind, later| heard([failed(&first, kind, "no"), found(&second, &[later])], &[]).0;
        assert_eq!(warnings(CauseKind::ToolError, "amd gfx90a"), [""; 0]);
        assert_eq!(warnings(CauseKind::ToolError, "amd 0x744c"), [""; 0]);
        assert_eq!(warnings(CauseKind::ToolError, "intel dg2"), ["first: no"]);
        assert_eq!(warnings(CauseKind::BrokenProbe, "amd gfx90a"), ["first: no"]);
        assert_eq!(warnings(CauseKind::BadSetting, "amd gfx90a"), ["first: no"]);
    }

    #[test]
    fn a_warning_names_its_step_once() {
        let tool = step("smi", Role::Detect, &["amd"]);
        let warning = |message| heard([failed(&tool, CauseKind::ToolError, message)], &[]).0.concat();
        let warnings = ["smi crashed", "smi: no such file", "smi2 crashed"].map(warning);
        assert_eq!(warnings, ["smi crashed", "smi: no such file", "smi: smi2 crashed"]);
    }

    #[test]
    fn one_vendors_gpu_does_not_make_up_for_an_unread_inventory() {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        let warnings = |kind, later| heard([failed(&bus, kind, "no"), found(later, &["amd gfx90a"])], &[]).0;
        assert_eq!(warnings(CauseKind::Unreadable, &kfd), ["bus: no"]);
        assert_eq!(warnings(CauseKind::Unreadable, &bus), [""; 0]);
        assert_eq!(warnings(CauseKind::Inconclusive, &kfd), [""; 0]);
    }

    #[test]
    fn a_vendor_out_of_reach_gets_one_doubt_that_holds_its_tools_failures() {
        let tool = step("tool", Role::Detect, &["amd"]);
        let (warnings, of_vendors) = heard([failed(&tool, CauseKind::ToolError, "broke")], &["amd gfx90a denied"; 2]);
        assert_eq!(warnings, [""; 0]);
        assert_eq!(of_vendors, ["no amd GPU is reachable (denied), so the answer is what is installed; tool: broke"]);
    }

    #[test]
    fn the_tool_that_put_another_vendor_out_of_reach_is_always_heard() {
        let tool = step("tool", Role::Detect, &["nvidia"]);
        let warnings = heard([failed(&tool, CauseKind::Denied, "denied")], &["amd gfx803", "nvidia sm_89 denied"]).0;
        assert_eq!(warnings, ["tool: denied"]);
    }
}
