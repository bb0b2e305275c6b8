//! `whichgpu versions`.

use anyhow::{Result, bail};
use whichgpu_core::model::question::Depth;
use whichgpu_core::{DoubtCode, Report, installed};

use super::print::{self, Form};
use super::query::Query;
use super::status::Status;
use crate::output::software;

impl Query {
    pub fn versions(&self, name: Option<&str>) -> Result<Status> {
        let depth = match self.form {
            Form::Text => Depth::Architecture,
            Form::Json => Depth::Details,
        };
        let resolution = self.detector.versions(&*self.detector.options.machine()?, depth, name)?;
        let report = &resolution.report;
        let text = match name {
            Some(name) => {
                check_is_known(name, report)?;
                report.version(name).map(|version| format!("{version}\n"))
            }
            None if report.software.is_empty() => None,
            None => Some(software::render(&report.software)),
        };
        self.form.print(report, text.as_deref().unwrap_or_default())?;
        let with = |code| report.doubts.iter().filter(move |doubt| doubt.code == code).map(ToString::to_string);
        print::warnings(with(DoubtCode::BadSetup));
        let gaps: Vec<String> = with(DoubtCode::VersionUnknown).collect();
        if text.is_some() {
            print::warnings(gaps);
            return Ok(Status::Success);
        }
        let wanted = name.unwrap_or("driver or toolkit");
        if gaps.is_empty() {
            print::error(&format!("no {wanted} was found"));
            return Ok(Status::Negative);
        }
        print::error(&format!("could not tell which {wanted} is installed\n  {}", gaps.join("\n  ")));
        Ok(Status::CouldNotTell)
    }
}

/// "None was found" would be a wrong answer to a misspelt name.
fn check_is_known(name: &str, report: &Report) -> Result<()> {
    if !installed::NAMES.contains(&name) && !report.software.iter().any(|found| found.name == name) {
        bail!("the name `{name}` is unknown: expected {}, or one that a plugin found", installed::NAMES.join(", "));
    }
    Ok(())
}
