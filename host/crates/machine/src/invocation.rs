//! How a step's tool is to be run, and what came of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whichgpu_core::model::Step;
use whichgpu_core::variables::Variables;
use whichgpu_core::vendors::{Vendors, is_override};
use whichgpu_core::{limits, text};

pub struct Invocation<'a> {
    /// Its command is not empty.
    pub step: &'a Step,
    pub set: BTreeMap<String, String>,
    pub unset: Vec<String>,
}

impl<'a> Invocation<'a> {
    /// None for a step without a tool. Masks and overrides are hidden from every tool, because `resolve` applies them.
    pub fn of(step: &'a Step, variables: &Variables, vendors: &Vendors) -> Option<Self> {
        if step.command.is_empty() {
            return None;
        }
        let hidden = variables.matching(|name| vendors.is_mask(name) || is_override(name));
        let mut set = if step.keep_override { variables.matching(is_override) } else { BTreeMap::new() };
        set.extend(step.set_env.clone());
        Some(Self { step, set, unset: hidden.into_keys().chain(step.unset_env.clone()).collect() })
    }

    pub fn program(&self) -> &'a str {
        &self.step.command[0]
    }

    /// The key in a recording. The program's folder would name a user, and differ on replay.
    pub fn portable_command(&self) -> Vec<String> {
        let name = self.program().rsplit(['/', '\\']).next().unwrap_or_default();
        [&[name.to_owned()], &self.step.command[1..]].concat()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Run {
    NotFound,
    /// No process may be started.
    Forbidden,
    /// Killed at its time limit, with whatever it had printed.
    Hung {
        stdout: String,
        #[serde(default)]
        stderr: String,
        seconds: f64,
    },
    Failed(String),
    Finished {
        #[serde(default)]
        stdout: String,
        #[serde(default)]
        stderr: String,
        /// None if a signal ended it.
        status: Option<i32>,
    },
}

impl Run {
    pub fn finished(stdout: &[u8], stderr: &[u8], status: Option<i32>) -> Self {
        let (stdout, stderr) = (text::normalize(stdout), text::normalize(stderr));
        if stdout.len() + stderr.len() > limits::TOOL_OUTPUT.bytes() {
            return Self::too_much_output();
        }
        Self::Finished { stdout, stderr, status }
    }

    pub fn hung(stdout: &[u8], stderr: &[u8], seconds: f64) -> Self {
        match Self::finished(stdout, stderr, None) {
            Self::Finished { stdout, stderr, .. } => Self::Hung { stdout, stderr, seconds },
            // It also printed too much, but the hang is what to report.
            _ => Self::Hung { stdout: String::new(), stderr: String::new(), seconds },
        }
    }

    pub fn too_much_output() -> Self {
        Self::Failed(format!("printed more than the limit of {}", limits::TOOL_OUTPUT))
    }
}
