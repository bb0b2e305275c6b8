//! A machine played back from a recording. It opens nothing and starts nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use whichgpu_core::limits;
use whichgpu_core::model::{Access, Os, ReadError};
use whichgpu_core::variables::Variables;

use crate::device_number::DeviceNumber;
use crate::interface::{Machine, folder_names};
use crate::invocation::{Invocation, Run};
use crate::recording::{Content, Recording};
use crate::stopwatch::Stopwatch;

pub struct Recorded {
    recording: Recording,
    variables: Variables,
    no_exec: bool,
}

impl Recorded {
    pub fn new(recording: Recording, pretended: &BTreeMap<String, String>, no_exec: bool) -> Self {
        Self { variables: Variables::default().with(&recording.env).with(pretended), recording, no_exec }
    }
}

fn replay(error: &ReadError) -> io::Error {
    io::Error::new(if error.denied { ErrorKind::PermissionDenied } else { ErrorKind::Other }, error.error.clone())
}

/// The first component of each path below `prefix`.
fn children<'a, V>(paths: &'a BTreeMap<String, V>, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    paths.range(prefix.to_owned()..).map_while(move |(path, _)| path.strip_prefix(prefix)?.split('/').next())
}

impl Machine for Recorded {
    fn os(&self) -> Os {
        self.recording.os
    }

    fn variables(&self) -> &Variables {
        &self.variables
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let Recording { folders, files, links, devices, .. } = &self.recording;
        if let Some(Some(error)) = folders.get(folder) {
            return Err(replay(error));
        }
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let mut names = BTreeSet::from_iter(children(files, &prefix));
        names.extend(children(links, &prefix).chain(children(folders, &prefix)));
        if let Some(devices) = devices {
            names.extend(children(devices, &prefix));
        }
        if names.is_empty() && !folders.contains_key(folder) {
            return Err(ErrorKind::NotFound.into());
        }
        folder_names(names.into_iter().map(|name| Ok(name.into())))
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.recording.files.get(path).ok_or(ErrorKind::NotFound)? {
            Content::Text(text) => limits::STEP_FILE.read(text.as_bytes()),
            Content::Unreadable(error) => Err(replay(error)),
        }
    }

    fn read_link(&self, path: &str) -> Option<String> {
        self.recording.links.get(path).cloned()
    }

    fn exists(&self, path: &str) -> bool {
        let Recording { folders, files, links, .. } = &self.recording;
        files.contains_key(path)
            || links.contains_key(path)
            || folders.contains_key(path)
            || self.access(path) != Access::Missing
            || self.list(path).is_ok()
    }

    fn has_devices(&self) -> bool {
        self.recording.devices.is_some()
    }

    fn access(&self, device: &str) -> Access {
        let Some(devices) = &self.recording.devices else { return Access::Missing };
        devices.get(device).copied().unwrap_or(Access::Missing)
    }

    fn device_number(&self, device: &str) -> Option<DeviceNumber> {
        self.recording.device_numbers.get(device).copied()
    }

    fn run(&self, invocation: &Invocation, _: &mut Stopwatch) -> Run {
        if self.no_exec {
            return Run::Forbidden;
        }
        let command = invocation.portable_command();
        let runs = self.recording.commands.iter().filter(|recorded| recorded.command == command);
        // The first run that had the same variables, or else the first of all.
        let Some(recorded) = runs.min_by_key(|recorded| recorded.env != invocation.set) else { return Run::NotFound };
        match &recorded.result {
            // An edited recording's output is cleaned and limited as a tool's is.
            Run::Finished { stdout, stderr, status } => Run::finished(stdout.as_bytes(), stderr.as_bytes(), *status),
            Run::Hung { stdout, stderr, seconds } => Run::hung(stdout.as_bytes(), stderr.as_bytes(), *seconds),
            other => other.clone(),
        }
    }
}
