//! Writing that never panics, whatever became of the streams.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;
use whichgpu_config::streams::Blocking;
use whichgpu_core::{Doubt, Error, Failure, text};

use super::status::Status;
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
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Json,
}

impl Form {
    /// Prints `value` as JSON, or else `text`.
    pub fn print(self, value: &impl Serialize, text: &str) -> Result<bool> {
        match self {
            Self::Text => data(text),
            Self::Json => json(&serde_json::to_string_pretty(value)?),
        }
    }

    /// Like `print`, for a value that has no `doubts` of its own. They go into the JSON, and to stderr.
    pub fn print_with_doubts(self, value: &impl Serialize, text: &str, doubts: &[Doubt]) -> Result<()> {
        #[derive(Serialize)]
        struct WithDoubts<'a, Value> {
            #[serde(flatten)]
            value: &'a Value,
            doubts: &'a [Doubt],
        }

        self.print(&WithDoubts { value, doubts }, text)?;
        warnings(doubts);
        Ok(())
    }

    /// Ends a request that cannot be served. A doubt about the set-up may be the reason, so those are told too.
    pub fn print_error(self, cause: anyhow::Error, doubts: &[Doubt]) -> Status {
        let message = format!("{cause:#}");
        self.print_error_as_data(cause, doubts);
        warnings(doubts);
        error(&message);
        Status::Misuse
    }

    pub fn print_error_as_data(self, cause: anyhow::Error, doubts: &[Doubt]) {
        // If stdout is what failed, stderr still tells of it.
        let _ = self.print(&json!({ "error": Error::from(cause), "doubts": doubts }), "");
    }
}

pub fn json(json: &str) -> Result<bool> {
    data(&(text::inert_json(json) + "\n"))
}

/// Ends a command that has printed its data.
pub fn conclusion(doubts: &[Doubt], failure: Option<&Failure>) -> Status {
    warnings(doubts);
    let Some(failure) = failure else { return Status::Success };
    error(&failure.to_string());
    failure.kind.into()
}

/// Ends a command that goes on past each fault, in order to report them all.
pub fn faults(faults: &[String]) -> Status {
    for fault in faults {
        error(fault);
    }
    if faults.is_empty() { Status::Success } else { Status::Misuse }
}

pub fn warnings(doubts: &[Doubt]) {
    for doubt in doubts {
        prose(&format!("whichgpu: warning: {doubt}"));
    }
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
    match Terminal::of_stderr() {
        Some(terminal) => to_stderr(&terminal.wrap(&lines)),
        None => to_stderr(&lines),
    }
}

/// Errors quote file names and files.
fn cleaned(lines: &str) -> String {
    lines.lines().map(|line| text::clean(line) + "\n").collect()
}

fn to_stderr(text: &str) {
    // With stderr gone, the exit status is all that can be said.
    let _ = Blocking(io::stderr()).write_all(text.as_bytes());
}
