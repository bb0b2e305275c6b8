//! Looking things up in what the host gathered.

use whichgpu_contract::facts::SAVED_OUTPUT;

use crate::facts::pairs;
use crate::{Access, Evidence, Failure, FailureKind, Pair};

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

    /// None where devices were not tested. A render node or an NVIDIA card is found by its number, under any name.
    pub fn device(&self, path: &str) -> Option<Access> {
        let listed = self.name_here(path).and_then(|path| self.devices.iter().find(|device| device.path == path));
        (!self.devices.is_empty()).then(|| listed.map_or(Access::Missing, |device| device.access))
    }

    /// Why the device at `path` cannot be used, with the cure.
    pub fn device_trouble(&self, path: &str) -> Option<Failure> {
        let is_nvidias = path.starts_with("/dev/nvidia");
        match self.device(path)? {
            Access::Present => None,
            Access::Missing => {
                Some(Failure::new(FailureKind::NoDevice, format!("{path} is missing")).with_hint(if is_nvidias {
                    "load the NVIDIA driver; in a container, pass `--gpus all`"
                } else {
                    "load the GPU's driver; in a container, pass `--device /dev/dri`, and for AMD `--device /dev/kfd`"
                }))
            }
            Access::Denied => Some(Failure::new(FailureKind::Denied, format!("access to {path} is denied")).with_hint(
                if is_nvidias {
                    "ask the job scheduler for a GPU, or join the group that owns the device"
                } else {
                    "join the `render` and `video` groups, or ask the job scheduler for a GPU"
                },
            )),
        }
    }

    /// The first line of either stream that contains `words`, trimmed.
    pub(crate) fn line_with(&self, words: &str) -> Option<&str> {
        // Searching for one character is several times cheaper than searching for a text.
        let first = words.chars().next()?;
        [&self.stdout, &self.stderr].into_iter().find_map(|text| {
            let (start, _) = text.match_indices(first).find(|&(start, _)| text[start..].starts_with(words))?;
            let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
            text[line_start..].lines().next().map(str::trim)
        })
    }

    /// The failure for output that holds no answer from `tool`: its own complaint if a line
    /// contains one of `complaints` or it ended badly, and otherwise "not this format".
    pub fn refusal(&self, tool: &str, complaints: &[&str]) -> Failure {
        let lines = || self.stdout.lines().chain(self.stderr.lines()).map(str::trim);
        if let Some(line) = complaints.iter().find_map(|words| self.line_with(words)) {
            return Failure::new(FailureKind::ToolError, line);
        }
        // Loaders and tracebacks give the cause last.
        let last_words = lines().rfind(|line| !line.is_empty());
        match (self.status.filter(|&status| status != 0), last_words) {
            (Some(status), Some(line)) => Failure::new(FailureKind::ToolError, format!("exit status {status}: {line}")),
            (Some(status), None) => Failure::new(FailureKind::ToolError, format!("exit status {status} and no output")),
            (None, Some(line)) if self.stdout.trim().is_empty() => Failure::new(FailureKind::ToolError, line),
            (None, Some(_)) => Failure::new(FailureKind::Unrecognized, format!("this is not a known layout of {tool}")),
            (None, None) => Failure::new(FailureKind::Unrecognized, "the output is empty"),
        }
    }
}

fn value_of<'a>(pairs: &'a [Pair], key: &str) -> Option<&'a str> {
    pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_str())
}
