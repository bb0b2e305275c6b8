//! Runs the steps' commands within one shared allowance of time.

use std::collections::BTreeMap;
use std::time::Duration;

use whichgpu_core::limits;
use whichgpu_core::model::{ProbeRef, Step};

use crate::interface::Machine;
use crate::invocation::{Invocation, Run};
use crate::stopwatch::Stopwatch;

pub struct Tools<'a> {
    machine: &'a dyn Machine,
    time_left: Duration,
    /// The result to give for a tool that has hung: with other arguments it would hang on the same driver. The key is
    /// its program and its probe, which tells apart the tools that one shell or interpreter runs.
    hung: BTreeMap<(String, ProbeRef), Run>,
}

impl<'a> Tools<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self { machine, time_left: limits::ALL_TOOLS_TIME, hung: BTreeMap::new() }
    }

    /// For another round. What hung is still not started: on a wedged driver each copy would stay for good.
    pub fn renew_allowance(&mut self) {
        self.time_left = limits::ALL_TOOLS_TIME;
    }

    pub fn run(&mut self, invocation: &Invocation, step: &Step) -> Run {
        let tool = (invocation.program().to_owned(), step.probe.clone());
        if let Some(run) = self.hung.get(&tool) {
            return run.clone();
        }
        let own_limit = step.time_limit();
        let mut watch = Stopwatch::start(own_limit.min(self.time_left));
        let run = self.machine.run(invocation, &mut watch);
        self.time_left = self.time_left.saturating_sub(watch.spent());

        let Run::Hung { stdout, seconds, .. } = &run else { return run };
        let without_output = if watch.limit < own_limit { out_of_time() } else { Run::hung(b"", b"", *seconds) };
        // A tool that had only what was left of the shared allowance may not have hung at all.
        if watch.limit >= own_limit.min(limits::TOOL_TIME) {
            self.hung.insert(tool, without_output.clone());
        }
        if stdout.is_empty() { without_output } else { run }
    }
}

fn out_of_time() -> Run {
    Run::Failed(format!("was given up: all tools together have a limit of {} s", limits::ALL_TOOLS_TIME.as_secs()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::live::Live;

    #[test]
    fn once_the_time_is_spent_no_tool_runs_until_it_is_renewed() {
        let machine = Live::new(&BTreeMap::new(), false);
        let mut tools = Tools { time_left: Duration::from_millis(50), ..Tools::new(&machine) };
        let run = |tools: &mut Tools, command: &[&str]| {
            let step = Step { command: command.iter().map(|word| word.to_string()).collect(), ..Step::default() };
            tools.run(&Invocation { step: &step, set: BTreeMap::new(), unset: Vec::new() }, &step)
        };
        for command in [&["sleep", "600"][..], &["true"]] {
            let ran = run(&mut tools, command);
            assert!(matches!(&ran, Run::Failed(reason) if reason.contains("all tools together")), "{ran:?}");
        }
        tools.renew_allowance();
        assert!(matches!(run(&mut tools, &["true"]), Run::Finished { status: Some(0), .. }));
    }
}
