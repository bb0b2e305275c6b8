//! Whether two tools in one pasted text show different GPUs. Only one reading counts, so a verdict on its GPUs would
//! pass over the other's, which may be the one that fails.

use std::collections::BTreeSet;

use crate::catalog::Catalog;
use crate::model::{Arch, Kind, ProbedGpu};

/// A GPU that would change the verdict, and that only one of the two readings has.
pub fn rival<'a>(chosen: &'a [ProbedGpu], other: &'a [ProbedGpu], catalog: &Catalog) -> Option<&'a ProbedGpu> {
    let in_use = Vec::from_iter(other.iter().filter(|gpu| !is_only_on_the_bus(gpu)));
    let perhaps_unused =
        Vec::from_iter(chosen.iter().filter(|gpu| is_only_on_the_bus(gpu) && gpu.unreachable.is_none()));
    first_missing(&in_use, &Vec::from_iter(chosen), catalog)
        .or_else(|| first_missing(&perhaps_unused, &in_use, catalog))
}

/// The first of `gpus` that can be none of its vendor's in `list`.
fn first_missing<'a>(gpus: &[&'a ProbedGpu], list: &[&ProbedGpu], catalog: &Catalog) -> Option<&'a ProbedGpu> {
    let listed = Vec::from_iter(list.iter().map(|gpu| (&gpu.vendor, names(gpu, catalog))));
    let (mut missing, mut shares_a_gpu) = (Vec::new(), false);
    for gpu in gpus {
        let of_its_vendor = Vec::from_iter(listed.iter().filter(|(vendor, _)| **vendor == gpu.vendor));
        let targets = possible_targets(gpu, catalog);
        if of_its_vendor.is_empty() || targets.is_empty() {
            continue;
        }
        if of_its_vendor.iter().any(|(_, names)| names.is_empty() || !names.is_disjoint(&targets)) {
            shares_a_gpu = true;
        } else {
            missing.push((*gpu, targets));
        }
    }
    // A build need not suit the integrated GPU of a machine that has a card.
    let is_integrated = |chip: &Arch| catalog.chip(chip).is_some_and(|chip| chip.kind == Some(Kind::Integrated));
    missing.retain(|(_, targets)| !shares_a_gpu || !targets.iter().all(is_integrated));
    missing.first().map(|(gpu, _)| *gpu)
}

/// Under an override, a GPU has two.
pub fn names(gpu: &ProbedGpu, catalog: &Catalog) -> BTreeSet<Arch> {
    gpu.arch.clone().into_iter().chain(catalog.chip_of(gpu)).collect()
}

/// The bus also has cards that only drive a screen, and that the vendor's runtime does not see.
fn is_only_on_the_bus(gpu: &ProbedGpu) -> bool {
    gpu.pci.is_some() && gpu.arch.is_none() && gpu.driver.is_none() && gpu.uuid.is_none()
}

/// What a runtime may load code for. Empty if it could be anything.
fn possible_targets(gpu: &ProbedGpu, catalog: &Catalog) -> BTreeSet<Arch> {
    match (gpu.arch.clone().or_else(|| catalog.chip_of(gpu)), &gpu.name) {
        (Some(target), _) => [target].into(),
        (None, Some(name)) if gpu.device_id.is_none() => catalog.chips_of_products(&gpu.vendor, name),
        (None, _) => BTreeSet::new(),
    }
}
