//! Doubts about the choice of the primary GPU: whether something else could outrank it, and whether
//! a program would run on it.

use super::coverage;
use super::observations::Observations;
use super::rank::{Class, Criterion, class, is_dropped, scores};
use crate::model::{Cause, CauseKind, Doubt, DoubtCode, MergedGpu, Order, Os, Remarks, Role, State, Subject, Vendor};
use crate::vendors::rules_of;

pub fn add_doubts(
    winner: &MergedGpu,
    gpus: &[MergedGpu],
    present: &[Vendor],
    seen: &Observations,
    os: Os,
    remarks: &mut Remarks,
) {
    // A declared GPU is the user's own choice, and one without an architecture or an answer is a failure.
    if winner.probed.declared || !winner.answers || winner.probed.arch.is_none() {
        return;
    }
    // A GPU that needs the same code changes nothing.
    let mut unlike: Vec<&MergedGpu> = gpus.iter().collect();
    unlike.retain(|gpu| {
        gpu.probed.arch != winner.probed.arch && !gpu.probed.is_passed_through() && gpu.state() != State::Masked
    });
    let contest = Contest { winner, present, seen, os };
    remarks.doubts.extend(contest.rival(&unlike, gpus.len()).as_slice());
    remarks.doubts.extend(doubt_about_order(winner, &unlike).as_slice());
}

fn doubt_about_order(winner: &MergedGpu, unlike: &[&MergedGpu]) -> Option<Doubt> {
    for gpu in unlike {
        // A runtime may not count a GPU that is not working, and no cure should select one.
        let both_work = gpu.not_working.is_none() && winner.not_working.is_none();
        if !both_work || !gpu.answers || gpu.probed.vendor != winner.probed.vendor {
            continue;
        }
        match winner.order {
            Order::Known if gpu.index == Some(0) => return Some(not_device_zero(winner, gpu)),
            Order::FastestFirst if gpu.probed.arch.is_some() => return Some(guessed_order(winner, gpu)),
            _ => {}
        }
    }
    None
}

struct Contest<'a> {
    winner: &'a MergedGpu,
    present: &'a [Vendor],
    seen: &'a Observations<'a>,
    os: Os,
}

impl Contest<'_> {
    /// `known` is the number of GPUs that the sources show.
    fn rival(&self, unlike: &[&MergedGpu], known: usize) -> Option<Doubt> {
        for gpu in unlike {
            if let Some(doubt) = self.seen_rival(gpu).or(self.supported_rival(gpu)) {
                return Some(doubt);
            }
        }
        self.unseen_rival(known)
    }

    fn seen_rival(&self, gpu: &MergedGpu) -> Option<Doubt> {
        let may_be_a_card = class(gpu) == Class::UnlistedDisplay && class(self.winner) != Class::Card;
        if !may_be_a_card && !self.could_outrank(gpu) {
            return None;
        }
        let (rival, winner) = (gpu.label(), self.winner.label());
        if let Some(cause) = &gpu.probed.unreachable
            && !self.is_another_jobs(gpu, cause)
            && !self.only_drives_a_display(gpu, cause)
        {
            let message = format!("the answer is the {winner}, since the {rival} cannot be used: {}", cause.message);
            return Some(possible_rival(gpu, message).cured_by(cause.hint.as_ref()));
        }
        if may_be_a_card || (gpu.answers && gpu.probed.arch.is_none() && gpu.state() == self.winner.state()) {
            let message = format!("the {rival} may be the better GPU, but its architecture is unknown");
            return Some(possible_rival(gpu, message).cured_by(self.seen.catalog().vendors().hint(&gpu.probed.vendor)));
        }
        None
    }

    /// A job on Linux is often given one card of several, and the others' devices are then missing or denied.
    /// It is seldom given the integrated GPU alone, or an old card beside another vendor's new one.
    fn is_another_jobs(&self, gpu: &MergedGpu, cause: &Cause) -> bool {
        let is_kept_from_us = matches!(cause.kind, CauseKind::NoDevice | CauseKind::Denied) && !gpu.is_left_out;
        let is_far_better = gpu.probed.vendor != self.winner.probed.vendor && self.has_dropped_winner_but_not(gpu);
        self.os == Os::Linux && is_kept_from_us && class(self.winner) == Class::Card && !is_far_better
    }

    /// A card that is in no table, and that a driver without compute has taken, is too old to be listed.
    fn only_drives_a_display(&self, gpu: &MergedGpu, cause: &Cause) -> bool {
        let has_other_driver = cause.kind == CauseKind::NoDriver && gpu.probed.kernel_driver().is_some();
        self.os == Os::Linux && has_other_driver && gpu.probed.arch.is_none() && class(self.winner) == Class::Card
    }

    /// A usable GPU that lost to a dropped one by a fact that is not sure: its kind, or its runtime's order.
    fn supported_rival(&self, gpu: &MergedGpu) -> Option<Doubt> {
        let vendor = &self.winner.probed.vendor;
        let is_open = gpu.probed.vendor != *vendor || rules_of(vendor).may_skip_dropped_chips();
        let is_fit = gpu.state() == State::Usable && gpu.probed.arch.is_some() && class(gpu) != Class::Integrated;
        if !is_open || !is_fit || !self.has_dropped_winner_but_not(gpu) {
            return None;
        }
        let (rival, winner) = (gpu.label(), self.winner.label());
        Some(possible_rival(
            gpu,
            format!("the {rival} may be the better GPU: current toolkits have dropped the {winner}"),
        ))
    }

    fn has_dropped_winner_but_not(&self, gpu: &MergedGpu) -> bool {
        is_dropped(self.winner, self.seen.catalog()) && !is_dropped(gpu, self.seen.catalog())
    }

    /// Whether `gpu` might have won, had it been named and within reach.
    fn could_outrank(&self, gpu: &MergedGpu) -> bool {
        let comes_later = match self.winner.order {
            Order::Known => gpu.index > self.winner.index,
            Order::FastestFirst => gpu.speed.is_some() && gpu.speed < self.winner.speed,
            Order::Unknown => false,
        };
        let (own, winners) = (self.place_if_named_and_usable(gpu), self.place_if_named_and_usable(self.winner));
        own < winners || (own == winners && !comes_later)
    }

    fn place_if_named_and_usable(&self, gpu: &MergedGpu) -> ([usize; 2], Option<usize>) {
        let turn = self.present.iter().position(|vendor| *vendor == gpu.probed.vendor);
        (scores([Criterion::Class, Criterion::Supported], gpu, self.seen.catalog()), turn)
    }

    /// A card that no source could show would beat an integrated GPU.
    fn unseen_rival(&self, known: usize) -> Option<Doubt> {
        if class(self.winner) != Class::Integrated || self.seen.only().is_some() {
            return None;
        }
        let why = self.why_a_card_may_be_unseen(known)?;
        let message =
            format!("the {} is integrated, and this machine may also have a card: {why}", self.winner.label());
        Some(Doubt::new(DoubtCode::PossibleRival, Subject::Machine, message))
    }

    fn why_a_card_may_be_unseen(&self, known: usize) -> Option<&str> {
        let trace = self.seen.trace();
        for attempt in trace {
            // What a vendor's step leaves out is in a whole inventory.
            let is_covered = attempt.step.role == Role::Detect && coverage::has_whole_inventory(trace);
            if !is_covered && let Some(unjudged) = attempt.findings().and_then(|findings| findings.unjudged()) {
                return Some(unjudged);
            }
        }
        for cause in trace.iter().filter_map(|attempt| attempt.cause()) {
            if cause.kind == CauseKind::SeveralHidden && known == 1 {
                return Some(&cause.message);
            }
        }
        if coverage::lacks_inventory(trace) { Some("nothing here lists all of its devices") } else { None }
    }
}

fn possible_rival(rival: &MergedGpu, message: String) -> Doubt {
    Doubt::new(DoubtCode::PossibleRival, Subject::Gpu(rival.label()), message)
}

fn not_device_zero(winner: &MergedGpu, first: &MergedGpu) -> Doubt {
    let message = format!(
        "a program that does not choose a GPU will run on the {}, which is device 0, and not on the {}",
        first.label(),
        winner.label()
    );
    let doubt = Doubt::new(DoubtCode::NotDeviceZero, Subject::Gpu(winner.label()), message);
    let Some((variable, index)) = &winner.selector else { return doubt };
    doubt.cured_by(Some(format!("set {variable}={index}, or use `whichgpu env --select`")))
}

fn guessed_order(winner: &MergedGpu, other: &MergedGpu) -> Doubt {
    let message = format!(
        "it is a guess that the runtime counts the {} before the {}: it puts the fastest first, by a rule that is not published",
        winner.label(),
        other.label()
    );
    let doubt = Doubt::new(DoubtCode::OrderGuessed, Subject::Vendor(winner.probed.vendor.clone()), message);
    let (Some((variable, _)), Some(uuid)) = (&winner.selector, &winner.probed.uuid) else { return doubt };
    doubt.cured_by(Some(format!("set {variable}={uuid}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::model::Attempt;
    use crate::resolve::fixtures::{absent, failed, found, observed, on_linux, step, variables};
    use crate::resolve::resolve;

    fn doubts_under(set: &[(&str, &str)], trace: Vec<Attempt>) -> Vec<Doubt> {
        resolve(&observed(&Catalog::built_in(), trace), on_linux(&variables(set)), false).report.doubts
    }

    fn codes(on_bus: &[&str], in_kfd: &[&str]) -> Vec<DoubtCode> {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        doubts_under(&[], vec![found(&bus, on_bus), found(&kfd, in_kfd)]).iter().map(|doubt| doubt.code).collect()
    }

    #[test]
    fn a_card_that_is_unnamed_or_strangely_missing_is_a_rival() {
        let rival = [DoubtCode::PossibleRival];
        assert_eq!(codes(&["nvidia 0x2684", "nvidia 0xfff0"], &[]), rival);
        assert_eq!(codes(&["amd 0x744c 03:00.0"], &["amd gfx1030 04:00.0"]), rival);
        assert_eq!(codes(&["amd 0x744c 03:00.0 denied"], &["amd gfx1036 04:00.0"]), rival);
    }

    #[test]
    fn what_could_not_win_or_would_need_the_same_code_is_no_rival() {
        assert_eq!(codes(&["intel 0xfff0 integrated", "nvidia 0xfff0"], &["amd gfx1100"]), []);
        assert_eq!(codes(&["amd 0x744c 03:00.0"], &["amd gfx1100 04:00.0"]), []);
        assert_eq!(codes(&["amd 0x744c 03:00.0 denied"], &["amd gfx1030 04:00.0"]), []);
        assert_eq!(codes(&["amd 0x164e 03:00.0", "amd 0x67df 05:00.0"], &["amd gfx1100 04:00.0"]), []);
    }

    #[test]
    fn an_unlisted_makers_display_is_a_rival_of_an_integrated_gpu_alone() {
        assert_eq!(codes(&["pci-1ec8 0x8800"], &["amd gfx1036"]), [DoubtCode::PossibleRival]);
        assert_eq!(codes(&["pci-1ec8 0x8800"], &["amd gfx1100"]), []);
    }

    #[test]
    fn a_card_without_a_driver_is_no_other_jobs() {
        assert_eq!(codes(&["nvidia 0x2684 driverless", "nvidia 0x2503"], &[]), [DoubtCode::PossibleRival]);
        assert_eq!(codes(&["nvidia 0x2684", "nvidia 0x2503 driverless"], &[]), []);
        assert_eq!(codes(&["nvidia 0x2684 denied", "nvidia 0x2503"], &[]), []);
        assert_eq!(codes(&["nvidia 0x2684", "amd 0x6779 driverless kernel_driver=radeon"], &["amd gfx1036"]), []);
    }

    #[test]
    fn a_dropped_winner_is_doubted_beside_a_supported_gpu_unless_its_runtime_surely_counts_it() {
        let rival = [DoubtCode::PossibleRival];
        assert_eq!(codes(&[], &["amd gfx803 rank=1", "amd gfx1100 rank=2"]), rival);
        assert_eq!(codes(&["nvidia 0x1d01"], &["amd gfx1990"]), rival);
        assert_eq!(codes(&["nvidia 0x1d01", "amd 0x744c denied"], &[]), rival);
        assert_eq!(codes(&["nvidia 0x1d01"], &["amd gfx1036"]), []);
    }

    #[test]
    fn an_integrated_winner_is_doubted_if_it_accounts_for_one_of_several_hidden_devices() {
        let (bus, tool) = (step("bus", Role::Inventory, &[]), step("tool", Role::Detect, &["amd"]));
        let doubts = |kind, gpu| doubts_under(&[], vec![failed(&bus, kind, "hidden"), found(&tool, &[gpu])]).len();
        assert_eq!(doubts(CauseKind::SeveralHidden, "amd gfx1150"), 1);
        assert_eq!(doubts(CauseKind::SeveralHidden, "amd gfx1100"), 0);
        assert_eq!(doubts(CauseKind::Inconclusive, "amd gfx1150"), 0);
    }

    #[test]
    fn an_integrated_winner_needs_an_inventory() {
        let (bus, kfd) = (step("bus", Role::Inventory, &[]), step("kfd", Role::Detect, &["amd"]));
        assert_eq!(doubts_under(&[], vec![absent(&bus), found(&kfd, &["amd gfx1036"])]).len(), 1);
        assert_eq!(doubts_under(&[], vec![absent(&bus), found(&kfd, &["amd gfx1100"])]), []);
    }

    #[test]
    fn the_cure_for_another_device_zero_counts_on_top_of_earlier_masks() {
        let kfd = step("kfd", Role::Detect, &["amd"]);
        let gpus = ["amd gfx1036 rank=1", "amd gfx1030 rank=2", "amd gfx1100 rank=3"];
        let cures = |set| {
            doubts_under(set, vec![found(&kfd, &gpus)])
                .into_iter()
                .map(|doubt| doubt.cure.replace(", or use `whichgpu env --select`", ""))
                .collect::<Vec<_>>()
        };
        assert_eq!(cures(&[]), ["set HIP_VISIBLE_DEVICES=1"]);
        assert_eq!(cures(&[("ROCR_VISIBLE_DEVICES", "0,2")]), ["set HIP_VISIBLE_DEVICES=1"]);
        assert_eq!(cures(&[("CUDA_VISIBLE_DEVICES", "0,2")]), ["set HIP_VISIBLE_DEVICES=2"]);
        assert_eq!(cures(&[("HIP_VISIBLE_DEVICES", "2,0")]), [""; 0]);
    }

    #[test]
    fn cudas_order_is_a_guess_only_among_unlike_cards_that_nothing_has_ordered() {
        let smi = step("smi", Role::Detect, &["nvidia"]);
        let unlike = ["nvidia sm_61 01:00.0 GPU-a", "nvidia sm_89 02:00.0 GPU-b"];
        let doubts = |set, gpus: &[&str]| doubts_under(set, vec![found(&smi, gpus)]);
        assert_eq!(doubts(&[], &unlike)[0].cure, "set CUDA_VISIBLE_DEVICES=GPU-b");
        assert_eq!(doubts(&[("CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b")], &unlike), []);
        assert_eq!(doubts(&[("CUDA_DEVICE_ORDER", "PCI_BUS_ID")], &unlike), []);
        assert_eq!(doubts(&[], &["nvidia sm_89 01:00.0", "nvidia sm_89 02:00.0"]), []);
    }
}
