//! `System Devices`: every PCI function once, with its name but not its class.

use whichgpu_probe::{Evidence, Failure, Gpu, pci, windows};

const GPU_BRANDS: [&str; 5] = ["GeForce", "Quadro", "Tesla", "RTX", "Radeon"];
/// A card's other functions, and chipsets, can carry its brand too.
const OTHER_FUNCTIONS: [&str; 3] = ["Audio", "Secondary", "Bridge"];
/// What Windows calls a GPU that has no driver.
const GENERIC_NAMES: [&str; 3] = ["Video Controller", "3D Video Controller", "Microsoft Basic Display"];

pub struct Device<'a> {
    name: &'a str,
    id: &'a str,
}

/// `Name:` stands above each `Device ID:`.
pub fn devices(text: &str) -> Vec<Device<'_>> {
    let section = text.rsplit_once("System Devices").map_or("", |(_, section)| section);
    let mut devices = Vec::new();
    let mut name = "";
    for (label, value) in section.lines().filter_map(|line| line.split_once(':')) {
        match label.trim_ascii() {
            "Name" => name = value.trim_ascii(),
            "Device ID" => devices.push(Device { name, id: value.trim_ascii() }),
            _ => {}
        }
    }
    devices
}

impl Device<'_> {
    /// Whether it is an instance of `id`, which may lack its subsystem and revision too.
    pub fn is(&self, id: &str) -> bool {
        self.id.strip_prefix(id).is_some_and(|rest| rest.starts_with(['\\', '&']))
    }

    /// A compute card, or one without a working driver, is listed here alone. Its name or its id shows that it is a GPU.
    pub fn gpu(&self, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
        let driverless = GENERIC_NAMES.iter().any(|generic| self.name.starts_with(generic));
        let mentions = |words: &[&str]| words.iter().any(|word| self.name.contains(word));
        let is_branded = mentions(&GPU_BRANDS) && !mentions(&OTHER_FUNCTIONS);
        if !driverless && !is_branded {
            return windows::gpu_if_in_catalog(evidence, self.id).map(Ok);
        }
        Some(windows::gpu(evidence, self.id, pci::VGA_CLASS)?.map(|gpu| Gpu {
            name: if is_branded { Some(self.name.into()) } else { None },
            unreachable: windows::driver_trouble(!driverless),
            ..gpu
        }))
    }
}
