//! Which inputs two plugins read differently.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use whichgpu_sandbox::Plugin;

use crate::case;
use crate::fuzz::{self, FindingKind, FuzzFinding, FuzzOptions, FuzzReport};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::FuzzTarget;
pub use crate::fuzz_target::Gather;
use crate::loaded_plugin::LoadedPlugin;
use crate::shrink::Budget;
use crate::tracer::Outcome;

const SHRINKING: Budget = Budget { tries: 1000, is_thorough: true };

#[derive(Serialize)]
pub struct Comparison {
    pub inputs: usize,
    /// Those that neither reads. Their agreement on such an input says little.
    pub refused_by_both: usize,
    pub differences: Vec<Difference>,
    /// None unless fuzzing was asked for and the inputs themselves showed no difference.
    pub fuzz: Option<FuzzReport>,
}

/// Each answer as in a golden case, or `{"crash": …}`.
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
    /// With the folder in which to save what it finds.
    pub fuzzing: Option<(FuzzOptions<'a>, &'a Path)>,
}

impl Difference {
    pub fn unified(&self) -> String {
        unified([("old", &self.old), ("new", &self.new)])
    }
}

/// Each side has its heading.
pub(crate) fn unified(sides: [(&str, &Value); 2]) -> String {
    let [old, new] = sides.map(|(_, value)| format!("{value:#}\n"));
    similar::TextDiff::from_lines(&old, &new).unified_diff().header(sides[0].0, sides[1].0).to_string()
}

pub fn compare(old: &LoadedPlugin, new: &LoadedPlugin, request: &Request) -> Result<Comparison> {
    match (&old.plugin, &new.plugin) {
        (Plugin::Probe(one), Plugin::Probe(other)) => compare_alike([(one, old), (other, new)], request),
        (Plugin::Scanner(one), Plugin::Scanner(other)) => compare_alike([(one, old), (other, new)], request),
        _ => bail!("of {} and {}, one is a probe and the other a scanner", old.reference, new.reference),
    }
}

fn compare_alike<T: FuzzTarget>(pair: [(&T, &LoadedPlugin); 2], request: &Request) -> Result<Comparison> {
    let mut inputs = Vec::new();
    for path in request.paths {
        inputs.extend(read::<T>(path, request.gather)?);
    }
    ensure!(!inputs.is_empty(), "there is no input to compare them on");
    let outcomes = |input: &T::Input| pair.map(|(target, _)| target.run(input));
    let mut comparison = Comparison { inputs: inputs.len(), refused_by_both: 0, differences: Vec::new(), fuzz: None };
    for (name, input) in &inputs {
        let outcomes = outcomes(input);
        comparison.differences.extend(difference::<T>(name, &outcomes));
        comparison.refused_by_both += usize::from(!outcomes.iter().flatten().any(T::is_accepted));
    }
    let Some((options, folder)) = request.fuzzing.as_ref().filter(|_| comparison.differences.is_empty()) else {
        return Ok(comparison);
    };

    request.paths.iter().try_for_each(|path| options.keep_corpus_outside(path))?;
    let seeds = inputs.into_iter().map(|(_, input)| input).collect();
    let (mut campaign, found) = fuzz::run_campaign(&pair, seeds, &differ::<T>, options)?;
    if let Some(input) = found {
        // Shrinking must not turn a wrong GPU into a mere difference between two refusals.
        let kinds = |outcomes: [Outcome<T>; 2]| outcomes.map(|outcome| outcome.ok().as_ref().map(T::is_accepted));
        let first = kinds(outcomes(&input));
        let input = input.shrink(SHRINKING, |smaller| {
            let outcomes = outcomes(smaller);
            differ::<T>(&outcomes) && kinds(outcomes) == first
        });
        let message = "the two read an input differently";
        let case = fuzz::save::<T>(folder, "diff", &input, message)?.display().to_string();
        comparison.differences.extend(difference::<T>(&case, &outcomes(&input)));
        campaign.finding =
            Some(FuzzFinding { kind: FindingKind::Difference, law: None, message: message.into(), case });
    }
    Ok(Comparison { fuzz: Some(campaign), ..comparison })
}

/// A folder stands for its cases and its other files.
fn read<T: FuzzTarget>(path: &Path, gather: Gather) -> Result<Vec<(String, T::Input)>> {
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

fn difference<T: FuzzTarget>(input: &str, outcomes: &[Outcome<T>; 2]) -> Option<Difference> {
    let [old, new] = outcomes.each_ref().map(answer::<T>);
    (old != new).then(|| Difference { input: input.into(), old, new })
}

fn answer<T: FuzzTarget>(outcome: &Outcome<T>) -> Value {
    match outcome {
        Ok(answer) => T::golden_json(answer).unwrap_or_default(),
        Err(crash) => json!({ "crash": T::describe_crash(crash) }),
    }
}

/// In more than the wording of a failure or a crash, which a fuzzer would find at once.
fn differ<T: FuzzTarget>(outcomes: &[Outcome<T>]) -> bool {
    let gist = |outcome: &Outcome<T>| {
        let answer = answer::<T>(outcome);
        outcome.is_ok().then(|| answer.pointer("/failure/kind").unwrap_or(&answer).clone())
    };
    outcomes.windows(2).any(|pair| gist(&pair[0]) != gist(&pair[1]))
}
