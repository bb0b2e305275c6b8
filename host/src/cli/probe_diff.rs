//! `whichgpu probe diff`.

use std::cell::RefCell;
use std::path::Path;

use anyhow::Result;
use whichgpu_core::model::{Evidence, ProbeRef, Step};
use whichgpu_core::{DoubtCode, Subject};
use whichgpu_kit::diff;
use whichgpu_machine::Machine;
use whichgpu_machine::recording::Recording;

use super::print::Form;
use super::probe::{built_ins, fuzz_options, load};
use super::probe_args::Diff;
use super::status::Status;
use crate::detector::Detector;
use crate::output::kit as output;
use crate::runner;
use crate::saved_output::{Input, usual_step};

pub fn diff(detector: &Detector, form: Form, arguments: &Diff) -> Result<Status> {
    let built_ins = built_ins(detector);
    let (old, new) = (load(&arguments.old, detector, &built_ins)?, load(&arguments.new, detector, &built_ins)?);
    // A step may name the file, or the name that the probe gives itself.
    let mut probes = vec![old.reference.clone(), new.reference.clone()];
    for about in [old.plugin.describe(), new.plugin.describe()].into_iter().flatten() {
        probes.push(ProbeRef::Name(about.name));
    }
    let mut steps: Vec<&Step> = detector.policy.steps.iter().collect();
    match &detector.options.only {
        Some(name) => steps.retain(|step| step.name == *name),
        None => steps.retain(|step| probes.contains(&step.probe)),
    }

    let unused = RefCell::new(Vec::new());
    let gather = |path: &Path| {
        let inputs = evidence_in(path, &steps, detector)?;
        if inputs.is_empty() {
            unused.borrow_mut().push(path.to_owned());
        }
        Ok(inputs)
    };
    let save_in = arguments.save.as_deref().unwrap_or(Path::new(""));
    let fuzzing = if arguments.fuzz { Some((fuzz_options(&arguments.fuzzing), save_in)) } else { None };
    let comparison = diff::compare(&old, &new, &diff::Request { paths: &arguments.inputs, gather: &gather, fuzzing });

    let mut doubts = detector.setup_doubts();
    if let [first, others @ ..] = &unused.take()[..] {
        let more = if others.is_empty() { String::new() } else { format!(", like {} more,", others.len()) };
        let message =
            format!("{}{more} has nothing for a step of these probes; --only STEP names one", first.display());
        doubts.add(DoubtCode::PassedOver, Subject::file(first), message);
    }
    let comparison = match comparison {
        Ok(comparison) => comparison,
        Err(error) => return Ok(form.print_error(error, &doubts)),
    };
    if let Some(campaign) = &comparison.fuzz {
        doubts.extend(&campaign.doubts);
    }
    form.print_with_doubts(&comparison, &output::comparison(&comparison), &doubts)?;
    Ok(Status::from(Some(comparison.differences.is_empty())))
}

/// What the probes of `steps` would be shown of a recording or of saved output, each with a name.
fn evidence_in(path: &Path, steps: &[&Step], detector: &Detector) -> Result<Vec<(String, Evidence)>> {
    if let Ok(Input::Text(saved)) = Input::open(path)
        && !Recording::resembles(saved.text())
    {
        let step = usual_step(steps.iter().copied()).cloned().unwrap_or_default();
        let evidence = Evidence { stdout: saved.text().into(), is_saved_output: true, ..Evidence::default() };
        let evidence = runner::complete(evidence, &step, &detector.options.variables(), detector.catalog.vendors());
        return Ok(vec![(path.display().to_string(), evidence)]);
    }
    // What is too large for a tool's output may still be a recording.
    let machine = detector.options.replay(path)?;
    let mut inputs = Vec::new();
    for step in steps.iter().filter(|step| step.runs_on(machine.os())) {
        if let Ok(evidence) = detector.runner(&machine).evidence(step) {
            inputs.push((format!("{}, step {}", path.display(), step.name), evidence));
        }
    }
    Ok(inputs)
}
