//! AMD's names for its chips.

use crate::{Evidence, Failure, FailureKind, Feature, Gpu};

/// Its PCI vendor id.
const HYGON: u32 = 0x1d94;

impl Gpu {
    /// An AMD GPU named by a target id such as `gfx90a:sramecc+:xnack-`. Anything else, be it a
    /// generic target or an error message, leaves the architecture unknown.
    pub fn amd(target_id: Option<&str>) -> Self {
        let mut gpu = Self::new("amd");
        let target_id = target_id.unwrap_or_default();
        let (name, features) = target_id.split_at(target_id.find([':', '+']).unwrap_or(target_id.len()));
        if is_chip(name) {
            gpu.arch = Some(name.into());
            gpu.features = parse_features(features);
        }
        gpu
    }
}

/// `gfx`, the major version in decimal, then minor version and step as one hex digit each.
fn is_chip(name: &str) -> bool {
    let version = name.strip_suffix("-strict").unwrap_or(name).strip_prefix("gfx").unwrap_or_default();
    matches!(
        version.as_bytes(),
        [b'6'..=b'9', b'0'..=b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f']
            | [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f']
    )
}

fn parse_features(text: &str) -> Vec<Feature> {
    // Before ROCm 4 a feature was spelt `+xnack`, and not `:xnack+`.
    let is_old = text.starts_with('+');
    let mut features = Vec::new();
    for word in text.split(if is_old { '+' } else { ':' }) {
        let name = if is_old { word } else { word.strip_suffix(['+', '-']).unwrap_or_default() };
        if (1..=32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_lowercase()) {
            features.push(Feature { name: name.into(), enabled: !word.ends_with('-') });
        }
    }
    features
}

/// Names the kernel's `gfx_target_version`: 90010 is `gfx90a`.
pub fn target_name(version: u32) -> Option<String> {
    let (major, minor, step) = (version / 10_000, version / 100 % 100, version % 100);
    let name = format!("gfx{major}{minor:x}{step:x}");
    if minor < 16 && step < 16 && is_chip(&name) { Some(name) } else { None }
}

/// Before ROCm 6.4 both SMI tools wrote the step as two decimal digits: `gfx9010` for `gfx90a`.
pub fn correct_smi_name(name: &str) -> String {
    let digits: u32 = name.strip_prefix("gfx").unwrap_or_default().parse().unwrap_or(0);
    match (digits / 1000, digits / 100 % 10, digits % 100) {
        (major @ 6..20, 0, step) => target_name(major * 10_000 + step).unwrap_or(name.into()),
        _ => name.into(),
    }
}

/// The UUID that ROCm makes of the kernel's `unique_id`, where 0 means none.
pub fn uuid(unique_id: u64) -> Option<String> {
    if unique_id == 0 { None } else { Some(format!("GPU-{unique_id:016x}")) }
}

/// The address in the low 16 bits of the kernel's `location_id` or rocminfo's `BDFID`.
pub fn pci_address(domain: Option<u32>, location: u32) -> String {
    crate::pci::address(domain, (location >> 8) as u8, (location >> 3) as u8 & 0x1f, location as u8 & 7)
}

/// Other makers ship forks of AMD's tools, whose gfx names no AMD compiler knows.
pub fn check_vendor(vendor: Option<&str>) -> Result<(), Failure> {
    match vendor {
        Some(vendor) if !["AMD", "Advanced Micro", "0x1002"].iter().any(|own| vendor.contains(own)) => {
            Err(Failure::new(FailureKind::Unsupported, format!("a device of the unknown vendor `{vendor}`")))
        }
        _ => Ok(()),
    }
}

/// Like [`check_vendor`], and Hygon's fork gives the catalog's name for that vendor.
pub fn vendor<'a>(stated: Option<&str>, evidence: &'a Evidence) -> Result<&'a str, Failure> {
    if let (Some(stated), Some(hygon)) = (stated, evidence.vendor_of_pci_id(HYGON))
        && (stated == "HYGON" || stated.contains("Haiguang"))
    {
        return Ok(hygon);
    }
    check_vendor(stated)?;
    Ok("amd")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_chips_are_architectures() {
        for chip in ["gfx90a", "gfx1100", "gfx1250-strict", "gfx1400"] {
            assert_eq!(Gpu::amd(Some(chip)).arch.as_deref(), Some(chip));
        }
        for other in ["gfx000", "gfx0", "gfx110", "gfx11-generic", "gfx9-4-generic", "gfxffffffffffffffff", "N/A"] {
            assert_eq!(Gpu::amd(Some(other)).arch, None, "{other}");
        }
    }

    #[test]
    fn misprints_are_corrected_and_true_names_kept() {
        let names = [
            ("gfx9010", "gfx90a"),
            ("gfx9012", "gfx90c"),
            ("gfx8003", "gfx803"),
            ("gfx11003", "gfx1103"),
            ("gfx12001", "gfx1201"),
            ("gfx1010", "gfx1010"),
            ("gfx1100", "gfx1100"),
            ("gfx906", "gfx906"),
        ];
        for (printed, true_name) in names {
            assert_eq!(correct_smi_name(printed), true_name);
        }
    }
}
