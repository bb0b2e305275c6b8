//! `whichgpu policy`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use whichgpu_core::model::step::{ProbeRef, Step};
use whichgpu_core::text;

use super::args::PolicyCommand;
use super::print::{self, Form};
use super::status::Status;
use crate::detect::Detector;
use crate::options::Options;
use crate::output;
use crate::policy::dead_steps;

pub fn policy(command: &PolicyCommand, options: &Options, form: Form) -> Result<Status> {
    let detector = Detector::new(options)?;
    let policy = &detector.policy;
    if let PolicyCommand::Show = command {
        form.print(&output::policy::json(policy)?, &output::policy::toml(policy)?)?;
        print::warnings(detector.config.take_warnings());
        return Ok(Status::Success);
    }
    let unloadable = policy.steps.iter().filter_map(|step| {
        let error = detector.sandbox.load(&step.probe).and_then(|probe| Ok(probe.describe()?)).err()?;
        Some(format!("{} `probe` of step `{}`: {error:#}", step.probe_place, step.name))
    });
    let mut faults: Vec<String> = unloadable
        .chain(policy.redactions()?.iter().filter_map(|rule| Some(rule.regex().err()?.to_string())))
        .collect();
    faults.extend(detector.sandbox.scanners().err().map(|error| format!("{error:#}")));
    let unread = detector.config.unread_files(&paths_named_by(&policy.steps));
    let verdict = verdict(policy.steps.len(), unread.len());
    // Taken first, so that only the faults are left.
    let warnings = [unread, detector.config.take_cautions(), dead_steps::find(&policy.steps)].concat();
    print::warnings(&warnings);
    faults.extend(detector.config.take_warnings());
    faults.iter().for_each(|fault| print::error(fault));
    form.print(&json!({ "faults": faults, "warnings": warnings }), if faults.is_empty() { &verdict } else { "" })?;
    Ok(if faults.is_empty() { Status::Success } else { Status::Misuse })
}

/// A plugin or a script may lie beside the drop-in that names it.
fn paths_named_by(steps: &[Step]) -> Vec<&Path> {
    let mut paths = Vec::new();
    for step in steps {
        if let ProbeRef::Path(path) | ProbeRef::DropInPath(path) = &step.probe {
            paths.push(path.as_path());
        }
        paths.extend(step.command.iter().map(Path::new).filter(|path| path.is_absolute()));
    }
    paths
}

fn verdict(steps: usize, unread: usize) -> String {
    let steps = text::count(steps, "step");
    if unread == 0 {
        return format!("the policy is sound: {steps}\n");
    }
    format!("the policy has {steps}, but leaves {} unread\n", text::count(unread, "file"))
}
