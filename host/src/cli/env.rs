//! `whichgpu env`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::json;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::report::SCHEMA;
use whichgpu_core::{FailureKind, build_variables};

use super::print;
use super::query::Query;
use super::status::Status;
use crate::environment::environment;
use crate::output::env::{self, Format};

impl Query {
    pub fn env(&self, format: Format) -> Result<Status> {
        if format == Format::Nfd {
            return self.labels();
        }
        let (environment, report) = environment(&self.detector)?;
        if let Some(report) = report.filter(|report| report.failure.is_some()) {
            return self.conclude(&report, "");
        }
        if let Some(failure) = &environment.failure {
            // The keys of a report, as for one machine.
            let report = json!({
                "schema": SCHEMA, "primary": null, "gpus": [], "software": [], "notes": [], "doubts": [],
                "warnings": environment.warnings, "failure": failure,
            });
            self.form.print(&report, "")?;
            print::warnings(&environment.warnings);
            print::error(&failure.to_string());
            return Ok(failure.kind.into());
        }
        self.print_assignments(environment.variables, format)?;
        print::warnings(environment.warnings);
        Ok(Status::Success)
    }

    fn labels(&self) -> Result<Status> {
        let options = &self.detector.options;
        ensure!(!options.select, "`--select` gives variables, and the format `nfd` labels");
        ensure!(!options.is_for_a_fleet(), "the format `nfd` is for one machine");
        let resolution = self.detector.detect(&*options.machine()?, Depth::Details)?;
        let report = &resolution.report;
        let gpus = build_variables::targets(report, options.all);
        let labels = match &report.failure {
            None => build_variables::labels(report.primary_gpu(), &gpus),
            Some(failure) if failure.kind == FailureKind::NoGpu => build_variables::labels(None, &[]),
            Some(_) => return self.conclude(report, ""),
        };
        self.print_assignments(labels, Format::Nfd)?;
        print::warnings(&report.warnings);
        print::warnings(resolution.doubts_about_list(&gpus));
        Ok(Status::Success)
    }

    fn print_assignments(&self, assignments: build_variables::Assignments, format: Format) -> Result<bool> {
        let text = env::render(&assignments, format);
        self.form.print(&BTreeMap::from_iter(assignments), &text)
    }
}
