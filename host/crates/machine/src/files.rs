//! Gathers the files, links and devices that a step's patterns name.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, ErrorKind};

use whichgpu_core::model::facts::DEVICE_NUMBERS;
use whichgpu_core::model::{Access, Evidence, ReadError, Step};
use whichgpu_core::{limits, text};

use crate::interface::Machine;

pub struct Gatherer<'a> {
    machine: &'a dyn Machine,
    listings: BTreeMap<String, io::Result<Vec<String>>>,
    /// How many folders `skip_folders` took out of the listings.
    pub skipped: usize,
    /// The folders at which `files` and `links` patterns begin, where they exist: listed, or why not.
    pub top_folders: BTreeMap<String, Option<ReadError>>,
}

impl<'a> Gatherer<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self { machine, listings: BTreeMap::new(), skipped: 0, top_folders: BTreeMap::new() }
    }

    /// The files and links. An unreadable file is evidence; an unreadable top folder or a passed
    /// limit is the step's failure.
    pub fn read(&mut self, step: &Step) -> Result<Evidence, String> {
        let mut evidence = Evidence::default();
        let mut already_read = self.skip_folders(step)?;
        if step.wakes_gpu {
            already_read.extend(self.read_from_driver(step)?);
        }
        let mut total = 0;
        for pattern in &step.files {
            for path in self.expand(pattern, true)? {
                let text = match already_read.remove(&path).unwrap_or_else(|| self.read_text(&path)) {
                    Ok(text) => Ok(text),
                    Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
                    Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                        return Err(format!("cannot read {path}: {error}"));
                    }
                    Err(error) => Err(ReadError::from(&error)),
                };
                total += text.as_ref().map_or(0, String::len);
                evidence.files.insert(path, text);
                check_total(total)?;
                check_count(evidence.files.len())?;
            }
        }
        for path in self.expand_all(&step.links)? {
            if let Some(target) = self.machine.read_link(&path) {
                evidence.links.insert(path, target);
            }
        }
        for path in self.expand_all(&step.exists)? {
            if self.machine.exists(&path) {
                evidence.links.entry(path).or_default();
            }
        }
        Ok(evidence)
    }

    /// Hides from later wildcards the folders that the step passes over, and returns what it read in
    /// the others. A file that is missing, unreadable or unexpected is no reason to skip.
    fn skip_folders(&mut self, step: &Step) -> Result<BTreeMap<String, io::Result<String>>, String> {
        let (mut kept, mut skipped, mut total) = (BTreeMap::new(), HashSet::new(), 0);
        for (file, texts) in &step.skip_folders {
            let texts = texts.iter().map(String::as_str).map(wildcard).collect::<Result<Vec<_>, _>>()?;
            let below_folder = file.rsplit('/').take_while(|part| !is_wildcard(part)).count().max(1);
            let paths = self.expand(file, true)?;
            skipped.reserve(paths.len());
            for path in paths {
                let read = self.read_text(&path);
                total += read.as_ref().map_or(0, String::len);
                check_total(total)?;
                if matches!(&read, Ok(text) if texts.iter().any(|pattern| pattern.matches(text.trim()))) {
                    let folder = path.rsplitn(below_folder + 1, '/').last().unwrap_or_default();
                    skipped.insert(folder.to_owned());
                } else {
                    kept.insert(path, read);
                }
            }
            for (folder, listing) in &mut self.listings {
                if let Ok(names) = listing {
                    names.retain(|name| !skipped.contains(&child(folder, name)));
                }
            }
        }
        self.skipped = skipped.len();
        Ok(kept)
    }

    /// The step's files, read together under its limit of time.
    fn read_from_driver(&mut self, step: &Step) -> Result<Vec<(String, io::Result<String>)>, String> {
        let paths = self.expand_all(&step.files)?;
        // Most machines lack the driver, and need no thread to find that out.
        if !paths.iter().any(|path| self.machine.exists(path)) {
            return Ok(Vec::new());
        }
        let contents = self.machine.read_within(&paths, step.time_limit());
        let texts = contents.into_iter().map(|bytes| Ok(text::normalize(&bytes?)));
        Ok(paths.into_iter().zip(texts).collect())
    }

    fn read_text(&self, path: &str) -> io::Result<String> {
        Ok(text::normalize(&self.machine.read(path)?))
    }

    /// Every file and link down to a depth that sysfs trees do not exceed, for a probe that no
    /// step gives patterns for.
    pub fn read_everything(&mut self) -> Result<Evidence, String> {
        let patterns: Vec<String> = (1..=16).map(|depth| "/*".repeat(depth)).collect();
        let mut evidence = self.read(&Step { files: patterns.clone(), links: patterns, ..Step::default() })?;
        evidence.files.retain(|path, _| !self.listings.get(path).is_some_and(Result::is_ok));
        Ok(evidence)
    }

    pub fn devices(&mut self, step: &Step) -> BTreeMap<String, Access> {
        let mut devices = BTreeMap::new();
        if !self.machine.has_devices() {
            return devices;
        }
        for pattern in &step.devices {
            let paths = self.expand(pattern, false).unwrap_or_default();
            // The pattern stands in for what it fails to match, so that "none" differs from "not tested".
            if paths.is_empty() {
                devices.insert(pattern.clone(), Access::Missing);
            }
            for path in paths {
                devices.insert(path.clone(), self.machine.access(&path));
            }
        }
        devices
    }

    /// For the evidence's `extra`: the number of each device whose name ends in another number than its minor.
    pub fn renamed_devices(&self, devices: &BTreeMap<String, Access>) -> Vec<(String, String)> {
        let mut renamed = Vec::new();
        for path in devices.keys() {
            let stem = path.trim_end_matches(|c: char| c.is_ascii_digit());
            let Ok(named) = path[stem.len()..].parse::<u32>() else { continue };
            let Some(number) = self.machine.device_number(path) else { continue };
            if number.minor != named {
                renamed.push(DEVICE_NUMBERS.encode(path, &String::from(number)));
            }
        }
        renamed
    }

    fn expand_all(&mut self, patterns: &[String]) -> Result<Vec<String>, String> {
        let mut paths = Vec::new();
        for pattern in patterns {
            paths.extend(self.expand(pattern, true)?);
        }
        Ok(paths)
    }

    /// Lists a folder only where the pattern has a wildcard, so the paths need not exist. With `note_top`, the first
    /// folder to be listed goes into `top_folders`, and it is an error if it cannot be.
    fn expand(&mut self, pattern: &str, note_top: bool) -> Result<Vec<String>, String> {
        let mut parts = pattern.split('/');
        // The first part is empty, or a `$VARIABLE`.
        let mut paths = vec![parts.next().unwrap_or_default().to_owned()];
        let mut at_top = note_top;
        for part in parts {
            if !is_wildcard(part) {
                for path in &mut paths {
                    path.extend(["/", part]);
                }
                continue;
            }
            let wildcard = wildcard(part)?;
            let mut matches = Vec::new();
            for path in &paths {
                let folder = if path.is_empty() { "/" } else { path };
                let listing = self.listings.entry(folder.into()).or_insert_with(|| self.machine.list(folder));
                let names = match listing {
                    Ok(names) => names,
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    Err(error) if at_top || error.kind() == ErrorKind::FileTooLarge => {
                        self.top_folders.insert(folder.into(), Some(ReadError::from(&*error)));
                        return Err(format!("cannot open the folder {folder}: {error}"));
                    }
                    Err(_) => continue,
                };
                for name in names {
                    if part == "*" || wildcard.matches(name) {
                        matches.push(child(folder, name));
                    }
                }
                if at_top {
                    self.top_folders.insert(folder.into(), None);
                }
                check_count(matches.len())?;
            }
            (paths, at_top) = (matches, false);
        }
        Ok(paths)
    }
}

fn child(folder: &str, name: &str) -> String {
    [folder.trim_end_matches('/'), "/", name].concat()
}

fn is_wildcard(part: &str) -> bool {
    part.contains(['*', '?', '['])
}

fn wildcard(pattern: &str) -> Result<glob::Pattern, String> {
    glob::Pattern::new(pattern).map_err(|error| error.to_string())
}

fn check_total(bytes: usize) -> Result<(), String> {
    if bytes > limits::STEP_FILES_TOGETHER.bytes() {
        return Err(format!("its files together are larger than the limit of {}", limits::STEP_FILES_TOGETHER));
    }
    Ok(())
}

fn check_count(count: usize) -> Result<(), String> {
    if count > limits::STEP_FILE_COUNT {
        return Err(format!("it names more than the limit of {} files", limits::STEP_FILE_COUNT));
    }
    Ok(())
}
