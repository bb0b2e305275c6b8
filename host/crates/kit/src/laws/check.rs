//! Makes each change, compares the probe's answers, and shrinks a change that breaks a law.

use std::collections::BTreeMap;

use whichgpu_core::model::{Evidence, ProbedGpu};
use whichgpu_sandbox::{Crash, Probe};

use super::changes::{self, Change};
use super::records::blocks;
use crate::case::{Case, Law, without_empty_values};
use crate::fuzz_target::FuzzTarget;
use crate::shrink::drop_runs;

const SHRINKING_TRIES: usize = 2000;
const MOST_GPUS_SHOWN: usize = 3;

pub enum Violation {
    Crash(Box<Evidence>),
    Silent { law: Law, original: String, changed: Box<Evidence>, message: String },
}

/// Each GPU as JSON, sorted.
type Gpus = Vec<String>;

/// Runs a probe on one case with other texts in place of its stdout.
struct Checker<'a> {
    probe: &'a Probe,
    evidence: &'a Evidence,
}

/// Returns the first violation among the changes that apply to `case`, and counts those that it tried in `checks`.
pub fn check(probe: &Probe, case: &Case, checks: &mut BTreeMap<Law, usize>) -> Option<Violation> {
    let (checker, stdout) = (Checker { probe, evidence: &case.evidence }, &case.evidence.stdout);
    let lines: Vec<&str> = stdout.split_inclusive('\n').collect();
    // A case with a warning or a failure is already damaged, and a change may as well mend it.
    let Ok(Some(before)) = checker.trusted_gpus(stdout) else { return None };
    for change in changes::all(&lines, case.marks) {
        if stdout.is_empty() || case.exempt.contains_key(&change.law) {
            continue;
        }
        *checks.entry(change.law).or_default() += 1;
        let changed = change.apply(&lines);
        match checker.trusted_gpus(&changed) {
            Err(_) => return Some(Violation::Crash(checker.with_stdout(&changed).into())),
            Ok(Some(after)) if after != before && !checker.has_harmless_reading(&lines, &change, &before) => {
                return checker.shrunk_violation(&lines, &change, &before);
            }
            Ok(_) => {}
        }
    }
    None
}

/// If `case` was saved for a broken law and the probe still breaks it, returns that law and a message.
pub fn recheck(probe: &Probe, case: &Case) -> Option<(Law, String)> {
    let (law, original) = case.original.as_ref()?;
    let (before, after) = Checker { probe, evidence: &case.evidence }.differing(original, &case.evidence.stdout)?;
    Some((*law, message_for(*law, "input.txt, against original.txt,", &before, &after)))
}

impl Checker<'_> {
    fn with_stdout(&self, stdout: &str) -> Evidence {
        Evidence { stdout: stdout.into(), ..self.evidence.clone() }
    }

    /// None if the probe fails or warns.
    fn trusted_gpus(&self, stdout: &str) -> Result<Option<Gpus>, Crash> {
        let Ok(findings) = self.probe.run(&self.with_stdout(stdout))? else { return Ok(None) };
        let mut gpus: Gpus = findings.gpus.into_iter().map(comparable).collect();
        gpus.sort();
        Ok(if findings.warnings.is_empty() { Some(gpus) } else { None })
    }

    /// Both lists, if the probe gives each without a warning and they differ.
    fn differing(&self, original: &str, changed: &str) -> Option<(Gpus, Gpus)> {
        let (before, after) = (self.trusted_gpus(original).ok()??, self.trusted_gpus(changed).ok()??);
        if before == after { None } else { Some((before, after)) }
    }

    /// Whether the probe still gives `gpus` if the change takes the last record to end elsewhere.
    fn has_harmless_reading(&self, lines: &[&str], change: &Change, gpus: &Gpus) -> bool {
        change.alternatives(lines).any(|text| matches!(self.trusted_gpus(&text), Ok(Some(after)) if after == *gpus))
    }

    /// The GPUs of `lines`, if the change to them breaks its law.
    fn gpus_if_broken(&self, lines: &[&str], change: &Change) -> Option<Gpus> {
        let (before, _) = self.differing(&lines.concat(), &change.apply(lines))?;
        if self.has_harmless_reading(lines, change, &before) { None } else { Some(before) }
    }

    /// Drops lines from both texts. The original must keep some of its `gpus`, or it would no longer be sound input.
    fn shrunk_violation(&self, lines: &[&str], change: &Change, gpus: &Gpus) -> Option<Violation> {
        let law = change.law;
        let blocks: Vec<Vec<usize>> = blocks(lines).into_iter().map(Vec::from_iter).collect();
        let filled = blocks.concat();
        let droppable = match law {
            Law::Surroundings => singly(&filled),
            // The first and the last line may be marks that the probe has overlooked.
            Law::Cut => singly(filled.get(1..filled.len().saturating_sub(1)).unwrap_or_default()),
            // A mended probe would take a record without its heading or its fields for a part of another.
            Law::Order => blocks.clone(),
        };
        let mut lines = drop_lines(lines, &droppable, |lines| {
            let left = self.gpus_if_broken(lines, change).unwrap_or_default();
            !left.is_empty() && left.iter().all(|gpu| gpus.contains(gpu))
        });
        if law == Law::Order {
            let left = self.gpus_if_broken(&lines, change);
            let kept = blocks.iter().filter(|block| !lines[block[0]].is_empty());
            let below_headings = Vec::from_iter(kept.flat_map(|block| singly(&block[1..])));
            lines = drop_lines(&lines, &below_headings, |lines| self.gpus_if_broken(lines, change) == left);
        }
        let (original, changed) = (lines.concat(), change.apply(&lines));
        let (before, after) = self.differing(&original, &changed)?;
        let message = message_for(law, &format!("the case {}", change.description), &before, &after);
        Some(Violation::Silent { law, original, changed: self.with_stdout(&changed).into(), message })
    }
}

/// Makes each line a group of its own.
fn singly(numbers: &[usize]) -> Vec<Vec<usize>> {
    numbers.chunks(1).map(Vec::from).collect()
}

/// Empties as many of the `groups` of lines as it can while what is left still `suffices`.
fn drop_lines<'a>(lines: &[&'a str], groups: &[Vec<usize>], suffices: impl Fn(&[&str]) -> bool) -> Vec<&'a str> {
    let mut tries = SHRINKING_TRIES;
    let kept = drop_runs(groups.to_vec(), &mut tries, |kept| suffices(&keeping(lines, groups, kept)));
    keeping(lines, groups, &kept)
}

fn keeping<'a>(lines: &[&'a str], groups: &[Vec<usize>], kept: &[Vec<usize>]) -> Vec<&'a str> {
    let mut lines = lines.to_vec();
    for &number in groups.iter().filter(|group| kept.binary_search(group).is_err()).flatten() {
        lines[number] = "";
    }
    lines
}

/// Leaves out the fields that may follow from a GPU's place in the text.
fn comparable(gpu: ProbedGpu) -> String {
    let gpu = ProbedGpu { rank: None, node: None, extra: BTreeMap::new(), ..gpu };
    without_empty_values(serde_json::json!(gpu)).to_string()
}

fn message_for(law: Law, input: &str, before: &Gpus, after: &Gpus) -> String {
    let mut effects = Vec::new();
    for (verb, mut unmatched, others) in [("loses", before.clone(), after), ("gains", after.clone(), before)] {
        for gpu in others {
            if let Ok(position) = unmatched.binary_search(gpu) {
                unmatched.remove(position);
            }
        }
        unmatched.truncate(MOST_GPUS_SHOWN);
        if !unmatched.is_empty() {
            effects.push(format!("{verb} {}", unmatched.join(" ")));
        }
    }
    format!("the probe broke the law `{law}`: {input} silently {}", effects.join(" and "))
}
