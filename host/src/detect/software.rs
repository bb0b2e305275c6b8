//! The steps that state the versions of drivers and toolkits.

use anyhow::Result;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::step::{Os, Role, Step};
use whichgpu_core::model::trace::{Attempt, Outcome};
use whichgpu_core::resolve::Resolution;
use whichgpu_core::{Doubt, DoubtCode, Report, Software, installed};
use whichgpu_machine::Machine;

use super::detector::Detector;

impl Detector {
    /// Also returns why some software may be missing, which the report has among its notes.
    pub fn detect_with_software(&self, machine: &dyn Machine, depth: Depth) -> Result<(Resolution, Vec<String>)> {
        let attempts = self.observe_software(machine);
        // WSL and some sandboxes show the GPU and none of its driver's files, so only a tool can tell.
        let needs_a_tool = machine.os() == Os::Linux && !attempts.iter().any(states_nvidias_driver);
        let mut resolution = self.detect(machine, if needs_a_tool { Depth::Details } else { depth })?;
        let gaps = self.add_software(&mut resolution.report, &attempts);
        Ok((resolution, gaps))
    }

    /// Like `detect_with_software`, with each gap among the doubts. So is the reason why `wanted`, or else
    /// any software at all, may be installed although it was not found.
    pub fn versions(&self, machine: &dyn Machine, depth: Depth, wanted: Option<&str>) -> Result<Resolution> {
        let (mut resolution, mut gaps) = self.detect_with_software(machine, depth)?;
        let report = &resolution.report;
        if wanted.map_or(report.software.is_empty(), |name| report.version(name).is_none()) {
            gaps.extend(resolution.why_unstated(wanted));
        }
        let of_gaps = gaps.iter().map(|gap| Doubt::new(DoubtCode::VersionUnknown, gap));
        let doubts = resolution.report.doubts.iter().cloned().chain(of_gaps).collect();
        resolution.report.set_doubts(doubts);
        Ok(resolution)
    }

    pub fn observe_software(&self, machine: &dyn Machine) -> Vec<Attempt<'_>> {
        let mut runner = self.runner(machine);
        let attempt = |step| match self.why_inapplicable(step, machine) {
            Some(reason) => Attempt::new(step, Outcome::Skipped(reason)),
            None => runner.attempt(step),
        };
        self.software_steps().map(attempt).collect()
    }

    pub(super) fn software_steps(&self) -> impl Iterator<Item = &Step> {
        self.policy.steps.iter().filter(|step| step.role == Role::Software)
    }

    /// Returns why some software may be missing.
    pub fn add_software(&self, report: &mut Report, attempts: &[Attempt]) -> Vec<String> {
        let mut gaps = Vec::new();
        for attempt in attempts {
            let name = &attempt.step.name;
            gaps.extend(attempt.cause().map(|cause| format!("{name}: {}", cause.message)));
            if let Some(findings) = attempt.findings() {
                gaps.extend(findings.warnings.iter().map(|warning| format!("{name}: {warning}")));
            }
        }
        report.software = installed::settle(installed::stated_by(attempts), &report.gpus, &self.catalog);
        report.notes.extend(gaps.iter().cloned());
        gaps
    }
}

fn states_nvidias_driver(attempt: &Attempt) -> bool {
    let mut stated = attempt.findings().into_iter().flat_map(|findings| installed::stated(findings, ""));
    stated.any(|found| found.name == Software::NVIDIA_DRIVER && !found.forward_compatible)
}
