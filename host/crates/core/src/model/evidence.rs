//! What a probe is shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub files: BTreeMap<String, Result<String, ReadError>>,
    pub links: BTreeMap<String, String>,
    pub devices: BTreeMap<String, Access>,
    pub stdout: String,
    pub stderr: String,
    pub status: Option<i32>,
    /// Whether `stdout` is text that a user saved, as opposed to the output of a tool that whichgpu ran.
    pub is_saved_output: bool,
    pub env: BTreeMap<String, String>,
    pub settings: BTreeMap<String, String>,
    pub extra: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadError {
    pub error: String,
    pub denied: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Present,
    Missing,
    Denied,
}

impl Evidence {
    /// In bytes, which is what fuel is measured out by.
    pub fn size(&self) -> usize {
        let mut size = self.stdout.len() + self.stderr.len() + self.devices.keys().map(String::len).sum::<usize>();
        for (path, text) in &self.files {
            size += path.len() + text.as_ref().map_or(0, String::len);
        }
        for (key, value) in [&self.links, &self.env, &self.settings, &self.extra].into_iter().flatten() {
            size += key.len() + value.len();
        }
        size
    }
}

/// A step's or a case's `settings`, as a probe gets them.
pub fn settings(table: &toml::Table) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    for (key, value) in table {
        settings.insert(key.clone(), value.as_str().map_or(value.to_string(), String::from));
    }
    settings
}

impl ReadError {
    pub fn denied() -> Self {
        Self { error: "permission denied".into(), denied: true }
    }
}

impl From<&std::io::Error> for ReadError {
    fn from(error: &std::io::Error) -> Self {
        Self { error: error.to_string(), denied: error.kind() == std::io::ErrorKind::PermissionDenied }
    }
}
