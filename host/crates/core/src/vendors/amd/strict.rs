//! ROCm's releases differ in whether the first stepping of gfx1250 is `gfx1250-strict`.

use std::ops::RangeInclusive;

use super::release::{Number, Release};
use crate::model::{Arch, Doubt, DoubtCode, GpuModel, MergedGpu, Naming, Remarks, Subject};

/// These add the suffix only on request. The default of later ones is not known.
const PLAIN: RangeInclusive<Number> = (0, 0)..=(10, 1);
pub const CURE: &str = "set HSA_DISABLE_GFX12_STRICT to 1 for the plain name or to 0 for the strict one";

pub fn name_by_release(gpus: &mut [&mut MergedGpu], installed: &Release, remarks: &mut Remarks) {
    for gpu in gpus.iter_mut().filter(|gpu| gpu.standing.naming == Naming::Unknown) {
        let Some(arch) = &gpu.probed.arch else { continue };
        if installed.is_in(PLAIN) == Some(true) {
            gpu.probed.arch = Some(arch.chip());
            gpu.standing.naming = Naming::Installed;
        } else {
            let message = format!("{installed} may ask for {} and not for {arch}", arch.chip());
            let doubt = Doubt::new(DoubtCode::NamedByRelease, Subject::Gpu(arch.to_string()), message);
            remarks.doubts.push(doubt.cured_by(Some(CURE)));
        }
    }
}

/// The names by which `runtime` may ask for the GPU's code.
pub fn possible_names(gpu: &GpuModel, runtime: &Release, is_the_installed_one: bool) -> Vec<Arch> {
    let plain = gpu.arch.chip();
    match gpu.naming {
        Naming::Fixed => vec![gpu.arch.clone()],
        Naming::Installed if is_the_installed_one => vec![gpu.arch.clone()],
        _ if runtime.is_in(PLAIN) == Some(true) => vec![plain],
        _ => format!("{plain}-strict").parse().into_iter().chain([plain]).collect(),
    }
}
