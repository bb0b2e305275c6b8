//! Changes what a probe is shown: mostly a text, and sometimes how the tool ended or which files there are.
//! Settings come from the policy and not from the machine, so they stay.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use whichgpu_core::model::evidence::{Access, Evidence, ReadError};

use super::{text, values};
use crate::guide::Guide;
use crate::instrument::looks_like_label;

const STATUSES: [Option<i32>; 8] = [None, Some(0), Some(0), Some(1), Some(2), Some(127), Some(255), Some(-1)];
const MOST_MISSPELLINGS: usize = 24;
const ACCESSES: [Access; 3] = [Access::Present, Access::Missing, Access::Denied];

/// The texts that a fuzzer may change.
pub fn texts(evidence: &mut Evidence) -> Vec<&mut String> {
    let Evidence { stdout, stderr, files, env, links, .. } = evidence;
    let has_stdout = !stdout.is_empty() || (files.is_empty() && env.is_empty());
    let streams = [has_stdout.then_some(stdout), Some(stderr).filter(|text| !text.is_empty())];
    let targets = links.values_mut().filter(|target| !target.is_empty());
    streams.into_iter().flatten().chain(files.values_mut().flatten()).chain(env.values_mut()).chain(targets).collect()
}

pub fn change(evidence: &mut Evidence, donor: &Evidence, guide: &Guide, random: &mut Rng) {
    let has_files = !evidence.files.is_empty() || !evidence.links.is_empty();
    match random.u8(..32) {
        0 => {
            let compared = guide.comparison(random).filter(|_| random.bool()).map(|(_, wanted)| wanted as i32);
            evidence.status = compared.or(STATUSES[random.usize(..STATUSES.len())]);
        }
        1 | 2 => change_stderr(evidence, donor, guide, random),
        3 if random.bool() => change_device(evidence, guide, random),
        3 => change_variable(evidence, guide, random),
        4..12 if has_files => change_files(evidence, donor, guide, random),
        _ => {
            let borrowed = random.choice(donor.files.values().flatten().collect::<Vec<_>>()).unwrap_or(&donor.stdout);
            match random.choice(texts(evidence)) {
                Some(target) => *target = text::change(target, borrowed, guide, random),
                None => evidence.files = donor.files.clone(),
            }
        }
    }
}

pub fn combine(evidence: &mut Evidence, donor: &Evidence, random: &mut Rng) {
    evidence.stdout = text::combine(&evidence.stdout, &donor.stdout, random);
    for (path, theirs) in &donor.files {
        match (evidence.files.get_mut(path), theirs) {
            (Some(Ok(own)), Ok(theirs)) if own.lines().count() > 1 => *own = text::combine(own, theirs, random),
            (Some(_), _) if random.bool() => {}
            _ => drop(evidence.files.insert(path.clone(), theirs.clone())),
        }
    }
    evidence.links.extend(donor.links.clone());
    evidence.env.extend(donor.env.clone());
    evidence.status = evidence.status.or(donor.status);
    if evidence.stderr.is_empty() {
        evidence.stderr.clone_from(&donor.stderr);
    }
}

/// The words that the module has looked for, and that no text holds.
pub fn missing_labels<'a>(evidence: &Evidence, guide: &Guide<'a>) -> Vec<&'a str> {
    let all = all_texts(evidence);
    guide.reached_words.iter().copied().filter(|word| looks_like_label(word) && !all.contains(word)).collect()
}

/// All in one place: a record, or a folder whose files have one value each. Where depends on `random` alone.
pub fn with_fields(evidence: &Evidence, fields: &[(&str, String)], random: &mut Rng) -> Evidence {
    let mut changed = evidence.clone();
    let file = random.choice(&evidence.files).filter(|_| evidence.stdout.is_empty());
    match file {
        None => changed.stdout = text::with_fields(&evidence.stdout, fields, random),
        Some((path, Ok(old))) if old.trim().contains(['\n', ' ', '=']) => {
            changed.files.insert(path.clone(), Ok(text::with_fields(old, fields, random)));
        }
        Some((path, _)) => {
            changed.files.extend(fields.iter().map(|(name, value)| (beside(path, name), Ok(format!("{value}\n")))));
        }
    }
    changed
}

fn all_texts(evidence: &Evidence) -> String {
    Vec::from_iter(texts(&mut evidence.clone()).into_iter().map(std::mem::take)).join("\n")
}

fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// A word that is a whole path stays one.
fn beside(path: &str, word: &str) -> String {
    match word.strip_prefix('/') {
        Some(rest) if rest.contains('/') => word.into(),
        name => [folder_of(path), name.unwrap_or(word)].concat(),
    }
}

pub fn misspellings(evidence: &Evidence, words: &[String]) -> Vec<Evidence> {
    let mut all = all_texts(evidence);
    let is_present = |word: &&str| word.len() > 1 && word.contains(char::is_alphabetic) && all.contains(word);
    let mut present = Vec::from_iter(words.iter().map(|word| word.trim()).filter(is_present));
    present.sort_by_key(|word| Reverse(word.len()));
    let mut variants = Vec::new();
    for word in present.into_iter().take(MOST_MISSPELLINGS) {
        // A word may be there only as a part of a longer one.
        if all.contains(word) {
            all = all.replace(word, "\n");
            // Its last letter, so that it keeps its place in any order.
            let mut misspelt = word.to_owned();
            if let Some(last) = word.rfind(|c: char| c.is_ascii_alphabetic()) {
                misspelt.replace_range(last..=last, if word[last..].starts_with(['q', 'Q']) { "z" } else { "q" });
            }
            let mut variant = evidence.clone();
            texts(&mut variant).into_iter().for_each(|text| *text = text.replace(word, &misspelt));
            variants.push(variant);
        }
    }
    variants
}

fn change_stderr(evidence: &mut Evidence, donor: &Evidence, guide: &Guide, random: &mut Rng) {
    evidence.stderr = match random.u8(..8) {
        0 => String::new(),
        1 => std::mem::take(&mut evidence.stdout),
        2 => donor.stderr.clone(),
        3..6 => guide.word(random).into(),
        _ => text::change(guide.word(random), &donor.stdout, guide, random),
    };
}

fn change_device(evidence: &mut Evidence, guide: &Guide, random: &mut Rng) {
    let known = random.choice(evidence.devices.keys()).filter(|_| random.bool()).cloned();
    let path = known.unwrap_or_else(|| guide.word(random).into());
    match random.choice(ACCESSES).filter(|_| random.u8(..4) > 0) {
        Some(access) => evidence.devices.insert(path, access),
        None => evidence.devices.remove(&path),
    };
}

fn change_variable(evidence: &mut Evidence, guide: &Guide, random: &mut Rng) {
    let name = guide.word(random);
    let is_a_name = !name.is_empty() && name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    if is_a_name {
        evidence.env.insert(name.into(), values::value("", guide, random));
    } else {
        remove_one(&mut evidence.env, random);
    }
}

fn change_files(evidence: &mut Evidence, donor: &Evidence, guide: &Guide, random: &mut Rng) {
    let paths = Vec::from_iter(evidence.files.keys().chain(evidence.links.keys()));
    let path = random.choice(paths).cloned().unwrap_or_default();
    let folder = folder_of(&path);
    let files = &mut evidence.files;
    match random.u8(..16) {
        0 => remove_one(files, random),
        1 => remove_one(&mut evidence.links, random),
        2 => files.retain(|own, _| !own.starts_with(folder)),
        3 | 4 => drop(files.insert(path, Err(ReadError::denied()))),
        5 => drop(files.insert(path, Err(ReadError { error: "input/output error".into(), denied: false }))),
        6 => drop(files.insert(path, Ok(String::new()))),
        7 => files.extend(random.choice(&donor.files).map(|(path, text)| (path.clone(), text.clone()))),
        8 | 9 => {
            let renamed = text::change(folder, "", guide, random).replace('\n', "");
            let moved = |own: &String| Some([&renamed, own.strip_prefix(folder)?].concat());
            files.extend(Vec::from_iter(files.iter().filter_map(|(own, text)| Some((moved(own)?, text.clone())))));
        }
        10 => drop(evidence.links.insert(beside(&path, guide.word(random)), values::value("", guide, random))),
        _ => drop(files.insert(beside(&path, guide.word(random)), Ok(values::value("", guide, random) + "\n"))),
    }
}

fn remove_one<T>(entries: &mut BTreeMap<String, T>, random: &mut Rng) {
    if let Some(key) = random.choice(entries.keys()).cloned() {
        entries.remove(&key);
    }
}
