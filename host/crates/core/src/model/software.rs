//! A driver or a toolkit that is installed.

use serde::Serialize;

use crate::model::version::Version;

/// A driver or a toolkit that was found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Software {
    /// `nvidia-driver`, `cuda`, `cuda-toolkit`, `amdgpu-driver`, `rocm`, `jetson-linux`, or a plugin's own word.
    pub name: String,
    /// Its version, without a package's build number.
    pub version: Version,
    /// The file or the step that states it.
    pub source: String,
    /// Whether it is the one of its name that a program would use. At most one is.
    pub in_force: bool,
    /// It is NVIDIA's forward-compatibility library, or the CUDA that this would run. Such a one is never in force.
    pub forward_compatible: bool,
}

impl Software {
    /// NVIDIA's driver.
    pub const NVIDIA_DRIVER: &str = "nvidia-driver";
    /// The newest CUDA that the driver runs.
    pub const CUDA: &str = "cuda";
    /// An installed CUDA toolkit, or its runtime in a Python environment.
    pub const CUDA_TOOLKIT: &str = "cuda-toolkit";
    /// AMD's kernel module.
    pub const AMDGPU_DRIVER: &str = "amdgpu-driver";
    /// An installed ROCm, or the one in a Python environment.
    pub const ROCM: &str = "rocm";
    /// The release of a Jetson's system.
    pub const JETSON_LINUX: &str = "jetson-linux";

    /// The source of a version that a flag or an option gives.
    pub(crate) const STATED: &str = "the caller";

    pub(crate) fn new(name: &str, version: Version, source: &str) -> Self {
        Self { name: name.into(), version, source: source.into(), in_force: false, forward_compatible: false }
    }

    pub(crate) fn is_installed_nvidia_driver(&self) -> bool {
        self.name == Self::NVIDIA_DRIVER && !self.forward_compatible
    }
}

/// The version in force of the software of this name.
pub(crate) fn in_force<'a>(software: &'a [Software], name: &str) -> Option<&'a Version> {
    software.iter().find(|found| found.in_force && found.name == name).map(|found| &found.version)
}
