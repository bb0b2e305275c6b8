//! What to try, and in which order.

#[cfg(feature = "cli")]
pub mod dead_steps;
mod patch;

use anyhow::{Result, bail};
use serde::Deserialize;
use toml::Spanned;
use whichgpu_config::Config;
use whichgpu_config::files::read_toml;
use whichgpu_core::model::step::Step;
use whichgpu_core::toml_file::{TomlFile, Version};
use whichgpu_machine::capture::Redaction;

use self::patch::{Patch, step_names};

/// The steps of `data/policy.toml`, from the build script.
const BUILT_IN_STEPS: &str = include_str!(concat!(env!("OUT_DIR"), "/steps.json"));
#[cfg(feature = "cli")]
const BUILT_IN_REDACTIONS: &str = include_str!("../../data/redactions.toml");

#[derive(Default, Clone)]
pub struct Policy {
    pub steps: Vec<Step>,
    added_redactions: Vec<Redaction>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyFile {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(rename = "needs_whichgpu")]
    _needs: Option<whichgpu_core::Version>,
    #[serde(default)]
    step: Vec<Spanned<Patch>>,
    #[serde(default)]
    redact: Vec<Redaction>,
}

impl Policy {
    pub fn built_in() -> Result<Self> {
        let mut steps: Vec<Step> = serde_json::from_str(BUILT_IN_STEPS)?;
        // Only for its name.
        let file = TomlFile::built_in("");
        for step in &mut steps {
            step.enabled = true;
            step.origins = vec![file.name()];
            step.probe_place = file.place(0);
        }
        Ok(Self { steps, added_redactions: Vec::new() })
    }

    pub fn load(config: &Config) -> Result<Self> {
        let mut policy = Self::default();
        if let Some(path) = &config.policy {
            let file = read_toml(path)?;
            if let Some(need) = file.unmet_need() {
                bail!("cannot use {}: {need}", file.name());
            }
            policy.apply(&file, false)?;
            anyhow::ensure!(!policy.steps.is_empty(), "{} has no [[step]]", path.display());
        } else {
            policy = config.with_drop_ins("policy.d", Self::built_in()?, |policy, file| policy.apply(file, true));
        }
        // Only now, so that a drop-in can still be placed beside a step that another one removed.
        policy.steps.retain(|step| step.enabled);
        // A plugin in a built-in probe's place may need what that one can do without.
        for step in &mut policy.steps {
            if !step.skip_folders.is_empty() && whichgpu_sandbox::is_replaced(&step.probe, config) {
                step.skip_folders.clear();
            }
        }
        Ok(policy)
    }

    fn apply(&mut self, file: &TomlFile, is_drop_in: bool) -> Result<()> {
        let contents: PolicyFile = file.parse()?;
        let mut names = std::collections::BTreeSet::new();
        for patch in contents.step {
            let patch = patch.into_inner();
            if !names.insert(patch.name.get_ref().clone()) {
                return Err(
                    file.fault(patch.name.span().start, format!("this file has two steps named `{}`", patch.name))
                );
            }
            patch.apply(&mut self.steps, file, is_drop_in)?;
        }
        self.added_redactions.extend(contents.redact.into_iter().map(|redaction| redaction.locate(file)));
        Ok(())
    }

    /// The built-in rules hold under any policy, so that none loses their protection unawares. They
    /// are parsed only here, because detection has no use for them.
    #[cfg(feature = "cli")]
    pub fn redactions(&self) -> Result<Vec<Redaction>> {
        let mut rules = TomlFile::built_in(BUILT_IN_REDACTIONS).parse::<PolicyFile>()?.redact;
        let added: Vec<Redaction> =
            self.added_redactions.iter().filter(|rule| !rules.contains(rule)).cloned().collect();
        rules.extend(added);
        Ok(rules)
    }

    pub fn step(&self, name: &str) -> Result<&Step> {
        let Some(step) = self.steps.iter().find(|step| step.name == name) else {
            bail!("the policy has no step `{name}`; it has {}", step_names(&self.steps));
        };
        Ok(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run does not check the built-in steps as it checks a user's, so this does.
    #[test]
    fn the_built_in_steps_are_what_their_file_gives_as_a_policy() {
        let mut from_file = Policy::default();
        from_file.apply(&TomlFile::built_in(include_str!("../../data/policy.toml")), false).unwrap();
        assert_eq!(Policy::built_in().unwrap().steps, from_file.steps);
        assert!(from_file.added_redactions.is_empty());
    }
}
