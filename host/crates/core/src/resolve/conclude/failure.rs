//! When there is no answer: whether there is no GPU or we could not tell, and what to do about it.

use crate::model::merged_gpu::MergedGpu;
use crate::model::names::Vendor;
use crate::model::report::{Failure, FailureKind};
use crate::model::step::Role;
use crate::model::trace::{Attempt, Outcome};
use crate::resolve::coverage;
use crate::resolve::observations::Observations;
use crate::vendors::Vendors;

pub fn failure(winner: Option<&MergedGpu>, gpus: &[MergedGpu], seen: &Observations) -> Option<Failure> {
    let (trace, vendors) = (seen.trace(), seen.catalog().vendors());
    let refused = |message: String, hint: Option<String>| Failure {
        kind: FailureKind::NoGpu,
        message,
        tried: Vec::new(),
        hints: hint.into_iter().collect(),
    };
    let Some(winner) = winner else {
        if gpus.is_empty() && coverage::proves_no_gpu(trace, seen.only()) {
            return Some(no_gpu(seen.only(), trace, vendors));
        }
        let unknown = "could not tell which GPUs this machine has";
        return Some(match gpus.first().filter(|_| !coverage::has_open_gap(trace)) {
            Some(lent) => refused(cannot_be_used(lent), None),
            None => undetected(unknown.into(), seen.only(), trace, vendors),
        });
    };
    if winner.answers {
        return winner.probed.arch.is_none().then(|| unnamed(winner, trace, vendors));
    }
    let vendor = &winner.probed.vendor;
    let mut masks: Vec<&str> =
        gpus.iter().filter(|gpu| gpu.probed.vendor == *vendor).filter_map(|gpu| gpu.masked_by.as_deref()).collect();
    masks.sort_unstable();
    masks.dedup();
    // The one that has its device and is not hidden is this job's, so its cause is the one to mend.
    let is_ours =
        |gpu: &&MergedGpu| gpu.probed.vendor == *vendor && gpu.not_working.is_some() && gpu.masked_by.is_none();
    let nearest = gpus.iter().find(is_ours).filter(|gpu| masks.is_empty() || gpu.standing.keeps_its_number);
    Some(if masks.is_empty() || nearest.is_some() {
        let nearest = nearest.unwrap_or(winner);
        refused(cannot_be_used(nearest), nearest.why_unusable().and_then(|cause| cause.hint.clone()))
    } else {
        refused(
            format!("every {vendor} GPU is hidden by {}", masks.join(" and ")),
            Some("unset the variable, or let it name a GPU that exists".into()),
        )
    })
}

/// No tool or driver would change this, so the only hint is for building without a GPU.
fn no_gpu(only: Option<&Vendor>, trace: &[Attempt], vendors: &Vendors) -> Failure {
    let notes = trace.iter().filter_map(Attempt::findings).flat_map(|findings| &findings.notes);
    let opening = only.map_or("found no GPU".into(), |vendor| format!("found no GPU of the vendor {vendor}"));
    let message = [opening.as_str()].into_iter().chain(notes.map(String::as_str)).collect::<Vec<_>>().join("; ");
    let hints = fallback_hints("to build for a GPU that is not here", only, trace, vendors);
    Failure { kind: FailureKind::NoGpu, message, tried: tried(trace), hints }
}

fn unnamed(gpu: &MergedGpu, trace: &[Attempt], vendors: &Vendors) -> Failure {
    let message = format!("could not tell the architecture of the {}", gpu.label());
    let mut failure = undetected(message, Some(&gpu.probed.vendor), trace, vendors);
    failure.hints.splice(..0, vendors.hint(&gpu.probed.vendor).map(String::from));
    if let Some(cause) = &gpu.probed.unreachable {
        failure.message += &format!(" ({})", cause.message);
        failure.hints.splice(..0, cause.hint.clone());
    }
    failure
}

fn cannot_be_used(gpu: &MergedGpu) -> String {
    format!(
        "the {} cannot be used: {}",
        gpu.label(),
        gpu.probed.unreachable.as_ref().map_or("", |cause| &cause.message)
    )
}

/// The real cures come first, and the fallback variable last. With a `vendor`, only its tools are worth installing.
fn undetected(message: String, vendor: Option<&Vendor>, trace: &[Attempt], vendors: &Vendors) -> Failure {
    let cures = detecting(trace).filter_map(|attempt| attempt.cause()?.hint.clone());
    let has_no_cure =
        |attempt: &&Attempt| attempt.findings().is_none() && attempt.cause().is_none_or(|cause| cause.hint.is_none());
    let would_help = |attempt: &&Attempt| vendor.is_none_or(|vendor| attempt.step.covers(vendor));
    let installs =
        detecting(trace).filter(has_no_cure).filter(would_help).filter_map(|attempt| attempt.step.hint.clone());
    let last_resorts = fallback_hints("as a last resort", vendor, trace, vendors);
    let mut hints: Vec<String> = cures.chain(installs).chain(last_resorts).collect();
    hints.dedup();
    Failure { kind: FailureKind::CouldNotTell, message, tried: tried(trace), hints }
}

fn tried(trace: &[Attempt]) -> Vec<String> {
    let line = |attempt: &Attempt| {
        let notes = attempt.findings().into_iter().flat_map(|findings| &findings.notes).map(|note| format!("; {note}"));
        format!("{}: {}{}", attempt.step.name, attempt.outcome, notes.collect::<String>())
    };
    detecting(trace).map(line).collect()
}

fn applied<'t>(trace: &'t [Attempt<'t>]) -> impl Iterator<Item = &'t Attempt<'t>> {
    trace.iter().filter(|attempt| !matches!(attempt.outcome, Outcome::Skipped(_)))
}

fn detecting<'t>(trace: &'t [Attempt<'t>]) -> impl Iterator<Item = &'t Attempt<'t>> {
    applied(trace).filter(|attempt| attempt.step.role != Role::Fallback)
}

/// A fallback names only its own vendor's GPUs, so the example must be that vendor's.
fn fallback_hints(purpose: &str, vendor: Option<&Vendor>, trace: &[Attempt], vendors: &Vendors) -> Vec<String> {
    let form = match vendor.map(|vendor| (vendor, vendors.arch_example(vendor))) {
        None => format!("such as {}", vendors.arch_examples().join(" or ")),
        Some((_, Some(example))) => format!("such as {example}"),
        Some((vendor, None)) => format!("written as {vendor}/NAME"),
    };
    let is_to_be_set =
        |attempt: &&Attempt| attempt.step.role == Role::Fallback && attempt.merged_gpus(vendor).is_empty();
    let variables = applied(trace).filter(is_to_be_set).filter_map(|attempt| attempt.step.env.first());
    variables.map(|variable| format!("{purpose}, set {variable} to the architecture, {form}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::model::step::Step;
    use crate::resolve::fixtures::{absent, merged_gpu, observed, step};

    fn judge(winner: Option<MergedGpu>, absent_steps: &[Step]) -> Option<Failure> {
        let catalog =
            Catalog::with_drop_in("[[vendor]]\nname = 'acme'\narch_example = 'ac1'\nhint = 'install acme-smi'")
                .unwrap();
        failure(winner.as_ref(), winner.as_slice(), &observed(&catalog, absent_steps.iter().map(absent)))
    }

    #[test]
    fn an_unnamed_winner_gets_its_vendors_cure_first_and_the_fallback_last() {
        let answering = |description| Some(MergedGpu { answers: true, ..merged_gpu(description) });
        let fallback = Step { env: vec!["ARCH".into()], ..step("fallback", Role::Fallback, &[]) };
        let trace = [fallback];
        let failure = judge(answering("acme"), &trace).unwrap();
        assert_eq!(failure.kind, FailureKind::CouldNotTell);
        assert_eq!(failure.hints, ["install acme-smi", "as a last resort, set ARCH to the architecture, such as ac1"]);
        assert!(judge(answering("intel"), &trace).unwrap().hints[0].ends_with("written as intel/NAME"));
        assert_eq!(judge(answering("acme ac1"), &trace), None);
    }

    #[test]
    fn a_masked_winner_is_no_gpu_and_names_its_mask() {
        let failure =
            judge(Some(MergedGpu { masked_by: Some("A=\"\"".into()), ..merged_gpu("amd gfx90a") }), &[]).unwrap();
        assert_eq!((failure.kind, failure.message.as_str()), (FailureKind::NoGpu, "every amd GPU is hidden by A=\"\""));
    }
}
