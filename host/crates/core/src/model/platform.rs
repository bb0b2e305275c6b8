//! What a vendor's rules judge code against: one GPU, and the software below the build.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::model::names::{Arch, Vendor};
use crate::model::report::Gpu;
use crate::model::software::{self, Software};
use crate::model::standing::Naming;
use crate::model::step::Os;
use crate::model::target::spell_modes;
use crate::model::version::Version;

/// A GPU as far as loading code goes. It is parsed from an architecture such as `sm_86` or `gfx90a:sramecc+:xnack-`, a
/// capability such as `8.6`, or a product's name such as `RTX 4090`. A mode that is not named is not known.
#[derive(Debug, Clone)]
pub struct GpuModel {
    pub(crate) vendor: Vendor,
    pub(crate) arch: Arch,
    /// The silicon, where an override gives it another `arch`.
    pub(crate) overridden_chip: Option<Arch>,
    pub(crate) modes: BTreeMap<String, bool>,
    pub(crate) naming: Naming,
    /// The name by which the caller has stated it. Two models are equal whatever they were called.
    pub(crate) product: Option<String>,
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
    /// Its GPUs and its software may then be those of different machines.
    pub is_pasted_text: bool,
    pub software: Vec<Software>,
    /// The environment variables that some vendor's rules read.
    pub variables: BTreeMap<String, String>,
}

impl Platform {
    pub fn in_force(&self, name: &str) -> Option<&Version> {
        software::in_force(&self.software, name)
    }

    /// Puts the caller's word in place of all that was found under this name.
    pub fn state(&mut self, name: &str, version: &Version) {
        self.software.retain(|found| found.name != name);
        self.software.push(Software { in_force: true, ..Software::new(name, version.clone(), Software::STATED) });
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

    /// Its architecture.
    pub fn arch(&self) -> &Arch {
        &self.arch
    }

    pub(crate) fn new(vendor: Vendor, arch: Arch) -> Self {
        Self { vendor, arch, overridden_chip: None, modes: BTreeMap::new(), naming: Naming::Fixed, product: None }
    }

    pub(crate) fn of(gpu: &Gpu) -> Option<Self> {
        let arch = gpu.arch.clone()?;
        let overridden_chip = gpu.overridden_chip().cloned();
        let (vendor, modes) = (gpu.vendor.clone(), gpu.features.clone());
        Some(Self { vendor, arch, overridden_chip, modes, naming: gpu.standing.naming, product: None })
    }

    /// The silicon.
    pub(crate) fn chip(&self) -> Arch {
        self.overridden_chip.clone().unwrap_or(self.arch.chip())
    }
}

impl PartialEq for GpuModel {
    fn eq(&self, other: &Self) -> bool {
        (&self.vendor, &self.arch, &self.overridden_chip, &self.modes, self.naming)
            == (&other.vendor, &other.arch, &other.overridden_chip, &other.modes, other.naming)
    }
}

impl fmt::Display for GpuModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.arch, spell_modes(&self.modes))
    }
}
