//! The releases of CUDA and of ROCm: which driver each needs, and which chips it knows.

use serde::Deserialize;

use crate::model::names::Arch;
use crate::model::version::Version;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CudaRelease {
    pub version: Version,
    /// The first number of the first driver that runs all of it.
    pub branch: u32,
    /// The version of the PTX that it writes, and the newest that its driver reads.
    pub ptx: Option<Version>,
    /// The oldest drivers that load its cubins.
    pub min_driver_linux: Option<Version>,
    pub min_driver_windows: Option<Version>,
    /// The GPUs that it builds for.
    #[serde(default)]
    pub targets: Vec<Arch>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RocmRelease {
    pub version: Version,
    /// The version of its HIP, where that is not its own.
    pub hip: Option<Version>,
    /// Whether its runtime loads generic targets and SPIR-V.
    #[serde(default = "yes")]
    pub generic_and_spirv: bool,
    /// The generic targets that it is the first release known to load.
    #[serde(default)]
    pub generic_adds: Vec<Arch>,
    /// The processors that its runtime learnt since the last release that states this; None where that is not known.
    pub runtime_adds: Option<Vec<Arch>>,
    /// Those that it supports or can be built for, and so surely knows.
    #[serde(default)]
    pub targets: Vec<Arch>,
}

fn yes() -> bool {
    true
}

/// The built-in rows and those of drop-ins, each oldest first.
#[derive(Clone)]
pub struct Releases {
    pub cuda: Vec<CudaRelease>,
    pub rocm: Vec<RocmRelease>,
}

impl Releases {
    /// The newest CUDA that the driver runs. For a driver past the table, that is at least this one.
    pub fn cuda_of_driver(&self, driver: &Version) -> Option<&CudaRelease> {
        self.cuda.iter().rfind(|row| row.branch <= driver.major())
    }

    pub fn is_past_the_table(&self, driver: &Version) -> bool {
        self.cuda.iter().all(|row| row.branch < driver.major())
    }
}
