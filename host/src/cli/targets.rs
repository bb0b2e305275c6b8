//! `whichgpu targets`: what a file's GPU code was compiled for.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use whichgpu_core::model::build::libraries;
use whichgpu_core::model::{Library, SCHEMA};
use whichgpu_core::{Error, ErrorKind, Target, Toolkit};

use super::print::{self, Form};
use super::progress;
use super::status::Status;
use crate::detector::Detector;
use crate::scan::scan;

const CODE_CAN_HIDE: &str = "a program can also compile its kernels as it runs, or load them from other files";

#[derive(Serialize)]
struct Listing<'a> {
    schema: u32,
    targets: Vec<Target>,
    toolkit: Option<String>,
    libraries: Vec<LibraryListing<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

#[derive(Serialize)]
struct LibraryListing<'a> {
    member: Option<&'a str>,
    targets: BTreeSet<&'a Target>,
    toolkit: Option<String>,
    bundles: usize,
}

pub fn targets(detector: &Detector, form: Form, file: &Path) -> Result<Status> {
    let scanned = scan(file, &detector.sandbox, &detector.catalog, &mut progress::bar())?;
    let listing = Listing {
        schema: SCHEMA,
        targets: scanned.build.targets(),
        toolkit: scanned.build.toolkit.as_ref().map(Toolkit::to_string),
        libraries: libraries(&scanned.build).iter().map(LibraryListing::of).collect(),
        error: scanned.why_empty.map(|why| Error::of_kind(ErrorKind::NoGpuCode, why)),
    };
    let lines: String = listing.targets.iter().map(|target| format!("{target}\n")).collect();
    form.print_with_doubts(&listing, &lines, &detector.setup_doubts())?;
    let Some(error) = &listing.error else { return Ok(Status::Success) };
    print::error(&format!("{error}\nhint: {CODE_CAN_HIDE}"));
    Ok(Status::CouldNotTell)
}

impl<'a> LibraryListing<'a> {
    fn of(library: &'a Library) -> Self {
        Self {
            member: library.member.as_deref(),
            targets: library.bundles.iter().flat_map(|bundle| &bundle.entries).map(|entry| &entry.target).collect(),
            toolkit: library.toolkit.as_ref().map(Toolkit::to_string),
            bundles: library.bundles.len(),
        }
    }
}
