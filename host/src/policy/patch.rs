//! A `[[step]]` as written: it makes a step, or changes the keys that it gives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;
use whichgpu_core::model::step::{Os, ProbeRef, Role, Step, When};
use whichgpu_core::toml_file::TomlFile;
use whichgpu_core::{Vendor, text};

type Given<T> = Option<Spanned<T>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub name: Spanned<String>,
    probe: Given<String>,
    role: Option<Role>,
    when: Option<When>,
    os: Option<Vec<Os>>,
    vendors: Option<Vec<Vendor>>,
    if_env: Given<BTreeMap<String, String>>,
    if_device: Given<String>,
    if_gpu: Given<Vec<String>>,
    command: Given<Vec<String>>,
    search: Option<Vec<String>>,
    libraries: Given<Vec<String>>,
    timeout: Given<f64>,
    set_env: Option<BTreeMap<String, String>>,
    unset_env: Option<Vec<String>>,
    keep_override: Option<bool>,
    files: Given<Vec<String>>,
    links: Given<Vec<String>>,
    exists: Given<Vec<String>>,
    wakes_gpu: Option<bool>,
    skip_folders: Given<BTreeMap<String, Vec<String>>>,
    devices: Given<Vec<String>>,
    env: Option<Vec<String>>,
    settings: Option<toml::Table>,
    hint: Option<String>,
    enabled: Option<bool>,
    before: Given<String>,
    after: Given<String>,
}

impl Patch {
    pub fn apply(mut self, steps: &mut Vec<Step>, file: &TomlFile, is_drop_in: bool) -> Result<()> {
        let name = self.name.get_ref().clone();
        let name_offset = self.name.span().start;
        let fault = |message: String| file.fault(name_offset, message);
        if name.is_empty() || name != text::clean(&name) {
            return Err(fault("a step's name is one line of text".into()));
        }
        let known = steps.iter().position(|step| step.name == name);
        if known.is_none() && self.probe.is_none() {
            let known =
                if steps.is_empty() { String::new() } else { format!(" (the known steps are {})", step_names(steps)) };
            return Err(fault(format!("step `{name}` is new, so it needs the key `probe`{known}")));
        }
        let mut step = known.map_or_else(
            || Step { name: name.clone(), enabled: true, ..Step::default() },
            |position| steps.remove(position),
        );
        let placed = self.place(steps, file)?;
        self.change(&mut step, file, is_drop_in)?;
        if step.command.is_empty() && step.patterns().next().is_none() && step.env.is_empty() {
            return Err(fault(format!("step `{name}` has no input: give it `command`, `files` or `env`")));
        }
        // Behind the fallback, a drop-in's step would run only after the last resort.
        let before_fallback = steps
            .iter()
            .position(|other| other.role == Role::Fallback)
            .filter(|_| is_drop_in && step.role != Role::Fallback);
        steps.insert(placed.or(known).or(before_fallback).unwrap_or(steps.len()), step);
        Ok(())
    }

    fn place(&mut self, others: &[Step], file: &TomlFile) -> Result<Option<usize>> {
        let (anchor, distance) = match (self.before.take(), self.after.take()) {
            (Some(_), Some(after)) => return Err(file.fault(after.span().start, "give `before` or `after`, not both")),
            (Some(before), None) => (before, 0),
            (None, Some(after)) => (after, 1),
            (None, None) => return Ok(None),
        };
        match others.iter().position(|step| step.name == *anchor.get_ref()) {
            Some(position) => Ok(Some(position + distance)),
            None => Err(file.fault(
                anchor.span().start,
                format!("no other step is named `{anchor}`; there are {}", step_names(others)),
            )),
        }
    }

    fn change(self, step: &mut Step, file: &TomlFile, is_drop_in: bool) -> Result<()> {
        let folder = || {
            file.path
                .as_deref()
                .and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()))
                .unwrap_or_default()
        };
        set(&mut step.probe_place, self.probe.as_ref().map(|probe| file.place(probe.span().start)));
        let probe = self.probe.map(|probe| match ProbeRef::parse(probe.get_ref(), &folder()) {
            ProbeRef::Path(path) if is_drop_in => ProbeRef::DropInPath(path),
            other => other,
        });
        // What one probe can do without, another may need.
        if probe.as_ref().is_some_and(|probe| *probe != step.probe) {
            step.skip_folders.clear();
        }
        set(&mut step.probe, probe);
        set(&mut step.skip_folders, checked(self.skip_folders, file, check_skip_folders)?);
        set(&mut step.role, self.role);
        set(&mut step.when, self.when);
        set(&mut step.os, self.os);
        set(&mut step.vendors, self.vendors);
        set(
            &mut step.if_env,
            checked(self.if_env, file, |wanted| wanted.values().try_for_each(|pattern| check_glob(pattern)))?,
        );
        set(&mut step.if_device, checked(self.if_device, file, |device| check_path(device))?.map(Some));
        set(
            &mut step.if_gpu,
            checked(self.if_gpu, file, |patterns| patterns.iter().try_for_each(|pattern| check_glob(pattern)))?,
        );
        set(
            &mut step.command,
            checked(self.command, file, |command| check_command(command))?
                .map(|command| anchor_program(command, folder)),
        );
        set(&mut step.search, self.search);
        set(&mut step.timeout, checked(self.timeout, file, check_timeout)?.map(Some));
        set(&mut step.set_env, self.set_env);
        set(&mut step.unset_env, self.unset_env);
        set(&mut step.keep_override, self.keep_override);
        for (patterns, given) in [
            (&mut step.files, self.files),
            (&mut step.links, self.links),
            (&mut step.exists, self.exists),
            (&mut step.devices, self.devices),
            (&mut step.libraries, self.libraries),
        ] {
            set(
                patterns,
                checked(given, file, |patterns| patterns.iter().try_for_each(|pattern| check_path(pattern)))?,
            );
        }
        set(&mut step.wakes_gpu, self.wakes_gpu);
        set(&mut step.env, self.env);
        set(&mut step.settings, self.settings);
        set(&mut step.hint, self.hint.map(|hint| Some(text::clean(&hint))));
        set(&mut step.enabled, self.enabled);
        step.origins.push(file.name());
        Ok(())
    }
}

fn set<T>(field: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *field = value;
    }
}

fn checked<T>(given: Given<T>, file: &TomlFile, check: impl Fn(&T) -> Result<(), String>) -> Result<Option<T>> {
    let Some(given) = given else { return Ok(None) };
    check(given.get_ref()).map_err(|message| file.fault(given.span().start, message))?;
    Ok(Some(given.into_inner()))
}

fn check_timeout(seconds: &f64) -> Result<(), String> {
    if *seconds > 0.0 && seconds.is_finite() { Ok(()) } else { Err("expected a number of seconds above 0".into()) }
}

fn check_command(command: &[String]) -> Result<(), String> {
    match command.first() {
        Some(program) if program.is_empty() || (program.contains(' ') && !program.contains(['/', '\\'])) => {
            Err(format!("`{program}` is not a program's name; no shell runs it, so list each argument apart"))
        }
        _ => Ok(()),
    }
}

/// A relative path is relative to the policy file, never to the working directory.
fn anchor_program(mut command: Vec<String>, folder: impl Fn() -> PathBuf) -> Vec<String> {
    if let Some(program) = command.first_mut().filter(|program| program.contains(std::path::is_separator)) {
        *program = folder().join(Path::new(program)).to_string_lossy().into_owned();
    }
    command
}

fn check_skip_folders(rules: &BTreeMap<String, Vec<String>>) -> Result<(), String> {
    for (file, texts) in rules {
        check_path(file)?;
        if !file.rsplit('/').skip(1).any(|folder| folder.contains(['*', '?', '['])) {
            return Err(format!("`{file}` must name a file in each of several folders, as in /devices/*/class"));
        }
        texts.iter().try_for_each(|text| check_glob(text))?;
    }
    Ok(())
}

fn check_glob(pattern: &str) -> Result<(), String> {
    glob::Pattern::new(pattern).map(drop).map_err(|error| format!("`{pattern}`: {}", error.msg))
}

fn check_path(pattern: &str) -> Result<(), String> {
    let is_a_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_anchored =
        pattern.split_once('/').is_some_and(|(top, _)| top.is_empty() || top.strip_prefix('$').is_some_and(is_a_name));
    if !is_anchored || pattern.split('/').skip(1).any(|part| matches!(part, "" | "." | ".." | "**")) {
        return Err(format!(
            "`{pattern}` must be an absolute path without `..` or `**`; it may start with `$VARIABLE/`"
        ));
    }
    pattern.split('/').filter(|part| part.contains('[') || part.contains("**")).try_for_each(check_glob)
}

pub fn step_names(steps: &[Step]) -> String {
    steps.iter().map(|step| step.name.as_str()).collect::<Vec<_>>().join(", ")
}
