//! The names of users and hosts, which are replaced wherever they stand and not only where a pattern fits.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use regex::{Regex, RegexBuilder};
use whichgpu_core::{limits, text};

use super::numbers;
use super::rule::{Disguise, Redaction};
use crate::Machine;
use crate::recording::Recording;

/// These name nobody: Python's logger calls itself root, a packager is `build`, and the last three begin our disguises.
const COMMON_WORDS: [&str; 6] = ["root", "localhost", "build", "user", "host", "serial"];
/// In an account such as `gpu-ci`, these are no half of a person's name, and every tool prints them.
const COMMON_PARTS: [&str; 7] = ["gpu", "amd", "nvidia", "intel", "cuda", "rocm", "hip"];
/// The most characters that a host's full name can have.
const LONGEST_WORD: usize = 255;
/// The shortest part of a user's name that is replaced. An initial would also be found in `0x1f` and `gfx90a`.
pub const SHORTEST_PART: usize = 3;
/// After a host's name: perhaps an interface's, as in `-ib0`, and then labels of which the last is no number.
const DOMAIN: &str = r"(?:(?:-[A-Za-z0-9]+)*(?:\.[A-Za-z0-9-]+)*\.[A-Za-z][A-Za-z0-9-]*)?";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Word {
    pub text: String,
    pub disguise: Disguise,
}

/// Which occurrences of a word are taken for the name.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    AnyCase,
    SameCase,
    NumberInProse,
    NumberInPath,
}

impl Word {
    pub fn new(text: &str, disguise: Disguise) -> Self {
        Self { text: text.into(), disguise }
    }

    /// The widest first. The second is for when probes read what the first would replace.
    pub fn reaches(&self) -> [Reach; 2] {
        if numbers::is_number(&self.text) {
            return [Reach::NumberInProse, Reach::NumberInPath];
        }
        [Reach::AnyCase, Reach::SameCase]
    }
}

/// Finds a word, also as a part of `name_builds` or `name2`, and a host with its domain.
pub struct Finder {
    regex: Regex,
    reach: Reach,
}

/// What the rules' variables and files hold.
pub fn of_machine(rules: &[Redaction], machine: &dyn Machine) -> Vec<Word> {
    let mut words = Vec::new();
    for rule in rules {
        let mut values = Vec::from_iter(rule.env.iter().filter_map(|name| machine.variables().get(name)));
        for bytes in rule.files.iter().flat_map(|path| machine.read(path)) {
            values.push(text::normalize(&bytes));
        }
        words.extend(values.iter().map(|value| Word::new(value.trim(), rule.disguise)));
    }
    words
}

/// Each host's name with its domain, as the recording has it. The domain must go too, since other hosts share it.
pub fn full_names_of_hosts(words: &[Word], recording: &mut Recording) -> Result<Vec<Word>> {
    let mut names = BTreeSet::new();
    for word in words.iter().filter(|word| word.disguise == Disguise::Host && is_identifying(word)) {
        let finder = Finder::new(word, Reach::AnyCase)?;
        for text in recording.texts() {
            let found = finder.places(text).into_iter().map(|place| text[place].to_lowercase());
            names.extend(found.filter(|name| name.matches('.').count() > 1));
            check_count(names.len())?;
        }
    }
    Ok(names.into_iter().map(|text| Word { text, disguise: Disguise::Host }).collect())
}

/// No recording is better than one that hides only some of its names.
pub fn check_count(names: usize) -> Result<()> {
    ensure!(
        names <= limits::NAMES_HIDDEN,
        "cannot write the recording: its users or hosts to hide are more than the limit of {}\n\
         hint: `--no-exec` leaves out the tools' output, which may be what names them",
        limits::NAMES_HIDDEN
    );
    Ok(())
}

/// With the parts of each that also appear alone; longest first, because one can hold another.
pub fn with_parts(words: Vec<Word>) -> Vec<Word> {
    let mut all = Vec::new();
    for word in words {
        all.extend(parts(&word));
        all.push(word);
    }
    all.retain(is_identifying);
    all.sort_by(|one, other| other.text.len().cmp(&one.text.len()).then(one.cmp(other)));
    all.dedup();
    all
}

fn parts(whole: &Word) -> Vec<Word> {
    if whole.disguise == Disguise::User {
        // A directory service writes `name@domain`, `DOMAIN\name` or `DOMAIN+name`.
        let (name, domain) = whole.text.split_once('@').unwrap_or((&whole.text, ""));
        let mut parts = vec![Word::new(domain, Disguise::Host)];
        parts.extend(parts_of_user(name).into_iter().map(|part| Word::new(part, Disguise::User)));
        return parts;
    }
    let (first, domain) = whole.text.split_once('.').unwrap_or((&whole.text, ""));
    if whole.disguise == Disguise::Host && domain.contains('.') {
        return vec![Word::new(first, Disguise::Host), Word::new(domain, Disguise::Host)];
    }
    vec![Word::new(first, whole.disguise)]
}

/// Of `maria_nowak2` these are `maria`, `nowak2` and `nowak`, and of `s4412873` also the number.
fn parts_of_user(name: &str) -> Vec<&str> {
    let account = name.rsplit(['\\', '+']).next().unwrap_or(name);
    let mut parts = if account.len() >= SHORTEST_PART { vec![account] } else { Vec::new() };
    for part in name.split(|c: char| !c.is_alphanumeric()) {
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = &part[stem.len()..];
        if numbers::is_long(number) {
            parts.push(number);
        }
        let is_common = COMMON_WORDS.iter().chain(&COMMON_PARTS).any(|common| common.eq_ignore_ascii_case(stem));
        if stem.is_empty() || is_common || part.len() < SHORTEST_PART {
            continue;
        }
        parts.push(part);
        // The initials in `abc123` would also be found in every other id.
        if stem.len() > SHORTEST_PART {
            parts.push(stem);
        }
    }
    parts
}

/// Whether the word could identify anyone.
fn is_identifying(word: &Word) -> bool {
    if numbers::is_number(&word.text) {
        return word.disguise == Disguise::User && (SHORTEST_PART..=LONGEST_WORD).contains(&word.text.len());
    }
    let is_common = COMMON_WORDS.iter().any(|common| common.eq_ignore_ascii_case(&word.text));
    !is_common && word.text.contains(char::is_alphabetic) && word.text.len() <= LONGEST_WORD
}

impl Finder {
    pub fn new(word: &Word, reach: Reach) -> Result<Self> {
        let domain = if word.disguise == Disguise::Host { DOMAIN } else { "" };
        let pattern = format!("({}){domain}", regex::escape(&word.text));
        Ok(Self { regex: RegexBuilder::new(&pattern).case_insensitive(reach == Reach::AnyCase).build()?, reach })
    }

    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        for groups in self.regex.captures_iter(text) {
            let Some(word) = groups.get(1) else { continue };
            let (before, word, after) = (&text[..word.start()], word.as_str(), &text[word.end()..]);
            let is_the_name = match self.reach {
                Reach::AnyCase | Reach::SameCase => stands_apart(before, word, after),
                Reach::NumberInProse => numbers::is_name_in_prose(before, word, after),
                Reach::NumberInPath => numbers::is_name_in_path(before, word, after),
            };
            if is_the_name {
                places.push(groups.get_match().range());
            }
        }
        places
    }
}

fn stands_apart(before: &str, word: &str, after: &str) -> bool {
    !run_together(before.chars().next_back(), word.chars().next())
        && !run_together(word.chars().next_back(), after.chars().next())
}

/// `al` is no part of `all`, nor `node1` of `node17`, but it is one of `alBuilds`.
fn run_together(one: Option<char>, other: Option<char>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return false };
    let is_camel_case = one.is_lowercase() && other.is_uppercase();
    (one.is_alphabetic() && other.is_alphabetic() && !is_camel_case) || (one.is_numeric() && other.is_numeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(word: &str, disguise: Disguise, text: &str) -> Vec<String> {
        let finder = Finder::new(&Word::new(word, disguise), Reach::AnyCase).unwrap();
        finder.places(text).into_iter().map(|place| text[place].into()).collect()
    }

    #[test]
    fn an_initial_is_no_name() {
        let words = with_parts(vec![Word::new("john.x.smith", Disguise::User)]);
        assert_eq!(Vec::from_iter(words.iter().map(|word| &word.text)), ["john.x.smith", "smith", "john"]);
    }

    #[test]
    fn a_name_is_found_in_any_case_and_beside_anything_but_its_own_kind() {
        assert_eq!(found("al", Disguise::User, "all AL_builds tmp-al2 /al.txt total"), ["AL", "al", "al"]);
        assert_eq!(found("node1", Disguise::Host, "node17 NODE1: node1.lab.example."), ["NODE1", "node1.lab.example"]);
    }
}
