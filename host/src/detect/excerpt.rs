//! What a probe would be shown, taken from a recording or from saved output without showing it.

use std::path::Path;

use anyhow::{Result, anyhow};
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::step::{ProbeRef, Step};
use whichgpu_machine::Machine;
use whichgpu_machine::files::Gatherer;
use whichgpu_machine::recording::Recording;

use super::detector::Detector;
use super::saved::Saved;
use super::step;

impl Detector {
    pub fn evidence_of(&self, step: &Step, machine: &dyn Machine) -> Result<Evidence> {
        let mut runner = self.runner(machine);
        Ok(runner.gather(step, &mut Gatherer::new(machine)).map_err(|outcome| anyhow!("{outcome}"))?.evidence)
    }

    /// Each with a name. The steps are those that use one of `probes`, or the one that `--only` names.
    pub fn evidence_in(&self, path: &Path, probes: &[ProbeRef]) -> Result<Vec<(String, Evidence)>> {
        let only = self.options.only.as_ref();
        let is_chosen = |step: &&Step| only.map_or(probes.contains(&step.probe), |name| *name == step.name);
        let steps = self.policy.steps.iter().filter(is_chosen);
        let stdout = match Saved::open(path) {
            Ok(Saved::Output(saved)) if !Recording::resembles(saved.text()) => saved.text().into(),
            // Also what is too large for a tool's output.
            _ => {
                let machine = self.options.replay(path)?;
                let evidence = |step: &Step| {
                    Some((format!("{}, step {}", path.display(), step.name), self.evidence_of(step, &machine).ok()?))
                };
                return Ok(steps.filter(|step| step.runs_on(machine.os())).filter_map(evidence).collect());
            }
        };
        let step = steps.min_by_key(|step| !step.if_env.is_empty()).cloned().unwrap_or_default();
        let evidence = Evidence { stdout, is_saved_output: true, ..Evidence::default() };
        Ok(vec![(
            path.display().to_string(),
            step::complete(evidence, &step, &self.options.variables(), self.catalog.vendors()),
        )])
    }
}
