//! Compares a plugin's own answer, before the catalog, with what each case expects.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde_json::Value;
use whichgpu_config::files::read_named;
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::facts;
use whichgpu_core::{limits, text};
use whichgpu_sandbox::Plugin;

use crate::subject::{Subject, without_blanks};
use crate::{case, diff, laws};

/// What makes a folder a case of this plugin.
pub fn case_files(plugin: &Plugin) -> &'static str {
    match plugin {
        Plugin::Probe(_) => whichgpu_sandbox::Probe::CASE_FILES,
        Plugin::Scanner(_) => whichgpu_sandbox::scanner::Scanner::CASE_FILES,
    }
}

#[derive(Serialize)]
pub struct Tested {
    /// The case's folder.
    pub name: String,
    pub result: Verdict,
    /// Why it failed; it can have several lines.
    pub message: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Blessed,
    Failed,
}

pub fn test(plugin: &Plugin, folder: &Path, bless: bool) -> Result<Vec<Tested>> {
    let test_one = |case: &Path| {
        let started = Instant::now();
        let verdict = match plugin {
            Plugin::Probe(probe) => case::read_whole(case).and_then(|whole| match laws::recheck(probe, &whole) {
                // Like a crash, a broken law can never be blessed.
                Some((_, complaint)) => bail!(complaint),
                None if whole.original.is_some() && !bless && !case.join(case::EXPECTED).exists() => {
                    let original = whole.original.map(|(_, stdout)| Evidence { stdout, ..whole.evidence.clone() });
                    for evidence in original.iter().chain([&whole.evidence]) {
                        // A mended probe may refuse either text, and may crash on neither.
                        let _ = probe.parse(evidence)?;
                    }
                    Ok(Verdict::Ok)
                }
                None => check(probe, &whole.evidence, case, bless),
            }),
            Plugin::Scanner(scanner) => case::read_scanned(case).and_then(|bytes| check(scanner, &bytes, case, bless)),
        };
        let (result, message) = match verdict {
            Ok(verdict) => (verdict, None),
            Err(error) => {
                (Verdict::Failed, Some(Vec::from_iter(format!("{error:#}").lines().map(text::clean)).join("\n")))
            }
        };
        Tested { name: case.to_string_lossy().into(), result, message, seconds: started.elapsed().as_secs_f64() }
    };
    Ok(case::find(folder)?.iter().map(|case| test_one(case)).collect())
}

fn check<S: Subject>(subject: &S, input: &S::Input, case: &Path, bless: bool) -> Result<Verdict> {
    // A crash can never be blessed.
    let answer = subject.run(input).map_err(|crash| anyhow!(S::blame(&crash)))?;
    let actual = S::golden_form(&answer)?;
    let path = case.join(case::EXPECTED);
    let expected = read_expected(&path);
    // A case that mentions no fact for the host leaves the probe free to state more.
    let is_met = |expected: &Value| *expected == actual || (!bless && *expected == without_facts(actual.clone()));
    if expected.as_ref().is_ok_and(is_met) {
        return Ok(Verdict::Ok);
    }
    if bless {
        fs::write(&path, format!("{actual:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
        return Ok(Verdict::Blessed);
    }
    let expected = expected.context("no expectation to compare with (--bless writes one)")?;
    bail!(diff::unified([("expected", &expected), ("actual", &actual)]))
}

fn read_expected(path: &Path) -> Result<Value> {
    let value = serde_json::from_str(&text::decode(&read_named(path, limits::RECORDING)?));
    value.map(without_blanks).with_context(|| format!("{} is not JSON", path.display()))
}

fn without_facts(mut findings: Value) -> Value {
    let forget = |owner: &mut Value| {
        if let Some(extra) = owner.get_mut("extra").and_then(Value::as_object_mut) {
            extra.retain(|key, _| !key.starts_with(facts::PREFIX));
        }
    };
    forget(&mut findings);
    findings.get_mut("gpus").and_then(Value::as_array_mut).into_iter().flatten().for_each(forget);
    without_blanks(findings)
}
