//! Writing that never panics, whatever became of the streams.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use whichgpu_config::streams::Blocking;
use whichgpu_core::text;

use crate::output::terminal::Terminal;

/// Returns false once nobody reads any more, which is not an error.
pub fn data(text: &str) -> Result<bool> {
    bytes(text.as_bytes())
}

/// A caller opens what is printed, so only a terminal gets anything but the name itself.
pub fn path(path: &Path) -> Result<bool> {
    if io::stdout().is_terminal() {
        return data(&(text::clean(&path.to_string_lossy()) + "\n"));
    }
    bytes(&[path.as_os_str().as_encoded_bytes(), b"\n"].concat())
}

fn bytes(bytes: &[u8]) -> Result<bool> {
    let mut stdout = Blocking(io::stdout().lock());
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        other => other.map(|()| true).context("cannot write to standard output"),
    }
}

/// How the user wants data.
#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Json,
}

impl Form {
    /// Prints `value` as JSON, or else `text`.
    pub fn print(self, value: &impl Serialize, text: &str) -> Result<bool> {
        self.print_with(|| serde_json::to_string_pretty(value), text)
    }

    /// Like `print`, with the JSON on one line, for a stream of values.
    pub fn print_line(self, value: &impl Serialize, text: &str) -> Result<bool> {
        self.print_with(|| serde_json::to_string(value), text)
    }

    fn print_with(self, json: impl FnOnce() -> serde_json::Result<String>, text: &str) -> Result<bool> {
        match self {
            Self::Text => data(text),
            Self::Json => data(&(text::inert_json(&json()?) + "\n")),
        }
    }
}

pub fn warnings(warnings: impl IntoIterator<Item = impl AsRef<str>>) {
    warnings.into_iter().for_each(|warning| prose(&format!("whichgpu: warning: {}", warning.as_ref())));
}

pub fn error(error: &str) {
    prose(&format!("whichgpu: {error}"));
}

/// For lines that keep their layout.
pub fn message(lines: &str) {
    to_stderr(&cleaned(lines));
}

fn prose(lines: &str) {
    let lines = cleaned(lines);
    to_stderr(&Terminal::of_stderr().map(|terminal| terminal.wrap(&lines)).unwrap_or(lines));
}

/// Errors quote file names and files.
fn cleaned(lines: &str) -> String {
    lines.lines().map(|line| text::clean(line) + "\n").collect()
}

fn to_stderr(text: &str) {
    // With stderr gone, the exit status is all that can be said.
    let _ = Blocking(io::stderr()).write_all(text.as_bytes());
}
