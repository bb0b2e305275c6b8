//! A user's home folder. It can lie anywhere, as `/gpfs/home3/name` does, so no pattern finds every one. In a
//! container it is also all that names the user.

use anyhow::Result;
use regex::{Captures, Regex, RegexBuilder};

use super::rule::{Disguise, Redaction};
use super::words::Word;
use crate::Machine;
use crate::recording::Recording;

/// A path of only these names nobody. Containers and services are given such homes.
const COMMON_FOLDERS: &str = "app bin data dev empty etc home lib local mnt nonexistent null opt proc root run sbin \
                              scratch srv sys temp tmp user users usr var work workspace www";
/// Linux's `PATH_MAX`.
const LONGEST_PATH: usize = 4096;

pub struct Home {
    pub path: String,
    pub user: Word,
    spellings: Regex,
}

/// The homes that the rules' variables hold; longest first, because one can hold another.
pub fn of_machine(rules: &[Redaction], machine: &dyn Machine) -> Result<Vec<Home>> {
    let mut homes = Vec::new();
    for name in rules.iter().flat_map(|rule| &rule.homes) {
        if let Some(home) = Home::at(machine.variables().get(name).unwrap_or_default())? {
            homes.push(home);
        }
    }
    homes.sort_by_key(|home| std::cmp::Reverse(home.path.len()));
    Ok(homes)
}

impl Home {
    /// None if the path names nobody.
    fn at(path: String) -> Result<Option<Self>> {
        if path.len() > LONGEST_PATH {
            return Ok(None);
        }
        let parts = Vec::from_iter(path.trim().split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")));
        let Some(name) = parts.iter().rfind(|part| !is_common(part)) else { return Ok(None) };
        let user = Word::new(name, Disguise::User);

        // JSON doubles a backslash, and Windows takes either slash.
        let mut pattern = Vec::from_iter(parts.iter().copied().map(regex::escape)).join(r"[/\\]+");
        if !is_drive(parts[0]) {
            pattern.insert_str(0, r"(?:\\*/|\\+)");
        }
        if parts.len() == 1 {
            // `/1000` is no folder in `512/1000`.
            pattern.insert_str(0, r"\B");
        }
        // The group is the rest of a longer name, which is someone else's.
        pattern += r"(\.?[\w-])?";
        let spellings = RegexBuilder::new(&pattern).case_insensitive(true).build()?;
        Ok(Some(Self { path, user, spellings }))
    }

    /// None if the folder does not occur.
    pub fn left_out_of(&self, recording: &Recording) -> Option<Recording> {
        let mut disguised = recording.clone();
        let mut occurred = false;
        for text in disguised.texts() {
            let changed = self.spellings.replace_all(text, disguise).into_owned();
            occurred |= changed != *text;
            *text = changed;
        }
        occurred.then_some(disguised)
    }
}

fn disguise(found: &Captures) -> String {
    if found.get(1).is_some() { found[0].into() } else { "~".into() }
}

fn is_common(part: &str) -> bool {
    is_drive(part) || part.starts_with('.') || COMMON_FOLDERS.split(' ').any(|common| common.eq_ignore_ascii_case(part))
}

fn is_drive(part: &str) -> bool {
    part.len() == 2 && part.ends_with(':')
}
