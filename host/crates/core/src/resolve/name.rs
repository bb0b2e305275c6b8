//! The catalog, and then the user's fallback, fill in what no source stated.

use crate::catalog::Catalog;
use crate::model::{Arch, Gpu, MergedGpu};

/// `declared` is what the fallback steps gave.
pub fn name(mut gpus: Vec<MergedGpu>, declared: Vec<MergedGpu>, catalog: &Catalog) -> Vec<MergedGpu> {
    for gpu in &mut gpus {
        name_by_catalog(gpu, catalog);
    }
    for word in declared {
        name_by_fallback(&mut gpus, word, catalog);
    }
    gpus
}

fn name_by_catalog(gpu: &mut MergedGpu, catalog: &Catalog) {
    let probed = &mut gpu.probed;
    if let Some(device) = probed.device_id.and_then(|id| catalog.device(&probed.vendor, id)) {
        probed.name = probed.name.take().or_else(|| device.product(probed.pci_revision()).map(String::from));
        if gpu.chip.is_none() && device.chip.is_some() {
            (gpu.chip, gpu.inferred) = (device.chip, true);
        }
        gpu.speed = device.speed;
        // A probe judges the kind by circumstance, which a virtual machine can fake; the id is exact.
        probed.kind = device.kind.or(probed.kind);
    }
    if probed.device_id.is_none() && probed.arch.is_none() && gpu.chip.is_none() {
        gpu.chip = catalog.chip_of(probed);
        gpu.inferred = gpu.chip.is_some();
    }
    probed.arch = probed.arch.take().or_else(|| gpu.chip.clone());
    if let Some(chip) = gpu.chip.as_ref().and_then(|name| catalog.chip(name)) {
        probed.kind = probed.kind.or(chip.kind);
        probed.wavefront = probed.wavefront.or(chip.wavefront);
    }
}

/// The user's word names only its own vendor's unnamed GPUs, or stands for a GPU where none is known.
fn name_by_fallback(gpus: &mut Vec<MergedGpu>, mut declared: MergedGpu, catalog: &Catalog) {
    let is_its_vendors =
        |gpu: &MergedGpu| gpu.probed.vendor == declared.probed.vendor && !gpu.probed.is_passed_through();
    if !gpus.iter().any(|gpu| gpu.is_for_compute() || is_its_vendors(gpu)) {
        declared.standing.is_from_fallback = true;
        name_by_catalog(&mut declared, catalog);
        gpus.push(declared);
        return;
    }
    for gpu in gpus.iter_mut().filter(|gpu| gpu.probed.vendor == declared.probed.vendor && gpu.probed.arch.is_none()) {
        gpu.fill_from(&declared);
        name_by_catalog(gpu, catalog);
    }
}

/// The report's entry. It comes last because the generic target follows an overridden architecture.
pub fn describe(gpu: MergedGpu, catalog: &Catalog) -> Gpu {
    let row = |name: &Option<Arch>| catalog.chip(name.as_ref()?);
    let family = row(&gpu.chip).and_then(|chip| chip.family);
    let generic = row(&gpu.probed.arch).and_then(|chip| chip.generic);
    gpu.into_report(family, generic)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;
    use crate::resolve::fixtures::{labels, merged_gpus};

    fn named(gpus: &[&str], declared: &[&str]) -> Vec<MergedGpu> {
        name(merged_gpus(gpus), merged_gpus(declared), &Catalog::built_in())
    }

    #[test]
    fn the_catalog_names_only_what_no_source_did_but_its_id_decides_the_kind() {
        let gpus = named(&["amd 0x744c", "amd 0x744c gfx1101 integrated", "amd 0xfff0"], &[]);
        assert_eq!(labels(&gpus), ["amd gfx1100", "amd gfx1101", "amd device 0xfff0"]);
        assert_eq!([gpus[0].inferred, gpus[1].inferred], [true, false]);
        assert_eq!(gpus[1].probed.kind, Some(Kind::Discrete));
    }

    #[test]
    fn a_products_name_gives_the_chip_only_where_nothing_else_is_stated() {
        let mut gpus = merged_gpus(&["nvidia", "nvidia 0xfff0", "nvidia sm_90"]);
        gpus.iter_mut().for_each(|gpu| gpu.probed.name = Some("Tesla T4".into()));
        let gpus = name(gpus, Vec::new(), &Catalog::built_in());
        assert_eq!(labels(&gpus), ["nvidia sm_75", "nvidia device 0xfff0", "nvidia sm_90"]);
        assert_eq!((gpus[0].inferred, gpus[0].probed.kind, gpus[2].inferred), (true, Some(Kind::Discrete), false));
    }

    #[test]
    fn the_pci_revision_picks_the_products_name() {
        let mut gpus = merged_gpus(&["amd 0x7550"]);
        gpus[0].probed.extra.insert("host:pci-revision".into(), "c2".into());
        let gpus = name(gpus, Vec::new(), &Catalog::built_in());
        assert_eq!(gpus[0].probed.name.as_deref(), Some("AMD Radeon RX 9070 GRE"));
    }

    #[test]
    fn the_fallback_names_only_its_own_vendors_unnamed_gpus() {
        let gpus = named(&["amd 0xfff0", "amd 0x744c", "nvidia 0xfff0"], &["amd gfx90a declared"]);
        assert_eq!(labels(&gpus), ["amd gfx90a", "amd gfx1100", "nvidia device 0xfff0"]);
    }

    #[test]
    fn the_fallback_stands_for_a_gpu_where_none_is_ours() {
        let gpus = named(&["amd 0xfff0 passthrough"], &["nvidia sm_90 declared"]);
        assert_eq!(labels(&gpus), ["amd device 0xfff0", "nvidia sm_90"]);
    }

    #[test]
    fn the_family_is_the_chips_and_the_generic_target_the_architectures() {
        let mut gpu = named(&["amd gfx1103"], &[]).remove(0);
        gpu.probed.arch = "gfx1030".parse().ok();
        let entry = describe(gpu, &Catalog::built_in());
        assert_eq!((entry.family.unwrap().as_str(), entry.generic.unwrap().as_str()), ("RDNA3", "gfx10-3-generic"));
    }
}
