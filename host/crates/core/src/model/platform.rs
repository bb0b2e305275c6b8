//! What a vendor's rules judge code against: one GPU, and the software below the build.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::model::names::{Arch, Vendor};
use crate::model::report::Gpu;
use crate::model::software::Software;
use crate::model::step::Os;
use crate::model::target::{Capability, Code, Target, spell_modes};
use crate::model::version::Version;

/// A GPU as far as loading code goes, written `sm_86` or `gfx90a:sramecc+:xnack-`. A mode that is not named is
/// not known.
#[derive(Debug, Clone, PartialEq)]
pub struct GpuModel {
    pub(crate) vendor: Vendor,
    pub(crate) arch: Arch,
    /// The silicon, where an override gives it another `arch`.
    pub(crate) overridden_chip: Option<Arch>,
    pub(crate) modes: BTreeMap<String, bool>,
}

/// The software below a build.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Platform {
    /// None for GPUs that the caller states.
    pub os: Option<Os>,
    pub software: Vec<Software>,
    /// Those that some vendor's rules read.
    pub variables: BTreeMap<String, String>,
}

impl Platform {
    pub fn in_force(&self, name: &str) -> Option<&Version> {
        self.software.iter().find(|found| found.in_force && found.name == name).map(|found| &found.version)
    }

    pub fn is_on(&self, variable: &str) -> bool {
        self.variables.get(variable).is_some_and(|value| value == "1")
    }
}

impl GpuModel {
    /// Its maker.
    pub fn vendor(&self) -> &Vendor {
        &self.vendor
    }

    pub(crate) fn of(gpu: &Gpu) -> Option<Self> {
        let arch = gpu.arch.clone()?;
        let overridden_chip = gpu.overridden_chip().cloned();
        Some(Self { vendor: gpu.vendor.clone(), arch, overridden_chip, modes: gpu.features.clone() })
    }
}

impl FromStr for GpuModel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let model = || {
            let target: Target = text.trim().to_ascii_lowercase().parse().ok()?;
            let (arch, modes) = match &target.0 {
                Code::Amdgpu { processor, .. } if processor.as_str().ends_with("-generic") => return None,
                Code::Amdgpu { processor, modes } => (processor.clone(), modes.clone()),
                Code::Cubin(capability) => (Capability::gpu_name(*capability)?, BTreeMap::new()),
                Code::Ptx(_) | Code::SpirV | Code::Tile(_) | Code::Unknown(_) => return None,
            };
            Some(Self { vendor: target.vendor(), arch, overridden_chip: None, modes })
        };
        model().ok_or_else(|| Error::misspelt(text, "a GPU such as sm_86, gfx1100 or gfx90a:xnack-"))
    }
}

impl fmt::Display for GpuModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.arch, spell_modes(&self.modes))
    }
}
