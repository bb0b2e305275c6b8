//! The ways in which a vendor's runtime can differ that no catalog row can say.

use super::bundle_query::{BundleQuery, Installation, Tables, Unsupported};
use crate::model::{
    Arch, Cause, Gpu, GpuModel, MergedGpu, Order, Platform, Remarks, Software, System, Verdict, Version,
};
use crate::variables::Variables;

/// Whether the catalog has a chip of this name.
pub type KnownChips<'a> = &'a dyn Fn(&Arch) -> bool;

pub(crate) trait Rules: Sync {
    /// Whether these rules read the variable, so that a recording must keep it.
    fn reads(&self, _variable: &str) -> bool {
        false
    }

    /// Puts out of reach the GPUs that the runtime gives up because another one is denied.
    fn spread_denial(&self, _gpus: &mut [&mut MergedGpu]) {}

    /// Whether `start` needs the installed software in order to judge this GPU.
    fn depends_on_release(&self, _gpu: &MergedGpu) -> bool {
        false
    }

    /// Does to the vendor's GPUs what the installed runtime would when it starts: refuses some, or names them.
    fn start(&self, _gpus: &mut [&mut MergedGpu], _installation: Installation, _remarks: &mut Remarks) {}

    /// Why the runtime may not start on some of these GPUs, each of which would work alone.
    fn may_not_start(&self, _visible: &[&MergedGpu]) -> Option<Cause> {
        None
    }

    /// Whether the runtime may refuse a GPU its code because of another GPU.
    fn heeds_other_gpus(&self) -> bool {
        false
    }

    /// Whether a build for some GPU should have code for `other` too, which the runtime may count before that GPU.
    fn needs_code_for(&self, _other: &Gpu, _is_earlier: bool, _software: &[Software], _catalog: &dyn Tables) -> bool {
        false
    }

    /// Gives each of the vendor's GPUs the name by which the runtime has been told to load its code.
    fn retarget(&self, _gpus: &mut [&mut MergedGpu], _is_known: KnownChips, _system: System, _remarks: &mut Remarks) {}

    /// The name that the variables give to any GPU of the vendor's.
    fn forced_arch(&self, _variables: &Variables) -> Option<Arch> {
        None
    }

    /// Sorts reachable GPUs as the runtime counts them.
    fn sort(&self, gpus: &mut [&mut MergedGpu], _variables: &Variables) -> Order {
        sort_by_rank(gpus)
    }

    /// The variable and value that make the runtime count in the bus's order, where its own is a guess.
    fn bus_order(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Whether the runtime loads one of a bundle's entries on a GPU.
    fn judge(&self, query: BundleQuery) -> Verdict {
        Verdict::unsure(format!("How {}'s runtime chooses code is not known.", query.gpu.vendor))
    }

    /// A no if the driver cannot serve the release of the runtime that `query` names. It has no entries.
    fn refuses_runtime(&self, _query: BundleQuery) -> Option<Verdict> {
        None
    }

    /// Some if this release of the vendor's toolkit surely cannot build for `arch`.
    fn toolkit_lacks(&self, _arch: &Arch, _toolkit: &Version, _catalog: &dyn Tables) -> Option<Unsupported> {
        None
    }

    /// The version in the names of the libraries of this release of the runtime.
    fn runtime_version(&self, release: &Version, _catalog: &dyn Tables) -> Version {
        release.clone()
    }

    /// Why a package's published builds may not start on this GPU, even with its code.
    fn why_usual_builds_may_fail(&self, _gpu: &GpuModel, _platform: &Platform) -> Option<&'static str> {
        None
    }

    /// Whether the GPU is only ever built together with an Arm processor.
    fn comes_with_arm(&self, _arch: &Arch, _product: &str) -> bool {
        false
    }

    /// A warning, if a working GPU must have software whose version no source has stated.
    fn unstated_version(&self, _gpu: &GpuModel, _platform: &Platform) -> Option<String> {
        None
    }

    /// The driver that a source states beside one of this vendor's GPUs.
    fn driver_of(&self, _stated: &str, _source: &str) -> Option<Software> {
        None
    }

    /// Corrects versions that are known to stand for others.
    fn correct_software(&self, _found: &mut Vec<Software>, _catalog: &dyn Tables) {}

    /// What follows from the software that was found.
    fn implied_software(&self, _found: &[Software], _gpus: &[Gpu], _catalog: &dyn Tables) -> Vec<Software> {
        Vec::new()
    }

    /// Whether some release of the vendor's tools calls `chip` by this other name.
    fn is_alias(&self, _name: &Arch, _chip: &Arch) -> bool {
        false
    }

    /// Whether its runtime may leave a chip that it has dropped out of its count.
    fn may_skip_dropped_chips(&self) -> bool {
        false
    }

    /// Whether a chip that is in no table is as likely to be part of a processor as a card.
    fn new_chip_may_be_integrated(&self) -> bool {
        false
    }
}

/// Sorts by the ranks that a source stated.
pub fn sort_by_rank(gpus: &mut [&mut MergedGpu]) -> Order {
    sort_if_all_have(gpus, |gpu| gpu.probed.rank)
}

pub fn sort_if_all_have<Key: Ord>(gpus: &mut [&mut MergedGpu], key: impl Fn(&MergedGpu) -> Option<Key>) -> Order {
    if gpus.iter().any(|gpu| key(gpu).is_none()) {
        return Order::Unknown;
    }
    gpus.sort_by_key(|gpu| key(gpu));
    Order::Known
}

/// For a vendor of which the row says everything.
pub struct Ordinary;

impl Rules for Ordinary {}
