//! From ROCm 7 on, ROCr refuses the GPUs from before Vega, and for a time gave up on the whole machine with them.

use std::ops::RangeInclusive;

use super::gfx_override::major;
use super::release::{LATEST, Number, Release};
use crate::model::{Arch, Cause, CauseKind, Doubt, DoubtCode, MergedGpu, Os, Remarks, Subject, Verdict};
use crate::vendors::bundle_query::BundleQuery;

const VEGA: u8 = 9;
pub const REFUSING: RangeInclusive<Number> = (7, 0)..=LATEST;
/// Which later release first skips the card is not known.
const GIVING_UP: RangeInclusive<Number> = (7, 0)..=(7, u32::MAX);
/// ROCr also opens the GPUs that a mask hides, so a mask is no cure.
const CURE: &str = "keep that card's render node from this process, or use ROCm 6.4 or older";

/// The GPU's chip, if it is such a one and this process can reach it.
pub fn within_reach(gpu: &MergedGpu) -> Option<&Arch> {
    gpu.chip.as_ref().filter(|chip| is_old(chip) && gpu.probed.unreachable.is_none())
}

fn is_old(chip: &Arch) -> bool {
    major(chip.as_str()).is_some_and(|major| major < VEGA)
}

/// Puts out of reach the GPUs that `installed` would not offer.
pub fn refuse(gpus: &mut [&mut MergedGpu], installed: &Release, remarks: &mut Remarks) {
    if installed.is_in(REFUSING) != Some(true) {
        return;
    }
    let mut refused = None;
    for gpu in gpus.iter_mut() {
        let Some(chip) = within_reach(gpu) else { continue };
        let refusal = Cause::new(CauseKind::Unsupported, format!("{installed} refuses {chip}"));
        gpu.probed.unreachable = Some(refusal.with_hint("use ROCm 6.4 or older"));
        (gpu.standing.is_refused, gpu.standing.is_stopped_by_release) = (true, true);
        refused = Some(gpu.label());
    }
    let Some(card) = refused else { return };
    for gpu in gpus.iter_mut().filter(|gpu| gpu.probed.unreachable.is_none()) {
        if installed.is_in(GIVING_UP) == Some(true) {
            let message = format!("{installed} finds no GPU while it can reach the {card}");
            gpu.probed.unreachable = Some(Cause::new(CauseKind::Unsupported, message).with_hint(CURE));
            gpu.standing.is_stopped_by_release = true;
        } else {
            let message = format!("{installed} refuses the {card}, and may then find no GPU at all");
            let doubt = Doubt::new(DoubtCode::MayNotStart, Subject::Gpu(card.clone()), message);
            remarks.doubts.push(doubt.cured_by(Some(CURE)));
        }
    }
}

pub fn doubt_under_unread_release(gpus: &[&mut MergedGpu]) -> Option<Doubt> {
    let card = gpus.iter().find(|gpu| within_reach(gpu).is_some())?;
    let message = format!("the installed release could not be read, and ROCm 7 refuses the {}", card.label());
    Some(
        Doubt::new(DoubtCode::MayNotStart, Subject::Gpu(card.label()), message)
            .cured_by(Some("see `whichgpu versions`")),
    )
}

/// What such a chip, this GPU's or a neighbour's, does to a build that has the code.
pub fn objection(query: BundleQuery, runtime: &Release) -> Option<Verdict> {
    let is_refused = runtime.is_in(REFUSING);
    if is_refused == Some(false) {
        return None;
    }
    let own = query.gpu.chip();
    if is_old(&own) {
        let reason = format!("ROCm 7 and later refuse {own}, and this is {runtime}.");
        return Some(match is_refused {
            Some(_) => Verdict::no(reason).cured_by("Use ROCm 6.4 or older."),
            None => Verdict::unsure(reason)
                .and("Use ROCm 6.4 or older. State the build's release with `--toolkit rocm-6.4`, or to `pick` with `@ rocm-6.4`."),
        });
    }
    let card = query.neighbours.within_reach.iter().find(|chip| is_old(chip))?;
    if query.platform.os != Some(Os::Linux) {
        return None;
    }
    Some(match runtime.is_in(GIVING_UP) {
        Some(true) => Verdict::no(format!("{runtime} finds no GPU while it can reach the {card}: {CURE}.")),
        _ => {
            Verdict::unsure(format!("ROCm 7 finds no GPU while it can reach the {card}, and so may {runtime}: {CURE}."))
        }
    })
}
