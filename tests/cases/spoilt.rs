//! The law: spoil any one piece of a recording, and the answer stays, gains a warning or becomes status 3. A build
//! that did not run does not become one that runs in silence.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::*;

/// A further pattern of recordings to hold to the law.
const MORE_RECORDINGS: &str = "WHICHGPU_MORE_RECORDINGS";
const COULD_NOT_TELL: i32 = 3;

/// Too new and too old for most machines, so that a driver's or a runtime's version decides a verdict.
const TOOLKITS: [(&str, [&str; 2]); 2] = [("sm_", ["cuda-13.5", "cuda-12.8"]), ("gfx", ["rocm-5.0", "rocm-7.0"])];

/// Something in a recording, by its JSON pointer, and what is put there. None takes it out.
struct Damage {
    place: String,
    value: Option<Value>,
}

pub fn trials() -> Vec<Trial> {
    let mut recordings = recordings();
    if let Ok(pattern) = std::env::var(MORE_RECORDINGS) {
        let more = Vec::from_iter(glob::glob(&pattern).unwrap().map(Result::unwrap));
        assert!(!more.is_empty(), "{pattern} matches no recording");
        recordings.extend(more);
    }
    let mut trials = Vec::new();
    for recording in recordings {
        let name = recording.strip_prefix(repository("tests/machines")).unwrap_or(&recording).with_extension("");
        trials.push(Trial::test(format!("spoilt::{}", name.display()), move || {
            is_never_silently_wrong(&recording);
            Ok(())
        }));
    }
    trials
}

fn is_never_silently_wrong(path: &Path) {
    let scratch = Scratch::new();
    // It keeps what the policy reads, which is all that could matter.
    let sound = scratch.whichgpu(&["capture", "--from", path.to_str().unwrap()]).run().succeeds().json();
    let copy = scratch.write("copy.json", sound.to_string());
    let ask = |words: &[String]| scratch.whichgpu(&["--from", &copy]).args(words).run();
    let report = ask(&["--json".into()]).json();
    let questions = questions(&report, ask);
    let answers = Vec::from_iter(questions.iter().map(|words| ask(words)));

    let mut breaches = Vec::new();
    for damage in damages(&sound) {
        scratch.write("copy.json", damage.done_to(&sound).to_string());
        for (words, before) in questions.iter().zip(&answers) {
            let after = ask(words);
            let stays = match words[0].as_str() {
                "arch" if words.len() == 1 => (after.status, &after.stdout) == (before.status, &before.stdout),
                _ => after.status == Some(1),
            };
            let warns = after.stderr.lines().any(|line| line.contains("warning:") && !before.stderr.contains(line));
            // Many healthy machines lack the tool, which alone shows some faults.
            let lacks_the_tool = words.contains(&"--usable".into()) && damage.value == Some(json!("not-found"));
            let excused =
                || lacks_the_tool || damage.gives_a_gpu_to_another_job(&report, &ask(&["--json".into()]).json());
            if !(stays || warns || after.status == Some(COULD_NOT_TELL) || excused()) {
                let Damage { place, value } = &damage;
                breaches
                    .push(format!("{words:?} gives {before:?}, but with {place} = {:.200} {after:?}", json!(value)));
            }
        }
    }
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}

/// `arch`, and then what surely gets a no on the sound machine: `check`, `pick` and `arch --usable`.
fn questions(report: &Value, ask: impl Fn(&[String]) -> Ran) -> Vec<Vec<String>> {
    let archs = BTreeSet::from_iter(report["gpus"].as_array().unwrap().iter().filter_map(|gpu| gpu["arch"].as_str()));
    let mut builds = Vec::new();
    for arch in archs {
        let Some((_, toolkits)) = TOOLKITS.iter().find(|(prefix, _)| arch.starts_with(prefix)) else { continue };
        builds.push((arch, None));
        builds.extend(toolkits.map(|toolkit| (arch, Some(toolkit))));
    }
    let (mut questions, mut pick) = (vec![vec!["arch".to_owned()]], vec!["pick".to_owned()]);
    let usable = vec!["arch".to_owned(), "--usable".to_owned()];
    let none_is_usable = ask(&usable).status == Some(1);
    for (arch, toolkit) in builds {
        let mut check = vec!["check".to_owned(), format!("--targets={arch}")];
        let mut candidate = format!("build={arch}");
        if let Some(toolkit) = toolkit {
            check.push(format!("--toolkit={toolkit}"));
            candidate += &format!("@{toolkit}");
        }
        if ask(&["pick".into(), candidate.clone()]).status == Some(1) {
            pick.push(candidate);
        }
        // One `pick` tries all its builds. Each `check` is a run of its own, so the first must do.
        if questions.len() == 1 && ask(&check).status == Some(1) {
            questions.push(check);
        }
    }
    if pick.len() > 1 {
        questions.push(pick);
    }
    if none_is_usable {
        questions.push(usable);
    }
    questions
}

impl Damage {
    fn done_to(&self, sound: &Value) -> Value {
        let mut spoilt = sound.clone();
        match &self.value {
            Some(value) => *spoilt.pointer_mut(&self.place).unwrap() = value.clone(),
            None => {
                let (table, key) = self.place.rsplit_once('/').unwrap();
                let table = spoilt.pointer_mut(table).unwrap().as_object_mut().unwrap();
                table.remove(&key.replace("~1", "/").replace("~0", "~")).unwrap();
            }
        }
        spoilt
    }

    /// Without one GPU's device, or with its KFD node denied, a recording is that of a job which has been given the
    /// other GPUs. Such a job is healthy, and its answer is a card that it can use, or that it has none.
    fn gives_a_gpu_to_another_job(&self, sound: &Value, spoilt: &Value) -> bool {
        let is_denied = self.value.as_ref().is_some_and(|value| value["denied"] == true);
        let denies_a_node = is_denied && self.place.contains("~1topology~1nodes~1");
        let device = self.place.trim_end_matches(|c: char| c.is_ascii_digit());
        let takes_a_device = ["/devices/~1dev~1dri~1renderD", "/devices/~1dev~1nvidia"].contains(&device);
        if !takes_a_device && !denies_a_node {
            return false;
        }
        let unreachable = |report: &Value| {
            Vec::from_iter(report["gpus"].as_array().unwrap().iter().map(|gpu| gpu["state"] == "unreachable"))
        };
        match spoilt["primary"].as_u64().map(|position| &spoilt["gpus"][position as usize]) {
            Some(gpu) => {
                gpu["state"] == "usable" && gpu["kind"] == "discrete" && unreachable(spoilt) != unreachable(sound)
            }
            None => takes_a_device,
        }
    }
}

fn damages(recording: &Value) -> Vec<Damage> {
    let unreadable = json!({"error": "Input/output error", "denied": false});
    let denied = json!({"error": "Permission denied", "denied": true});
    let mut damages = Vec::new();
    let mut add = |place: String, values: Vec<Value>| {
        damages.extend(values.into_iter().map(|value| Damage { place: place.clone(), value: Some(value) }));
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
    for (place, _) in entries(recording, "devices") {
        damages.extend([Some(json!("denied")), None].map(|value| Damage { place: place.clone(), value }));
    }
    for (place, target) in entries(recording, "links") {
        let shortened = cuts(target.as_str().unwrap()).into_iter().map(|part| Some(json!(part)));
        damages.extend(shortened.chain([None]).map(|value| Damage { place: place.clone(), value }));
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
