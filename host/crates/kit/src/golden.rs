//! Compares a plugin's own answer, before the catalog, with what each case expects.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use whichgpu_config::files::{check_may_write, read_named};
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::{limits, text};
use whichgpu_sandbox::Plugin;

use crate::fuzz_target::{FuzzTarget, without_empty_values};
use crate::{case, diff, laws};

const BLESS_HINT: &str = "hint: if it is right, as where it only adds `host:` keys, `probe test --bless` stores it";

/// What makes a folder a case of this plugin.
pub fn case_files(plugin: &Plugin) -> &'static str {
    match plugin {
        Plugin::Probe(_) => whichgpu_sandbox::Probe::CASE_FILES,
        Plugin::Scanner(_) => whichgpu_sandbox::scanner::Scanner::CASE_FILES,
    }
}

#[derive(Serialize)]
pub struct CaseResult {
    /// The case's folder.
    pub name: String,
    pub result: CaseStatus,
    /// Why it failed, or what blessing replaced; it can have several lines.
    pub message: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseStatus {
    Ok,
    Blessed,
    Failed,
}

enum Outcome {
    Met,
    /// Blessing would write `new`. `old` is the file's JSON, or its text if it is no JSON.
    Differs {
        old: Option<Value>,
        new: Value,
    },
}

pub fn test(plugin: &Plugin, folder: &Path, bless: bool) -> Result<Vec<CaseResult>> {
    let run = |case: &Path| {
        let started = Instant::now();
        let outcome = match plugin {
            Plugin::Probe(probe) => case::read_probe_case(case).and_then(|whole| match laws::recheck(probe, &whole) {
                // Like a crash, a broken law can never be blessed.
                Some((_, message_for)) => bail!(message_for),
                None if whole.original.is_some() && !bless && !case.join(case::EXPECTED).exists() => {
                    let original = whole.original.map(|(_, stdout)| Evidence { stdout, ..whole.evidence.clone() });
                    for evidence in original.iter().chain([&whole.evidence]) {
                        // A mended probe may refuse either text, and may crash on neither.
                        let _ = probe.parse(evidence)?;
                    }
                    Ok(Outcome::Met)
                }
                None => check(probe, &whole.evidence, case, bless),
            }),
            Plugin::Scanner(scanner) => {
                case::read_scanner_case(case).and_then(|bytes| check(scanner, &bytes, case, bless))
            }
        };
        (outcome, started.elapsed().as_secs_f64())
    };
    let cases = case::find(folder)?;
    let outcomes = Vec::from_iter(cases.iter().map(|case| run(case)));
    // The wrong probe happens to read some of the cases, and must not rewrite those either.
    let is_suspect = outcomes.iter().any(|(outcome, _)| outcome.as_ref().is_ok_and(Outcome::loses_an_answer));
    let mut tested = Vec::new();
    for (case, (outcome, seconds)) in cases.iter().zip(outcomes) {
        let status = outcome.and_then(|outcome| outcome.settle(case, is_suspect));
        let (result, message) = status.unwrap_or_else(|error| (CaseStatus::Failed, Some(format!("{error:#}"))));
        let message = message.map(|message| Vec::from_iter(message.lines().map(text::clean)).join("\n"));
        tested.push(CaseResult { name: case.to_string_lossy().into(), result, message, seconds });
    }
    Ok(tested)
}

impl Outcome {
    fn loses_an_answer(&self) -> bool {
        let Self::Differs { old: Some(old), new } = self else { return false };
        let is_unrecognized = |answer: &Value| answer["failure"]["kind"] == "unrecognized";
        let lists_something = |answer: &Value| {
            let has = |key: &&str| answer[*key].as_array().is_some_and(|list| !list.is_empty());
            answer.is_string() || ["gpus", "bundles", "members"].iter().any(has)
        };
        (is_unrecognized(new) && !is_unrecognized(old)) || (lists_something(old) && !lists_something(new))
    }

    /// Writes what is to be blessed. The message is what that replaced.
    fn settle(self, case: &Path, is_suspect: bool) -> Result<(CaseStatus, Option<String>)> {
        let expected = case::EXPECTED;
        ensure!(
            !self.loses_an_answer(),
            "the probe finds nothing in this input, so it is probably the wrong one; if not, delete {expected} and bless again"
        );
        let Self::Differs { old, new } = self else { return Ok((CaseStatus::Ok, None)) };
        ensure!(!is_suspect, "it is not blessed, because another case shows that this is probably the wrong probe");
        let path = case.join(expected);
        write_whole(&path, &format!("{new:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
        Ok((CaseStatus::Blessed, old.map(|old| diff::unified([("replaced", &old), ("blessed", &new)]))))
    }
}

fn check<T: FuzzTarget>(target: &T, input: &T::Input, case: &Path, bless: bool) -> Result<Outcome> {
    // A crash can never be blessed.
    let answer = target.run(input).map_err(|crash| anyhow!(T::describe_crash(&crash)))?;
    let actual = T::golden_json(&answer)?;
    let path = case.join(case::EXPECTED);
    let expected = read_expected(&path);
    if expected.as_ref().is_ok_and(|expected| *expected == actual) {
        return Ok(Outcome::Met);
    }
    if bless {
        let as_text = || fs::read_to_string(&path).ok().filter(|text| !text.trim().is_empty()).map(Value::from);
        return Ok(Outcome::Differs { old: expected.ok().or_else(as_text), new: actual });
    }
    let expected = expected.context("no expectation to compare with (--bless writes one)")?;
    let diff = diff::unified([("expected", &expected), ("actual", &actual)]);
    bail!("the answer is not the expected one\n{diff}{BLESS_HINT}")
}

/// People correct these files by hand, so a full disk must leave the old one as it was.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    // A case may share its expectation through a link.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let open = |temporary: &Path| fs::File::create_new(temporary);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), open)?;
    check_may_write(text.len() as u64)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}

fn read_expected(path: &Path) -> Result<Value> {
    let value = serde_json::from_str(&text::decode(&read_named(path, limits::RECORDING)?));
    value.map(without_empty_values).with_context(|| format!("{} is not JSON", path.display()))
}
