//! The GPUs of NVIDIA's Jetsons.

use crate::model::Capability;

/// Cubins neither reach nor leave these.
pub const TEGRAS: [u16; 6] = [32, 53, 62, 72, 87, 101];
/// Thor's names before CUDA 13 and from it.
pub const THOR: [u16; 2] = [101, 110];

pub fn is_tegra(gpu: Capability) -> bool {
    TEGRAS.contains(&gpu.number()) || THOR.contains(&gpu.number())
}
