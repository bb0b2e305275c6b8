//! Which GPUs does this machine have, what do I compile for, and will this build run here?
//!
//! ```
//! let report = whichgpu::detect()?;
//! match report.arch() {
//!     Some(arch) => println!("compile for {arch}"),
//!     None => eprintln!("{:?}", report.failure),
//! }
//! # Ok::<(), whichgpu::Error>(())
//! ```
//!
//! ```
//! let build = whichgpu::Build::from_list("8.0 9.0+PTX")?;
//! let mut options = whichgpu::Options::default();
//! options.gpus = vec!["sm_61".parse()?];
//! assert_eq!(whichgpu::check(&build, &options)?.runs, Some(false));
//! # Ok::<(), whichgpu::Error>(())
//! ```
//!
//! Finding no GPU is not an [`Error`]: the [`Report`] then has a [`Failure`] that says why.
//!
//! Both features are on by default: `compiler` compiles a plugin on its first load, and `cli` is the
//! binary. Without them, detection uses the built-in probes and plugins that are already compiled.

#![deny(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;
mod detect;
mod environment;
mod fleet;
mod jury;
mod options;
#[cfg(feature = "cli")]
mod output;
mod policy;
mod scan;

use std::path::Path;
use std::rc::Rc;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use environment::Environment;
pub use options::Options;
use whichgpu_core::model::question::Depth;
pub use whichgpu_core::{
    Arch, Build, Check, DeviceId, Doubt, DoubtCode, Error, ErrorKind, Failure, FailureKind, Gpu, GpuCheck, GpuModel,
    How, Judged, Kind, Part, PciAddress, Pick, Report, Slice, Software, State, Target, Toolkit, Vendor, Verdict,
    Version,
};

/// Inspects this machine under the installed policy.
pub fn detect() -> Result<Report, Error> {
    detect_with(&Options::default())
}

/// Like [`detect()`], with what the command line's common flags would set.
pub fn detect_with(options: &Options) -> Result<Report, Error> {
    let inspect = || detect::Detector::new(options)?.detect_with_software(&*options.machine()?, Depth::Details);
    let (resolution, _) = inspect()?;
    Ok(resolution.report)
}

/// Like [`detect_with`], and a file that may hide a driver or a toolkit is a [`DoubtCode::VersionUnknown`].
/// So is finding no version at all, where there may be a GPU with a driver.
pub fn versions(options: &Options) -> Result<Report, Error> {
    Ok(detect::Detector::new(options)?.versions(&*options.machine()?, Depth::Details, None)?.report)
}

/// The build variables of the machine; of a fleet, with the union of targets in each list.
pub fn env(options: &Options) -> Result<Environment, Error> {
    Ok(environment::environment(&detect::Detector::new(options)?)?.0)
}

/// The GPU code in a library, program, code object or wheel. Finding none is [`ErrorKind::NoGpuCode`].
pub fn scan(file: impl AsRef<Path>, options: &Options) -> Result<Build, Error> {
    let config = Rc::new(options.config());
    scan::scan(&whichgpu_sandbox::Sandbox::new(config.clone()), &config, file.as_ref(), &mut |_| {})
}

/// What the GPU code in `file` was compiled for, in natural order.
pub fn targets(file: impl AsRef<Path>) -> Result<Vec<Target>, Error> {
    Ok(scan(file, &Options::default())?.targets())
}

/// Whether `build` runs on the machine, the recordings or the GPUs that `options` name.
pub fn check(build: &Build, options: &Options) -> Result<Check, Error> {
    Ok(jury::Jury::new(&detect::Detector::new(options)?)?.check(&[("", build)]))
}

/// The best of the named `candidates`, which are in order of preference.
pub fn pick(candidates: &[(&str, &Build)], options: &Options) -> Result<Pick, Error> {
    let candidates = candidates.iter().map(|&(name, build)| Ok((name.to_owned(), build.clone())));
    jury::Jury::new(&detect::Detector::new(options)?)?.pick(candidates)
}
