//! What went unread, and so which claims of absence the evidence bears.

use crate::model::{Attempt, Extent, Role, Scope, Vendor, When};

/// Whether the machine surely has no GPU, given that no step found one. With `only`, none of that vendor.
pub fn proves_no_gpu(trace: &[Attempt], only: Option<&Vendor>) -> bool {
    let mut asked: Vec<&Attempt> = Vec::new();
    for attempt in trace {
        if matches!(attempt.step.role, Role::Fallback | Role::Refine) || attempt.coverage().extent == Extent::NotAsked {
            continue;
        }
        // What an inventory cannot judge is of no vendor that it knows.
        let is_another_vendors = only.is_some() && attempt.step.vendors.is_empty();
        if !is_another_vendors && attempt.findings().is_some_and(|findings| findings.unjudged().is_some()) {
            return false;
        }
        asked.push(attempt);
    }
    if asked.is_empty() || has_open_gap(trace) {
        return false;
    }
    // An inventory outweighs tools that complain. Without one, nothing that the policy asks may go unanswered.
    has_whole_inventory(trace) || asked.iter().all(|attempt| is_answered(attempt, &asked, only))
}

/// Whether `attempt` gave a whole list, or one of the other `asked` steps did for each of its vendors.
fn is_answered(attempt: &Attempt, asked: &[&Attempt], only: Option<&Vendor>) -> bool {
    if attempt.coverage().extent == Extent::Whole {
        return true;
    }
    let vendors = only.map_or(attempt.step.vendors.as_slice(), std::slice::from_ref);
    for vendor in vendors {
        if !asked.iter().any(|other| other.step.role == Role::Detect && other.coverage().speaks_for(vendor)) {
            return false;
        }
    }
    !vendors.is_empty()
}

/// Whether the inventories would have shown a GPU of `vendor`, and show none.
pub fn rules_out(trace: &[Attempt], vendor: &Vendor) -> bool {
    let (mut shows_a_gpu, mut could_have_seen_it) = (false, false);
    for (position, attempt) in trace.iter().enumerate() {
        if attempt.step.role != Role::Inventory {
            continue;
        }
        if attempt.gpus_of(vendor).next().is_some() || (attempt.step.covers(vendor) && is_open_gap(position, trace)) {
            return false;
        }
        let sought =
            vendor.is_known_to_every_probe() || attempt.findings().is_some_and(|findings| findings.sought(vendor));
        could_have_seen_it |= sought && attempt.coverage().is_whole_machine();
        shows_a_gpu |= attempt.found_a_gpu();
    }
    // A bus without any GPU may be a sandbox's, which hides them.
    shows_a_gpu && could_have_seen_it
}

pub fn has_whole_inventory(trace: &[Attempt]) -> bool {
    trace.iter().any(|attempt| attempt.coverage().is_whole_machine())
}

/// Whether one of the `later` steps saw all that an unread source could have. One that runs only for want of a
/// better inventory sees less.
pub fn is_made_up_for(later: &[Attempt]) -> bool {
    later.iter().any(|attempt| attempt.coverage().is_whole_machine() && attempt.step.when != When::Unlisted)
}

/// Like `has_whole_inventory`, but it may hold a device that it could not judge.
pub fn was_all_seen(trace: &[Attempt]) -> bool {
    for attempt in trace {
        if let Some(cause) = attempt.cause()
            && cause.kind.saw_but_cannot_judge()
            && attempt.coverage().scope == Scope::Machine
        {
            return true;
        }
    }
    has_whole_inventory(trace)
}

/// Whether the policy has an inventory of the machine, and none of its sources is there.
pub fn lacks_inventory(trace: &[Attempt]) -> bool {
    let mut is_absent = false;
    for coverage in trace.iter().map(Attempt::coverage) {
        match (coverage.scope, coverage.extent) {
            (Scope::Machine, Extent::Absent) => is_absent = true,
            (Scope::Machine, Extent::Failed | Extent::Part | Extent::Whole) => return false,
            _ => {}
        }
    }
    is_absent
}

pub fn has_open_gap(trace: &[Attempt]) -> bool {
    (0..trace.len()).any(|position| is_open_gap(position, trace))
}

/// Whether this inventory or these files went partly or wholly unread, with no later inventory to make up for it.
fn is_open_gap(position: usize, trace: &[Attempt]) -> bool {
    let attempt = &trace[position];
    let describes_the_machine = attempt.step.role == Role::Inventory || !attempt.step.files.is_empty();
    describes_the_machine && attempt.coverage().has_gap() && !is_made_up_for(&trace[position..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CauseKind, Outcome, Step};
    use crate::resolve::fixtures::{absent, failed, found, found_part, step, tool};

    fn fails(step: &Step) -> Attempt<'_> {
        failed(step, CauseKind::Unreadable, "no")
    }

    fn with_fact<'a>(mut attempt: Attempt<'a>, key: &str, value: &str) -> Attempt<'a> {
        if let Outcome::Found(findings) = &mut attempt.outcome {
            findings.extra.insert(key.into(), value.into());
        }
        attempt
    }

    #[test]
    fn an_empty_inventory_outweighs_a_complaining_tool_but_not_an_unreadable_file() {
        let (bus, tool) = (step("bus", Role::Inventory, &[]), tool("tool", &[]));
        let files = Step { files: vec!["/a".into()], ..step("files", Role::Detect, &[]) };
        assert!(proves_no_gpu(&[found(&bus, &[]), fails(&tool)], None));
        assert!(!proves_no_gpu(&[found(&bus, &[]), fails(&files)], None));
        assert!(!proves_no_gpu(&[found(&files, &[]), fails(&tool)], None));
        assert!(!proves_no_gpu(&[found_part(&bus, &[])], None));
        assert!(proves_no_gpu(&[fails(&bus), found(&bus, &[])], None));
        assert!(!proves_no_gpu(&[], None));
        assert!(!proves_no_gpu(&[found(&step("more", Role::Refine, &["amd"]), &[])], None));
    }

    #[test]
    fn a_lesser_inventory_stands_in_for_an_absent_one_but_not_for_an_unread_one() {
        let bus = step("bus", Role::Inventory, &[]);
        let lesser = Step { when: When::Unlisted, ..step("lesser", Role::Inventory, &[]) };
        assert!(proves_no_gpu(&[absent(&bus), found(&lesser, &[])], None));
        assert!(!proves_no_gpu(&[fails(&bus), found(&lesser, &[])], None));
    }

    #[test]
    fn one_vendors_empty_list_speaks_for_that_vendor_alone() {
        let (bus, smi, info) = (step("bus", Role::Inventory, &[]), tool("smi", &["amd"]), tool("info", &["amd"]));
        let trace = [absent(&bus), absent(&smi), found(&info, &[])];
        assert!(!proves_no_gpu(&trace, None));
        assert!(proves_no_gpu(&trace, Some(&Vendor::AMD)));
        assert!(proves_no_gpu(&trace[1..], None));
    }

    #[test]
    fn what_a_source_could_not_judge_may_be_a_gpu() {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        let unjudged = |step| with_fact(found(step, &[]), "host:unjudged", "something");
        assert!(!proves_no_gpu(&[found(&bus, &[]), unjudged(&kfd)], Some(&Vendor::AMD)));
        assert!(!proves_no_gpu(&[unjudged(&bus)], None));
        assert!(proves_no_gpu(&[unjudged(&bus)], Some(&Vendor::AMD)));
    }

    #[test]
    fn only_a_whole_inventory_that_shows_other_gpus_rules_a_vendor_out() {
        let (bus, board) = (step("bus", Role::Inventory, &[]), step("board", Role::Inventory, &["nvidia", "arm"]));
        let without_nvidia = |trace: &[Attempt]| rules_out(trace, &Vendor::NVIDIA);
        assert!(without_nvidia(&[found(&bus, &["amd"]), absent(&board)]));
        assert!(!without_nvidia(&[found(&bus, &[])]));
        assert!(!without_nvidia(&[found_part(&bus, &["amd"])]));
        assert!(!without_nvidia(&[found(&bus, &["amd"]), fails(&board)]));
        assert!(!without_nvidia(&[found(&bus, &["amd"]), found(&board, &["nvidia"])]));
        assert!(!without_nvidia(&[absent(&bus), found(&board, &["arm"])]));
    }

    #[test]
    fn an_inventory_rules_an_added_vendor_out_only_if_it_looked_for_it() {
        let (bus, acme) = (step("bus", Role::Inventory, &[]), "acme".parse().unwrap());
        let seeking = |vendors| [with_fact(found(&bus, &["amd"]), "host:sought", vendors)];
        assert!(!rules_out(&[found(&bus, &["amd"])], &acme));
        assert!(!rules_out(&seeking("amd,acme2"), &acme));
        assert!(rules_out(&seeking("amd,acme"), &acme));
    }
}
