//! A golden case: a folder with `input.txt` or `root/`, an optional `case.toml`, and `expected.json`.
//! A scanner's has `input.bin` and `expected.json`.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use whichgpu_config::files::{read_named, read_toml};
use whichgpu_core::model::evidence::{self, Access, Evidence, ReadError};
use whichgpu_core::toml_file::Version;
use whichgpu_core::variables::Variables;
use whichgpu_core::{limits, text};
use whichgpu_machine::Rooted;
use whichgpu_machine::files::Gatherer;

const INPUT: &str = "input.txt";
const SCANNER_INPUT: &str = "input.bin";
const ROOT: &str = "root";
const ORIGINAL: &str = "original.txt";
const CASE_TOML: &str = "case.toml";
pub(crate) const EXPECTED: &str = "expected.json";
const CASE_PARTS: [&str; 5] = [INPUT, SCANNER_INPUT, ROOT, CASE_TOML, EXPECTED];

const DEEPEST_IN_ROOT: usize = 16;
const LONGEST_NAME_IN_ROOT: usize = 64;

pub(crate) struct Case {
    pub evidence: Evidence,
    pub marks: Option<Marks>,
    /// The laws that do not hold for it, each with the reason.
    pub exempt: BTreeMap<Law, String>,
    /// If it was saved for a broken law, that law and the text before the change.
    pub original: Option<(Law, String)>,
}

/// A kind of harmless change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Law {
    Order,
    Surroundings,
    Cut,
}

/// The ends of a tool's output that its format shows to be there.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Marks {
    Start,
    End,
    Both,
}

impl fmt::Display for Law {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What a plain file or folder cannot hold.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CaseToml {
    version: Version,
    #[serde(skip_serializing_if = "String::is_empty")]
    stderr: String,
    status: Option<i32>,
    marks: Option<Marks>,
    /// The law by which `input.txt` must read as `original.txt` does.
    law: Option<Law>,
    /// Files whose reading is denied.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    denied: Vec<String>,
    /// Files that cannot be read for another reason, each with the error.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unreadable: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "toml::Table::is_empty")]
    settings: toml::Table,
    /// Files by their paths, for those that `root/` cannot hold: Windows allows no `:` in a name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    links: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    devices: BTreeMap<String, Access>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    extra: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    exempt: BTreeMap<Law, String>,
}

/// A folder with only its expectation left is a broken case, not no case.
pub(crate) fn is_case(folder: &Path) -> bool {
    CASE_PARTS.iter().any(|name| folder.join(name).exists())
}

pub(crate) fn is_part_of_case(path: &Path) -> bool {
    CASE_PARTS.iter().chain([&ORIGINAL]).any(|name| path.ends_with(name)) && path.parent().is_some_and(is_case)
}

/// The cases in `folder` at any depth, or `folder` itself if it is one.
pub(crate) fn find(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut cases = Vec::new();
    let mut walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let path = entry.with_context(|| format!("cannot read the cases in {}", folder.display()))?.into_path();
        if is_case(&path) {
            cases.push(path);
            walk.skip_current_dir();
        }
    }
    Ok(cases)
}

pub(crate) fn read_probe_case(case: &Path) -> Result<Case> {
    let existing = |name| Some(case.join(name)).filter(|path| path.exists());
    existing(INPUT)
        .or(existing(ROOT))
        .or(existing(CASE_TOML))
        .with_context(|| format!("{} has neither {INPUT} nor {ROOT}/", case.display()))?;
    let details: CaseToml = existing(CASE_TOML).map(|path| read_toml(&path)?.parse()).transpose()?.unwrap_or_default();
    if let Some((law, _)) = details.exempt.iter().find(|(_, reason)| reason.trim().is_empty()) {
        bail!("{}: say why the case is exempt from the law `{law}`", case.join(CASE_TOML).display());
    }
    let read_text = |path: &Path| anyhow::Ok(text::normalize(&read_named(path, limits::TOOL_OUTPUT)?));
    let original = details.law.map(|law| anyhow::Ok((law, read_text(&case.join(ORIGINAL))?))).transpose()?;
    let mut evidence = match existing(ROOT) {
        Some(root) => Gatherer::new(&Rooted::open(&root, Variables::default())?)
            .read_everything()
            .map_err(|error| anyhow!("{}: {error}", root.display()))?,
        None => Evidence::default(),
    };
    if let Some(path) = existing(INPUT) {
        evidence.stdout = read_text(&path)?;
    }
    evidence.files.extend(details.denied.into_iter().map(|path| (path, Err(ReadError::denied()))));
    evidence
        .files
        .extend(details.unreadable.into_iter().map(|(path, error)| (path, Err(ReadError { error, denied: false }))));
    evidence.files.extend(details.files.into_iter().map(|(path, text)| (path, Ok(text::normalize(text.as_bytes())))));
    evidence.links.extend(details.links);
    let evidence = Evidence {
        stderr: text::normalize(details.stderr.as_bytes()),
        status: details.status,
        env: details.env,
        settings: evidence::settings(&details.settings),
        devices: details.devices,
        extra: details.extra,
        ..evidence
    };
    Ok(Case { evidence, marks: details.marks, exempt: details.exempt, original })
}

pub(crate) fn read_scanner_case(case: &Path) -> Result<Vec<u8>> {
    read_named(&case.join(SCANNER_INPUT), limits::RECORDING)
}

pub(crate) fn write_scanner_case(case: &Path, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(case)?;
    Ok(fs::write(case.join(SCANNER_INPUT), bytes)?)
}

/// Writes the input alone: the case fails until someone blesses a sound answer to it.
/// With an `exemption`, no law applies to it.
pub fn write(case: &Path, evidence: &Evidence, exemption: Option<&str>) -> Result<()> {
    fs::create_dir_all(case)?;
    if evidence.files.is_empty() || !evidence.stdout.is_empty() {
        fs::write(case.join(INPUT), as_stored(&evidence.stdout))?;
    }
    let Evidence { stderr, status, env, settings, links, devices, extra, .. } = evidence.clone();
    let settings = settings.into_iter().map(|(key, value)| (key, value.into())).collect();
    let mut details =
        CaseToml { stderr: as_stored(&stderr), status, env, settings, links, devices, extra, ..CaseToml::default() };
    if let Some(reason) = exemption.filter(|_| !evidence.stdout.is_empty()) {
        details.exempt = [Law::Order, Law::Surroundings].map(|law| (law, reason.into())).into();
    }
    for (path, text) in evidence.files.clone() {
        match text {
            Err(ReadError { denied: true, .. }) => details.denied.push(path),
            Err(ReadError { error, .. }) => drop(details.unreadable.insert(path, error)),
            Ok(text) if !fits_in_root(&path, evidence) => drop(details.files.insert(path, as_stored(&text))),
            Ok(text) => {
                let file = case.join(ROOT).join(&path[1..]);
                fs::create_dir_all(file.parent().unwrap_or(case))?;
                fs::write(file, as_stored(&text))?;
            }
        }
    }
    Ok(fs::write(case.join(CASE_TOML), toml::to_string(&details)?)?)
}

/// Reading takes one byte-order mark away, so a text that starts with that character needs another.
fn as_stored(text: &str) -> String {
    if text.starts_with('\u{feff}') { format!("\u{feff}{text}") } else { text.into() }
}

/// Whether every system can hold it there, and would read it back under this path. Others could lead out of the folder.
fn fits_in_root(path: &str, evidence: &Evidence) -> bool {
    let is_plain = |name: &str| {
        (1..=LONGEST_NAME_IN_ROOT).contains(&name.len())
            && !name.starts_with('.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    let folder = format!("{path}/");
    let is_also_a_folder =
        evidence.files.range(folder.clone()..).next().is_some_and(|(next, _)| next.starts_with(&folder));
    let is_sound = |relative: &str| relative.split('/').all(is_plain) && relative.split('/').count() <= DEEPEST_IN_ROOT;
    path.strip_prefix('/').is_some_and(is_sound) && !is_also_a_folder
}

/// Makes a written case one that holds only while `law` does.
pub(crate) fn add_original(case: &Path, law: Law, original: &str) -> Result<()> {
    let path = case.join(CASE_TOML);
    let details = CaseToml { law: Some(law), ..read_toml(&path)?.parse()? };
    fs::write(case.join(ORIGINAL), original)?;
    Ok(fs::write(path, toml::to_string(&details)?)?)
}

/// A name for an input.
pub(crate) fn digest(input: &impl Debug) -> String {
    format!("{:.16}", whichgpu_sandbox::sha256(format!("{input:?}").as_bytes()))
}
