//! `probe diff`: finds the inputs that two plugins read differently.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use whichgpu_sandbox::Plugin;

use crate::case;
use crate::fuzz::{self, FindingKind, FuzzFinding, FuzzOptions, FuzzReport};
use crate::fuzz_input::FuzzInput;
pub use crate::fuzz_target::Gather;
use crate::fuzz_target::{FuzzTarget, Outcome};
use crate::loaded_plugin::LoadedPlugin;
use crate::shrink::Budget;

const SHRINKING: Budget = Budget { tries: 1000, within_lines: true };

#[derive(Serialize)]
pub struct Comparison {
    pub inputs: usize,
    /// How many inputs neither reads. Their agreement on such an input says little.
    pub refused_by_both: usize,
    pub differences: Vec<Difference>,
    /// None unless fuzzing was asked for and the inputs themselves showed no difference.
    pub fuzz: Option<FuzzReport>,
}

/// Each answer is written as in a golden case, or as `{"crash": …}`.
#[derive(Serialize)]
pub struct Difference {
    pub input: String,
    pub old: Value,
    pub new: Value,
}

pub struct Request<'a> {
    /// Cases, files, and folders of either.
    pub paths: &'a [PathBuf],
    pub gather: Gather<'a>,
    /// How to fuzz, and the folder in which to save what that finds.
    pub fuzzing: Option<(FuzzOptions<'a>, &'a Path)>,
}

impl Difference {
    pub fn unified(&self) -> String {
        unified("old", &self.old, "new", &self.new)
    }
}

pub(crate) fn unified(old_heading: &str, old: &Value, new_heading: &str, new: &Value) -> String {
    let (old, new) = (format!("{old:#}\n"), format!("{new:#}\n"));
    similar::TextDiff::from_lines(&old, &new).unified_diff().header(old_heading, new_heading).to_string()
}

pub fn compare(old: &LoadedPlugin, new: &LoadedPlugin, request: &Request) -> Result<Comparison> {
    match (&old.plugin, &new.plugin) {
        (Plugin::Probe(one), Plugin::Probe(other)) => compare_pair([(one, old), (other, new)], request),
        (Plugin::Scanner(one), Plugin::Scanner(other)) => compare_pair([(one, old), (other, new)], request),
        _ => bail!("of {} and {}, one is a probe and the other a scanner", old.reference, new.reference),
    }
}

fn compare_pair<T: FuzzTarget>(pair: [(&T, &LoadedPlugin); 2], request: &Request) -> Result<Comparison> {
    let [(old, _), (new, _)] = pair;
    let mut inputs = Vec::new();
    for path in request.paths {
        inputs.extend(read_inputs::<T>(path, request.gather)?);
    }
    ensure!(!inputs.is_empty(), "there is no input to compare them on");
    let mut comparison = Comparison { inputs: inputs.len(), refused_by_both: 0, differences: Vec::new(), fuzz: None };
    let mut seeds = Vec::new();
    for (name, input) in inputs {
        let outcomes = [old.run(&input), new.run(&input)];
        comparison.refused_by_both += usize::from(!outcomes.iter().flatten().any(T::is_accepted));
        comparison.add_if_different::<T>(name, &outcomes);
        seeds.push(input);
    }
    let (Some((options, folder)), []) = (&request.fuzzing, &comparison.differences[..]) else { return Ok(comparison) };

    for path in request.paths {
        options.make_corpus_outside(path)?;
    }
    let (mut report, found) = fuzz::run_campaign(&pair, seeds, differ::<T>, options)?;
    if let Some(input) = found {
        // Shrinking must not turn a wrong GPU into a mere difference between two refusals.
        let accepted = [old.run(&input), new.run(&input)].map(acceptance::<T>);
        let input = input.shrink(SHRINKING, |smaller| {
            let outcomes = [old.run(smaller), new.run(smaller)];
            differ::<T>(&outcomes) && outcomes.map(acceptance::<T>) == accepted
        });
        let message = "the two read an input differently".to_owned();
        let case = fuzz::save::<T>(folder, "diff", &input, &message)?.display().to_string();
        comparison.add_if_different::<T>(case.clone(), &[old.run(&input), new.run(&input)]);
        report.finding = Some(FuzzFinding { kind: FindingKind::Difference, law: None, message, case });
    }
    Ok(Comparison { fuzz: Some(report), ..comparison })
}

/// A folder stands for its cases and its other files.
fn read_inputs<T: FuzzTarget>(path: &Path, gather: Gather) -> Result<Vec<(String, T::Input)>> {
    if !path.is_dir() {
        return T::read_file(path, gather);
    }
    let mut inputs = Vec::new();
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !case::is_part_of_case(entry.path())) {
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        if entry.file_type().is_file() {
            inputs.extend(T::read_file(entry.path(), gather)?);
        } else if case::is_case(entry.path()) {
            inputs.push((entry.path().display().to_string(), T::read_case(entry.path())?));
        }
    }
    Ok(inputs)
}

impl Comparison {
    fn add_if_different<T: FuzzTarget>(&mut self, input: String, outcomes: &[Outcome<T>; 2]) {
        let [old, new] = outcomes.each_ref().map(|outcome| match outcome {
            Ok(answer) => T::golden_json(answer),
            Err(crash) => json!({ "crash": T::describe_crash(crash) }),
        });
        if old != new {
            self.differences.push(Difference { input, old, new });
        }
    }
}

/// Whether the input was accepted or refused. None for a crash.
fn acceptance<T: FuzzTarget>(outcome: Outcome<T>) -> Option<bool> {
    Some(T::is_accepted(&outcome.ok()?))
}

/// The wording of a failure or a crash does not count, or a fuzzer would find a difference at once.
fn differ<T: FuzzTarget>(outcomes: &[Outcome<T>]) -> bool {
    match outcomes {
        [Ok(old), Ok(new)] if T::is_accepted(old) => T::golden_json(old) != T::golden_json(new),
        [Ok(old), Ok(new)] => T::failure_kind(old) != T::failure_kind(new),
        _ => outcomes.iter().any(Result::is_ok),
    }
}
