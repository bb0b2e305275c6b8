//! What a second tool in one pasted text shows. Only the best reading is listed, but its verdict must not pass over
//! another's GPU, which may be the one that fails.

use std::collections::BTreeSet;

use crate::catalog::Catalog;
use crate::model::{Arch, Attempt, GpuModel, Kind, OtherReading, ProbedGpu};

/// None if it shows no GPU in use that `chosen` does not.
pub fn other_reading(chosen: &[ProbedGpu], other: &Attempt, catalog: &Catalog) -> Option<OtherReading> {
    let mut gpus = Vec::new();
    for gpu in other.gpus().iter().filter(|gpu| is_in_use(gpu)) {
        for arch in possible_targets(gpu, catalog) {
            let model = GpuModel::new(gpu.vendor.clone(), under_any_override(arch, gpu, chosen, catalog));
            if !gpus.contains(&model) {
                gpus.push(model);
            }
        }
    }
    // A build need not suit the integrated GPU of a machine that has a card.
    let is_integrated = |gpu: &GpuModel| catalog.chip(&gpu.arch).is_some_and(|own| own.kind == Some(Kind::Integrated));
    if !gpus.iter().all(is_integrated) {
        gpus.retain(|gpu| !is_integrated(gpu));
    }
    let known = BTreeSet::from_iter(chosen.iter().filter(|gpu| is_in_use(gpu)).filter_map(|gpu| target(gpu, catalog)));
    let adds_nothing = gpus.iter().all(|gpu| known.contains(&gpu.arch));
    if adds_nothing { None } else { Some(OtherReading { probe: other.step.probe.to_string(), gpus }) }
}

/// A list of the bus also has cards that only drive a screen, and that the vendor's runtime does not see.
fn is_in_use(gpu: &ProbedGpu) -> bool {
    let is_only_on_the_bus = gpu.pci.is_some() && gpu.arch.is_none() && gpu.driver.is_none() && gpu.uuid.is_none();
    !is_only_on_the_bus && gpu.unreachable.is_none()
}

fn target(gpu: &ProbedGpu, catalog: &Catalog) -> Option<Arch> {
    gpu.arch.clone().or_else(|| catalog.chip_of(gpu))
}

/// Products with different chips may share a name.
fn possible_targets(gpu: &ProbedGpu, catalog: &Catalog) -> BTreeSet<Arch> {
    match (target(gpu, catalog), &gpu.name) {
        (Some(target), _) => [target].into(),
        (None, Some(name)) if gpu.device_id.is_none() => catalog.chips_of_products(&gpu.vendor, name),
        (None, _) => BTreeSet::new(),
    }
}

/// A tool that names the silicon says nothing against the runtime's name for it.
fn under_any_override(arch: Arch, gpu: &ProbedGpu, chosen: &[ProbedGpu], catalog: &Catalog) -> Arch {
    if gpu.may_be_overridden() {
        return arch;
    }
    let same = chosen.iter().find(|own| own.may_be_overridden() && catalog.chip_of(own).as_ref() == Some(&arch));
    same.and_then(|own| own.arch.clone()).unwrap_or(arch)
}
