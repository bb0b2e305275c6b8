//! The vendors, PCI id to chip, product name to chip, chip to family, the releases of CUDA and ROCm, and
//! what is known of packages and libraries.

pub(crate) mod builds;
mod code_names;
mod gpu_names;
pub(crate) mod libraries;
pub(crate) mod packages;
pub(crate) mod pattern;
mod product_names;
mod releases;
mod rows;
mod table;
pub(crate) mod target_list;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::Result;
use serde::Deserialize;

use self::libraries::LibraryRow;
use self::packages::PackageRow;
use self::product_names::{Closeness, ProductNames};
pub use self::rows::{Chip, Device};
use self::table::{DEVICES, PRODUCT_NAMES, parsed};
use crate::model::{Arch, CudaRelease, DeviceId, Outcome, ProbedGpu, Releases, RocmRelease, Vendor, Version};
use crate::toml_file::{self, TomlFile};
use crate::vendors::{Tables, VendorPatch, Vendors};

const VENDORS: &str = include_str!("../../data/vendors.toml");
const PACKAGES: &str = include_str!("../../data/packages.toml");
const LIBRARIES: &str = include_str!("../../data/libraries.toml");

/// Only a check of files needs these, so they are parsed on first use. A test parses both.
static BUILT_IN_PACKAGES: LazyLock<Vec<PackageRow>> = LazyLock::new(|| built_in_rows(PACKAGES).package);
static BUILT_IN_LIBRARIES: LazyLock<Vec<LibraryRow>> = LazyLock::new(|| built_in_rows(LIBRARIES).library);

static SHARED: LazyLock<Catalog> = LazyLock::new(|| Catalog::without_drop_ins().expect("the built-in rows are sound"));

/// The rows of drop-ins, over the built-in tables.
#[derive(Clone, Default)]
pub struct Catalog {
    vendors: Vendors,
    added_devices: BTreeMap<(Vendor, u16), Device>,
    added_chips: BTreeMap<Arch, Chip>,
    added_cuda_releases: Vec<CudaRelease>,
    added_rocm_releases: Vec<RocmRelease>,
    added_packages: Vec<PackageRow>,
    added_libraries: Vec<LibraryRow>,
    /// The built-in rows that have been looked up. The resolver asks for each GPU's many times.
    built_in_devices: Cache<(Vendor, u16), Device>,
    built_in_chips: Cache<Arch, Chip>,
    /// Thousands of files ask for the same few libraries.
    library_positions: Cache<String, usize>,
    /// These two are made from whole tables, which most runs never need.
    product_names: BTreeMap<Vendor, OnceLock<ProductNames>>,
    releases: OnceLock<Releases>,
}

type Cache<Key, Row> = Arc<Mutex<BTreeMap<Key, Option<Row>>>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CatalogFile {
    version: toml_file::Version,
    needs_whichgpu: Option<Version>,
    vendor: Vec<VendorPatch>,
    device: Vec<Device>,
    chip: Vec<Chip>,
    cuda_release: Vec<CudaRelease>,
    rocm_release: Vec<RocmRelease>,
    package: Vec<PackageRow>,
    library: Vec<LibraryRow>,
}

fn built_in_rows(text: &'static str) -> CatalogFile {
    TomlFile::built_in(text).parse().expect("the built-in rows are sound")
}

impl Catalog {
    pub fn without_drop_ins() -> Result<Self> {
        let mut catalog = Self::default();
        catalog.apply(&TomlFile::built_in(VENDORS))?;
        Ok(catalog)
    }

    /// For a name that is parsed where no drop-ins are loaded.
    pub(crate) fn shared() -> &'static Self {
        &SHARED
    }

    /// After an error, nothing has changed.
    pub fn apply(&mut self, file: &TomlFile) -> Result<()> {
        let rows: CatalogFile = file.parse()?;
        // A build may be for a vendor or a device of the same file, so these two are added first and may be taken back.
        let mut vendors = self.vendors.clone();
        for patch in rows.vendor {
            vendors.apply(patch, file)?;
        }
        std::mem::swap(&mut self.vendors, &mut vendors);
        let mut replaced = Vec::new();
        for device in rows.device {
            let key = (device.vendor.clone(), device.id);
            replaced.push((key.clone(), self.added_devices.insert(key, device.cleaned())));
        }
        if let Err(fault) = rows.package.iter().try_for_each(|row| self.check_builds(row, file)) {
            self.vendors = vendors;
            for (key, old) in replaced.into_iter().rev() {
                match old {
                    Some(device) => self.added_devices.insert(key, device),
                    None => self.added_devices.remove(&key),
                };
            }
            return Err(fault);
        }

        for vendor in self.vendors.names().chain(replaced.iter().map(|((vendor, _), _)| vendor)) {
            self.product_names.insert(vendor.clone(), OnceLock::new());
        }
        for chip in rows.chip {
            self.added_chips.insert(chip.name.clone(), chip.cleaned());
        }
        self.added_cuda_releases.extend(rows.cuda_release);
        self.added_rocm_releases.extend(rows.rocm_release);
        self.added_packages.extend(rows.package);
        self.added_libraries.extend(rows.library);
        self.library_positions = Cache::default();
        self.releases = OnceLock::new();
        Ok(())
    }

    /// All rows for that release of a package, each over those before it. Each name is in lower case, with `-` for `_`.
    pub(crate) fn package(&self, names: &[String], version: Option<&Version>) -> PackageRow {
        let mut merged = PackageRow::default();
        for row in BUILT_IN_PACKAGES.iter().chain(&self.added_packages) {
            if names.iter().any(|name| row.is_for(name, version)) {
                merged = row.clone().over(merged);
            }
        }
        merged
    }

    /// A drop-in's rows come first, the last of them foremost.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &LibraryRow> {
        self.added_libraries.iter().rev().chain(&*BUILT_IN_LIBRARIES)
    }

    pub(crate) fn library(&self, file_name: &str) -> Option<&LibraryRow> {
        let mut cache = self.library_positions.lock().unwrap_or_else(PoisonError::into_inner);
        if !cache.contains_key(file_name) {
            let (stem, _) = libraries::stem_and_number(file_name);
            cache.insert(file_name.into(), self.libraries().position(|row| row.is_for(&stem)));
        }
        self.libraries().nth(cache[file_name]?)
    }

    pub fn releases(&self) -> &Releases {
        self.releases.get_or_init(|| releases::merged(&self.added_cuda_releases, &self.added_rocm_releases))
    }

    pub fn vendors(&self) -> &Vendors {
        &self.vendors
    }

    pub fn device(&self, vendor: &Vendor, DeviceId(id): DeviceId) -> Option<Device> {
        let key = (vendor.clone(), id);
        if let Some(device) = self.added_devices.get(&key) {
            return Some(device.clone());
        }
        let mut cache = self.built_in_devices.lock().unwrap_or_else(PoisonError::into_inner);
        cache.entry(key).or_insert_with(|| Device::built_in(vendor, id)).clone()
    }

    pub fn chip(&self, name: &Arch) -> Option<Chip> {
        if let Some(chip) = self.added_chips.get(name) {
            return Some(chip.clone());
        }
        let mut cache = self.built_in_chips.lock().unwrap_or_else(PoisonError::into_inner);
        cache.entry(name.clone()).or_insert_with_key(Chip::built_in).clone()
    }

    /// Drops the devices that a probe calls GPUs only if their id is listed, and whose id is not.
    pub fn keep_confirmed(&self, outcome: &mut Outcome) {
        if let Outcome::Found(findings) = outcome {
            findings.gpus.retain(|gpu| !gpu.counts_only_if_in_catalog() || self.device_of(gpu).is_some());
        }
    }

    fn device_of(&self, gpu: &ProbedGpu) -> Option<Device> {
        self.device(&gpu.vendor, gpu.device_id?)
    }

    /// By its id, or else by its product's name. Vendors reuse names, so an id in no table is a sign of another chip.
    pub fn chip_of(&self, gpu: &ProbedGpu) -> Option<Arch> {
        match gpu.device_id {
            Some(id) => self.device(&gpu.vendor, id)?.chip,
            None => self.chip_of_product(&gpu.vendor, gpu.name.as_ref()?),
        }
    }

    /// None unless the name has exactly one architecture. One that ends in `...` stands for all that begin so.
    /// The first call for a vendor reads all its rows, so ask only where there is no device id.
    pub fn chip_of_product(&self, vendor: &Vendor, name: &str) -> Option<Arch> {
        // In pci.ids's `GK106 [GeForce GTX 750 Ti]` the die is the truth, whatever the card was sold as.
        if let Some((die, _)) = name.split_once(" [")
            && let Some(chip) = code_names::chip(vendor, die)
        {
            return Some(chip);
        }
        let chip = self.products(vendor)?.chip(name);
        let may_be_a_die = !name.contains(" [") && !name.ends_with(['.', '…']);
        if chip.is_none() && may_be_a_die { code_names::chip(vendor, name) } else { chip }
    }

    /// The known chips of the products that share this name.
    pub(crate) fn chips_of_products(&self, vendor: &Vendor, name: &str) -> BTreeSet<Arch> {
        let Some(products) = self.products(vendor) else { return BTreeSet::new() };
        products.matching(name, Closeness::Same).into_iter().filter_map(|(_, chip)| chip).collect()
    }

    fn products(&self, vendor: &Vendor) -> Option<&ProductNames> {
        Some(self.product_names.get(vendor)?.get_or_init(|| self.read_product_names(vendor)))
    }

    fn read_product_names(&self, vendor: &Vendor) -> ProductNames {
        let mut names = ProductNames::new(vendor);
        for device in self.devices_of(vendor) {
            for name in device.names() {
                names.add(name, device.chip.as_ref());
            }
        }
        for [_, name, chip] in PRODUCT_NAMES.rows_of(vendor) {
            names.add(name.unwrap_or_default(), parsed(chip).as_ref());
        }
        names
    }

    fn devices_of(&self, vendor: &Vendor) -> Vec<Device> {
        let built_in = DEVICES.rows_of(vendor).filter_map(|[_, id]| u16::from_str_radix(id?, 16).ok());
        let added = self.added_devices.keys().map(|(_, id)| *id);
        let ids: BTreeSet<u16> = built_in.chain(added).collect();
        ids.into_iter().filter_map(|id| self.device(vendor, DeviceId(id))).collect()
    }
}

#[cfg(test)]
impl Catalog {
    pub fn built_in() -> Self {
        Self::without_drop_ins().unwrap()
    }

    pub fn with_drop_in(text: &str) -> Result<Self> {
        let mut catalog = Self::built_in();
        catalog.apply(&TomlFile::new("new.toml".as_ref(), text.as_bytes()))?;
        Ok(catalog)
    }
}

impl Tables for Catalog {
    fn releases(&self) -> &Releases {
        Catalog::releases(self)
    }

    fn has_chip(&self, arch: &Arch) -> bool {
        self.chip(&arch.chip()).is_some()
    }

    fn generic_of(&self, arch: &Arch) -> Option<Arch> {
        self.chip(&arch.chip())?.generic
    }

    fn ip_versions(&self, arch: &Arch) -> Vec<Version> {
        self.chip(arch).map(|chip| chip.ip_versions).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packages_rows_apply_by_release_and_a_drop_in_comes_last() {
        let mut catalog = Catalog::built_in();
        let opens = |catalog: &Catalog, version: &str| {
            catalog.package(&["ctranslate2".into()], version.parse().ok().as_ref()).opens.unwrap().remove(0)
        };
        assert_eq!([opens(&catalog, "3.24"), opens(&catalog, "4.7.1")], ["libcublas.so.11", "libcublas.so.12"]);
        let drop_in = "[[package]]\nnames = ['ctranslate*']\nfrom = '9'\nopens = ['libcublas.so.14']";
        catalog.apply(&TomlFile::built_in(drop_in)).unwrap();
        assert_eq!([opens(&catalog, "4.7.1"), opens(&catalog, "9.0")], ["libcublas.so.12", "libcublas.so.14"]);
    }

    #[test]
    fn a_file_with_a_fault_changes_nothing() {
        let mut catalog = Catalog::with_drop_in("device = [{ vendor = 'amd', id = 1, chip = 'gfx900' }]").unwrap();
        let rows = "vendor = [{ name = 'acme' }]
            device = [{ vendor = 'amd', id = 1, chip = 'gfx906' }, { vendor = 'acme', id = 2, chip = 'ac_1' }]
            package = [{ names = ['ops'], builds = [{ name = 'one', targets = 'ac_1 TYPO' }] }]";
        let state = |catalog: &Catalog| {
            let chip = catalog.device(&Vendor::AMD, DeviceId(1)).unwrap().chip.unwrap().to_string();
            (chip, catalog.build_from_list("acme").is_ok(), catalog.build_from_list("ac_1").is_ok())
        };
        assert!(catalog.apply(&TomlFile::built_in(rows)).is_err());
        assert_eq!(state(&catalog), ("gfx900".into(), false, false));
        catalog.apply(&TomlFile::new("new.toml".as_ref(), rows.replace("TYPO", "").as_bytes())).unwrap();
        assert_eq!(state(&catalog), ("gfx906".into(), true, true));
    }

    #[test]
    fn a_librarys_row_names_its_wheel_for_each_release() {
        let catalog = Catalog::built_in();
        let wheel = |name, major| catalog.library(name).unwrap().package_for(Some(major)).unwrap();
        assert_eq!(
            [wheel("libcublasLt.so.12", 12), wheel("cublas64_13.dll", 13)],
            ["nvidia-cublas-cu12", "nvidia-cublas"]
        );
        assert_eq!(wheel("libcudnn_ops.so.9", 13), "nvidia-cudnn-cu13");
        assert!(catalog.library("libc.so.6").is_none());
    }

    #[track_caller]
    fn assert_chips(catalog: &Catalog, vendor: &str, pairs: &[(&str, &str)]) {
        for &(name, expected) in pairs {
            let chip = catalog.chip_of_product(&vendor.parse().unwrap(), name);
            assert_eq!(chip.as_ref().map_or("-", Arch::as_str), expected, "{name}");
        }
    }

    #[test]
    fn threads_share_a_catalog_and_a_later_drop_in_still_counts() {
        let mut catalog = Catalog::built_in();
        std::thread::scope(|scope| {
            scope.spawn(|| assert_chips(&catalog, "nvidia", &[("Tesla K81", "-")]));
        });
        let row = "device = [{ vendor = 'nvidia', id = 1, chip = 'sm_35', name = 'Tesla K81' }]";
        catalog.apply(&TomlFile::built_in(row)).unwrap();
        assert_chips(&catalog, "nvidia", &[("Tesla K81", "sm_35")]);
    }

    #[test]
    fn a_product_is_found_however_a_tool_spells_it() {
        let catalog = Catalog::built_in();
        let nvidia = [
            ("NVIDIA GeForce GTX 1080 Ti", "sm_61"),
            ("geforce  rtx3090", "sm_86"),
            ("Tesla V100-SXM2-16GB", "sm_70"),
            ("NVIDIA GeForce RTX 2070 with Max-Q Design", "sm_75"),
            ("NVIDIA GeForce RTX 3050 Laptop GPU", "sm_86"),
            ("NVIDIA GeForce RTX 3050 A Laptop GPU", "sm_89"),
            ("NVIDIA GH200 480GB", "sm_90"),
            ("NVIDIA A2", "sm_86"),
            ("NVIDIA A16", "sm_86"),
            ("NVIDIA A10-24Q", "sm_86"),
            ("GRID T4-16Q", "sm_75"),
            ("AD107M [GeForce RTX 4060 Max-Q / Mobile]", "sm_89"),
            ("GK208B [GeForce GT 730]", "sm_35"),
            ("GK106 [GeForce GTX 750 Ti]", "sm_30"),
            ("NVIDIA Jetson Nano module (16Gb eMMC)", "sm_53"),
            ("Quadro RTX 8000", "sm_75"),
            ("GeForce GTX TITAN X", "sm_52"),
            ("TITAN X (Pascal)", "sm_61"),
            ("Tesla K80", "sm_37"),
            ("Orin (nvgpu)", "sm_87"),
            ("NVIDIA Thor", "sm_110"),
            ("NVIDIA Jetson Orin Nano (Developer kit)", "sm_87"),
            ("NVIDIA Jetson Nano (4 GB ram)", "sm_53"),
            ("NVIDIA Jetson AGX Xavier [16GB]", "sm_72"),
        ];
        assert_chips(&catalog, "nvidia", &nvidia);
        let amd = [
            ("Radeon RX 7900 XTX", "gfx1100"),
            ("AMD Radeon(TM) 880M Graphics", "gfx1150"),
            ("AMD Radeon™ 780M", "gfx1103"),
            ("Radeon RX 580 Series", "gfx803"),
            ("AMD Radeon RX 6750 GRE 10GB", "gfx1032"),
            ("AMD Radeon RX 6750 GRE 12GB", "gfx1031"),
            ("AMD Instinct MI250", "gfx90a"),
            ("Raphael", "gfx1036"),
            ("Strix Halo [Radeon Graphics / Radeon 8050S Graphics]", "gfx1151"),
            ("AMD Instinct MI50/MI60", "gfx906"),
            ("Navi 48 [Radeon RX 9070/9070 XT/9070 GRE]", "gfx1201"),
        ];
        assert_chips(&catalog, "amd", &amd);
        assert_chips(&catalog, "intel", &[("Intel(R) Arc(TM) A770 Graphics", "acm-g10"), ("Arc B580", "bmg-g21")]);
    }

    #[test]
    fn a_name_of_several_chips_or_of_none_settles_nothing() {
        let catalog = Catalog::built_in();
        let unsettled = [
            ("nvidia", "GeForce GT 640|GeForce GT 730|GeForce GTX 750|GeForce GTX 860M|GeForce 820M|GeForce GT 710"),
            ("nvidia", "NVIDIA Graphics Device|NVIDIA B100|NVIDIA GeForce RTX|NVIDIA GeForce RTX 9090|NVIDIA|"),
            ("nvidia", "Radeon RX 7900 XTX|GeForce GTX 1080 Mobile / RTX 2080"),
            (
                "amd",
                "AMD Radeon(TM) Graphics|AMD Radeon RX 6750 GRE|AMD Radeon R7 Graphics|Radeon Pro|AMD Radeon Series",
            ),
            ("intel", "Intel(R) HD Graphics|Intel(R) Arc(TM) Graphics|Intel(R) UHD Graphics 730|Intel(R) Iris(R) Xe"),
        ];
        for (vendor, names) in unsettled {
            assert_chips(&catalog, vendor, &Vec::from_iter(names.split('|').map(|name| (name, "-"))));
        }
    }

    #[test]
    fn a_cut_name_stands_for_every_product_that_begins_so() {
        let cut = [
            ("GeForce GTX 108...", "sm_61"),
            ("NVIDIA A100-SXM...", "sm_80"),
            ("NVIDIA GeForce RTX 4070 ...", "sm_89"),
            ("NVIDIA RTX 6000 Ada Gene...", "sm_89"),
            ("NVIDIA GeForce RTX 3050 ...", "-"),
            ("NVIDIA GeForce ...", "-"),
            ("NVIDIA Graphics...", "-"),
            ("NVIDIA Tho...", "-"),
            ("GeForce GTX 67...", "-"),
        ];
        assert_chips(&Catalog::built_in(), "nvidia", &cut);
    }

    #[test]
    fn no_listed_name_cut_anywhere_gives_another_chip() {
        let catalog = Catalog::built_in();
        for vendor in [Vendor::AMD, Vendor::NVIDIA, Vendor::INTEL] {
            for device in catalog.devices_of(&vendor) {
                // An engineering sample's name is its die's, which says more than a row without a chip.
                for name in
                    device.names().filter(|name| device.chip.is_some() || code_names::chip(&vendor, name).is_none())
                {
                    // The widths of nvidia-smi's tables.
                    let cuts = [15, 24].into_iter().filter_map(|width| Some(format!("{}...", name.get(..width)?)));
                    for text in cuts.chain([name.to_owned()]) {
                        let chip = catalog.chip_of_product(&vendor, &text);
                        assert!(chip.is_none() || chip == device.chip, "{text} gives {chip:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_drop_in_can_state_every_column_and_its_names_replace_the_rows() {
        let catalog = Catalog::with_drop_in(
            r#"
            device = [
                { vendor = "acme", id = 1, chip = "ac_21", speed = 7, products = [{ revisions = [0xc0], name = "Acme\t21" }] },
                { vendor = "nvidia", id = 0x102d, chip = "sm_35", name = "Tesla K81" },
            ]
            chip = [{ name = "ac_21", dropped = true }]"#,
        )
        .unwrap();
        let device = catalog.device(&"acme".parse().unwrap(), DeviceId(1)).unwrap();
        assert_eq!((device.speed, device.product(Some(0xc0)), device.product(None)), (Some(7), Some("Acme 21"), None));
        assert!(catalog.chip(&device.chip.unwrap()).unwrap().dropped);
        assert_chips(&catalog, "acme", &[("ACME 21", "ac_21")]);
        assert_chips(&catalog, "nvidia", &[("Tesla K81", "sm_35"), ("Tesla K80", "-")]);
    }

    #[test]
    fn every_row_has_a_vendor_and_a_listed_chip_of_that_vendors_form() {
        let catalog = Catalog::built_in();
        let facts = catalog.vendors().for_probe(&Default::default());
        for row @ [vendor, _, chip] in DEVICES.rows().chain(PRODUCT_NAMES.rows()) {
            assert!(catalog.vendors().names().any(|name| Some(name.as_str()) == vendor), "{row:?}");
            let Some(chip) = chip else { continue };
            let own_facts = facts.iter().filter(|(_, owner)| Some(owner.as_str()) == vendor);
            let mut prefixes = own_facts.filter_map(|(key, _)| key.strip_prefix("arch-prefix:"));
            assert!(prefixes.all(|prefix| chip.starts_with(prefix)), "{row:?}");
            assert!(catalog.chip(&chip.parse().unwrap()).is_some(), "{row:?}");
        }
    }

    #[test]
    fn a_row_for_a_known_vendor_changes_only_the_keys_that_it_gives() {
        let catalog = Catalog::with_drop_in("[[vendor]]\nname = 'amd'\npci_ids = [0x1002, 0xac3e]").unwrap();
        let vendors = catalog.vendors();
        assert_eq!(vendors.for_probe(&Default::default())["pci-vendor:ac3e"], "amd");
        assert!(vendors.is_mask("HIP_VISIBLE_DEVICES"));
        assert_eq!(vendors.names().next(), Some(&Vendor::AMD));
    }

    #[test]
    fn a_release_that_is_replaced_keeps_its_hip_and_its_generic_targets() {
        let catalog = Catalog::with_drop_in("[[rocm_release]]\nversion = '10.2'\ntargets = ['gfx1310']").unwrap();
        let row = catalog.releases().rocm.iter().find(|row| row.version.release() == (10, 2)).unwrap();
        assert_eq!((row.hip.as_ref().unwrap().as_str(), row.generic_adds.len(), row.targets.len()), ("7.17", 1, 1));
    }

    #[test]
    fn a_drop_in_may_give_a_smaller_vendor_another_name() {
        let catalog = Catalog::with_drop_in("[[vendor]]\nname = 'dcu'\npci_ids = [0x1d94]").unwrap();
        assert_eq!(catalog.vendors().for_probe(&Default::default())["pci-vendor:1d94"], "dcu");
    }

    #[test]
    fn a_vendor_rows_fault_is_given_by_file_line_and_cause() {
        let faults = [
            ("pci_ids = [0x10de]", "0x10de, which is nvidia's"),
            ("pci_ids = [0x10000]", "`pci_ids`"),
            ("pci_id = 1", "unknown field `pci_id`"),
            ("arch_prefix = ''", "`arch_prefix`"),
            ("masks = [{ variable = 'A', syntax = 'list' }]", "`indices`"),
            ("masks = ['A']", "such as { variable = "),
            ("build_variables = [{ name = 'GPU_TARGETS', separator = ',' }]", "with amd, so it needs the separator"),
            ("masks = [{ variable = '' }]", "not the name of an environment variable"),
            ("build_variables = [{ name = '$(x)' }]", "not the name of an environment variable"),
            ("build_variables = [{ name = '1A' }]", "not the name of an environment variable"),
            ("build_variables = [{ name = 'A', separator = '`' }]", "unknown variant"),
            ("build_variables = [{ name = 'A', spelling = 'number' }]", "needs the key `arch_prefix`"),
            ("build_variables = [{ name = 'GPU_ARCH' }]", "sets itself"),
        ];
        for (line, cause) in faults {
            let error = Catalog::with_drop_in(&format!("[[vendor]]\nname = 'acme'\n{line}")).err().unwrap().to_string();
            assert!(error.starts_with("new.toml:") && error.contains(cause), "{error}");
        }
    }
}
