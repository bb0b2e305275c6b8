//! The text form: `GPU 00000000:01:00.0`, then `Label : value` lines under headings.

use whichgpu_probe::{pci, sections};

use crate::{Card, Log};

/// None if `text` is not such a report.
pub fn read(text: &str) -> Option<Log<'_>> {
    let has_banner = text.contains("NVSMI LOG");
    if !has_banner && !describes_nvidia_gpu(text) {
        return None;
    }
    let attached = value(text, "Attached GPUs");
    let mut blocks: Vec<&str> = sections(text, |line| address(line).is_some()).collect();
    if blocks.is_empty() && attached.is_none() && !has_banner {
        blocks.push(text);
    }
    let driver = value(text, "KMD Version").or_else(|| value(text, "Driver Version"));
    Some(Log {
        driver,
        attached,
        headless: attached.is_none() || (driver.is_none() && !has_banner),
        cut_short: blocks.last().is_none_or(|block| is_unfinished(block)),
        cards: blocks.into_iter().map(card).collect(),
    })
}

/// Other makers' tools copy the labels, so without the banner a value must name the vendor.
fn describes_nvidia_gpu(text: &str) -> bool {
    let is_nvidia =
        |brand: &str| ["NVIDIA", "GeForce", "Tesla", "Quadro", "Titan"].iter().any(|own| brand.starts_with(own));
    value(text, "Product Brand").is_some_and(is_nvidia)
        || value(text, "Device Id").is_some_and(|ids| ids.ends_with("10DE"))
}

fn address(heading: &str) -> Option<&str> {
    heading.strip_prefix("GPU ").filter(|address| pci::parse_address(address).is_some())
}

/// The first value with this label. Case matters: a MIG slice has a `Device ID`, the GPU a `Device Id`.
fn value<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let after_label = |line: &'a str| line.trim_ascii().strip_prefix(label)?.trim_ascii_start().strip_prefix(':');
    text.lines().find_map(after_label).map(str::trim_ascii_start)
}

/// A full report names the product first and lists the processes near its end. With `--display` it does neither.
fn is_unfinished(block: &str) -> bool {
    let lists_processes = block.contains("Processes");
    (value(block, "Product Name").is_some() && !lists_processes) || !block.contains(": ")
}

fn card(block: &str) -> Card<'_> {
    // MIG slices have memory too, and come before the bus.
    let after_slices = if block.contains("MIG Device") { after(block, "Bus Id") } else { Some(block) };
    let memory = after_slices.and_then(|rest| after(rest, "FB Memory Usage"));
    // A virtual GPU's licence has a product name too.
    let before_licence = block.split_once("Licensed Product").map_or(block, |(before, _)| before);
    Card {
        bus_id: block.lines().next().and_then(|line| address(line.trim_ascii())).or_else(|| value(block, "Bus Id")),
        name: value(before_licence, "Product Name"),
        ids: value(block, "Device Id"),
        uuid: value(block, "GPU UUID"),
        memory: memory.and_then(|rest| value(rest, "Total")),
    }
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark).map(|(_, rest)| rest)
}
