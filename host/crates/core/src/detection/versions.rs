//! The installed software in a report, and why some of it may be missing.

use serde::Serialize;

use crate::error::{Error, ErrorKind};
use crate::installed;
use crate::model::{Doubt, DoubtCode, Doubts, Failure, FailureKind, Report, Software, Subject, Vendor};
use crate::resolve::{Observations, Resolution};

/// A step that could not read everything gets a note. It is a doubt only where the answer rests on versions.
pub fn add_software(report: &mut Report, seen: &Observations) {
    let is_saved_output = seen.request().is_saved_output;
    if seen.software().is_empty() && !is_saved_output {
        return;
    }
    let mut stated = installed::stated_by(seen.software());
    if is_saved_output {
        // A tool's output can state its driver's version beside the GPUs.
        stated.splice(..0, installed::stated_by(seen.trace()));
    }
    if let Some(driver) = &seen.request().driver {
        stated.retain(|found| ![Software::NVIDIA_DRIVER, Software::CUDA].contains(&found.name.as_str()));
        stated.push(Software::new(Software::NVIDIA_DRIVER, driver.clone(), Software::STATED));
    }
    let may_be_mixed = seen.request().is_pasted_text && seen.request().driver.is_none();
    report.software = installed::settle(stated, &report.gpus, may_be_mixed, seen.catalog());
    let drivers = Vec::from_iter(report.software.iter().filter(|found| found.is_installed_nvidia_driver()));
    if may_be_mixed && let [oldest, .., newest] = drivers[..] {
        let (oldest, newest) = (&oldest.version, &newest.version);
        let message =
            format!("the text names several of NVIDIA's drivers, from {oldest} to {newest}, and the oldest counts");
        let doubt = Doubt::new(DoubtCode::VersionUnknown, Subject::Vendor(Vendor::NVIDIA), message);
        report.doubts.push(doubt.cured_by(Some("pass the part that is about one machine, or give --driver")));
    }
    for attempt in seen.software() {
        for problem in attempt.problems() {
            report.notes.push(format!("{}: {problem}", attempt.step.name));
        }
    }
}

/// Doubts each step that could not read all of its files.
pub fn add_unread_doubts(seen: &Observations, doubts: &mut Doubts) {
    for attempt in seen.software() {
        for problem in attempt.problems() {
            doubts.push_with_reason(attempt.doubt(DoubtCode::VersionUnknown, problem), problem);
        }
    }
}

/// The doubts of a request for the version of `wanted`, or for all versions.
pub fn add_doubts(
    wanted: Option<&str>,
    resolution: &Resolution,
    seen: &Observations,
    doubts: &mut Doubts,
) -> Result<(), Error> {
    let report = &resolution.report;
    // "None was found" would be a wrong answer to a misspelt name.
    if let Some(name) = wanted
        && !installed::NAMES.contains(&name)
        && !report.software.iter().any(|found| found.name == name)
    {
        let names = installed::NAMES.join(", ");
        let message = format!("the name `{name}` is unknown: expected {names}, or one that a plugin found");
        return Err(Error::of_kind(ErrorKind::Usage, message));
    }
    add_unread_doubts(seen, doubts);
    if !was_found(wanted, report) {
        doubts.extend(may_be_installed(wanted, resolution, seen).as_slice());
    }
    Ok(())
}

/// The answer of `versions`.
#[derive(Serialize)]
pub struct Versions {
    #[serde(flatten)]
    pub report: Report,
    /// Why there is no version to print. The report's own failure is about the architecture.
    pub version_failure: Option<Failure>,
    /// The report's doubts, without those that the failure gives as its reasons.
    #[serde(skip)]
    pub other_doubts: Vec<Doubt>,
}

/// `report` was made for a request for the version of `wanted`, or for all versions.
pub fn versions(wanted: Option<&str>, report: Report) -> Versions {
    if was_found(wanted, &report) {
        return Versions { other_doubts: report.doubts.clone(), version_failure: None, report };
    }
    let wanted = wanted.unwrap_or("driver or toolkit");
    let (reasons, other_doubts): (Vec<Doubt>, _) =
        report.doubts.iter().cloned().partition(|doubt| doubt.code == DoubtCode::VersionUnknown);
    let mut failure = match reasons[..] {
        [] => Failure::new(FailureKind::NotInstalled, format!("no {wanted} was found")),
        _ => Failure::new(FailureKind::CouldNotTell, format!("could not tell which {wanted} is installed")),
    };
    for reason in reasons {
        failure.message += &format!("\n  {reason}");
    }
    Versions { report, version_failure: Some(failure), other_doubts }
}

fn was_found(wanted: Option<&str>, report: &Report) -> bool {
    match wanted {
        Some(name) => report.version(name).is_some(),
        None => !report.software.is_empty(),
    }
}

/// A GPU, or a failed step that may have missed one, can have a driver that no source states.
fn may_be_installed(wanted: Option<&str>, resolution: &Resolution, seen: &Observations) -> Option<Doubt> {
    let vendors: &[Vendor] = match wanted {
        None => &[Vendor::NVIDIA, Vendor::AMD],
        Some(Software::NVIDIA_DRIVER | Software::CUDA) => &[Vendor::NVIDIA],
        Some(Software::AMDGPU_DRIVER) => &[Vendor::AMD],
        Some(_) => return None,
    };
    if let Some(vendor) = vendors.iter().find(|vendor| resolution.may_have_drivers.contains(vendor)) {
        let message = format!("there is an {vendor} GPU, but no source states the version of its driver");
        return Some(Doubt::new(DoubtCode::VersionUnknown, Subject::Vendor(vendor.clone()), message));
    }
    let failure = resolution.report.failure.as_ref()?;
    let has_failed_step = seen.trace().iter().any(|attempt| attempt.cause().is_some());
    if failure.kind != FailureKind::CouldNotTell || !resolution.report.gpus.is_empty() || !has_failed_step {
        return None;
    }
    Some(Doubt::new(DoubtCode::VersionUnknown, Subject::Machine, &failure.message))
}
