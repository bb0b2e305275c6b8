//! The merged policy, as a file that `--policy` would take.

use anyhow::Result;
use serde::Serialize;
use whichgpu_core::model::Step;
use whichgpu_machine::capture::Redaction;

use crate::policy::Policy;

pub fn toml(policy: &Policy) -> Result<String> {
    let mut text = String::from("version = 1\n");
    for step in &policy.steps {
        text += &format!("\n# from {}\n{}", step.origins.join(", then "), table("step", step)?);
    }
    for rule in &policy.redactions()? {
        text += &format!("\n{}", table("redact", rule)?);
    }
    Ok(text)
}

/// `[[heading]]` and the keys that are not empty, `name` first.
fn table(heading: &str, contents: &impl Serialize) -> Result<String> {
    let is_empty = |value: &toml::Value| {
        value.as_array().is_some_and(Vec::is_empty) || value.as_table().is_some_and(toml::Table::is_empty)
    };
    let mut keys: Vec<(String, toml::Value)> =
        toml::Table::try_from(contents)?.into_iter().filter(|(_, value)| !is_empty(value)).collect();
    keys.sort_by_key(|(key, _)| (key != "name", key != "probe"));
    Ok(format!("[[{heading}]]\n") + &keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect::<String>())
}

pub fn json(policy: &Policy) -> Result<impl Serialize> {
    #[derive(Serialize)]
    struct Shown<'a> {
        version: u32,
        step: Vec<WithOrigins<'a>>,
        redact: Vec<Redaction>,
    }

    #[derive(Serialize)]
    struct WithOrigins<'a> {
        #[serde(flatten)]
        step: &'a Step,
        origins: &'a [String],
    }

    let step = policy.steps.iter().map(|step| WithOrigins { step, origins: &step.origins }).collect();
    Ok(Shown { version: 1, step, redact: policy.redactions()? })
}
