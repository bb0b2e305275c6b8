//! The data that flows between the stages.

pub mod build;
pub mod cause;
pub mod coverage;
pub mod doubt;
pub mod evidence;
pub mod facts;
pub mod findings;
pub(crate) mod merged_gpu;
pub mod names;
pub mod pci;
pub mod platform;
pub mod releases;
pub(crate) mod remarks;
pub mod report;
pub mod request;
pub mod skip_reason;
pub mod slice;
pub mod software;
pub(crate) mod standing;
pub mod step;
pub mod system;
pub mod target;
pub mod trace;
pub mod verdict;
pub mod version;
