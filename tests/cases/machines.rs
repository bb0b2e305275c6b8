//! Replays each `tests/machines/NAME.json` as `NAME.toml` says, and captures it again.

use std::path::Path;

use libtest_mimic::Trial;
use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectations {
    run: Vec<Expectation>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Expectation {
    args: Vec<String>,
    status: i32,
    /// Its exact lines.
    stdout: Option<Vec<String>>,
    /// Words on stdout, in order.
    prints: Vec<String>,
    /// Words of the failure, in order.
    stderr: Vec<String>,
    /// A part of each warning; there are no others.
    warnings: Vec<String>,
    /// `vendor arch[/chip] state address` for each GPU of the report.
    gpus: Option<Vec<String>>,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (group, check) in [("machine", gets_its_right_answers as fn(&Path)), ("recaptured", survives_being_captured)] {
        for recording in recordings() {
            trials.push(Trial::test(format!("{group}::{}", recording.file_stem().unwrap().display()), move || {
                check(&recording);
                Ok(())
            }));
        }
    }
    trials
}

fn gets_its_right_answers(recording: &Path) {
    let scratch = Scratch::new();
    let expectations: Expectations =
        toml::from_slice(&std::fs::read(recording.with_extension("toml")).unwrap()).unwrap();
    assert!(!expectations.run.is_empty(), "it expects nothing");
    for expected in expectations.run {
        let replay =
            |more: &[&str]| scratch.whichgpu(&words(&expected.args)).arg("--from").arg(recording).args(more).run();
        let ran = replay(&[]);
        let context = format!("{:?} gave {ran:?}", expected.args);
        assert_eq!(ran.status, Some(expected.status), "{context}");
        assert!(expected.stdout.as_ref().is_none_or(|lines| ran.stdout.lines().eq(words(lines))), "{context}");
        assert_in_order(&ran.stdout, &words(&expected.prints));
        assert_in_order(&ran.stderr, &words(&expected.stderr));
        let (warnings, others): (Vec<&str>, Vec<&str>) =
            ran.stderr.lines().partition(|line| line.starts_with("whichgpu: warning: "));
        assert_eq!(warnings.len(), expected.warnings.len(), "{context}");
        assert_in_order(&ran.stderr, &words(&expected.warnings));
        // A verdict is data, whatever its status.
        let is_a_verdict = expected.args.first().is_some_and(|command| command == "check") && !ran.stdout.is_empty();
        assert_eq!(others.is_empty(), expected.status == 0 || is_a_verdict, "{context}");
        if let Some(gpus) = &expected.gpus {
            let report = replay(&["--json"]).json();
            assert_eq!(report["gpus"].as_array().unwrap().iter().map(summary).collect::<Vec<_>>(), *gpus, "{context}");
        }
    }
}

fn survives_being_captured(recording: &Path) {
    let scratch = Scratch::new();
    let recording = recording.to_str().unwrap();
    let copy = scratch.write("copy.json", scratch.whichgpu(&["capture", "--from", recording]).run().succeeds().stdout);
    let [before, after] = [recording, &copy].map(|file| scratch.whichgpu(&["--from", file]).run());
    // A cure or a slice may name a UUID, which the copy disguises.
    let told = |text: &str| {
        let words = text.split([' ', '=']).filter(|word| !word.starts_with("GPU-") && !word.starts_with("MIG-"));
        Vec::from_iter(words.map(String::from))
    };
    assert_eq!(
        (before.status, told(&before.stdout), told(&before.stderr)),
        (after.status, told(&after.stdout), told(&after.stderr))
    );
}

fn words(list: &[String]) -> Vec<&str> {
    list.iter().map(String::as_str).collect()
}

fn summary(gpu: &serde_json::Value) -> String {
    let [vendor, arch, chip, state, pci] =
        ["vendor", "arch", "chip", "state", "pci"].map(|key| gpu[key].as_str().unwrap_or("-"));
    format!("{vendor} {arch}{} {state} {pci}", if chip == arch { String::new() } else { format!("/{chip}") })
}
