//! The answer of `env`: a build's variables, or a node's labels.

use crate::build_variables::{self, Assignments};
use crate::catalog::Catalog;
use crate::detection::Detection;
use crate::fleet::Fleet;
use crate::model::{Doubt, Doubts, Failure, FailureKind, Purpose, Report, Request};

/// What a build system is told.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// Names and values, in the order in which `whichgpu env` prints them. Empty if there is a `failure`.
    pub variables: Vec<(String, String)>,
    /// Why there are none.
    pub failure: Option<Failure>,
    /// Reasons to doubt them. Show them to the user.
    pub warnings: Vec<String>,
    /// The same reasons in the same order, each with a code that a program can match.
    pub doubts: Vec<Doubt>,
}

pub fn environment(fleet: &Fleet, request: &Request, catalog: &Catalog) -> Environment {
    let mut doubts = fleet.doubts.clone();
    let assignments = match fleet.single() {
        Some(machine) if request.purpose == Purpose::Labels => labels(machine),
        _ => variables(fleet, request, catalog, &mut doubts),
    };
    let (warnings, doubts) = doubts.finish();
    match assignments {
        Ok(variables) => Environment { variables, failure: None, warnings, doubts },
        Err(failure) => Environment { variables: Vec::new(), failure: Some(failure), warnings, doubts },
    }
}

/// The report that stands in the JSON for an `environment` that failed. It has GPUs only where their machine failed.
pub fn report_of_failure(environment: &Environment, fleet: &Fleet) -> Report {
    if let Some(machine) = fleet.single()
        && machine.report.failure.is_some()
    {
        return machine.report.clone();
    }
    Report::new(environment.failure.clone(), fleet.doubts.clone())
}

/// Each list is the union of all machines', and what is of one machine is given only where all agree.
fn variables(fleet: &Fleet, request: &Request, catalog: &Catalog, doubts: &mut Doubts) -> Result<Assignments, Failure> {
    if let Some(failure) = fleet.failure() {
        return Err(failure);
    }
    let (mut agreed, mut listed, mut masks) = (None, Vec::new(), Vec::new());
    for machine in fleet.answering() {
        let report = &machine.report;
        let Some(primary) = report.primary_gpu() else { continue };
        let own = build_variables::common(primary, &report.gpus_at(&report.build_targets(request.with_integrated)));
        agreed.get_or_insert(own.clone()).retain(|assignment| own.contains(assignment));
        listed.extend(machine.listed());
        match &machine.masks {
            Ok(own) => masks.extend(own.iter().cloned()),
            Err(why) => return Err(Failure::new(FailureKind::CouldNotTell, format!("cannot select a GPU: {why}"))),
        }
    }
    if fleet.single().is_none() {
        // Otherwise, renaming a machine could change a build's flags.
        listed.sort_by(|one, other| natord::compare(build_variables::arch_of(one), build_variables::arch_of(other)));
    }
    let lists = build_variables::lists(&listed, catalog.vendors(), doubts);
    Ok([agreed.unwrap_or_default(), lists, masks].concat())
}

/// A node without a GPU gets labels too, so that it loses those that it had.
fn labels(machine: &Detection) -> Result<Assignments, Failure> {
    match (&machine.report.failure, machine.report.primary_gpu()) {
        (Some(failure), _) if failure.kind != FailureKind::NoGpu => Err(failure.clone()),
        (None, Some(primary)) if !primary.is_absent() => Ok(build_variables::labels(Some(primary), &machine.listed())),
        _ => Ok(build_variables::labels(None, &[])),
    }
}
