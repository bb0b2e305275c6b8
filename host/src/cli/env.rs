//! `whichgpu env`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::json;
use whichgpu_core::environment::{environment, report_of_failure};
use whichgpu_core::model::{Purpose, SCHEMA};

use super::print::{self, Form};
use super::status::Status;
use crate::detector::Detector;
use crate::output::env::{Format, render};

pub fn env(detector: &Detector, form: Form, format: Format, with_doubts: bool) -> Result<Status> {
    let select = detector.options.select;
    ensure!(!(select && format == Format::Nfd), "`--select` gives variables, and the format `nfd` labels");
    ensure!(form == Form::Json || !with_doubts, "`--with-doubts` goes with `--json`");
    let purpose = if format == Format::Nfd { Purpose::Labels } else { Purpose::Variables { select } };
    let request = detector.request(purpose, false);
    let fleet = detector.detect_all(&request)?;
    let answer = environment(&fleet, &request, &detector.catalog);

    let variables = BTreeMap::from_iter(answer.variables.iter().cloned());
    if answer.failure.is_some() {
        form.print(&report_of_failure(&answer, &fleet), "")?;
    } else if with_doubts {
        let (warnings, doubts) = (&answer.warnings, &answer.doubts);
        let whole = json!({ "schema": SCHEMA, "variables": variables, "failure": null, "warnings": warnings, "doubts": doubts });
        form.print(&whole, "")?;
    } else {
        form.print(&variables, &render(&answer.variables, format))?;
    }
    Ok(print::conclusion(&answer.doubts, answer.failure.as_ref()))
}
