//! The types, the catalog and the resolver. Data in, data out: nothing here reads a file or a
//! variable, starts a process or runs a probe.

#![forbid(unsafe_code)]

pub mod build_variables;
pub mod catalog;
pub mod compatibility;
mod error;
pub mod installed;
pub mod limits;
pub mod model;
pub mod policy;
pub mod resolve;
pub mod saved_output;
pub mod select;
pub mod text;
pub mod toml_file;
pub mod variables;
pub mod vendors;

pub use compatibility::{Check, GpuCheck, Judged, Pick};
pub use error::{Error, ErrorKind};
pub use model::build::{Build, Toolkit};
pub use model::doubt::{Doubt, DoubtCode};
pub use model::names::{Arch, Vendor};
pub use model::pci::{DeviceId, PciAddress};
pub use model::platform::GpuModel;
pub use model::report::{Failure, FailureKind, Gpu, Kind, Report, State};
pub use model::slice::Slice;
pub use model::software::Software;
pub use model::target::Target;
pub use model::verdict::{How, Part, Verdict};
pub use model::version::Version;
