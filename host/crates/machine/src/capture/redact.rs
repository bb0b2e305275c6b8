//! Replaces what identifies a machine or a person, the same way wherever it occurs. What to look
//! for is the policy's business.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::ops::Range;

use anyhow::Result;
use regex::Regex;

use super::rule::{Disguise, Redaction};
use super::words::{Finder, SHORTEST_PART, Word, check_count};
use crate::recording::Recording;

pub struct Redactor {
    rules: Vec<(Regex, Disguise)>,
    /// A random key that is never stored, so that no one can undo the replacement.
    key: RandomState,
    /// The names that were replaced, each with its number: 2 for `user2`.
    names: BTreeMap<Disguise, BTreeMap<String, usize>>,
}

impl Redactor {
    pub fn new(rules: &[Redaction]) -> Result<Self> {
        let rules = rules.iter().map(|rule| Ok((rule.regex()?, rule.disguise))).collect::<Result<_>>()?;
        Ok(Self { rules, key: RandomState::new(), names: BTreeMap::new() })
    }

    pub fn replace_patterns(&mut self, text: &mut String) {
        let mut places = Vec::new();
        for (regex, disguise) in &self.rules {
            for groups in regex.captures_iter(text) {
                places.extend(groups.iter().skip(1).flatten().map(|group| (group.range(), *disguise)));
            }
        }
        places.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        self.replace(text, places, None);
    }

    /// Adds what the patterns make of each word: in the host `lab-gpu-01`, one takes `01` for a UUID.
    pub fn with_changed_spellings(&mut self, words: Vec<Word>) -> Vec<Word> {
        let mut all = Vec::new();
        for word in words {
            let mut changed = word.text.clone();
            self.replace_patterns(&mut changed);
            if changed != word.text {
                all.push(Word { text: changed, disguise: word.disguise });
            }
            all.push(word);
        }
        all
    }

    /// The users and hosts that the patterns found, which may also stand elsewhere.
    pub fn learnt_words(&self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for (&disguise, names) in &self.names {
            if disguise == Disguise::Serial {
                continue;
            }
            check_count(names.len())?;
            words.extend(names.keys().filter(|name| name.len() >= SHORTEST_PART).map(|name| Word::new(name, disguise)));
        }
        Ok(words)
    }

    /// None if the word does not occur.
    pub fn without_word(&mut self, recording: &Recording, word: &Word, finder: &Finder) -> Option<Recording> {
        let mut disguised = recording.clone();
        let mut occurred = false;
        for text in disguised.texts() {
            let places = Vec::from_iter(finder.places(text).into_iter().map(|place| (place, word.disguise)));
            occurred |= !places.is_empty();
            self.replace(text, places, Some(&word.text));
        }
        occurred.then_some(disguised)
    }

    /// In one pass, so that a second rule never disguises a disguise. All `places` stand for `word`, if there is one.
    fn replace(&mut self, text: &mut String, places: Vec<(Range<usize>, Disguise)>, word: Option<&str>) {
        if places.is_empty() {
            return;
        }
        let (mut result, mut done) = (String::with_capacity(text.len()), 0);
        for (range, disguise) in places {
            if range.start >= done {
                let secret = word.unwrap_or(&text[range.clone()]);
                result.extend([&text[done..range.start], &self.disguise(secret, disguise)]);
                done = range.end;
            }
        }
        *text = result + &text[done..];
    }

    fn disguise(&mut self, secret: &str, disguise: Disguise) -> String {
        let label = match disguise {
            Disguise::Uuid => return self.scramble(secret),
            Disguise::HexId => return self.scramble_id(secret, 16),
            Disguise::DecimalId => {
                return u64::from_str_radix(&self.scramble_id(secret, 10), 16).unwrap_or(0).to_string();
            }
            Disguise::Nothing => return String::new(),
            Disguise::Serial => "serial",
            Disguise::User => "user",
            Disguise::Host => "host",
        };
        let numbers = self.names.entry(disguise).or_default();
        let next = numbers.len() + 1;
        format!("{label}{}", numbers.entry(secret.into()).or_insert(next))
    }

    /// The scrambled number, in hex.
    fn scramble_id(&self, secret: &str, radix: u32) -> String {
        match u64::from_str_radix(secret, radix) {
            // 0 means "no id", and must go on meaning it.
            Ok(0) | Err(_) => "0".into(),
            Ok(id) => self.scramble(&format!("{id:016x}")),
        }
    }

    /// Shifts each hex digit by a keyed hash of those before it, so that a mask's prefix of a UUID
    /// stays a prefix of it, and of no other.
    fn scramble(&self, secret: &str) -> String {
        let mut before = self.key.build_hasher();
        let is_upper_case = secret.contains(|c: char| c.is_ascii_uppercase());
        let digits = if is_upper_case { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
        let mut scrambled = String::new();
        for c in secret.chars() {
            if let Some(digit) = c.to_digit(16) {
                scrambled.push(digits[(digit as usize + (before.finish() % 16) as usize) % 16].into());
                before.write_u32(digit);
            } else {
                scrambled.push(c);
            }
        }
        scrambled
    }
}
