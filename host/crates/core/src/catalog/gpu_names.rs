//! GPUs as people name them: by architecture, by capability or by product.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::product_names::Closeness;
use super::table::{CHIPS, DEVICES};
use super::{Catalog, code_names};
use crate::error::{Error, ErrorKind};
use crate::model::{Arch, Capability, Code, Doubt, DoubtCode, GpuModel, Subject, Target, Vendor};
use crate::text::{self, is_digit};
use crate::vendors::BuildVariable;

/// What `ocloc` and PyTorch call a family of Intel's, and the chip whose code runs on all of it.
const INTEL_FAMILIES: [(&str, &str); 4] = [("bmg", "bmg-g21"), ("dg2", "acm-g10"), ("mtl", "mtl-u"), ("ptl", "ptl-h")];
const APPLE_GRADES: [&str; 3] = ["pro", "max", "ultra"];
const EXPECTED: &str =
    "a GPU such as sm_86, 8.6, gfx90a:xnack-, bmg-g21 or \"RTX 4090\", and no product in the catalog";

/// Each chip that a name can mean, with one of its products. A product's chip may be unknown.
type Meanings = BTreeMap<(Vendor, Option<Arch>), String>;

impl FromStr for GpuModel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Catalog::shared().gpu(text)
    }
}

impl Catalog {
    /// The one GPU that `text` names.
    pub fn gpu(&self, text: &str) -> Result<GpuModel, Error> {
        let word = text.trim().to_ascii_lowercase();
        if let Some(model) = self.gpu_of_architecture(&word) {
            return Ok(model);
        }
        // Without its dot, a misspelt capability could be a product's number.
        let is_dotted = word.starts_with(is_digit) && word.contains('.');
        let meanings = if is_dotted { Meanings::new() } else { self.meanings(&word) };
        match Vec::from_iter(meanings.keys())[..] {
            [] => Err(Error::misspelt(text, EXPECTED)),
            [(vendor, Some(chip))] => {
                Ok(GpuModel { product: Some(text::clean(text.trim())), ..GpuModel::new(vendor.clone(), chip.clone()) })
            }
            [(_, None)] => {
                Err(Error::misspelt(text, "a product whose architecture the catalog has; give that instead"))
            }
            _ => Err(unsettled(text, &meanings)),
        }
    }

    /// A new chip is in no table, and neither is a slip of the finger.
    pub(crate) fn doubt_about_stated(&self, GpuModel { vendor, arch, .. }: &GpuModel) -> Option<Doubt> {
        if *vendor == Vendor::APPLE || self.chip(&arch.chip()).is_some() || self.vendor_of_chip(arch).is_some() {
            return None;
        }
        let mut alike: Vec<&str> = CHIPS.rows().filter_map(|[name]| name).collect();
        alike.retain(|name| lacks_one_character(name, arch.as_str()) || lacks_one_character(arch.as_str(), name));
        // Of those that are as near, a slip at the end is the likeliest.
        let shared_start =
            |name: &&str| name.bytes().zip(arch.as_str().bytes()).take_while(|(one, other)| one == other).count();
        let cure = match alike.into_iter().max_by_key(shared_start) {
            Some(name) => format!("did you mean {name}?"),
            None => "check its spelling".into(),
        };
        let doubt =
            Doubt::new(DoubtCode::UnknownGpu, Subject::Gpu(arch.to_string()), format!("no known GPU is {arch}"));
        Some(doubt.cured_by(Some(cure)))
    }

    /// A vendor, `VENDOR/ARCH`, or an architecture that is neither AMD's nor NVIDIA's. `word` is in lower case.
    pub(crate) fn named_target(&self, word: &str) -> Option<Target> {
        let vendor_named = |name: &str| self.vendors.names().find(|vendor| vendor.as_str() == name).cloned();
        if let Some(vendor) = vendor_named(word) {
            return Some(Target(Code::Named(vendor, None)));
        }
        let (stated, name) = match word.split_once('/') {
            Some((vendor, name)) => (Some(vendor_named(vendor)?), name),
            None => (None, word),
        };
        let family = INTEL_FAMILIES.iter().find(|(family, _)| *family == name);
        let arch: Arch = family.map_or(name, |(_, chip)| chip).parse().ok()?;
        let vendor = stated.or_else(|| self.vendor_of_chip(&arch)).or_else(|| self.vendor_by_form(&arch))?;
        if [Vendor::AMD, Vendor::NVIDIA].contains(&vendor) {
            return name.parse().ok().filter(|target: &Target| target.vendor() == vendor);
        }
        Some(Target(Code::Named(vendor, Some(arch))))
    }

    /// The words for the variable's list that may have code for `gpu`: its own, its family's, and older capabilities.
    pub(crate) fn spellings(&self, gpu: &GpuModel, variable: &BuildVariable) -> Vec<String> {
        let mut names: Vec<String> = CHIPS.rows().filter_map(|[name]| name.map(String::from)).collect();
        let has_its_vendor =
            |name: &str| self.gpu_of_architecture(name).is_some_and(|other| other.vendor == gpu.vendor);
        names.retain(|name| *name != gpu.arch.as_str() && has_its_vendor(name));
        names.insert(0, gpu.arch.to_string());
        names.extend(self.chip(&gpu.arch).and_then(|chip| Some(chip.generic?.to_string())));
        names.extend(INTEL_FAMILIES.map(|(family, _)| family).into_iter().chain(["amdgcnspirv"]).map(String::from));
        let prefix = self
            .vendors
            .build_variables()
            .find(|(_, vendor, _)| **vendor == gpu.vendor)
            .and_then(|(.., prefix)| prefix);
        names.iter().filter_map(|name| variable.spell(name, prefix)).collect()
    }

    fn vendor_of_chip(&self, arch: &Arch) -> Option<Vendor> {
        if let Some(device) = self.added_devices.values().find(|device| device.chip.as_ref() == Some(arch)) {
            return Some(device.vendor.clone());
        }
        let [vendor, _id, _chip] = DEVICES.row_ending_in(arch.as_str())?;
        vendor?.parse().ok()
    }

    fn vendor_by_form(&self, arch: &Arch) -> Option<Vendor> {
        if arch.as_str().strip_prefix("apple-").is_some_and(is_apple_chip) {
            return Some(Vendor::APPLE);
        }
        self.vendors.by_prefix(arch).cloned()
    }

    fn gpu_of_architecture(&self, word: &str) -> Option<GpuModel> {
        let code = match (Capability::parse_dotted(word), Capability::parse(word.strip_prefix("sm").unwrap_or(word))) {
            (Some(capability), _) => Code::Cubin(capability),
            // Any other bare number is a product's.
            (_, Some(capability)) if self.chip(&capability.gpu_name()?).is_some() => Code::Cubin(capability),
            _ => word.parse().ok().or_else(|| self.named_target(word))?.0,
        };
        match code {
            Code::Amdgpu { processor, modes } if !processor.as_str().ends_with("-generic") => {
                Some(GpuModel { modes, ..GpuModel::new(Vendor::AMD, processor) })
            }
            Code::Cubin(capability) => Some(GpuModel::new(Vendor::NVIDIA, capability.gpu_name()?)),
            Code::Named(vendor, Some(arch)) => Some(GpuModel::new(vendor, arch)),
            _ => None,
        }
    }

    /// `A10` is a product, and only failing that would it be short for `A10G`.
    fn meanings(&self, name: &str) -> Meanings {
        let mut meanings = Meanings::new();
        if let Some(chip) = apple_chip(name) {
            meanings.insert(
                (Vendor::APPLE, format!("apple-{chip}").parse().ok()),
                format!("Apple {}", chip.to_uppercase()),
            );
        }
        // That one product is called just `Radeon 630` does not make it the one that `630` means.
        let first = usize::from(name.starts_with(is_digit));
        for &closeness in &[Closeness::Same, Closeness::WholeWords, Closeness::PartOfAWord][first..] {
            for vendor in self.vendors.names() {
                let Some(products) = self.products(vendor) else { continue };
                for (product, chip) in products.matching(name, closeness) {
                    meanings.entry((vendor.clone(), chip)).or_insert(product.into());
                }
            }
            if !meanings.is_empty() {
                return meanings;
            }
        }
        for vendor in self.vendors.names() {
            meanings.extend(code_names::chip(vendor, name).map(|chip| ((vendor.clone(), Some(chip)), name.into())));
        }
        meanings
    }
}

/// `m3` of `apple m3 max` or of `m3`. A bare `a16` is NVIDIA's.
fn apple_chip(name: &str) -> Option<&str> {
    let mut words: Vec<&str> = name.split_whitespace().filter(|word| !APPLE_GRADES.contains(word)).collect();
    let is_said_to_be_apples = words.first() == Some(&"apple");
    words.retain(|word| *word != "apple");
    let [chip] = words[..] else { return None };
    (is_apple_chip(chip) && (is_said_to_be_apples || (chip.starts_with('m') && chip.len() == 2))).then_some(chip)
}

fn is_apple_chip(word: &str) -> bool {
    word.strip_prefix(['a', 'm']).is_some_and(|number| (1..=2).contains(&number.len()) && number.chars().all(is_digit))
}

fn unsettled(text: &str, meanings: &Meanings) -> Error {
    let mut choices = Vec::new();
    for ((_, chip), product) in meanings {
        choices.push(format!("{product} ({})", chip.as_ref().map_or("a chip that is in no table", Arch::as_str)));
    }
    let (name, choices) = (text::clean(text), text::some_of(&choices));
    let message = format!("{name:?} does not settle the GPU: it may be {choices}\nhint: give its architecture");
    Error::of_kind(ErrorKind::BadSpelling, message)
}

/// Both are checked names, and so ASCII.
fn lacks_one_character(shorter: &str, longer: &str) -> bool {
    (0..longer.len()).any(|position| [&longer[..position], &longer[position + 1..]].concat() == shorter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_found_however_people_say_it() {
        let names = [
            ("sm_89", "RTX 4090|rtx4090|4090|NVIDIA GeForce RTX 4090|8.9|89| SM_89 |L4|L40S|RTX 6000 Ada"),
            ("sm_90", "H100|H200|GH200|H100 PCIe|H100 SXM|sm90|NVIDIA H100 80GB HBM3|9.0a|sm_90a"),
            ("sm_80", "A100|A100-SXM4-40GB|A30"),
            ("sm_86", "A10|A10G|NVIDIA A10-24Q|A16|A40|3090 Ti|RTX A6000"),
            ("sm_120", "RTX 5090|12.0|120|RTX PRO 6000"),
            ("sm_61", "GTX 1080|1080 ti|P40"),
            ("sm_70", "V100"),
            ("sm_75", "T4|GRID T4-16Q|grid t4-16q"),
            ("sm_100", "B200"),
            ("sm_121", "DGX Spark|GB10"),
            ("gfx1151", "Strix Halo"),
            ("sm_87", "Jetson Orin Nano|Orin"),
            ("gfx1101", "Radeon RX 7800 XT|7800 XT|rx 7800xt"),
            ("gfx942", "MI300X|MI300|AMD Instinct MI325X"),
            ("gfx90a:xnack-", "gfx90a:xnack-"),
            ("bmg-g21", "Arc B580|B580|bmg-g21|bmg|intel/bmg-g21"),
            ("apple-m3", "Apple M3 Max|M3|apple-m3"),
        ];
        for (arch, spellings) in names {
            for spelling in spellings.split('|') {
                assert_eq!(spelling.parse::<GpuModel>().map(|model| model.to_string()), Ok(arch.into()), "{spelling}");
            }
        }
    }

    #[test]
    fn a_name_of_several_chips_lists_them_and_a_name_of_none_is_refused() {
        let error = |name: &str| name.parse::<GpuModel>().unwrap_err().to_string();
        for (name, one, other) in [
            ("RTX 6000", "sm_75", "sm_89"),
            ("M4", "apple-m4", "sm_52"),
            ("Titan", "sm_35", "sm_70"),
            ("780M", "gfx1103", "sm_30"),
        ] {
            assert!(error(name).contains(one) && error(name).contains(other), "{}", error(name));
        }
        assert!(error("GT 730").contains("in no table") && error("630").contains("does not settle"));
        for name in ["RTX 409", "RTX 9090", "", "nvidia", "intel", "compute_80", "gfx11-generic", "8.10", "é"] {
            assert!(error(name).contains("is not a GPU"), "{}", error(name));
        }
    }

    #[test]
    fn every_chip_can_be_named_without_a_warning_and_a_typo_cannot() {
        let catalog = Catalog::built_in();
        let warning =
            |name: &str| catalog.doubt_about_stated(&catalog.gpu(name).unwrap()).map(|doubt| doubt.to_string());
        for [name] in CHIPS.rows() {
            assert_eq!(warning(name.unwrap()), None);
        }
        assert_eq!(warning("sm_860").unwrap(), "no known GPU is sm_860; did you mean sm_86?");
        assert!(["gfx1499", "8.5", "intel/odd"].iter().all(|name| warning(name).is_some()));
    }

    #[test]
    fn a_drop_ins_products_and_chips_can_be_named() {
        let rows = "vendor = [{ name = 'acme', arch_prefix = 'ac_' }]
                    device = [{ vendor = 'acme', id = 1, chip = 'ac_21', name = 'Acme Rocket 21' }]";
        let catalog = Catalog::with_drop_in(rows).unwrap();
        for name in ["rocket 21", "ac_21", "ac_22"] {
            assert_eq!(catalog.gpu(name).unwrap().vendor.as_str(), "acme");
        }
    }
}
