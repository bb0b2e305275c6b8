//! A TOML file whose faults are reported by file, line and key.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::version::Version as Release;
use crate::text;

const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct TomlFile {
    /// None for one that is built in.
    pub path: Option<PathBuf>,
    text: Cow<'static, str>,
}

/// The `version` of a policy, catalog or case file. Leaving it out means 1.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Version(u8);

impl Default for Version {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<i64> for Version {
    type Error = String;

    fn try_from(version: i64) -> Result<Self, String> {
        match version {
            1 => Ok(Self(1)),
            2.. => Err(format!("version {version} needs a newer whichgpu; this one reads version 1")),
            _ => Err(format!("there is no version {version}; write `version = 1`")),
        }
    }
}

impl TomlFile {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self { path: Some(path.into()), text: text::normalize(bytes).into() }
    }

    pub fn built_in(text: &'static str) -> Self {
        Self { path: None, text: text.into() }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            #[serde(default, rename = "version")]
            _version: Version,
        }

        toml::from_str(&self.text).map_err(|error| {
            // A newer file's unknown keys are only the symptom.
            let error = toml::from_str::<Versioned>(&self.text).err().unwrap_or(error);
            self.fault(error.span().map_or(0, |span| span.start), in_tomls_terms(error.message()))
        })
    }

    /// Why this release cannot use the file, if its `needs_whichgpu` names a later one. The rest of it may
    /// then hold anything. A fault in the key itself is left to `parse`.
    pub fn unmet_need(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Needs {
            needs_whichgpu: Release,
        }

        // Few files have the key, and parsing twice takes time from every run.
        let text = Some(&self.text).filter(|text| text.contains("needs_whichgpu"))?;
        let needed = toml::from_str::<Needs>(text).ok()?.needs_whichgpu;
        (needed > THIS_RELEASE.parse().ok()?).then(|| format!("it needs whichgpu {needed}, and this is {THIS_RELEASE}"))
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or("built-in".into(), |path| text::clean(&path.to_string_lossy()))
    }

    /// The file and the line of byte `offset`.
    pub fn place(&self, offset: usize) -> String {
        match self.path {
            Some(_) => format!("{}:{}:", self.name(), self.line_number(offset)),
            None => format!("{}:", self.name()),
        }
    }

    /// A fault at byte `offset`, with the key that it belongs to.
    pub fn fault(&self, offset: usize, message: impl Display) -> anyhow::Error {
        let lines: Vec<&str> = self.text.lines().take(self.line_number(offset)).map(str::trim).collect();
        // A value can span lines.
        let owner = lines
            .iter()
            .rev()
            .find(|line| line.starts_with('[') || (line.contains('=') && !line.starts_with(['"', '\'', '#'])));
        let key =
            owner.and_then(|line| line.split('=').next()).map(|key| format!(" `{}`:", key.trim())).unwrap_or_default();
        anyhow!("{}", text::clean(&format!("{}{key} {message}", self.place(offset))))
    }

    fn line_number(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }
}

/// serde names what it expected by the type in Rust.
fn in_tomls_terms(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let expected = match expected {
        "f64" => "a number",
        "i64" => "a whole number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number within the range of this key",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table",
        other => other,
    };
    format!("{found}, expected {expected}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn expectation<T: DeserializeOwned + std::fmt::Debug>() -> String {
        let fault = TomlFile::built_in("key = 'text'").parse::<BTreeMap<String, T>>().unwrap_err().to_string();
        fault.strip_prefix("built-in: `key`: invalid type: string \"text\", expected ").unwrap().into()
    }

    #[test]
    fn a_wrong_type_is_told_without_rusts_names() {
        let told =
            [expectation::<f64>(), expectation::<Version>(), expectation::<Vec<u8>>(), expectation::<toml::Table>()];
        assert_eq!(told, ["a number", "a whole number", "a list", "a table"]);
    }
}
