//! Runs one step: gathers its evidence, and shows it to its probe.

use std::time::Instant;

use whichgpu_core::model::{
    Access, Attempt, Cause, CauseKind, Evidence, Findings, Outcome, Role, Step, System, evidence,
};
use whichgpu_core::resolve::{Observations, skip_reason};
use whichgpu_core::text;
use whichgpu_core::variables::Variables;
use whichgpu_core::vendors::Vendors;
use whichgpu_machine::Machine;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::invocation::{Invocation, Run};
use whichgpu_machine::tools::Tools;
use whichgpu_sandbox::{Crash, Sandbox};

/// Attempts steps on one machine, whose tools share one allowance of time.
pub struct Runner<'a> {
    machine: &'a dyn Machine,
    tools: Tools<'a>,
    sandbox: &'a Sandbox,
    vendors: &'a Vendors,
}

struct Gathered {
    evidence: Evidence,
    /// How the tool ended, if it did not exit.
    abnormal_end: Option<Cause>,
}

impl<'a> Runner<'a> {
    pub fn new(machine: &'a dyn Machine, sandbox: &'a Sandbox, vendors: &'a Vendors) -> Self {
        Self { machine, tools: Tools::new(machine), sandbox, vendors }
    }

    /// For another round of the same steps.
    #[cfg(feature = "cli")]
    pub fn renew_allowance(&mut self) {
        self.tools.renew_allowance();
    }

    pub fn system(&self) -> System<'a> {
        System { os: self.machine.os(), variables: self.machine.variables() }
    }

    pub fn attempt_or_skip<'step>(&mut self, step: &'step Step, seen: &Observations) -> Attempt<'step> {
        match skip_reason(step, seen, self.system(), |device| self.machine.access(device) == Access::Missing) {
            Some(reason) => Attempt::new(step, Outcome::Skipped(reason)),
            None => self.attempt(step),
        }
    }

    pub fn attempt<'step>(&mut self, step: &'step Step) -> Attempt<'step> {
        let started = Instant::now();
        let mut gatherer = Gatherer::new(self.machine);
        let gathered = self.gather(step, &mut gatherer);
        let input = describe_input(step, gathered.as_ref().ok().map(|gathered| &gathered.evidence), gatherer.skipped);
        let outcome = match gathered {
            Ok(gathered) => self.show(step, gathered),
            Err(outcome) => outcome,
        };
        Attempt { input: Some(input), elapsed: started.elapsed(), ..Attempt::new(step, outcome) }
    }

    /// What the step's probe would be shown. The error says why there is nothing.
    #[cfg(feature = "cli")]
    pub fn evidence(&mut self, step: &Step) -> anyhow::Result<Evidence> {
        match self.gather(step, &mut Gatherer::new(self.machine)) {
            Ok(gathered) => Ok(gathered.evidence),
            Err(outcome) => anyhow::bail!("{outcome}"),
        }
    }

    /// The evidence, or how the step ends without its probe.
    fn gather(&mut self, step: &Step, gatherer: &mut Gatherer) -> Result<Gathered, Outcome> {
        let variables = self.machine.variables();
        let read = gatherer.read(step).map_err(|message| Outcome::Failed(Cause::new(CauseKind::Unreadable, message)));
        let mut evidence = complete(read?, step, variables, self.vendors);
        let mut abnormal_end = None;
        if let Some(invocation) = Invocation::of(step, variables, self.vendors) {
            abnormal_end = add_output(&mut evidence, self.tools.run(&invocation, step), &invocation)?;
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
        evidence.extra.extend(gatherer.renamed_devices(&evidence.devices));
        Ok(Gathered { evidence, abnormal_end })
    }

    fn show(&self, step: &Step, Gathered { evidence, abnormal_end }: Gathered) -> Outcome {
        let outcome = match self.sandbox.load(&step.probe) {
            Ok(probe) => outcome(probe.parse(&evidence)),
            Err(error) => Outcome::Failed(Cause::new(CauseKind::BrokenProbe, format!("{error:#}"))),
        };
        match abnormal_end {
            Some(abnormal_end) => after_abnormal_end(outcome, abnormal_end),
            None => outcome,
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

pub fn outcome(answer: Result<Result<Findings, Cause>, Crash>) -> Outcome {
    match answer {
        Ok(Ok(findings)) => Outcome::Found(findings),
        Ok(Err(cause)) => Outcome::Failed(cause),
        Err(crash) => Outcome::Failed(Cause::new(CauseKind::CrashedProbe, crash.to_string())),
    }
}

/// Returns how the tool ended if it did not exit. An error is how its step ends without any output.
fn add_output(evidence: &mut Evidence, run: Run, invocation: &Invocation) -> Result<Option<Cause>, Outcome> {
    let program = text::clean(invocation.program());
    let cause = |kind, what: &str| Cause::new(kind, format!("{program} {what}"));
    let hung = |seconds| Cause {
        hint: Some("look for the driver's errors in the kernel's log; a reboot usually ends a hang".into()),
        ..cause(CauseKind::Hung, &format!("timed out at the limit of {seconds} s and was killed"))
    };
    match run {
        Run::Finished { stdout, stderr, status } => {
            (evidence.stdout, evidence.stderr, evidence.status) = (stdout, stderr, status);
            Ok(status.is_none().then(|| cause(CauseKind::ToolError, "crashed (a signal ended it)")))
        }
        Run::Hung { stdout, seconds, .. } if stdout.is_empty() => Err(Outcome::Failed(hung(seconds))),
        Run::Hung { stdout, stderr, seconds } => {
            (evidence.stdout, evidence.stderr) = (stdout, stderr);
            Ok(Some(hung(seconds)))
        }
        Run::NotFound => Err(Outcome::Absent(format!("{program} was not found"))),
        Run::Forbidden => Err(Outcome::Absent(format!("{program} was not run: no process may be started"))),
        Run::Failed(what) => Err(Outcome::Failed(cause(CauseKind::ToolError, &what))),
    }
}

/// What a tool printed before it crashed or hung still counts, but it cannot prove that there is no GPU.
fn after_abnormal_end(outcome: Outcome, abnormal_end: Cause) -> Outcome {
    match outcome {
        Outcome::Found(mut findings) if !findings.gpus.is_empty() => {
            findings.warnings.push(abnormal_end.message);
            Outcome::Found(findings)
        }
        // A hang says more about the driver than the half of a banner before it.
        Outcome::Failed(cause) if abnormal_end.kind != CauseKind::Hung => {
            Outcome::Failed(Cause { message: format!("{}: {}", abnormal_end.message, cause.message), ..cause })
        }
        _ => Outcome::Failed(abnormal_end),
    }
}

fn describe_input(step: &Step, evidence: Option<&Evidence>, skipped_folders: usize) -> String {
    let patterns = step.patterns().map(String::as_str).collect::<Vec<_>>().join(" ");
    let description = match evidence {
        Some(Evidence { status: Some(status), .. }) => {
            format!("command: {} (exit status {status})", step.command.join(" "))
        }
        _ if step.runs_a_tool() => format!("command: {}", step.command.join(" ")),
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
