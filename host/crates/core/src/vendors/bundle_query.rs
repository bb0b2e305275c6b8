//! What a vendor's rules need in order to judge code, or whether their runtime starts.

use crate::model::{Arch, Entry, GpuModel, Neighbours, Platform, Releases, Software, System, Version};

/// The question whether one bundle of code loads on one GPU.
#[derive(Clone, Copy)]
pub(crate) struct BundleQuery<'a> {
    pub gpu: &'a GpuModel,
    pub neighbours: &'a Neighbours,
    /// The bundle's entries for this vendor. There is at least one.
    pub entries: &'a [&'a Entry],
    /// The release of the vendor's toolkit that built it.
    pub toolkit: Option<&'a Version>,
    /// Whether the build brings that toolkit's runtime with it.
    pub brings_runtime: bool,
    pub platform: &'a Platform,
    pub catalog: &'a dyn Tables,
}

/// What a runtime finds when it starts.
#[derive(Clone, Copy)]
pub(crate) struct Installation<'a> {
    /// Only read where some GPU's rules depend on a release.
    pub software: &'a [Software],
    /// Whether the version in force may be one that could not be read.
    pub is_partly_unread: bool,
    /// None for saved output.
    pub system: Option<System<'a>>,
    pub catalog: &'a dyn Tables,
}

/// What the rules look up in the catalog. It is a trait because the catalog's module imports this one.
pub(crate) trait Tables {
    fn releases(&self) -> &Releases;

    fn has_chip(&self, arch: &Arch) -> bool;

    /// The generic target that covers it.
    fn generic_of(&self, arch: &Arch) -> Option<Arch>;
}
