//! A GPU as one platform lists it.

use std::collections::BTreeSet;

use whichgpu_probe::{Failure, FailureKind, Fields, Gpu, hex, intel, nvidia};

const VENDORS: [(&str, &str); 4] = [("Intel", "intel"), ("NVIDIA", "nvidia"), ("AMD", "amd"), ("Radeon", "amd")];
/// The platforms whose `version` is the architecture, and not OpenCL's.
const NATIVE_PLATFORMS: [&str; 3] = ["Level-Zero", "CUDA BACKEND", "HIP BACKEND"];

pub struct Device<'a> {
    pub platform: &'a str,
    pub name: &'a str,
    pub version: &'a str,
    pub driver: &'a str,
    /// Empty in the short form.
    pub details: Fields<'a>,
}

impl Device<'_> {
    pub fn vendor(&self) -> Option<&'static str> {
        let named_in = |text: &str| VENDORS.iter().find(|(word, _)| text.contains(word)).map(|(_, vendor)| *vendor);
        named_in(self.name).or_else(|| named_in(self.platform))
    }

    pub fn is_native(&self) -> bool {
        NATIVE_PLATFORMS.iter().any(|words| self.platform.contains(words))
    }

    /// Intel's driver lists the two tiles of this card apart by default.
    pub fn may_be_a_tile(&self) -> bool {
        self.name.contains("Max 1550") && self.details.get("UUID").is_none()
    }

    pub fn gpu(&self) -> Result<Gpu, Failure> {
        let stated = |prefix| self.details.get("Architecture")?.split([' ', ',']).next()?.strip_prefix(prefix);
        let gpu = match self.vendor() {
            Some("intel") => Gpu {
                arch: intel_arch(self.version).or_else(|| ocloc_name(stated("intel_gpu_")?)),
                // Other back ends' `DeviceID` need not be a PCI id.
                device_id: self.details.number("DeviceID").filter(|&id| id != 0).or_else(|| self.id_in_name()),
                ..Gpu::new("intel")
            },
            Some("nvidia") => {
                Gpu { arch: if self.is_native() { nvidia::arch(self.version) } else { None }, ..Gpu::new("nvidia") }
            }
            Some(_) => {
                // AMD's OpenCL gives the target as the name.
                let target = [self.version, self.name].into_iter().find(|text| text.starts_with("gfx"));
                Gpu::amd(target.or(stated("amd_gpu_"))).maybe_overridden()
            }
            None => {
                return Err(Failure::new(FailureKind::Unsupported, format!("`{}` is of an unknown vendor", self.name)));
            }
        };
        // CUDA and HIP give their own version as the driver's.
        let driver =
            if self.driver.starts_with(|c: char| c.is_ascii_digit()) { Some(self.driver.into()) } else { None };
        Ok(Gpu { name: Some(self.name.into()), driver, ..gpu })
    }

    /// A driver that does not know the product calls it `Intel(R) Graphics [0xe211]`.
    fn id_in_name(&self) -> Option<u16> {
        hex(self.name.strip_suffix(']')?.rsplit_once("[0x")?.1)
    }

    /// A tile's UUID is its card's, with the tile's number as the last byte.
    fn card_of_tile(&self) -> Option<&str> {
        let is_tile = self.name.contains("GPU Max") && self.details.number("Num SubDevices") == Some(0u32);
        if is_tile { self.details.get("UUID")?.strip_suffix(['1', '2']) } else { None }
    }
}

pub fn without_further_tiles<'a>(mut devices: Vec<&'a Device<'a>>) -> Vec<&'a Device<'a>> {
    let mut cards = BTreeSet::new();
    devices.retain(|&device| device.card_of_tile().is_none_or(|card| cards.insert(card)));
    devices
}

/// Of `major.minor.stepping`. Releases of 2023 give the API's version in its place, such as `1.3`.
fn intel_arch(version: &str) -> Option<String> {
    let (major, rest) = version.split_once('.')?;
    let (minor, _stepping) = rest.split_once('.')?;
    intel::arch(major.parse().ok()?, minor.parse().ok()?)
}

/// SYCL writes `bmg_g21` for `bmg-g21`.
fn ocloc_name(name: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let is_name =
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name.len() <= 32 && name.chars().all(is_allowed);
    if is_name { Some(name.replace('_', "-")) } else { None }
}
