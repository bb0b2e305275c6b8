//! `Platforms: N`, a block for each `Platform [#n]:` with its devices, and last what each selector would choose.

use std::collections::BTreeMap;

use whichgpu_probe::{Fields, counts_from, number, preamble, sections};

use crate::Listing;
use crate::device::Device;

pub fn read(text: &str) -> Option<Listing<'_>> {
    let announced = text.lines().find_map(|line| number::<usize>(line.trim_ascii().strip_prefix("Platforms: ")?));
    let mut listing = Listing::default();
    let mut seen = BTreeMap::new();
    for block in sections(text, |line| platform_number(line).is_some()) {
        // The selectors repeat devices.
        let block = preamble(block, |line| line.contains("_selector("));
        let devices: Vec<&str> = sections(block, starts_device).collect();
        let platform = preamble(block, starts_device);
        let platform_name = value(platform, "Name").unwrap_or_default();
        let gpus: Vec<Device> = devices.iter().filter_map(|device| gpu(platform_name, device)).collect();
        let names: Vec<&str> = gpus.iter().map(|gpu| gpu.name).collect();
        if let Some(earlier) = seen.insert(platform_number(block).unwrap_or_default(), names.clone()) {
            listing.several_outputs |= earlier != names;
            continue;
        }
        listing.cut_short |= value(platform, "Devices").and_then(number) != Some(devices.len());
        listing.gpus.extend(gpus);
    }
    let has_end = text.contains("default_selector()");
    // Other programs count platforms too.
    if seen.is_empty() && !(announced.is_some() && (has_end || text.contains(":gpu"))) {
        return None;
    }
    listing.headless = !counts_from(1, seen.keys().copied());
    listing.cut_short |= !has_end || announced.is_some_and(|count| count > seen.len());
    Some(listing)
}

fn platform_number(text: &str) -> Option<u32> {
    text.strip_prefix("Platform [#")?.split_once("]:")?.0.parse().ok()
}

/// Excerpts can lack the line `Device [#n]:` above it.
fn starts_device(line: &str) -> bool {
    line.split_once(':').is_some_and(|(label, _)| label.trim_ascii() == "Type")
}

fn gpu<'a>(platform_name: &'a str, block: &'a str) -> Option<Device<'a>> {
    value(block, "Type").filter(|&kind| kind == "gpu")?;
    Some(Device {
        platform: platform_name,
        name: value(block, "Name")?,
        version: value(block, "Version")?,
        driver: value(block, "Driver").unwrap_or_default(),
        details: Fields::from_lines(block, ':'),
    })
}

/// Unlike a value from `Fields`, it lives as long as the text.
fn value<'a>(block: &'a str, label: &str) -> Option<&'a str> {
    let mut pairs = block.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(own, _)| own.trim_ascii() == label).map(|(_, value)| value.trim_ascii())
}
