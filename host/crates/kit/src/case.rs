//! Reads and writes golden cases. A probe's case is a folder with `input.txt` or `root/`, an optional `case.toml`,
//! and `expected.json`. A scanner's has `input.bin` and `expected.json`.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whichgpu_config::files::{read_named, read_toml};
use whichgpu_core::model::{Access, Evidence, ReadError, evidence};
use whichgpu_core::toml_file::Version;
use whichgpu_core::variables::Variables;
use whichgpu_core::{limits, text};
use whichgpu_machine::Rooted;
use whichgpu_machine::files::Gatherer;
use whichgpu_sandbox::Plugin;

const INPUT: &str = "input.txt";
pub(crate) const SCANNER_INPUT: &str = "input.bin";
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

/// A kind of harmless change to a tool's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Law {
    Order,
    Surroundings,
    Cut,
}

/// The ends of a tool's output that its format marks, so that a probe can tell when they are cut off.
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

/// The part of a case that plain files and folders cannot hold.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CaseToml {
    version: Version,
    #[serde(skip_serializing_if = "String::is_empty")]
    stderr: String,
    status: Option<i32>,
    /// Without it, an `input.txt` is saved output unless it has a `status`.
    saved_output: Option<bool>,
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

/// The files that make a folder a case of this plugin, for messages.
pub fn case_files(plugin: &Plugin) -> &'static str {
    if let Plugin::Probe(_) = plugin { "input.txt or root/" } else { SCANNER_INPUT }
}

/// Any one part is enough, so that a case which has lost its input fails and is not passed over.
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
    let (input, root, toml) = (case.join(INPUT), case.join(ROOT), case.join(CASE_TOML));
    ensure!(input.exists() || root.exists() || toml.exists(), "{} has neither {INPUT} nor {ROOT}/", case.display());
    let details: CaseToml = if toml.exists() { read_toml(&toml)?.parse()? } else { CaseToml::default() };
    for (law, reason) in &details.exempt {
        ensure!(!reason.trim().is_empty(), "{}: say why the case is exempt from the law `{law}`", toml.display());
    }
    let original = if let Some(law) = details.law { Some((law, read_text(&case.join(ORIGINAL))?)) } else { None };

    let mut evidence = Evidence::default();
    if root.exists() {
        let machine = Rooted::open(&root, Variables::default())?;
        evidence = Gatherer::new(&machine).read_everything().map_err(|error| anyhow!("{}: {error}", root.display()))?;
    }
    if input.exists() {
        evidence.stdout = read_text(&input)?;
    }
    for path in details.denied {
        evidence.files.insert(path, Err(ReadError::denied()));
    }
    for (path, error) in details.unreadable {
        evidence.files.insert(path, Err(ReadError { error, denied: false }));
    }
    for (path, text) in details.files {
        evidence.files.insert(path, Ok(text::normalize(text.as_bytes())));
    }
    evidence.links.extend(details.links);
    evidence.stderr = text::normalize(details.stderr.as_bytes());
    evidence.status = details.status;
    evidence.env = details.env;
    evidence.settings = evidence::settings(&details.settings);
    evidence.devices = details.devices;
    evidence.extra = details.extra;
    evidence.is_saved_output = details.saved_output.unwrap_or(details.status.is_none() && input.exists());
    Ok(Case { evidence, marks: details.marks, exempt: details.exempt, original })
}

fn read_text(path: &Path) -> Result<String> {
    Ok(text::normalize(&read_named(path, limits::TOOL_OUTPUT)?))
}

/// Writes the input alone, so the case fails until someone blesses a sound answer to it.
/// `exemption` is the reason, if any, why no law applies to it.
pub fn write(case: &Path, evidence: &Evidence, exemption: Option<&str>) -> Result<()> {
    fs::create_dir_all(case)?;
    if evidence.files.is_empty() || !evidence.stdout.is_empty() {
        fs::write(case.join(INPUT), as_stored(&evidence.stdout))?;
    }
    let Evidence { files, stderr, status, env, settings, links, devices, extra, .. } = evidence.clone();
    let (stderr, settings) = (as_stored(&stderr), toml::Table::try_from(settings)?);
    let mut details = CaseToml { stderr, status, env, settings, links, devices, extra, ..CaseToml::default() };
    if evidence.is_saved_output != (status.is_none() && case.join(INPUT).exists()) {
        details.saved_output = Some(evidence.is_saved_output);
    }
    if let Some(reason) = exemption
        && !evidence.stdout.is_empty()
    {
        details.exempt = [(Law::Order, reason.into()), (Law::Surroundings, reason.into())].into();
    }
    for (path, text) in files {
        match text {
            Err(ReadError { denied: true, .. }) => details.denied.push(path),
            Err(ReadError { error, .. }) => _ = details.unreadable.insert(path, error),
            Ok(text) if !fits_in_root(&path, evidence) => _ = details.files.insert(path, as_stored(&text)),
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

/// Whether every OS can store the file below `root/` and read it back. Other paths could lead out of the folder.
fn fits_in_root(path: &str, evidence: &Evidence) -> bool {
    let Some(relative) = path.strip_prefix('/') else { return false };
    let folder = format!("{path}/");
    let next_file = evidence.files.range(folder.clone()..).next();
    let is_also_a_folder = next_file.is_some_and(|(next, _)| next.starts_with(&folder));
    relative.split('/').all(is_portable_name) && relative.split('/').count() <= DEEPEST_IN_ROOT && !is_also_a_folder
}

fn is_portable_name(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    is_plain && !name.starts_with('.') && (1..=LONGEST_NAME_IN_ROOT).contains(&name.len())
}

/// Makes a written case pass only if its input reads as `original` does, which `law` demands.
pub(crate) fn add_original(case: &Path, law: Law, original: &str) -> Result<()> {
    let path = case.join(CASE_TOML);
    let details = CaseToml { law: Some(law), ..read_toml(&path)?.parse()? };
    fs::write(case.join(ORIGINAL), original)?;
    Ok(fs::write(path, toml::to_string(&details)?)?)
}

/// A short hash of an input, to name its case by.
pub(crate) fn digest(input: &impl Debug) -> String {
    format!("{:.16}", whichgpu_sandbox::sha256(format!("{input:?}").as_bytes()))
}

/// Leaves out what is unknown or empty, so that an `expected.json` stays short and outlives new keys.
pub(crate) fn without_empty_values(mut value: Value) -> Value {
    if let Value::Object(members) = &mut value {
        members.retain(|key, member| key == "gpus" || ![json!(null), json!([]), json!({})].contains(member));
    }
    match value {
        Value::Array(items) => items.into_iter().map(without_empty_values).collect(),
        Value::Object(members) => members.into_iter().map(|(key, inner)| (key, without_empty_values(inner))).collect(),
        scalar => scalar,
    }
}
