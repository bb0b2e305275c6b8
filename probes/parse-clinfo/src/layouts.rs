//! The four layouts, brought to one set of labels: the distributions' program as text, `--raw` and
//! `--json`, and AMD's program.

use whichgpu_probe::{Failure, Fields, json, sections};

pub struct Listing {
    /// Each with the number of its platform.
    pub devices: Vec<(usize, Fields<'static>)>,
    pub headless: bool,
    pub cut_short: bool,
}

const PLATFORM_COUNT: [&str; 2] = ["Number of platforms", "#PLATFORMS"];
const DEVICE_COUNT: [&str; 2] = ["Number of devices", "#DEVICES"];

/// Our label, and its spellings.
const LABELS: [(&str, &[&str]); 14] = [
    ("name", &["Device Name", "Name:", "CL_DEVICE_NAME"]),
    ("type", &["Device Type", "Device Type:", "CL_DEVICE_TYPE"]),
    ("vendor", &["Device Vendor ID", "Vendor ID:", "CL_DEVICE_VENDOR_ID"]),
    // After the id, whose label begins with this one's.
    ("maker", &["Device Vendor", "Vendor:", "CL_DEVICE_VENDOR"]),
    ("board", &["Device Board Name (AMD)", "Board name:", "CL_DEVICE_BOARD_NAME_AMD"]),
    ("id", &["Device PCI-e ID (AMD)", "Device ID (Intel)", "CL_DEVICE_PCIE_ID_AMD", "CL_DEVICE_ID_INTEL"]),
    (
        "address",
        &[
            "Device PCI bus info (KHR)",
            "Device Topology (NV)",
            "Device Topology (AMD)",
            "Device Topology:",
            "CL_DEVICE_PCI_BUS_INFO_KHR",
            "CL_DEVICE_TOPOLOGY_AMD",
        ],
    ),
    ("capability", &["Compute Capability (NV)"]),
    ("major", &["CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV"]),
    ("minor", &["CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV"]),
    ("ip", &["Device IP (Intel)", "CL_DEVICE_IP_VERSION_INTEL"]),
    ("memory", &["Global memory size", "Global memory size:", "CL_DEVICE_GLOBAL_MEM_SIZE"]),
    (
        "unified",
        &["Unified memory for Host and Device", "Unified memory for Host and Device:", "CL_DEVICE_HOST_UNIFIED_MEMORY"],
    ),
    ("driver", &["Driver Version", "Driver version:", "CL_DRIVER_VERSION"]),
];

/// None if `text` is not from clinfo.
pub fn read(text: &str) -> Result<Option<Listing>, Failure> {
    let documents = json::documents_with(text, &["\"platforms\"", "\"CL_"])?;
    Ok(match documents.iter().find(|document| document.get("platforms").is_some()) {
        Some(document) => Some(from_json(document)),
        None => from_text(text),
    })
}

fn from_json(document: &json::Value) -> Listing {
    let field = |(key, value): (&String, &json::Value)| {
        let (label, _) = LABELS.iter().find(|(_, spellings)| spellings.contains(&key.as_str()))?;
        let value = value.get(" raw ").or(value.get("type")).or(value.get("raw")).unwrap_or(value);
        Some((*label, value.as_str().map_or_else(|| value.to_string(), String::from)))
    };
    let mut devices = Vec::new();
    for (platform, listed) in json::items(&document["devices"]).iter().enumerate() {
        let online = json::items(&listed["online"]).iter().filter_map(json::Value::as_object);
        devices.extend(online.map(|device| (platform, device.iter().filter_map(field).collect())));
    }
    Listing { devices, headless: false, cut_short: false }
}

fn from_text(text: &str) -> Option<Listing> {
    // What follows this heading repeats the devices.
    let (body, has_end) = text.split_once("NULL platform behavior").map_or((text, false), |(body, _)| (body, true));
    let amd_program = body.contains("Number of platforms:") || body.contains("Number of devices:");
    let first_label = if amd_program { "type" } else { "name" };
    let starts_device = |line: &str| field(line).is_some_and(|(label, _)| label == first_label);
    let mut devices: Vec<(usize, Fields)> = Vec::new();
    let platforms: Vec<&str> =
        sections(body, |line| DEVICE_COUNT.iter().any(|label| untagged(line).starts_with(label))).collect();
    for (platform, listed) in platforms.iter().enumerate() {
        devices.extend(
            sections(listed, starts_device).map(|device| (platform, device.lines().filter_map(field).collect())),
        );
    }
    let platform_count = counts(body, PLATFORM_COUNT).next();
    if devices.is_empty() && platform_count.is_none() {
        return None;
    }
    // Only the distributions' text has an end mark; the other layouts end with a device's last field.
    let last_is_whole = |label| devices.last().is_none_or(|(_, device)| device.get(label).is_some());
    let ends_in_a_field = !text.ends_with('\n') && text.lines().next_back().and_then(field).is_some();
    let device_count = counts(body, DEVICE_COUNT).fold(0, usize::saturating_add);
    // A cut can leave a count's label without its number.
    let counted_platforms = counts(body, DEVICE_COUNT).count();
    let lists_all =
        counted_platforms >= platform_count.unwrap_or(1) && devices.len() >= device_count && !ends_in_a_field;
    // Lines that have run together keep the end mark, and hide the devices.
    let whole = (has_end && (lists_all || !devices.is_empty()))
        || platform_count == Some(0)
        || (amd_program && lists_all && last_is_whole("name"))
        || (body.contains("#DEVICES") && lists_all && last_is_whole("memory"));
    Some(Listing { devices, headless: platform_count.is_none(), cut_short: !whole })
}

/// The number on each line that has one of `labels`.
fn counts(text: &str, labels: [&str; 2]) -> impl Iterator<Item = usize> {
    text.lines().filter_map(move |line| {
        let count = labels.iter().find_map(|label| untagged(line).strip_prefix(label))?;
        count.trim_start_matches(':').trim().parse().ok()
    })
}

/// `--raw` starts each line with `[PLATFORM/0]`.
fn untagged(line: &str) -> &str {
    let line = line.trim();
    line.strip_prefix('[').and_then(|tagged| tagged.split_once(']')).map_or(line, |(_, rest)| rest.trim())
}

fn field(line: &str) -> Option<(&'static str, String)> {
    let line = untagged(line);
    LABELS.iter().find_map(|(label, spellings)| {
        let value = spellings.iter().find_map(|spelling| line.strip_prefix(spelling)?.strip_prefix([' ', '\t']))?;
        Some((*label, value.trim().into()))
    })
}
