//! Looking things up in what the host gathered.

use whichgpu_contract::facts::SAVED_OUTPUT;

use crate::facts::pairs;
use crate::{Evidence, Failure, FailureKind, Pair};

impl Evidence {
    /// Evidence with nothing but saved output, for native tests.
    pub fn from_stdout(stdout: &str) -> Self {
        Self {
            files: Vec::new(),
            links: Vec::new(),
            devices: Vec::new(),
            stdout: stdout.into(),
            stderr: String::new(),
            status: None,
            env: Vec::new(),
            settings: Vec::new(),
            extra: vec![SAVED_OUTPUT.encode().into()],
        }
    }

    /// Whether `stdout` is text that a user saved, as opposed to the output of a tool that whichgpu ran.
    pub fn is_saved_output(&self) -> bool {
        SAVED_OUTPUT.decode(pairs(&self.extra))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        value_of(&self.env, name)
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        value_of(&self.settings, name)
    }

    /// The first line of either stream that contains `words`, trimmed.
    pub(crate) fn line_with(&self, words: &str) -> Option<&str> {
        // Searching for one character is several times cheaper than searching for a text.
        let first = words.chars().next()?;
        for text in [&self.stdout, &self.stderr] {
            for (start, _) in text.match_indices(first) {
                if text[start..].starts_with(words) {
                    let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
                    return text[line_start..].lines().next().map(str::trim);
                }
            }
        }
        None
    }

    /// Of both streams, trimmed.
    pub(crate) fn lines(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.stdout.lines().chain(self.stderr.lines()).map(str::trim)
    }

    /// The failure for output that holds no answer from `tool`: its own complaint if a line
    /// contains one of `complaints` or it ended badly, and otherwise "not this format".
    pub fn refusal(&self, tool: &str, complaints: &[&str]) -> Failure {
        use FailureKind::{ToolError, Unrecognized};

        if let Some(line) = complaints.iter().find_map(|words| self.line_with(words)) {
            return Failure::new(ToolError, line);
        }
        // Loaders and tracebacks give the cause last.
        let last_line = self.lines().rfind(|line| !line.is_empty());
        match (self.status.unwrap_or(0), last_line) {
            (0, None) => Failure::new(Unrecognized, "the output is empty"),
            (0, Some(line)) if self.stdout.trim().is_empty() => Failure::new(ToolError, line),
            (0, Some(_)) => Failure::new(Unrecognized, format!("this is not a known layout of {tool}")),
            (status, None) => Failure::new(ToolError, format!("exit status {status} and no output")),
            (status, Some(line)) => Failure::new(ToolError, format!("exit status {status}: {line}")),
        }
    }
}

fn value_of<'a>(pairs: &'a [Pair], key: &str) -> Option<&'a str> {
    Some(&pairs.iter().find(|pair| pair.key == key)?.value)
}
