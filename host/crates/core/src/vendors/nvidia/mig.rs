//! MIG mode, in which programs see a GPU's slices and not the GPU.

use crate::model::{Capability, Cause, CauseKind, MergedGpu, ProbedGpu};
use crate::vendors::selection::Device;

const FIRST_WITH_MIG: u16 = 80;
const LATER_ONES_WITHOUT: [u16; 4] = [86, 87, 89, 121];

/// Whether it may have slices that no source has listed.
pub fn may_hide_slices(device: &Device) -> bool {
    let capability = device.arch.and_then(|arch| Capability::parse(arch.strip_prefix("sm_")?));
    let number = capability.map_or(FIRST_WITH_MIG, Capability::number);
    !device.mig_slices_were_listed && number >= FIRST_WITH_MIG && !LATER_ONES_WITHOUT.contains(&number)
}

pub fn lacks_a_slice(gpu: &ProbedGpu) -> Option<Cause> {
    if !gpu.is_in_mig_mode() || !gpu.mig_slices_were_listed() || !gpu.mig_slices().is_empty() {
        return None;
    }
    let cause = Cause::new(CauseKind::NoDevice, "it is in MIG mode, and has no slice for this process");
    Some(cause.with_hint("make one with `nvidia-smi mig -cgi PROFILE -C`, or end that mode with `nvidia-smi -mig 0`"))
}

/// CUDA leaves out whole GPUs while it can see a slice. NVIDIA says that a later driver may lift this limit.
pub fn hides_whole_gpus(visible: &[&MergedGpu]) -> Option<Cause> {
    visible.iter().find(|gpu| !gpu.probed.mig_slices().is_empty())?;
    let whole = visible.iter().find(|gpu| gpu.probed.mig_slices().is_empty() && !gpu.probed.is_in_mig_mode())?;
    let message = format!("CUDA leaves out the {} while it can see another GPU's MIG slice", whole.label());
    Some(Cause::new(CauseKind::NoDevice, message).with_hint("choose with CUDA_VISIBLE_DEVICES"))
}
