//! `system_profiler SPDisplaysDataType`: an item for each GPU, with its monitors inside it.

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, json, sections};

whichgpu_probe::export!(parse);

/// The labels of the model, the vendor, the device id and the core count.
const JSON_LABELS: [&str; 4] = ["sppci_model", "spdisplays_vendor", "spdisplays_device-id", "sppci_cores"];
const TEXT_LABELS: [&str; 4] = ["Chipset Model", "Vendor", "Device ID", "Total Number of Cores"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let documents = json::documents(&evidence.stdout)?;
    if let Some(items) = documents.iter().find_map(|document| document.get("SPDisplaysDataType")) {
        return Findings::collect(json::items(items).iter().map(|item| gpu(&json::fields(item), JSON_LABELS)));
    }
    let items: Vec<Fields> = sections(&evidence.stdout, |line| line.starts_with("Chipset Model:"))
        .map(|item| Fields::from_lines(item, ':'))
        .collect();
    let Some(last) = items.last() else {
        return Err(evidence.refusal("system_profiler SPDisplaysDataType", &[]));
    };
    Findings::collect(items.iter().map(|item| gpu(item, TEXT_LABELS)))?.cut_short_if(last.raw("Vendor").is_none())
}

fn gpu(item: &Fields, [model, vendor, device_id, cores]: [&str; 4]) -> Result<Gpu, Failure> {
    let name = item.get(model).unwrap_or_default();
    // `sppci_vendor_Apple`, `AMD (0x1002)` or `Intel`; failing that, the model starts with it.
    let maker = item.get(vendor).unwrap_or(name).to_ascii_lowercase();
    let words: Vec<&str> =
        maker.split(['_', ' ', '(', ')']).map(|word| if word == "ati" { "amd" } else { word }).collect();
    let vendor = ["apple", "amd", "nvidia", "intel"].into_iter().find(|known| words.contains(known));
    let vendor =
        vendor.ok_or_else(|| Failure::new("unsupported", format!("the GPU `{name}` is of an unknown vendor")))?;
    Ok(Gpu {
        arch: apple_chip(name),
        name: item.text(model),
        device_id: item.number(device_id),
        kind: (vendor == "apple").then(|| Gpu::kind(true)),
        compute_units: item.number(cores),
        ..Gpu::new(vendor)
    })
}

/// `Apple M3 Max` is `apple-m3`, as LLVM calls it.
fn apple_chip(model: &str) -> Option<String> {
    let chip = model.strip_prefix("Apple ")?.split(' ').next()?;
    let generation: u8 = chip.strip_prefix(['M', 'A'])?.parse().ok()?;
    Some(format!("apple-{}{generation}", chip[..1].to_ascii_lowercase()))
}
