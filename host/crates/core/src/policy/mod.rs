//! Merges a policy file into the steps so far. Every policy is read here, the built-in one at build time.

mod checks;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, is_separator};
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::model::{ProbeRef, Role, Step, Version};
use crate::text;
use crate::toml_file::{self, TomlFile};

pub struct PolicyFile<'a> {
    pub file: &'a TomlFile,
    /// Where its relative paths start, which is never the working directory.
    pub folder: &'a Path,
    pub is_drop_in: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "most keys are only checked here")]
struct TopLevel<Redaction> {
    version: Option<toml_file::Version>,
    needs_whichgpu: Option<Version>,
    template: Option<BTreeMap<String, Step>>,
    step: Option<Vec<IgnoredAny>>,
    redact: Option<Vec<Redaction>>,
}

impl PolicyFile<'_> {
    /// Adds and changes steps, and returns the file's `[[redact]]` rules. After an error, `steps` is half changed.
    /// The steps are shared, so that a caller can cheaply keep a copy to fall back on.
    pub fn merge_into<Redaction: DeserializeOwned>(&self, steps: &mut Vec<Rc<Step>>) -> Result<Vec<Redaction>> {
        let document = self.file.document()?;
        let top_level: TopLevel<Redaction> = self.file.deserialize(document.clone())?;
        let document = document.get_ref();
        let tables = document.get("step").and_then(|tables| tables.get_ref().as_array());
        let mut names = BTreeSet::new();
        for table in tables.into_iter().flatten() {
            let given = self.with_template(table, document)?;
            let (name, offset) = match given.get("name") {
                Some(name) => (name.get_ref().as_str().unwrap_or_default(), name.span().start),
                None => ("", table.span().start),
            };
            if !names.insert(name.to_owned()) {
                return Err(self.file.fault(offset, format!("this file has two steps named `{name}`")));
            }
            self.merge_step(name, offset, &given, steps)?;
        }
        Ok(top_level.redact.unwrap_or_default())
    }

    /// The keys of a `[[step]]`, over those of the `[template.NAME]` that it names.
    fn with_template<'a>(&self, table: &Spanned<DeValue<'a>>, document: &DeValue<'a>) -> Result<DeTable<'a>> {
        let Some(mut own) = table.get_ref().as_table().cloned() else {
            return Err(self.file.fault(table.span().start, "a step is a table"));
        };
        let Some(key) = own.remove("template") else { return Ok(own) };
        let name: String = self.file.deserialize(key.clone())?;
        let template = document.get("template").and_then(|all| all.get_ref().get(&name)?.get_ref().as_table());
        let Some(mut keys) = template.cloned() else {
            return Err(self.file.fault(key.span().start, format!("this file has no [template.{name}]")));
        };
        // These two exclude each other, so a step's own place replaces either.
        if own.contains_key("before") || own.contains_key("after") {
            keys.remove("before");
            keys.remove("after");
        }
        keys.extend(own);
        Ok(keys)
    }

    fn merge_step(&self, name: &str, offset: usize, given: &DeTable, steps: &mut Vec<Rc<Step>>) -> Result<()> {
        let old_position = steps.iter().position(|step| step.name == name);
        let mut step = match old_position {
            Some(position) => self.read_step(given, Some(&steps.remove(position)))?,
            None => self.read_step(given, None)?,
        };
        if name.is_empty() || name != text::clean(name) {
            return Err(self.file.fault(offset, "a step needs a `name`, which is one line of text"));
        }
        if old_position.is_none() && !given.contains_key("probe") {
            let mut message = format!("step `{name}` is new, so it needs the key `probe`");
            if !steps.is_empty() {
                message += &format!(" (the known steps are {})", step_names(steps));
            }
            return Err(self.file.fault(offset, message));
        }
        if !step.runs_a_tool() && step.patterns().next().is_none() && step.env.is_empty() {
            let message = format!("step `{name}` has no input: give it `command`, `files` or `env`");
            return Err(self.file.fault(offset, message));
        }
        let mut position = self.take_position(&mut step, given, steps)?.or(old_position);
        if position.is_none() && self.is_drop_in && step.role != Role::Fallback {
            // Behind the fallback, a drop-in's step would run only after the last resort.
            position = steps.iter().position(|other| other.role == Role::Fallback);
        }
        steps.insert(position.unwrap_or(steps.len()), Rc::new(step));
        Ok(())
    }

    /// The given keys over those of the `old` step. Only given keys can be wrong, so an error's span is in this file.
    fn read_step(&self, given: &DeTable, old: Option<&Step>) -> Result<Step> {
        let old_text = old.map(toml::to_string).transpose()?.unwrap_or_default();
        let mut keys = DeTable::parse(&old_text)?.into_inner();
        keys.extend(given.clone());
        let mut step: Step = self.file.deserialize(Spanned::new(0..0, DeValue::Table(keys)))?;
        for (key, value) in given {
            let offset = value.span().start;
            checks::check_key(key.get_ref(), &step).map_err(|message| self.file.fault(offset, message))?;
            self.interpret(key.get_ref(), offset, &mut step);
        }
        // What the old step's text does not hold.
        if let Some(old) = old {
            step.origins.clone_from(&old.origins);
            step.enabled = step.enabled.or(old.enabled);
            if !given.contains_key("probe") {
                (step.probe, step.probe_place) = (old.probe.clone(), old.probe_place.clone());
            } else if step.probe != old.probe && !given.contains_key("skip_folders") {
                step.skip_folders.clear(); // The new probe may need the folders that the old one could do without.
            }
        }
        step.origins.push(self.file.name());
        Ok(step)
    }

    /// For the keys that are not taken as they are written.
    fn interpret(&self, key: &str, offset: usize, step: &mut Step) {
        match key {
            "probe" => {
                step.probe_place = self.file.place(offset);
                if let ProbeRef::Path(path) = &step.probe {
                    let path = self.folder.join(path);
                    step.probe = if self.is_drop_in { ProbeRef::DropInPath(path) } else { ProbeRef::Path(path) };
                }
            }
            "command" if step.runs_a_tool() && step.command[0].contains(is_separator) => {
                step.command[0] = self.folder.join(&step.command[0]).to_string_lossy().into_owned();
            }
            "hint" => step.hint = step.hint.as_deref().map(text::clean),
            _ => {}
        }
    }

    /// Where `before` or `after` puts the step among the `others`.
    fn take_position(&self, step: &mut Step, given: &DeTable, others: &[Rc<Step>]) -> Result<Option<usize>> {
        let Some(key) = given.get("after").or(given.get("before")) else { return Ok(None) };
        let offset = key.span().start;
        let (neighbour, distance) = match (step.before.take(), step.after.take()) {
            (Some(before), None) => (before, 0),
            (None, Some(after)) => (after, 1),
            _ => return Err(self.file.fault(offset, "give `before` or `after`, not both")),
        };
        let Some(position) = others.iter().position(|other| other.name == neighbour) else {
            let message = format!("no other step is named `{neighbour}`; there are {}", step_names(others));
            return Err(self.file.fault(offset, message));
        };
        Ok(Some(position + distance))
    }
}

pub fn step_names(steps: &[impl std::borrow::Borrow<Step>]) -> String {
    steps.iter().map(|step| step.borrow().name.as_str()).collect::<Vec<_>>().join(", ")
}
