//! Changes what a probe is shown: mostly a text, and sometimes how the tool ended or which files there are.
//! Settings come from the policy and not from the machine, so they stay.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use whichgpu_core::model::{Access, Evidence, ReadError};

use super::{text, values};
use crate::guide::Guide;

const STATUSES: [Option<i32>; 8] = [None, Some(0), Some(0), Some(1), Some(2), Some(127), Some(255), Some(-1)];
const MOST_MISSPELLINGS: usize = 24;
const ACCESSES: [Access; 3] = [Access::Present, Access::Missing, Access::Denied];

/// The texts that the fuzzer may change. An empty stdout counts only if the probe seems to read nothing else.
pub fn texts(evidence: &mut Evidence) -> Vec<&mut String> {
    let Evidence { stdout, stderr, files, env, links, .. } = evidence;
    let mut texts = Vec::new();
    if !stdout.is_empty() || (files.is_empty() && env.is_empty()) {
        texts.push(stdout);
    }
    if !stderr.is_empty() {
        texts.push(stderr);
    }
    texts.extend(files.values_mut().flatten().chain(env.values_mut()));
    texts.extend(links.values_mut().filter(|target| !target.is_empty()));
    texts
}

pub fn all_texts(evidence: &Evidence) -> String {
    Vec::from_iter(texts(&mut evidence.clone()).into_iter().map(std::mem::take)).join("\n")
}

pub fn change(evidence: &mut Evidence, donor: &Evidence, guide: &Guide, random: &mut Rng) {
    let has_files = !evidence.files.is_empty() || !evidence.links.is_empty();
    match random.u8(..32) {
        0 => {
            let compared = match guide.comparison(random) {
                Some((_, wanted)) if random.bool() => Some(wanted as i32),
                _ => None,
            };
            evidence.status = compared.or(STATUSES[random.usize(..STATUSES.len())]);
            evidence.is_saved_output = evidence.status.is_none() && random.bool();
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
            _ => _ = evidence.files.insert(path.clone(), theirs.clone()),
        }
    }
    evidence.links.extend(donor.links.clone());
    evidence.env.extend(donor.env.clone());
    evidence.status = evidence.status.or(donor.status);
    if evidence.stderr.is_empty() {
        evidence.stderr.clone_from(&donor.stderr);
    }
}

/// Sets the fields in one place: a record, or a folder whose files have one value each. `random` alone decides where.
pub fn with_fields(evidence: &Evidence, fields: &[(&str, String)], random: &mut Rng) -> Evidence {
    let mut changed = evidence.clone();
    match (random.choice(&evidence.files), evidence.stdout.as_str()) {
        (Some((path, Ok(old))), "") if old.trim().contains(['\n', ' ', '=']) => {
            changed.files.insert(path.clone(), Ok(text::with_fields(old, fields, random)));
        }
        (Some((path, _)), "") => {
            changed.files.extend(fields.iter().map(|(name, value)| (beside(path, name), Ok(format!("{value}\n")))));
        }
        (_, stdout) => changed.stdout = text::with_fields(stdout, fields, random),
    }
    changed
}

fn folder_of(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}

/// The path of a file named `word` in the folder of `path`. A word that is a whole path stays as it is.
fn beside(path: &str, word: &str) -> String {
    match word.strip_prefix('/') {
        Some(rest) if rest.contains('/') => word.into(),
        name => [folder_of(path), name.unwrap_or(word)].concat(),
    }
}

pub fn misspellings(evidence: &Evidence, words: &[String]) -> Vec<Evidence> {
    let mut all = all_texts(evidence);
    let mut present = Vec::from_iter(words.iter().map(|word| word.trim()));
    present.retain(|word| word.len() > 1 && word.contains(char::is_alphabetic) && all.contains(word));
    present.sort_by_key(|word| Reverse(word.len()));
    let mut variants = Vec::new();
    for word in present.into_iter().take(MOST_MISSPELLINGS) {
        // Longer words are taken out first, so that a word which is only a part of one is passed over.
        if all.contains(word) {
            all = all.replace(word, "\n");
            // Only the last letter changes, so that the word keeps its place in a sorted list.
            let mut misspelt = word.to_owned();
            if let Some(last) = word.rfind(|c: char| c.is_ascii_alphabetic()) {
                misspelt.replace_range(last..=last, if word[last..].starts_with(['q', 'Q']) { "z" } else { "q" });
            }
            let mut variant = evidence.clone();
            for text in texts(&mut variant) {
                *text = text.replace(word, &misspelt);
            }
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
    let path = match random.choice(evidence.devices.keys()) {
        Some(known) if random.bool() => known.clone(),
        _ => guide.word(random).into(),
    };
    match random.choice(ACCESSES) {
        Some(access) if random.u8(..4) > 0 => evidence.devices.insert(path, access),
        _ => evidence.devices.remove(&path),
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
        3 | 4 => _ = files.insert(path, Err(ReadError::denied())),
        5 => _ = files.insert(path, Err(ReadError { error: "input/output error".into(), denied: false })),
        6 => _ = files.insert(path, Ok(String::new())),
        7 if let Some((path, text)) = random.choice(&donor.files) => _ = files.insert(path.clone(), text.clone()),
        7 => {}
        8 | 9 => {
            let new_folder = text::change(folder, "", guide, random).replace('\n', "");
            for (own, text) in files.clone() {
                if let Some(name) = own.strip_prefix(folder) {
                    files.insert([&new_folder, name].concat(), text);
                }
            }
        }
        10 => _ = evidence.links.insert(beside(&path, guide.word(random)), values::value("", guide, random)),
        _ => _ = files.insert(beside(&path, guide.word(random)), Ok(values::value("", guide, random) + "\n")),
    }
}

fn remove_one<T>(entries: &mut BTreeMap<String, T>, random: &mut Rng) {
    if let Some(key) = random.choice(entries.keys()).cloned() {
        entries.remove(&key);
    }
}
