//! What a vendor's rules judge code against: one GPU, and the software below the build.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::model::names::{Arch, Vendor};
use crate::model::report::Gpu;
use crate::model::software::{self, Software};
use crate::model::standing::Naming;
use crate::model::step::Os;
use crate::model::target::{Code, Target, spell_modes};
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
    pub(crate) naming: Naming,
}

/// The same vendor's other GPUs, as far as they can keep code from loading on one GPU.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Neighbours {
    /// Those that the runtime counts before it, each kind once; None for an unknown architecture.
    pub earlier: Vec<Option<GpuModel>>,
    /// The same for those that it counts after it.
    pub later: Vec<Option<GpuModel>>,
    /// If it is not, `earlier` has all that might come before this GPU.
    pub order_is_known: bool,
    /// The chips that this process can reach, masked ones too.
    pub within_reach: BTreeSet<Arch>,
}

/// The software below a build.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Platform {
    /// None for GPUs that the caller states.
    pub os: Option<Os>,
    pub software: Vec<Software>,
    /// The environment variables that some vendor's rules read.
    pub variables: BTreeMap<String, String>,
}

impl Platform {
    pub fn in_force(&self, name: &str) -> Option<&Version> {
        software::in_force(&self.software, name)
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
        let (vendor, modes) = (gpu.vendor.clone(), gpu.features.clone());
        Some(Self { vendor, arch, overridden_chip, modes, naming: gpu.standing.naming })
    }

    /// The silicon.
    pub(crate) fn chip(&self) -> Arch {
        self.overridden_chip.clone().unwrap_or(self.arch.chip())
    }
}

impl FromStr for GpuModel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_model(text).ok_or_else(|| Error::misspelt(text, "a GPU such as sm_86, gfx1100 or gfx90a:xnack-"))
    }
}

fn parse_model(text: &str) -> Option<GpuModel> {
    let target: Target = text.trim().to_ascii_lowercase().parse().ok()?;
    let vendor = target.vendor();
    let (arch, modes) = match target.0 {
        Code::Amdgpu { processor, modes } if !processor.as_str().ends_with("-generic") => (processor, modes),
        Code::Cubin(capability) => (capability.gpu_name()?, BTreeMap::new()),
        _ => return None,
    };
    Some(GpuModel { vendor, arch, overridden_chip: None, modes, naming: Naming::Fixed })
}

impl fmt::Display for GpuModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.arch, spell_modes(&self.modes))
    }
}
