//! Chooses the reading that counts, where several probes were shown one piece of saved output.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use whichgpu_contract::codec;

use crate::catalog::Catalog;
use crate::model::{Arch, Attempt, Cause, CauseKind, Findings, Outcome, ProbedGpu, Vendor, facts};
use crate::other_reading::other_reading;
use crate::vendors::rules_of;

/// Worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Merit {
    /// Tools share the words of their complaints, so this may be another tool's.
    Complaint,
    NoGpu,
    /// The probe knows the format, and why it shows no GPU: that outweighs another's "no GPU".
    Reason,
    Gpus {
        with_arch: usize,
        with_chip: usize,
        identified: usize,
        listed: usize,
        details: usize,
    },
}

/// The best reading, the first among equals, with a warning for whatever another one shows it to lack. The error says
/// that no probe recognises the input.
pub fn best_reading<'a>(mut readings: Vec<Attempt<'a>>, catalog: &Catalog) -> Result<Attempt<'a>, Cause> {
    for reading in &mut readings {
        catalog.keep_confirmed(&mut reading.outcome);
    }
    readings.sort_by_cached_key(|reading| Reverse(merit(&reading.outcome, catalog)));
    if readings.first().is_none_or(|best| merit(&best.outcome, catalog).is_none()) {
        return Err(unrecognized(&readings));
    }
    let mut best = readings.remove(0);
    if let Outcome::Found(findings) = &mut best.outcome {
        for other in readings.iter().filter(|other| other.step.probe != best.step.probe) {
            if let Some(lack) = what_it_lacks(findings, other, catalog) {
                findings.warnings.push(format!("{} reads this input too, and {lack}", other.step.probe));
            }
            add_drivers(findings, other);
            best.other_readings.extend(other_reading(&findings.gpus, other, catalog));
        }
    }
    Ok(best)
}

/// Another part of the text may be from a machine with an older driver.
fn add_drivers(chosen: &mut Findings, other: &Attempt) {
    let stated: BTreeSet<_> = other.gpus().iter().map(|gpu| (&gpu.vendor, &gpu.driver)).collect();
    for (vendor, stated) in stated {
        let Some(driver) = stated.as_ref().and_then(|stated| rules_of(vendor).driver_of(stated, "")) else { continue };
        if !chosen.gpus.iter().any(|gpu| gpu.driver == *stated) {
            let (name, version, source) = (&driver.name, driver.version.as_str(), &other.step.name);
            let fact = codec::Version { name, version, source, is_forward: false };
            chosen.extra.extend([facts::VERSIONS.encode(chosen.extra.len(), &fact)]);
        }
    }
}

/// A probe that went past a limit may well be the one for this format, so its crash is told.
fn unrecognized(readings: &[Attempt]) -> Cause {
    let mut message = String::from("no probe recognises this input");
    for reading in readings {
        if let Some(Cause { kind: CauseKind::CrashedProbe, message: crash, .. }) = reading.cause() {
            message += &format!("; {}: {crash}", reading.step.probe);
        }
    }
    Cause::new(CauseKind::Unrecognized, message)
        .with_hint("`--probe NAME` gives one probe's reason; `whichgpu probe list` shows them")
}

/// None for a probe that makes nothing of the input.
fn merit(outcome: &Outcome, catalog: &Catalog) -> Option<Merit> {
    let gpus = match outcome {
        Outcome::Found(findings) if findings.gpus.is_empty() => return Some(Merit::NoGpu),
        Outcome::Found(findings) => &findings.gpus,
        Outcome::Failed(cause) => {
            return match cause.kind {
                CauseKind::Unrecognized | CauseKind::CrashedProbe | CauseKind::BadSetting => None,
                CauseKind::ToolError | CauseKind::Unreadable => Some(Merit::Complaint),
                _ => Some(Merit::Reason),
            };
        }
        Outcome::Skipped(_) | Outcome::Absent(_) => return None,
    };
    let (mut with_arch, mut with_chip, mut identified, mut details) = (0, 0, 0, 0);
    for gpu in gpus {
        with_arch += usize::from(gpu.arch.is_some());
        with_chip += usize::from(catalog.chip_of(gpu).is_some());
        identified += usize::from(is_identified(gpu));
        // An id says more than a name, which several chips can share.
        details += 2 * usize::from(gpu.device_id.is_some()) + usize::from(gpu.pci.is_some());
    }
    Some(Merit::Gpus { with_arch, with_chip, identified, listed: gpus.len(), details })
}

fn is_identified(gpu: &ProbedGpu) -> bool {
    gpu.arch.is_some() || gpu.device_id.is_some() || gpu.name.is_some()
}

/// What `other` shows that `chosen` does not: other GPUs, a cut, or a driver that fails.
fn what_it_lacks(chosen: &Findings, other: &Attempt, catalog: &Catalog) -> Option<String> {
    let vendors: BTreeSet<&Vendor> = other.gpus().iter().map(|gpu| &gpu.vendor).collect();
    for vendor in vendors {
        let own: Vec<&ProbedGpu> = chosen.gpus.iter().filter(|gpu| gpu.vendor == *vendor).collect();
        if has_others(&own, &Vec::from_iter(other.gpus_of(vendor)), catalog) {
            return Some(format!("finds further {vendor} GPUs; `--probe` shows them"));
        }
    }
    let is_cut = match &other.outcome {
        Outcome::Found(findings) => findings.is_cut(),
        Outcome::Failed(cause) if cause.kind.stops_programs() && !chosen.warnings.contains(&cause.message) => {
            return Some(format!("finds the complaint `{}`", cause.message));
        }
        Outcome::Failed(cause) => cause.kind == CauseKind::Truncated,
        Outcome::Skipped(_) | Outcome::Absent(_) => false,
    };
    if is_cut && !chosen.is_cut() { Some("finds it cut short, so GPUs may be missing".into()) } else { None }
}

/// Whether `others` are more GPUs than `chosen`, or one of them is surely none of those.
fn has_others(chosen: &[&ProbedGpu], others: &[&ProbedGpu], catalog: &Catalog) -> bool {
    if others.iter().filter(|gpu| is_identified(gpu)).count() > chosen.len() {
        return true;
    }
    let chosen_names: Vec<BTreeSet<Arch>> = chosen.iter().map(|gpu| names(gpu, catalog)).collect();
    for other in others {
        let own = names(other, catalog);
        if !own.is_empty() && chosen_names.iter().all(|theirs| !theirs.is_empty() && theirs.is_disjoint(&own)) {
            return true;
        }
    }
    false
}

/// Under an override, a GPU has two.
fn names(gpu: &ProbedGpu, catalog: &Catalog) -> BTreeSet<Arch> {
    gpu.arch.clone().into_iter().chain(catalog.chip_of(gpu)).collect()
}
