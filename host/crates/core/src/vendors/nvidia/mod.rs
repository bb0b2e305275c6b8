//! CUDA: its order, the syntax of its mask, and which code it loads.

mod code;
mod driver;
mod mask;
mod mig;
mod tegra;
mod toolkits;

use std::cmp::Reverse;

pub use self::driver::stated_driver;
pub use self::mask::cuda;
use super::bundle_query::{BundleQuery, Installation, Tables, Unsupported};
use super::rules::{Rules, sort_by_rank, sort_if_all_have};
use crate::model::{
    Arch, Capability, Cause, CauseKind, Gpu, GpuModel, MergedGpu, Order, Platform, Remarks, Software, Verdict, Version,
};
use crate::variables::Variables;

const ORDER: &str = "CUDA_DEVICE_ORDER";
const BUS_ORDER: &str = "PCI_BUS_ID";
const USUAL_ORDER: &str = "FASTEST_FIRST";
const WITH_GRACE: [&str; 3] = ["GH200", "GB200", "GB300"];
const GB10: &str = "sm_121";

pub struct Cuda;

impl Rules for Cuda {
    fn reads(&self, variable: &str) -> bool {
        variable == ORDER || code::FORCE_JIT.contains(&variable) || code::DISABLE_JIT.contains(&variable)
    }

    fn refuses_runtime(&self, query: BundleQuery) -> Option<Verdict> {
        code::refuses_runtime(query)
    }

    fn judge(&self, query: BundleQuery) -> Verdict {
        match query.platform.variables.get(ORDER).map(String::as_str).and_then(refusal_of_order) {
            Some(refusal) => Verdict::no(format!("{}.", refusal.message)).cured_by("Unset it."),
            None => code::judge(query),
        }
    }

    fn toolkit_lacks(&self, arch: &Arch, toolkit: &Version, catalog: &dyn Tables) -> Option<Unsupported> {
        toolkits::lack(arch, toolkit, catalog.releases())
    }

    fn comes_with_arm(&self, arch: &Arch, product: &str) -> bool {
        let is_with_grace =
            product.split([' ', '-']).any(|word| WITH_GRACE.contains(&word.to_ascii_uppercase().as_str()));
        is_with_grace || arch.as_str() == GB10 || Capability::of_gpu(arch).is_some_and(tegra::is_tegra)
    }

    fn why_usual_builds_may_fail(&self, gpu: &GpuModel, platform: &Platform) -> Option<&'static str> {
        let is_recent =
            platform.in_force(Software::JETSON_LINUX).map(|release| release.major() >= tegra::FIRST_LIKE_A_SERVER);
        let is_a_jetson = driver::is_jetson(Capability::of_gpu(&gpu.arch)?, platform);
        (is_a_jetson && !is_recent.unwrap_or(gpu.arch.as_str() == "sm_110"))
            .then_some("A Jetson needs the build for its own JetPack, which NVIDIA publishes.")
    }

    fn start(&self, gpus: &mut [&mut MergedGpu], installation: Installation, _: &mut Remarks) {
        let refusal = installation.system.and_then(|system| refusal_of_order(&system.variables.get(ORDER)?));
        for gpu in gpus.iter_mut().filter(|gpu| gpu.why_unusable().is_none()) {
            let why = refusal.clone().or_else(|| mig::lacks_a_slice(&gpu.probed));
            gpu.fails_to_start(why);
        }
    }

    fn may_not_start(&self, visible: &[&MergedGpu]) -> Option<Cause> {
        mig::hides_whole_gpus(visible)
    }

    fn unstated_version(&self, gpu: &GpuModel, platform: &Platform) -> Option<String> {
        let is_jetson = driver::is_jetson(Capability::of_gpu(&gpu.arch)?, platform);
        if is_jetson || platform.in_force(Software::NVIDIA_DRIVER).is_some() {
            return None;
        }
        Some("no source states the version of NVIDIA's driver, which may be too old; give it with --driver".into())
    }

    fn driver_of(&self, stated: &str, source: &str) -> Option<Software> {
        Some(Software::new(Software::NVIDIA_DRIVER, driver::version_of(stated)?, source))
    }

    fn correct_software(&self, found: &mut Vec<Software>, _catalog: &dyn Tables) {
        driver::respell(found);
    }

    fn implied_software(&self, found: &[Software], gpus: &[Gpu], catalog: &dyn Tables) -> Vec<Software> {
        driver::cuda_levels(found, gpus, catalog)
    }

    fn bus_order(&self) -> Option<(&'static str, &'static str)> {
        Some((ORDER, BUS_ORDER))
    }

    fn sort(&self, gpus: &mut [&mut MergedGpu], variables: &Variables) -> Order {
        let wants_bus_order = variables.get(ORDER).as_deref() == Some(BUS_ORDER);
        // Among equally fast GPUs, the bus decides too.
        let by_address = sort_if_all_have(gpus, |gpu| gpu.probed.pci);
        if wants_bus_order && by_address == Order::Known {
            return Order::Known;
        }
        let by_rank = sort_by_rank(gpus);
        if wants_bus_order || by_rank == Order::Known {
            return by_rank;
        }
        if sort_if_all_have(gpus, |gpu| gpu.speed.map(Reverse)) == Order::Unknown {
            gpus.sort_by_key(|gpu| Reverse(generation(gpu)));
        }
        Order::FastestFirst
    }

    /// sm_101 is Thor's name through CUDA 12.9.
    fn is_alias(&self, name: &Arch, chip: &Arch) -> bool {
        (name.as_str(), chip.as_str()) == ("sm_101", "sm_110")
    }
}

/// A poor measure of speed, since an L4 (89) is slower than an A100 (80), but one that every GPU has.
fn generation(gpu: &MergedGpu) -> Option<Capability> {
    Capability::of_gpu(gpu.probed.arch.as_ref()?)
}

fn refusal_of_order(value: &str) -> Option<Cause> {
    if [BUS_ORDER, USUAL_ORDER].contains(&value) {
        return None;
    }
    let refusal = Cause::new(CauseKind::BadSetting, format!("CUDA does not start under {ORDER}={value:?}"));
    Some(refusal.with_hint(format!("unset the variable, or set it to {BUS_ORDER} or {USUAL_ORDER}")))
}
