//! `vulkaninfo --summary`: a block for each `GPUn:`. It states ids, which the catalog turns into chips.

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, number, pci, sections};

whichgpu_probe::export!(parse);

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let blocks = sections(&evidence.stdout, is_heading).map(|block| Fields::from_lines(block, '='));
    let mut devices: Vec<Fields> = blocks.collect();
    if devices.is_empty() {
        return Err(evidence.refusal("vulkaninfo --summary", &["ERROR"]));
    }
    let cut_short = devices.iter().any(|device| device.get("deviceName").is_none());
    // A card that two drivers offer is listed twice, under one UUID.
    let mut uuids = std::collections::BTreeSet::new();
    devices.retain(|device| device.text("deviceUUID").is_none_or(|uuid| uuids.insert(uuid)));
    // The software renderer is numbered like a GPU.
    devices.retain(|device| device.get("deviceType").is_some_and(|kind| !kind.ends_with("CPU")));
    Findings::collect(devices.iter().map(|device| gpu(device, evidence)))?.cut_short_if(cut_short)
}

fn is_heading(line: &str) -> bool {
    line.strip_prefix("GPU").and_then(|rest| number::<u32>(rest.strip_suffix(':')?)).is_some()
}

fn gpu(device: &Fields, evidence: &Evidence) -> Result<Gpu, Failure> {
    let name = device.get("deviceName").unwrap_or_default();
    let vendor = device.number("vendorID").and_then(|id| evidence.vendor_of_pci_id(id));
    let vendor =
        vendor.ok_or_else(|| Failure::new(FailureKind::Unsupported, format!("`{name}` is of an unknown vendor")))?;
    // Only the full output has an address.
    let address = || {
        Some(pci::address(
            device.number("pciDomain"),
            device.number("pciBus")?,
            device.number("pciDevice")?,
            device.number("pciFunction")?,
        ))
    };
    let kind = device.get("deviceType").unwrap_or_default();
    Ok(Gpu {
        name: device.text("deviceName"),
        pci: address(),
        // Apple's is not a PCI id.
        device_id: if vendor == "apple" { None } else { device.number("deviceID") },
        kind: [("INTEGRATED_GPU", true), ("DISCRETE_GPU", false)]
            .iter()
            .find(|(word, _)| kind.ends_with(word))
            .map(|(_, integrated)| Gpu::kind(*integrated)),
        ..Gpu::new(vendor)
    })
}
