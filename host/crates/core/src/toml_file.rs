//! A TOML file whose faults are reported by file, line and key.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::model::version::Version as Release;
use crate::text;

const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct TomlFile {
    /// None for a file that is built in.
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
        self.deserialize(self.document()?)
    }

    /// The whole file as a table, in which each value knows its place.
    pub(crate) fn document(&self) -> Result<Spanned<DeValue<'_>>> {
        let table = DeTable::parse(&self.text).map_err(|error| self.toml_fault(error, 0))?;
        // First of all, since a newer file's unknown keys are only a symptom of its version.
        if let Some(version) = table.get_ref().get("version") {
            self.deserialize::<Version>(version.clone())?;
        }
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    /// `value` is the document or a part of it.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self, value: Spanned<DeValue>) -> Result<T> {
        let start = value.span().start;
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| self.toml_fault(error, start))
    }

    /// An error without a place of its own is about the whole value, which begins at `start`.
    fn toml_fault(&self, error: toml::de::Error, start: usize) -> anyhow::Error {
        self.fault(error.span().map_or(start, |span| span.start), error.message())
    }

    /// Why this release cannot use the file, if its `needs_whichgpu` names a later one. The rest of it may
    /// then hold anything. A fault in the key itself is left to `parse`.
    pub fn unmet_need(&self) -> Option<String> {
        // Few files have the key, and parsing twice takes time from every run.
        if !self.text.contains("needs_whichgpu") {
            return None;
        }
        let table = DeTable::parse(&self.text).ok()?.into_inner();
        let needed: Release = table.get("needs_whichgpu")?.get_ref().as_str()?.parse().ok()?;
        if needed <= THIS_RELEASE.parse().ok()? {
            return None;
        }
        Some(format!("it needs whichgpu {needed}, and this is {THIS_RELEASE}"))
    }

    pub fn name(&self) -> String {
        let Some(path) = &self.path else { return "built-in".into() };
        text::clean(&path.to_string_lossy())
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
        // A value can span lines, so its key is the last one up to its line.
        let mut key = String::new();
        for line in self.text.lines().take(self.line_number(offset)).map(str::trim) {
            if line.starts_with('[') || (line.contains('=') && !line.starts_with(['"', '\'', '#', '{'])) {
                key = format!(" `{}`:", line.split('=').next().unwrap_or_default().trim());
            }
        }
        anyhow!("{}", text::clean(&format!("{}{key} {message}", self.place(offset))))
    }

    fn line_number(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }
}
