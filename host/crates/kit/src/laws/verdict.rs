//! Makes each change, judges the probe's answer, and shrinks a change that breaks a law.

use serde_json::Value;
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::findings::Sighting;
use whichgpu_sandbox::{Crash, Probe};

use super::changes::{self, Change};
use crate::case::{Case, Law};
use crate::shrink::drop_runs;

const SHRINKING_TRIES: usize = 2000;
/// These may follow from a GPU's place in the text.
const POSITIONAL: [&str; 3] = ["rank", "node", "extra"];
const MOST_GPUS_SHOWN: usize = 3;

pub enum Breach {
    Crash(Box<Evidence>),
    Silent { law: Law, original: String, changed: Box<Evidence>, message: String },
}

/// In a fixed order, each as JSON.
type Gpus = Vec<String>;

/// The first breach among the changes that apply to `case`. It adds their number to `checks`.
pub fn check(probe: &Probe, case: &Case, checks: &mut usize) -> Option<Breach> {
    let evidence = &case.evidence;
    let lines: Vec<&str> = evidence.stdout.split_inclusive('\n').collect();
    // A case with a warning or a failure is already damaged, and a change may as well mend it.
    let before = undoubted(probe, evidence, evidence.stdout.clone()).ok()?.filter(|_| !lines.is_empty())?;
    for change in changes::all(&lines, case.marks).iter().filter(|change| !case.exempt.contains_key(&change.law)) {
        *checks += 1;
        match undoubted(probe, evidence, change.apply(&lines)) {
            Err(_) => return Some(Breach::Crash(with_stdout(evidence, change.apply(&lines)).into())),
            Ok(Some(after)) if after != before => return shrunk(probe, evidence, &lines, change, &before),
            Ok(_) => {}
        }
    }
    None
}

/// For a case that was saved for a broken law: the law and the complaint, if it is still broken.
pub fn recheck(probe: &Probe, case: &Case) -> Option<(Law, String)> {
    let (law, original) = case.original.clone()?;
    let (before, after) = differing(probe, &case.evidence, original, case.evidence.stdout.clone())?;
    Some((law, complaint(law, "input.txt, against original.txt,", &before, &after)))
}

/// Drops lines from both texts. The original must keep giving GPUs that it gave, or it would no longer be sound input.
fn shrunk(probe: &Probe, evidence: &Evidence, lines: &[&str], change: &Change, gpus: &Gpus) -> Option<Breach> {
    let written: Vec<usize> = (0..lines.len()).filter(|&number| !lines[number].trim().is_empty()).collect();
    // The first and the last may be marks that the probe has overlooked.
    let margin = usize::from(change.law == Law::Cut);
    let droppable = written.get(margin..written.len().saturating_sub(margin)).unwrap_or_default();
    let texts = |kept: &[usize]| {
        let mut lines = lines.to_vec();
        droppable.iter().filter(|number| kept.binary_search(number).is_err()).for_each(|&number| lines[number] = "");
        (lines.concat(), change.apply(&lines))
    };
    let kept = drop_runs(droppable.into(), &mut (0..SHRINKING_TRIES), |kept| {
        let (original, changed) = texts(kept);
        differing(probe, evidence, original, changed)
            .is_some_and(|(before, _)| !before.is_empty() && before.iter().all(|gpu| gpus.contains(gpu)))
    });
    let (original, changed) = texts(&kept);
    let (before, after) = differing(probe, evidence, original.clone(), changed.clone())?;
    let message = complaint(change.law, &format!("the case {}", change.description), &before, &after);
    Some(Breach::Silent { law: change.law, original, changed: with_stdout(evidence, changed).into(), message })
}

/// Both lists, if the probe gives each without a doubt and they differ.
fn differing(probe: &Probe, evidence: &Evidence, original: String, changed: String) -> Option<(Gpus, Gpus)> {
    let (before, after) = (undoubted(probe, evidence, original).ok()??, undoubted(probe, evidence, changed).ok()??);
    (before != after).then_some((before, after))
}

/// None if the probe fails or warns.
fn undoubted(probe: &Probe, evidence: &Evidence, stdout: String) -> Result<Option<Gpus>, Crash> {
    let findings = probe.parse(&with_stdout(evidence, stdout))?.ok().filter(|findings| findings.warnings.is_empty());
    Ok(findings.map(|findings| {
        let mut gpus: Gpus = findings.gpus.iter().map(stated).collect();
        gpus.sort();
        gpus
    }))
}

fn stated(gpu: &Sighting) -> String {
    let mut members = serde_json::json!(gpu).as_object().cloned().unwrap_or_default();
    let is_blank = |value: &Value| value.is_null() || value.as_object().is_some_and(|inner| inner.is_empty());
    members.retain(|key, value| !POSITIONAL.contains(&key.as_str()) && !is_blank(value));
    Value::from(members).to_string()
}

fn with_stdout(evidence: &Evidence, stdout: String) -> Evidence {
    Evidence { stdout, ..evidence.clone() }
}

fn complaint(law: Law, input: &str, before: &Gpus, after: &Gpus) -> String {
    let only_in = |own: &Gpus, other: &Gpus| {
        let mut unmatched = own.clone();
        for gpu in other {
            unmatched.iter().position(|own| own == gpu).map(|position| unmatched.remove(position));
        }
        unmatched.truncate(MOST_GPUS_SHOWN);
        unmatched.join(" ")
    };
    let differences = [("loses", only_in(before, after)), ("gains", only_in(after, before))];
    let told = differences.iter().filter(|(_, gpus)| !gpus.is_empty()).map(|(verb, gpus)| format!("{verb} {gpus}"));
    format!("the probe broke the law `{law}`: {input} silently {}", told.collect::<Vec<_>>().join(" and "))
}
