//! `installer [RECORDING]`: says which build of a package it would install here, or on a recorded machine.

use std::process::ExitCode;

use whichgpu::{FailureKind, Options};

fn main() -> Result<ExitCode, whichgpu::Error> {
    let mut options = Options::default();
    options.from = std::env::args_os().skip(1).map(Into::into).collect();
    let report = whichgpu::detect_with(&options)?;
    for warning in &report.warnings {
        eprintln!("warning: {warning}");
    }
    if let Some(arch) = report.arch() {
        println!("the build for {arch}");
    }
    match &report.failure {
        None => {}
        Some(failure) if failure.kind == FailureKind::NoGpu => println!("the build for the CPU"),
        // Not knowing is no reason to install the wrong build.
        Some(failure) => {
            eprintln!("{failure}");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
