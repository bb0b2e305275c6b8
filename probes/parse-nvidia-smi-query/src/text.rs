//! The text form: `GPU 00000000:01:00.0`, then `Label : value` lines under headings.

use whichgpu_probe::{has_ellipsis, number, nvidia, pci, sections};

use crate::{Card, Log, is_lost};

/// None if `text` is not such a report.
pub fn read(text: &str) -> Option<Log<'_>> {
    let has_banner = text.contains("NVSMI LOG");
    if !has_banner && !describes_nvidia_gpu(text) {
        return None;
    }
    let attached = value(text, "Attached GPUs");
    let mut blocks = blocks(text);
    if blocks.is_empty() && attached.is_none() && !has_banner {
        blocks.push(text);
    }
    let driver = value(text, "KMD Version").or_else(|| value(text, "Driver Version"));
    let cut_short = match blocks.last() {
        None => true,
        // The NPU need not list processes, so only the count shows that no GPU follows it.
        Some(block) if names_npu(block) => attached.and_then(number).is_none_or(|count: usize| count > blocks.len()),
        Some(block) => is_unfinished(block),
    };
    Some(Log {
        driver,
        attached,
        headless: attached.is_none() || (driver.is_none() && !has_banner),
        cut_short,
        cards: blocks.into_iter().map(card).collect(),
    })
}

/// One for each device. The NPU has no address for a heading, so its block starts at its name.
fn blocks(text: &str) -> Vec<&str> {
    let mut blocks: Vec<&str> = Vec::new();
    for block in sections(text, |line| address(line).is_some() || names_npu(line)) {
        let follows_its_heading = blocks.last().is_some_and(|above| above.trim_ascii().lines().nth(1).is_none());
        if follows_its_heading && names_npu(block) {
            blocks.pop();
        }
        blocks.push(block);
    }
    blocks
}

fn names_npu(text: &str) -> bool {
    text.starts_with("Product Name") && value(text, "Product Name").is_some_and(nvidia::is_npu)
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
        brand: value(block, "Product Brand"),
        fabric_state: first_under(block, "Fabric", "State"),
        mig_mode: first_under(block, "MIG Mode", "Current"),
        has_no_slice: has_no_slice(block),
        lost: block
            .lines()
            .filter_map(|line| line.split_once(": "))
            .map(|(_, value)| value.trim_ascii())
            .find(|value| is_lost(value)),
    }
}

/// The value on the line below `heading`, if it has this label. Other headings have the same labels.
fn first_under<'a>(block: &'a str, heading: &str, label: &str) -> Option<&'a str> {
    let mut lines = block.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    lines.find(|line| *line == heading)?;
    value(lines.next()?, label)
}

/// Slices stand between the MIG mode and the UUID.
fn has_no_slice(block: &str) -> bool {
    let Some((between, _)) = after(block, "MIG Mode").and_then(|rest| rest.split_once("GPU UUID")) else {
        return false;
    };
    let may_be_a_slice = |line: &str| (line.starts_with("MIG Device") && !line.ends_with("None")) || has_ellipsis(line);
    !between.lines().map(str::trim_ascii).any(may_be_a_slice)
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark).map(|(_, rest)| rest)
}
