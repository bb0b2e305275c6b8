//! Which probe's reading counts where several make something of one input.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use whichgpu_core::Vendor;
use whichgpu_core::catalog::Catalog;
use whichgpu_core::model::cause::CauseKind;
use whichgpu_core::model::findings::{Findings, ProbedGpu};
use whichgpu_core::model::step::Step;
use whichgpu_core::model::trace::Outcome;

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

/// The best reading, the first among equals, with a warning for whatever another one shows it to lack.
pub fn best(mut readings: Vec<(Step, Outcome)>, catalog: &Catalog) -> Option<(Step, Outcome)> {
    readings.iter_mut().for_each(|(_, outcome)| catalog.keep_confirmed(outcome));
    readings.retain(|(_, outcome)| merit(outcome, catalog).is_some());
    readings.sort_by_cached_key(|(_, outcome)| Reverse(merit(outcome, catalog)));
    let mut readings = readings.into_iter();
    let (step, mut outcome) = readings.next()?;
    if let Outcome::Found(findings) = &mut outcome {
        for (other, reading) in readings.filter(|(other, _)| other.probe != step.probe) {
            if let Some(lack) = lack(findings, &reading, catalog) {
                findings.warnings.push(format!("{} reads this input too, and {lack}", other.probe));
            }
        }
    }
    Some((step, outcome))
}

fn merit(outcome: &Outcome, catalog: &Catalog) -> Option<Merit> {
    match outcome {
        Outcome::Found(Findings { gpus, .. }) if gpus.is_empty() => Some(Merit::NoGpu),
        Outcome::Found(Findings { gpus, .. }) => Some(Merit::Gpus {
            with_arch: gpus.iter().filter(|gpu| gpu.arch.is_some()).count(),
            with_chip: gpus.iter().filter(|gpu| catalog.chip_of(gpu).is_some()).count(),
            identified: gpus.iter().filter(|gpu| is_identified(gpu)).count(),
            listed: gpus.len(),
            // An id says more than a name, which several chips can share.
            details: gpus
                .iter()
                .map(|gpu| 2 * usize::from(gpu.device_id.is_some()) + usize::from(gpu.pci.is_some()))
                .sum(),
        }),
        Outcome::Failed(cause) => match cause.kind {
            CauseKind::Unrecognized | CauseKind::CrashedProbe | CauseKind::BadSetting => None,
            CauseKind::ToolError | CauseKind::Unreadable => Some(Merit::Complaint),
            _ => Some(Merit::Reason),
        },
        _ => Some(Merit::Complaint),
    }
}

fn is_identified(gpu: &ProbedGpu) -> bool {
    gpu.arch.is_some() || gpu.device_id.is_some() || gpu.name.is_some()
}

/// What `other` shows that `chosen` does not: other GPUs, a cut, or a driver that fails.
fn lack(chosen: &Findings, other: &Outcome, catalog: &Catalog) -> Option<String> {
    const CUT: &str = "finds it cut short, so GPUs may be missing";
    match other {
        Outcome::Found(found) => {
            let vendors: BTreeSet<&Vendor> = found.gpus.iter().map(|gpu| &gpu.vendor).collect();
            match vendors.into_iter().find(|vendor| has_others(of(chosen, vendor), of(found, vendor), catalog)) {
                Some(vendor) => Some(format!("finds further {vendor} GPUs; `--probe` shows them")),
                None => (found.is_cut() && !chosen.is_cut()).then(|| CUT.into()),
            }
        }
        Outcome::Failed(cause) if cause.kind == CauseKind::Truncated => (!chosen.is_cut()).then(|| CUT.into()),
        Outcome::Failed(cause) if cause.kind.stops_programs() => {
            let is_told = chosen.warnings.iter().any(|warning| warning.contains(&cause.message));
            (!is_told).then(|| format!("finds the complaint `{}`", cause.message))
        }
        _ => None,
    }
}

fn of<'a>(findings: &'a Findings, vendor: &Vendor) -> Vec<&'a ProbedGpu> {
    findings.gpus.iter().filter(|gpu| gpu.vendor == *vendor).collect()
}

/// Whether `others` are more GPUs than `chosen`, or one of them is surely none of those.
fn has_others(chosen: Vec<&ProbedGpu>, others: Vec<&ProbedGpu>, catalog: &Catalog) -> bool {
    // Under an override, a GPU has two.
    let names = |gpu: &ProbedGpu| Vec::from_iter(gpu.arch.clone().into_iter().chain(catalog.chip_of(gpu)));
    let chosen_names: Vec<_> = chosen.iter().map(|gpu| names(gpu)).collect();
    let is_another = |gpu: &&ProbedGpu| {
        let own = names(gpu);
        let differs = |theirs: &Vec<_>| !theirs.is_empty() && !theirs.iter().any(|name| own.contains(name));
        !own.is_empty() && chosen_names.iter().all(differs)
    };
    others.iter().filter(|gpu| is_identified(gpu)).count() > chosen.len() || others.iter().any(is_another)
}
