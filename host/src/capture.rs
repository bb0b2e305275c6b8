//! Records a machine, and tells the redaction what it must not change.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use whichgpu_config::may_have_redactions;
use whichgpu_core::model::{Attempt, Purpose};
use whichgpu_core::{Doubts, Subject, installed};
use whichgpu_machine::Machine;

use crate::detector::Detector;

/// The recording as JSON, and the doubts about it.
pub fn capture(detector: &Detector) -> Result<(String, Doubts)> {
    for doubt in detector.drop_in_doubts.iter() {
        if !matches!(&doubt.subject, Subject::File(path) if !may_have_redactions(Path::new(path))) {
            bail!(
                "{doubt}\nhint: mend or remove it; without its rules, a recording could lack something or reveal too much"
            );
        }
    }
    let (machine, policy) = (detector.machines.open_one(&detector.options)?, &detector.policy);
    let (vendors, rules) = (detector.catalog.vendors(), policy.redactions()?);
    let (recording, own_doubts) =
        whichgpu_machine::capture::capture(&*machine, &policy.steps, vendors, &rules, |replay| {
            reading(detector, replay)
        })?;
    let mut doubts = detector.setup_doubts();
    doubts.extend(&own_doubts);
    Ok((recording, doubts))
}

/// What the probes make of `machine`. Every step is asked, since another policy may need one that this one does not.
fn reading(detector: &Detector, machine: &dyn Machine) -> Result<Value> {
    let mut runner = detector.runner(machine);
    let mut reading = Vec::new();
    for step in detector.policy.steps.iter().filter(|step| step.runs_on(machine.os())) {
        reading.push(without_sentences(&runner.attempt(step)));
    }
    for gpu in detector.detect_on(machine, &detector.request(Purpose::List, false))?.report.gpus {
        reading.push(json!([gpu.arch, gpu.state, gpu.index]));
    }
    Ok(reading.into())
}

/// A sentence may well quote a user's name, which the redaction is meant to change.
fn without_sentences(attempt: &Attempt) -> Value {
    let Some(findings) = attempt.findings() else { return json!(attempt.cause().map(|cause| &cause.kind)) };
    let mut gpus = findings.gpus.clone();
    for cause in gpus.iter_mut().flat_map(|gpu| &mut gpu.unreachable) {
        cause.message.clear();
    }
    let versions = installed::stated(findings, "").into_iter().map(|found| (found.name, found.version));
    json!([gpus, findings.warnings.len(), Vec::from_iter(versions)])
}
