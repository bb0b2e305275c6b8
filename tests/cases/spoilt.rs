//! The law: spoil any one piece of a recording, and the answer stays, gains a warning or becomes status 3.

use std::path::Path;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::*;

/// A further pattern of recordings to hold to the law.
const MORE_RECORDINGS: &str = "WHICHGPU_MORE_RECORDINGS";
const COULD_NOT_TELL: i32 = 3;

/// Something in a recording, by its JSON pointer, and what is put there.
struct Damage {
    place: String,
    value: Value,
}

pub fn trials() -> Vec<Trial> {
    let patterns = [machine("*")].into_iter().chain(std::env::var(MORE_RECORDINGS));
    let recordings = patterns.flat_map(|pattern| {
        let paths = Vec::from_iter(glob::glob(&pattern).unwrap().map(Result::unwrap));
        assert!(!paths.is_empty(), "{pattern} matches no recording");
        paths
    });
    let trial = |recording: std::path::PathBuf| {
        let name = recording.strip_prefix(repository("tests/machines")).unwrap_or(&recording).with_extension("");
        Trial::test(format!("spoilt::{}", name.display()), move || {
            is_never_silently_wrong(&recording);
            Ok(())
        })
    };
    recordings.map(trial).collect()
}

fn is_never_silently_wrong(path: &Path) {
    let scratch = Scratch::new();
    // It keeps what the policy reads, which is all that could matter.
    let sound = scratch.whichgpu(&["capture", "--from", path.to_str().unwrap()]).run().succeeds().json();
    let ask = |recording: &Value| {
        scratch.whichgpu(&["arch", "--from", &scratch.write("copy.json", recording.to_string())]).run()
    };
    let before = ask(&sound);

    let mut breaches = Vec::new();
    for Damage { place, value } in damages(&sound) {
        let mut spoilt = sound.clone();
        *spoilt.pointer_mut(&place).unwrap() = value.clone();
        let after = ask(&spoilt);
        let stays = (after.status, &after.stdout) == (before.status, &before.stdout);
        let warns = after.stderr.lines().any(|line| line.contains("warning:") && !before.stderr.contains(line));
        if !(stays || warns || after.status == Some(COULD_NOT_TELL)) {
            breaches.push(format!("{place} = {value:.200} gives {after:?}"));
        }
    }
    assert!(breaches.is_empty(), "the sound recording gives {before:?}, but\n{}", breaches.join("\n"));
}

fn damages(recording: &Value) -> Vec<Damage> {
    let unreadable = json!({"error": "Input/output error", "denied": false});
    let denied = json!({"error": "Permission denied", "denied": true});
    let mut damages = Vec::new();
    let mut add = |place: String, values: Vec<Value>| {
        damages.extend(values.into_iter().map(|value| Damage { place: place.clone(), value }));
    };
    for (place, text) in entries(recording, "files") {
        let shortened = text.as_str().into_iter().flat_map(cuts).map(Value::from);
        add(place, [unreadable.clone(), denied.clone()].into_iter().chain(shortened).collect());
    }
    for (place, _) in entries(recording, "folders") {
        add(place, vec![unreadable.clone(), denied.clone()]);
    }
    for (number, command) in recording["commands"].as_array().into_iter().flatten().enumerate() {
        let printed = command["result"]["finished"]["stdout"].as_str().unwrap_or_default();
        let finished = |stdout: &str, status: Option<i32>| json!({"finished": {"stdout": stdout, "status": status}});
        let mut results =
            vec![json!({"timed-out": 10.0}), json!("not-found"), finished("", Some(0)), finished("", Some(1))];
        results.extend(cuts(printed).into_iter().flat_map(|part| [finished(part, Some(0)), finished(part, None)]));
        add(format!("/commands/{number}/result"), results);
    }
    damages
}

fn entries<'a>(recording: &'a Value, key: &'a str) -> impl Iterator<Item = (String, &'a Value)> {
    let entries = recording[key].as_object().into_iter().flatten();
    entries.map(move |(path, value)| (format!("/{key}/{}", path.replace('~', "~0").replace('/', "~1")), value))
}

/// Nothing of it, its first half, and its first half to the end of a line.
fn cuts(text: &str) -> Vec<&str> {
    let half = &text[..text.floor_char_boundary(text.len() / 2)];
    let mut cuts = vec!["", half.trim_end_matches(|c| c != '\n'), half];
    cuts.dedup();
    cuts
}
