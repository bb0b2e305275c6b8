//! A `[[redact]]` rule: what `capture` keeps out of a recording.

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use whichgpu_core::toml_file::TomlFile;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Redaction {
    /// Its groups are what is replaced.
    regex: Spanned<String>,
    #[serde(rename = "as")]
    pub disguise: Disguise,
    /// Variables whose values are replaced wherever they stand as a word.
    #[serde(default)]
    pub env: Vec<String>,
    /// Likewise, files that hold one word.
    #[serde(default)]
    pub files: Vec<String>,
    /// Variables that hold a user's home folder. It is replaced wherever it stands, and so is the name at its end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub homes: Vec<String>,
    #[serde(skip)]
    place: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disguise {
    /// Hex digits and dashes. A prefix of one becomes a prefix of its replacement.
    Uuid,
    /// A 64-bit number in hex, which changes as its 16 digits would in a UUID.
    HexId,
    /// The same number in decimal.
    DecimalId,
    Serial,
    User,
    Host,
    /// The text is left out.
    Nothing,
}

impl Redaction {
    /// Notes where the rule stands in `file`, for an error in its regex, which is compiled only when it is needed.
    pub fn locate(self, file: &TomlFile) -> Self {
        Self { place: file.place(self.regex.span().start), ..self }
    }

    pub fn regex(&self) -> Result<Regex> {
        let regex =
            Regex::new(self.regex.get_ref()).map_err(|error| anyhow::anyhow!("{} `regex`: {error}", self.place))?;
        anyhow::ensure!(regex.captures_len() > 1, "{} `regex`: put a group around the part to replace", self.place);
        Ok(regex)
    }
}

/// Two rules are equal wherever each was written, so `place` is left out.
impl PartialEq for Redaction {
    fn eq(&self, other: &Self) -> bool {
        (self.regex.get_ref(), self.disguise, &self.env, &self.files, &self.homes)
            == (other.regex.get_ref(), other.disguise, &other.env, &other.files, &other.homes)
    }
}
