//! Runs the steps' commands within one shared allowance of time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::policy::{ProbeRef, Step};
use crate::variables::{self, Variables};
use crate::{limits, text};

pub struct Invocation<'a> {
    /// Never empty.
    pub command: &'a [String],
    pub search: &'a [String],
    pub set: BTreeMap<String, String>,
    pub unset: Vec<String>,
}

impl<'a> Invocation<'a> {
    /// Masks and overrides are removed under any policy, because `resolve` applies them.
    pub fn of(step: &'a Step, variables: &Variables) -> Option<Self> {
        let removed = variables.matching(|name| variables::is_mask(name) || variables::is_override(name));
        let mut set = variables.matching(|name| step.keep_override && variables::is_override(name));
        set.extend(step.set_env.clone());
        let unset = removed.into_keys().chain(step.unset_env.iter().cloned()).collect();
        (!step.command.is_empty()).then_some(Self { command: &step.command, search: &step.search, set, unset })
    }

    pub fn program(&self) -> &'a str {
        &self.command[0]
    }

    /// The key in a recording. The program's folder would name a user, and differ on replay.
    pub fn portable_command(&self) -> Vec<String> {
        let name = self.program().rsplit(['/', '\\']).take(1).map(String::from);
        name.chain(self.command[1..].iter().cloned()).collect()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Run {
    NotFound,
    /// No process may be started.
    Forbidden,
    /// Killed after this many seconds.
    TimedOut(f64),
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

    pub fn too_much_output() -> Self {
        Self::Failed(format!("printed more than the limit of {}", limits::TOOL_OUTPUT))
    }
}

pub struct Tools<'a> {
    machine: &'a dyn Machine,
    time_left: Duration,
    /// Programs that hung, and for how long: other arguments would hang on the same driver. The
    /// probe tells apart the tools that one shell or interpreter runs.
    hung: BTreeMap<(String, ProbeRef), f64>,
}

impl<'a> Tools<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self { machine, time_left: limits::ALL_TOOLS_TIME, hung: BTreeMap::new() }
    }

    pub fn run(&mut self, invocation: &Invocation, step: &Step) -> Run {
        let tool = (invocation.program().to_owned(), step.probe.clone());
        if let Some(&seconds) = self.hung.get(&tool) {
            return Run::TimedOut(seconds);
        }
        let out_of_time = || {
            Run::Failed(format!(
                "was given up: all tools together have a limit of {} s",
                limits::ALL_TOOLS_TIME.as_secs()
            ))
        };
        let own_limit = step
            .timeout
            .map_or(limits::TOOL_TIME, |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        let (started, timeout) = (Instant::now(), own_limit.min(self.time_left));
        let run = self.machine.run(invocation, timeout);
        self.time_left = self.time_left.saturating_sub(started.elapsed());
        match run {
            Run::TimedOut(_) if timeout < own_limit => out_of_time(),
            Run::TimedOut(seconds) => {
                self.hung.insert(tool, seconds);
                run
            }
            _ => run,
        }
    }
}
