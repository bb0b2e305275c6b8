//! `xpu-smi discovery`, as JSON or as a bordered table. It states ids, which the catalog turns into chips.

use std::collections::BTreeSet;

use whichgpu_probe::table::{self, RowEnd};
use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, Numbered, counts_from, hex, json, pci};

whichgpu_probe::export!(parse);

const LIST: &str = "device_list";
const DETAILS: &str = "Device Information";
const ADDRESS_KEY: &str = "pci_bdf_address";
const ADDRESS_LABEL: &str = "PCI BDF Address:";

struct Device {
    number: u32,
    is_virtual: bool,
    gpu: Gpu,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let documents = json::documents_with(text, &[LIST, ADDRESS_KEY])?;
    let tables = table::bordered(text, |line| table::cells(line).eq(["Device ID", DETAILS]), RowEnd::NextKey);
    // With `-d`, the one device is the whole document.
    let objects = documents.iter().flat_map(|document| json::items(document.get(LIST).unwrap_or(document)));
    let rows = tables.iter().flat_map(|table| &table.rows);
    let devices: Vec<Device> = objects.filter_map(from_json).chain(rows.filter_map(from_row)).collect();
    let cut_short = tables.iter().any(|table| table.cut_short);
    if devices.is_empty() {
        return Err(if cut_short { Failure::truncated() } else { why_empty(evidence, &documents) });
    }

    let findings = list(devices);
    // Half an address cannot be read, so one that can is whole.
    if ends_with_an_address(text) { findings.cut_after_a_line_if(cut_short) } else { findings.cut_short_if(cut_short) }
}

fn from_json(object: &json::Value) -> Option<Device> {
    let fields = json::fields(object);
    // Other tools have a `device_id` too.
    fields.raw(ADDRESS_KEY)?;
    Some(device(fields.number("device_id")?, &fields))
}

/// The table's labels are the JSON's keys, written as words.
fn from_row(row: &Fields) -> Option<Device> {
    let details = Fields::from_lines(row.raw(DETAILS)?, ':');
    let fields = details.iter().map(|(label, value)| (label.replace(' ', "_"), value)).collect();
    Some(device(row.number("Device ID")?, &fields))
}

fn device(number: u32, fields: &Fields) -> Device {
    let uuid = fields.get("uuid").or(fields.get("soc_uuid"));
    let gpu = Gpu {
        name: fields.text("device_name"),
        pci: fields.get(ADDRESS_KEY).and_then(pci::parse_address),
        device_id: fields.get("pci_device_id").and_then(hex).or_else(|| id_in_uuid(uuid?)),
        ..Gpu::new("intel")
    };
    let is_virtual = fields.get("device_function_type").or(fields.get("function_type")) == Some("virtual");
    Device { number, is_virtual, gpu }
}

/// The short table has no id but the one that the driver packs into a UUID: `00000000-…-000056c08086`.
fn id_in_uuid(uuid: &str) -> Option<u16> {
    let is_packed = uuid.get(2..9) == Some("000000-") && uuid.get(32..) == Some("8086");
    if is_packed { hex(uuid.get(28..32)?) } else { None }
}

fn list(devices: Vec<Device>) -> Findings {
    let is_whole = counts_from(0, devices.iter().map(|device| device.number));
    // A virtual function is a share of a card. In a virtual machine it is all that there is of the card.
    let cards: BTreeSet<_> =
        devices.iter().filter(|device| !device.is_virtual).map(|device| device.gpu.device_id).collect();
    let (shares, own): (Vec<_>, Vec<_>) =
        devices.into_iter().partition(|device| device.is_virtual && cards.contains(&device.gpu.device_id));

    let mut gpus = Numbered::default();
    for device in own {
        gpus.add(device.number, device.gpu);
    }
    let mut findings = gpus.findings();
    if !is_whole {
        findings.warnings.push("the list skips some numbers, so the machine has more devices than it shows".into());
    }
    if !shares.is_empty() {
        findings.notes.push("virtual functions of the listed cards are left out".into());
    }
    findings
}

fn ends_with_an_address(text: &str) -> bool {
    text.rsplit_once(ADDRESS_LABEL).is_some_and(|(_, rest)| pci::parse_address(rest.trim_matches([' ', '|'])).is_some())
}

fn why_empty(evidence: &Evidence, documents: &[json::Value]) -> Failure {
    let is_empty = |list: &json::Value| list.is_null() || list.as_array().is_some_and(Vec::is_empty);
    let lists_nothing = documents.iter().filter_map(|document| document.get(LIST)).any(is_empty);
    if lists_nothing || evidence.stdout.contains("No device discovered") {
        return Failure::new(
            FailureKind::Inconclusive,
            "xpu-smi lists no Intel GPU, which says nothing of other vendors' GPUs",
        );
    }
    if evidence.stdout.contains(ADDRESS_LABEL) && !evidence.stdout.contains(DETAILS) {
        return Failure::new(FailureKind::Truncated, "the output was cut short at its start");
    }
    // Saved JSON with nothing but an error could be any tool's.
    match documents.iter().find_map(|document| document.get("error")?.as_str()) {
        Some(error) if !evidence.is_saved_output() => Failure::new(FailureKind::ToolError, error),
        _ => evidence.refusal("xpu-smi discovery", &[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_table_never_gives_another_id_or_address() {
        let read = |text| whichgpu_probe::read(&Evidence::from_stdout(text), &parse);
        let text = include_str!("../cases/table-two-cards/input.txt");
        let whole = read(text).unwrap().gpus;
        for piece in (0..text.len()).map(|end| &text[..end]) {
            let Ok(findings) = read(piece) else { continue };
            // The rule between two cards looks like the closing border.
            let ends_with_a_rule = piece.lines().next_back() == text.lines().next();
            assert!(!findings.warnings.is_empty() || ends_with_a_rule, "{piece}");
            for (gpu, same) in findings.gpus.iter().zip(&whole) {
                assert!(gpu.device_id.is_none() || gpu.device_id == same.device_id, "{piece}");
                assert!(gpu.pci.is_none() || gpu.pci == same.pci, "{piece}");
            }
        }
    }
}
