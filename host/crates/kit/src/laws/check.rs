//! Makes each change, judges the probe's answer, and shrinks a change that breaks a law.

use std::collections::BTreeMap;

use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::findings::ProbedGpu;
use whichgpu_sandbox::{Crash, Probe};

use super::changes::{self, Change};
use crate::case::{Case, Law};
use crate::fuzz_target::without_empty_values;
use crate::shrink::drop_runs;

const SHRINKING_TRIES: usize = 2000;
/// These may follow from a GPU's place in the text.
const POSITIONAL: [&str; 3] = ["rank", "node", "extra"];
const MOST_GPUS_SHOWN: usize = 3;

pub enum Violation {
    Crash(Box<Evidence>),
    Silent { law: Law, original: String, changed: Box<Evidence>, message: String },
}

/// In a fixed order, each as JSON.
type Gpus = Vec<String>;

/// The first breach among the changes that apply to `case`. It adds their number to `checks`.
pub fn check(probe: &Probe, case: &Case, checks: &mut BTreeMap<Law, usize>) -> Option<Violation> {
    let evidence = &case.evidence;
    let lines: Vec<&str> = evidence.stdout.split_inclusive('\n').collect();
    // A case with a warning or a failure is already damaged, and a change may as well mend it.
    let before = trusted_gpus(probe, evidence, evidence.stdout.clone()).ok()?.filter(|_| !lines.is_empty())?;
    for change in changes::all(&lines, case.marks).iter().filter(|change| !case.exempt.contains_key(&change.law)) {
        *checks.entry(change.law).or_default() += 1;
        match trusted_gpus(probe, evidence, change.apply(&lines)) {
            Err(_) => return Some(Violation::Crash(with_stdout(evidence, change.apply(&lines)).into())),
            Ok(Some(after)) if after != before && !has_harmless_reading(probe, evidence, &lines, change, &before) => {
                return shrunk(probe, evidence, &lines, change, &before);
            }
            Ok(_) => {}
        }
    }
    None
}

/// For a case that was saved for a broken law: the law and the complaint, if it is still broken.
pub fn recheck(probe: &Probe, case: &Case) -> Option<(Law, String)> {
    let (law, original) = case.original.clone()?;
    let (before, after) = differing(probe, &case.evidence, original, case.evidence.stdout.clone())?;
    Some((law, message_for(law, "input.txt, against original.txt,", &before, &after)))
}

/// Whether the probe gives the same `gpus` under another reading of the text.
fn has_harmless_reading(probe: &Probe, evidence: &Evidence, lines: &[&str], change: &Change, gpus: &Gpus) -> bool {
    change
        .apply_otherwise(lines)
        .any(|text| trusted_gpus(probe, evidence, text).is_ok_and(|after| after.as_ref() == Some(gpus)))
}

/// Drops lines from both texts. The original must keep giving GPUs that it gave, or it would no longer be sound input.
fn shrunk(probe: &Probe, evidence: &Evidence, lines: &[&str], change: &Change, gpus: &Gpus) -> Option<Violation> {
    let breaks = |lines: &[&str]| {
        let (before, _) = differing(probe, evidence, lines.concat(), change.apply(lines))?;
        (!has_harmless_reading(probe, evidence, lines, change, &before)).then_some(before)
    };
    let keeps_some = |lines: &[&str]| {
        breaks(lines).is_some_and(|left| !left.is_empty() && left.iter().all(|gpu| gpus.contains(gpu)))
    };
    let lines = match change.law {
        Law::Surroundings => without_needless(lines, single(blocks(lines).concat()), keeps_some),
        // The first and the last may be marks that the probe has overlooked.
        Law::Cut => {
            let written = blocks(lines).concat();
            without_needless(
                lines,
                single(written.get(1..written.len().saturating_sub(1)).unwrap_or_default().into()),
                keeps_some,
            )
        }
        // A record without its heading or its fields would be part of another to a mended probe.
        Law::Order => {
            let lines = without_needless(lines, blocks(lines), keeps_some);
            let (left, below_headings) =
                (breaks(&lines), blocks(&lines).into_iter().flat_map(|block| block.into_iter().skip(1)));
            without_needless(&lines, single(below_headings.collect()), |lines| breaks(lines) == left)
        }
    };
    let (original, changed) = (lines.concat(), change.apply(&lines));
    let (before, after) = differing(probe, evidence, original.clone(), changed.clone())?;
    let message = message_for(change.law, &format!("the case {}", change.description), &before, &after);
    Some(Violation::Silent { law: change.law, original, changed: with_stdout(evidence, changed).into(), message })
}

/// The numbers of the lines of each run without a blank one.
fn blocks(lines: &[&str]) -> Vec<Vec<usize>> {
    let numbers = Vec::from_iter(0..lines.len());
    numbers.split(|&number| lines[number].trim().is_empty()).filter(|block| !block.is_empty()).map(Vec::from).collect()
}

fn single(lines: Vec<usize>) -> Vec<Vec<usize>> {
    lines.into_iter().map(|number| vec![number]).collect()
}

/// Empties those `groups` of lines without which `holds` still does.
fn without_needless<'a>(
    lines: &[&'a str],
    groups: Vec<Vec<usize>>,
    is_interesting: impl Fn(&[&str]) -> bool,
) -> Vec<&'a str> {
    let remaining = |kept: &[Vec<usize>]| {
        let mut lines = lines.to_vec();
        groups
            .iter()
            .filter(|group| kept.binary_search(group).is_err())
            .flatten()
            .for_each(|&number| lines[number] = "");
        lines
    };
    remaining(&drop_runs(groups.clone(), &mut (0..SHRINKING_TRIES), |kept| is_interesting(&remaining(kept))))
}

/// Both lists, if the probe gives each without a doubt and they differ.
fn differing(probe: &Probe, evidence: &Evidence, original: String, changed: String) -> Option<(Gpus, Gpus)> {
    let (before, after) =
        (trusted_gpus(probe, evidence, original).ok()??, trusted_gpus(probe, evidence, changed).ok()??);
    (before != after).then_some((before, after))
}

/// None if the probe fails or warns.
fn trusted_gpus(probe: &Probe, evidence: &Evidence, stdout: String) -> Result<Option<Gpus>, Crash> {
    let findings = probe.parse(&with_stdout(evidence, stdout))?.ok().filter(|findings| findings.warnings.is_empty());
    Ok(findings.map(|findings| {
        let mut gpus: Gpus = findings.gpus.iter().map(stated).collect();
        gpus.sort();
        gpus
    }))
}

fn stated(gpu: &ProbedGpu) -> String {
    let mut members = serde_json::json!(gpu).as_object().cloned().unwrap_or_default();
    members.retain(|key, _| !POSITIONAL.contains(&key.as_str()));
    without_empty_values(members.into()).to_string()
}

fn with_stdout(evidence: &Evidence, stdout: String) -> Evidence {
    Evidence { stdout, ..evidence.clone() }
}

fn message_for(law: Law, input: &str, before: &Gpus, after: &Gpus) -> String {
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
