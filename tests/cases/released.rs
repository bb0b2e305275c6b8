//! Asks each question of `tests/released/COMMIT/answers.json` again, as `released::COMMIT::GROUP`.

use std::collections::BTreeMap;
use std::path::Path;

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::Value;

use crate::support::*;

/// The codes of doubts that the released machines deserve, and that their release did not know.
const NEWER_DOUBTS: [&str; 1] = ["not-device-zero"];

/// The released golden cases, each after its probe, whose answers have since gained `host:` keys. They are migrated as a
/// user's would be, and `e2e`'s `kit` checks that this adds nothing else.
const CASES_TO_BLESS: [(&str, &str); 1] = [("kfd-topology", "release/cases/kfd-topology/denied-and-missing")];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    /// The folder of drop-ins, if any.
    config: String,
    args: String,
    status: i32,
    stdout: Option<String>,
    json: Option<Value>,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for file in files_matching("tests/released/*/answers.json") {
        let groups: BTreeMap<String, Vec<Answer>> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for (group, answers) in groups {
            let folder = file.parent().unwrap().to_owned();
            trials.push(Trial::test(
                format!("released::{}::{group}", folder.file_name().unwrap().display()),
                move || {
                    still_hold(&folder, &answers);
                    Ok(())
                },
            ));
        }
    }
    assert!(!trials.is_empty());
    trials
}

fn still_hold(folder: &Path, answers: &[Answer]) {
    // A copy, with modes that the trust rule accepts whatever the checkout's are.
    let scratch = Scratch::new();
    scratch.system("cp", &["-r", folder.to_str().unwrap(), "release"]).run().succeeds();
    scratch.system("chmod", &["-R", "go-w", "release"]).run().succeeds();
    for (probe, case) in CASES_TO_BLESS {
        if Path::new(&scratch.path(case)).exists() {
            scratch.whichgpu(&["probe", "test", "--bless", probe, case]).run().succeeds();
        }
    }
    for answer in answers {
        let mut command = scratch.whichgpu(&answer.args.split(' ').collect::<Vec<_>>());
        let ran = command.current_dir(scratch.path("release")).env("WHICHGPU_CONFIG_DIRS", &answer.config).run();
        let is_the_same = match &answer.json {
            Some(json) => has_all_of(&without_newer_warnings(ran.json()), json),
            None if answer.args.split(' ').next() == Some("env") => {
                answer.stdout.as_ref().is_some_and(|then| has_every_line_of(&ran.stdout, then))
            }
            None => Some(&ran.stdout) == answer.stdout.as_ref(),
        };
        assert!(is_the_same && ran.status == Some(answer.status), "`{}` now gives {ran:?}", answer.args);
    }
}

fn without_newer_warnings(mut report: Value) -> Value {
    let doubts = report["doubts"].as_array().cloned().unwrap_or_default();
    for doubt in doubts.iter().filter(|doubt| NEWER_DOUBTS.iter().any(|code| doubt["code"] == *code)) {
        let message = doubt["message"].as_str().unwrap();
        report["warnings"].as_array_mut().unwrap().retain(|warning| !warning.as_str().unwrap().starts_with(message));
    }
    report
}

/// In the same order. An added line must set another name, or it would undo a released one.
fn has_every_line_of(now: &str, then: &str) -> bool {
    let name = |line: &str| line.split(['=', ' ']).next().map(String::from);
    let released_names: Vec<_> = then.lines().map(name).collect();
    now.lines().filter(|line| released_names.contains(&name(line))).eq(then.lines())
}

/// Equal, but for keys that were added since.
fn has_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| has_all_of(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| has_all_of(now, then))
        }
        _ => now == then,
    }
}
