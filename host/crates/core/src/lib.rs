//! The types, the catalog and the rules: a request and observations go in, and a finished answer comes out. Nothing
//! here reads a file or a variable, starts a process or runs a probe.

#![forbid(unsafe_code)]

pub mod architectures;
pub mod best_reading;
pub mod catalog;
pub mod compatibility;
pub mod detection;
pub mod environment;
mod error;
pub mod fleet;
pub mod installed;
pub mod inventory;
pub mod limits;
pub mod model;
mod other_reading;
pub mod policy;
pub mod resolve;
pub mod saved_output;
pub mod temperatures;
pub mod text;
pub mod toml_file;
mod toolkit_signs;
pub mod variables;
pub mod vendors;

pub use compatibility::{Check, GpuCheck, Judged, Override, PackageCheck, Pick};
pub use environment::{Environment, Format};
pub use error::{Error, ErrorKind};
pub use model::build::Build;
pub use model::code::Toolkit;
pub use model::doubt::{Doubt, DoubtCode, Doubts, ProbeCode, Subject};
pub use model::names::{Arch, Vendor};
pub use model::pci::{DeviceId, PciAddress};
pub use model::platform::GpuModel;
pub use model::problem::{Need, Problem, ProblemCode, Severity};
pub use model::report::{Failure, FailureKind, Gpu, Kind, Report, State};
pub use model::reported_build::ReportedBuild;
pub use model::slice::Slice;
pub use model::software::Software;
pub use model::target::Target;
pub use model::verdict::{How, Part, Verdict};
pub use model::version::Version;
