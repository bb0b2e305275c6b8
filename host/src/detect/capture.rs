//! Records a machine, and tells the redaction what it must not change.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use whichgpu_core::installed;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::trace::Attempt;
use whichgpu_machine::Machine;
use whichgpu_machine::capture::capture;

use super::detector::Detector;

impl Detector {
    /// The recording as JSON, and warnings about it.
    pub fn capture(&self, machine: &dyn Machine) -> Result<(String, Vec<String>)> {
        if let Some(fault) = self.config.unusable_drop_ins().first() {
            bail!(
                "{fault}\nhint: mend or remove it; without its rules, a recording could lack something or reveal too much"
            );
        }
        let reading = |replay: &dyn Machine| self.reading(replay);
        capture(machine, &self.policy.steps, self.catalog.vendors(), &self.policy.redactions()?, reading)
    }

    /// Of every step, since another policy may ask one that this one does not need.
    fn reading(&self, machine: &dyn Machine) -> Result<Value> {
        let mut runner = self.runner(machine);
        let steps = self.policy.steps.iter().filter(|step| step.runs_on(machine.os()));
        let steps = Vec::from_iter(steps.map(|step| without_sentences(&runner.attempt(step))));
        let gpus = self.detect(machine, Depth::Details)?.report.gpus;
        Ok(json!([steps, Vec::from_iter(gpus.into_iter().map(|gpu| (gpu.arch, gpu.state, gpu.index)))]))
    }
}

/// A sentence may well quote a user's name.
fn without_sentences(attempt: &Attempt) -> Value {
    let Some(findings) = attempt.findings() else { return json!(attempt.cause().map(|cause| &cause.kind)) };
    let mut gpus = findings.gpus.clone();
    gpus.iter_mut().flat_map(|gpu| &mut gpu.unreachable).for_each(|cause| cause.message.clear());
    let versions = installed::stated(findings, "").into_iter().map(|found| (found.name, found.version));
    json!([gpus, findings.warnings.len(), Vec::from_iter(versions)])
}
