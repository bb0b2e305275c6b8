//! `whichgpu targets`: what a file's GPU code was compiled for.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;
use whichgpu_core::model::build::Library;
use whichgpu_core::model::report::SCHEMA;
use whichgpu_core::{Build, Error, ErrorKind, Target, Toolkit};
use whichgpu_sandbox::Sandbox;

use super::print::{self, Form};
use super::progress;
use super::status::Status;
use crate::options::Options;
use crate::scan::scan;

const CODE_CAN_HIDE: &str = "a program can also compile its kernels as it runs, or load them from other files";

#[derive(Serialize)]
struct Listing<'a> {
    schema: u32,
    targets: Vec<Target>,
    toolkit: Option<String>,
    libraries: Vec<LibraryListing<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Error>,
}

#[derive(Serialize)]
struct LibraryListing<'a> {
    member: Option<&'a str>,
    targets: BTreeSet<&'a Target>,
    toolkit: Option<String>,
    bundles: usize,
}

pub fn targets(file: &Path, options: &Options, form: Form) -> Result<Status> {
    let config = Rc::new(options.config());
    let scanned = scan(&Sandbox::new(config.clone()), &config, file, &mut progress::bar());
    print::warnings(config.take_warnings());
    match scanned {
        Ok(build) => {
            let listing = Listing::of(&build);
            form.print(&listing, &listing.targets.iter().map(|target| format!("{target}\n")).collect::<String>())?;
            Ok(Status::Success)
        }
        Err(error) if error.kind() == ErrorKind::NoGpuCode => {
            form.print(
                &Listing {
                    error: Some(&error),
                    ..Listing::of(&whichgpu_core::model::build::from_libraries(Vec::new(), None))
                },
                "",
            )?;
            print::error(&format!("{error}\nhint: {CODE_CAN_HIDE}"));
            Ok(Status::CouldNotTell)
        }
        Err(error) => Err(error.into()),
    }
}

impl<'a> Listing<'a> {
    fn of(build: &'a Build) -> Self {
        Self {
            schema: SCHEMA,
            targets: build.targets(),
            toolkit: build.toolkit.as_ref().map(Toolkit::to_string),
            libraries: whichgpu_core::model::build::libraries(build).iter().map(LibraryListing::of).collect(),
            error: None,
        }
    }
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
