//! What happened at each step: the input of `resolve`, and what `explain` prints.

use std::time::Duration;

use crate::model::cause::Cause;
use crate::model::coverage::{Coverage, Extent, Scope};
use crate::model::doubt::{Doubt, DoubtCode, Doubts, ProbeCode, Subject};
use crate::model::findings::{Findings, ProbedGpu};
use crate::model::merged_gpu::MergedGpu;
use crate::model::names::Vendor;
use crate::model::platform::GpuModel;
use crate::model::skip_reason::SkipReason;
use crate::model::step::{Role, Step};

pub struct Attempt<'a> {
    pub step: &'a Step,
    pub outcome: Outcome,
    /// What was read or run.
    pub input: Option<String>,
    pub elapsed: Duration,
    pub other_readings: Vec<OtherReading>,
}

/// The GPUs that another probe finds in the same pasted text, where they are not all in the best reading.
#[derive(Clone)]
pub struct OtherReading {
    pub(crate) probe: String,
    pub(crate) gpus: Vec<GpuModel>,
}

#[derive(Debug)]
pub enum Outcome {
    Skipped(SkipReason),
    /// Its input is not there, so no probe was loaded.
    Absent(String),
    Failed(Cause),
    Found(Findings),
}

impl<'a> Attempt<'a> {
    pub fn new(step: &'a Step, outcome: Outcome) -> Self {
        Self { step, outcome, input: None, elapsed: Duration::ZERO, other_readings: Vec::new() }
    }

    pub fn findings(&self) -> Option<&Findings> {
        match &self.outcome {
            Outcome::Found(findings) => Some(findings),
            _ => None,
        }
    }

    pub fn cause(&self) -> Option<&Cause> {
        match &self.outcome {
            Outcome::Failed(cause) => Some(cause),
            _ => None,
        }
    }

    pub fn coverage(&self) -> Coverage<'a> {
        let is_inventory = self.step.role == Role::Inventory || self.findings().is_some_and(Findings::sought_everyone);
        let scope = match self.step.vendors.as_slice() {
            [] if is_inventory => Scope::Machine,
            [] => Scope::BestEffort,
            vendors => Scope::Vendors(vendors),
        };
        let extent = match &self.outcome {
            Outcome::Skipped(_) => Extent::NotAsked,
            Outcome::Absent(_) => Extent::Absent,
            Outcome::Failed(_) => Extent::Failed,
            Outcome::Found(findings) if findings.warnings.is_empty() => Extent::Whole,
            Outcome::Found(_) => Extent::Part,
        };
        Coverage { scope, extent }
    }

    /// The GPUs that the step found.
    pub fn gpus(&self) -> &[ProbedGpu] {
        self.findings().map_or(&[], |findings| &findings.gpus)
    }

    pub fn gpus_of(&self, vendor: &Vendor) -> impl Iterator<Item = &ProbedGpu> {
        self.gpus().iter().filter(move |gpu| gpu.vendor == *vendor)
    }

    pub fn found_a_gpu(&self) -> bool {
        !self.gpus().is_empty()
    }

    /// Why the step failed, or else why its findings are partial.
    pub fn problems(&self) -> &[String] {
        match &self.outcome {
            Outcome::Failed(cause) => std::slice::from_ref(&cause.message),
            Outcome::Found(findings) => &findings.warnings,
            Outcome::Skipped(_) | Outcome::Absent(_) => &[],
        }
    }

    /// A doubt about the step, which starts with its name. Most steps bear their tool's, as `message` may already do.
    pub(crate) fn doubt(&self, code: DoubtCode, message: &str) -> Doubt {
        let name = &self.step.name;
        match message.strip_prefix(name) {
            Some(rest) if rest.starts_with([' ', ':']) => Doubt::new(code, Subject::Step(name.clone()), message),
            _ => Doubt::new(code, Subject::Step(name.clone()), format!("{name}: {message}")),
        }
    }

    /// Adds the doubts of its own kinds that the step's probe has raised.
    pub(crate) fn add_own_doubts(&self, doubts: &mut Doubts) {
        let Some(findings) = self.findings() else { return };
        for own in findings.own_doubts() {
            let doubt = self.doubt(DoubtCode::Probe(ProbeCode::new(&own.code)), &own.message);
            doubts.push_with_reason(doubt.cured_by(own.cure), &own.message);
        }
    }

    /// What the step found on a machine; with `only`, that vendor's GPUs alone.
    pub(crate) fn merged_gpus(&self, only: Option<&Vendor>) -> Vec<MergedGpu> {
        let mut gpus = Vec::new();
        for probed in self.gpus() {
            if only.is_some_and(|vendor| probed.vendor != *vendor) {
                continue;
            }
            let mut gpu = MergedGpu::new(probed, &self.step.name);
            gpu.only_in_inventory = self.step.role == Role::Inventory;
            if self.step.keep_override {
                // The architecture that it states is the override's, and says nothing of the chip.
                (gpu.saw_override, gpu.chip) = (true, None);
            }
            gpus.push(gpu);
        }
        gpus
    }

    /// Whether this is a `detect` step that is meant for the vendor or that saw one of its GPUs.
    pub fn detects(&self, vendor: &Vendor) -> bool {
        self.step.role == Role::Detect && (self.step.vendors.contains(vendor) || self.gpus_of(vendor).next().is_some())
    }

    /// Whether this is a `detect` step that lists all of the vendor's GPUs that a program could use.
    pub fn lists_all_of(&self, vendor: &Vendor) -> bool {
        self.coverage().extent == Extent::Whole && self.detects(vendor)
    }

    /// Whether this is a `detect` step that stated the architecture of all the vendor's GPUs it saw.
    pub fn settles(&self, vendor: &Vendor) -> bool {
        let mut gpus = self.gpus_of(vendor).peekable();
        self.step.role == Role::Detect && gpus.peek().is_some() && gpus.all(|gpu| gpu.arch.is_some())
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Skipped(reason) => write!(formatter, "skipped: {reason}"),
            Self::Absent(reason) => formatter.write_str(reason),
            Self::Failed(cause) => write!(formatter, "failed: {}", cause.message),
            Self::Found(findings) if findings.gpus.is_empty() => formatter.write_str("found no GPU"),
            Self::Found(findings) => write!(formatter, "found {}", crate::text::count(findings.gpus.len(), "GPU")),
        }
    }
}
