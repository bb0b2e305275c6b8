//! One step: gather its evidence, and show it to its probe.

use std::time::Instant;

use whichgpu_core::model::evidence::{self, Evidence};
use whichgpu_core::model::step::{Role, Step};
use whichgpu_core::model::trace::{Attempt, Outcome};
use whichgpu_core::model::trouble::{Trouble, TroubleKind};
use whichgpu_core::text;
use whichgpu_core::variables::Variables;
use whichgpu_core::vendors::Vendors;
use whichgpu_machine::Machine;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::invocation::{Invocation, Run};
use whichgpu_machine::tools::Tools;
use whichgpu_sandbox::{Probe, Sandbox};

/// Attempts steps on one machine, whose tools share one allowance of time.
pub struct Runner<'a> {
    machine: &'a dyn Machine,
    tools: Tools<'a>,
    sandbox: &'a Sandbox,
    vendors: &'a Vendors,
}

impl<'a> Runner<'a> {
    pub fn new(machine: &'a dyn Machine, sandbox: &'a Sandbox, vendors: &'a Vendors) -> Self {
        Self { machine, tools: Tools::new(machine), sandbox, vendors }
    }

    pub fn attempt<'step>(&mut self, step: &'step Step) -> Attempt<'step> {
        let started = Instant::now();
        let mut gatherer = Gatherer::new(self.machine);
        let gathered = self.gather(step, &mut gatherer);
        let input = describe_input(step, gathered.as_ref().ok(), gatherer.skipped);
        let outcome = match gathered {
            Ok(evidence) => self.show(step, &evidence),
            Err(outcome) => outcome,
        };
        Attempt { step, outcome, input: Some(input), elapsed: started.elapsed() }
    }

    /// The evidence, or how the step ends without its probe.
    pub fn gather(&mut self, step: &Step, gatherer: &mut Gatherer) -> Result<Evidence, Outcome> {
        let variables = self.machine.variables();
        let read =
            gatherer.read(step).map_err(|message| Outcome::Failed(Trouble::new(TroubleKind::Unreadable, message)));
        let mut evidence = complete(read?, step, variables, self.vendors);
        if let Some(invocation) = Invocation::of(step, variables, self.vendors) {
            (evidence.stdout, evidence.stderr, evidence.status) =
                output(self.tools.run(&invocation, step), &invocation)?;
        } else if let Some(pattern) = step.patterns().next() {
            // A skipped folder says that it holds no GPU. To an inventory of the machine, so does an empty one.
            let lists_the_machine = step.role == Role::Inventory && step.vendors.is_empty();
            let folder_is_enough = gatherer.skipped > 0 || (lists_the_machine && !gatherer.top_folders.is_empty());
            if evidence.files.is_empty() && evidence.links.is_empty() && !folder_is_enough {
                return Err(Outcome::Absent(text::clean(&format!("nothing matches {pattern}"))));
            }
        } else if evidence.env.values().all(|value| value.trim().is_empty()) {
            return Err(Outcome::Absent("no variable is set".into()));
        }
        evidence.devices = gatherer.devices(step);
        Ok(evidence)
    }

    fn show(&self, step: &Step, evidence: &Evidence) -> Outcome {
        let outcome = match self.sandbox.load(&step.probe) {
            Ok(probe) => judge(&probe, evidence),
            Err(error) => Outcome::Failed(Trouble::new(TroubleKind::BrokenProbe, format!("{error:#}"))),
        };
        match step.command.first() {
            Some(program) if evidence.status.is_none() => after_crash(outcome, program),
            _ => outcome,
        }
    }
}

/// `gathered` with what the step itself adds: its settings, its choice of `variables`, and the vendors.
pub fn complete(gathered: Evidence, step: &Step, variables: &Variables, vendors: &Vendors) -> Evidence {
    Evidence {
        env: variables.matching(|name| step.env.iter().any(|wanted| wanted == name)),
        settings: evidence::settings(&step.settings),
        extra: vendors.for_probe(step),
        ..gathered
    }
}

pub fn judge(probe: &Probe, evidence: &Evidence) -> Outcome {
    match probe.parse(evidence) {
        Ok(Ok(findings)) => Outcome::Found(findings),
        Ok(Err(trouble)) => Outcome::Failed(trouble),
        Err(crash) => Outcome::Failed(Trouble::new(TroubleKind::CrashedProbe, crash.to_string())),
    }
}

/// A tool's stdout, stderr and status, or how its step ends without them.
fn output(run: Run, invocation: &Invocation) -> Result<(String, String, Option<i32>), Outcome> {
    let program = text::clean(invocation.program());
    let failed = |kind, what: String| Outcome::Failed(Trouble::new(kind, format!("{program} {what}")));
    match run {
        Run::Finished { stdout, stderr, status } => Ok((stdout, stderr, status)),
        Run::NotFound => Err(Outcome::Absent(format!("{program} was not found"))),
        Run::Forbidden => Err(Outcome::Absent(format!("{program} was not run: no process may be started"))),
        Run::TimedOut(seconds) => {
            Err(failed(TroubleKind::Hung, format!("timed out at the limit of {seconds} s and was killed")))
        }
        Run::Failed(what) => Err(failed(TroubleKind::ToolError, what)),
    }
}

/// What a tool printed before a crash still counts, but it cannot prove that there is no GPU.
fn after_crash(outcome: Outcome, program: &str) -> Outcome {
    let crashed = text::clean(&format!("{program} crashed (a signal ended it)"));
    match outcome {
        Outcome::Found(mut findings) if !findings.gpus.is_empty() => {
            findings.warnings.push(crashed);
            Outcome::Found(findings)
        }
        Outcome::Failed(trouble) => {
            Outcome::Failed(Trouble { message: format!("{crashed}: {}", trouble.message), ..trouble })
        }
        _ => Outcome::Failed(Trouble::new(TroubleKind::ToolError, crashed)),
    }
}

fn describe_input(step: &Step, evidence: Option<&Evidence>, skipped_folders: usize) -> String {
    let patterns = step.patterns().map(String::as_str).collect::<Vec<_>>().join(" ");
    let description = match evidence {
        _ if !step.command.is_empty() => {
            let status = evidence.and_then(|evidence| evidence.status).map(|status| format!(" (exit status {status})"));
            format!("command: {}{}", step.command.join(" "), status.unwrap_or_default())
        }
        _ if patterns.is_empty() => format!("variables: {}", step.env.join(" ")),
        Some(evidence) if skipped_folders > 0 => {
            let (files, folders) = (text::count(evidence.files.len(), "file"), text::count(skipped_folders, "folder"));
            format!("{files}, with {folders} skipped: {patterns}")
        }
        Some(evidence) => format!("{}: {patterns}", text::count(evidence.files.len(), "file")),
        None => format!("files: {patterns}"),
    };
    text::clean(&description)
}
