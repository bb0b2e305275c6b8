//! `amd-smi`: one record for each GPU, with the same labels in text, CSV and JSON.

use std::collections::BTreeMap;

use whichgpu_probe::{
    Evidence, Failure, Fields, Findings, Gpu, Temperature, amd, csv, json, number, pci, repeats, sections,
    starts_mid_record,
};

whichgpu_probe::export!(parse);

const COMPLAINTS: [&str; 5] = ["ERROR:", "Error code:", "\"error\"", "Unhandled import error", "Permission needed"];
const JSON_KEYS: [&str; 3] = ["\"gpu\"", "\"gpu_data\"", "\"asic\""];
const SENSORS: [&str; 3] = ["edge", "hotspot", "mem"];
/// A record with none of these says nothing about a GPU.
const TELLING_LABELS: [&str; 5] = ["market_name", "device_id", "target_graphics_version", "bdf", "edge"];
/// Several runs on one machine never disagree on these.
const FIXED_LABELS: [&str; 4] = ["market_name", "device_id", "target_graphics_version", "bdf"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let documents = json::documents_with(&evidence.stdout, &JSON_KEYS)?;
    let mut records = json_records(&documents);
    let mut cut_short = false;
    if records.is_empty() {
        (records, cut_short) = match csv::table(&evidence.stdout, "gpu", |index| index.parse::<u32>().is_ok()) {
            Some(table) => (table.rows, table.cut_short),
            None => (text_records(&evidence.stdout), false),
        };
    }
    records.retain(|record| record.number::<u32>("gpu").is_some() || record.raw("asic").is_some());

    if !records.iter().any(|record| TELLING_LABELS.iter().any(|label| record.raw(label).is_some())) {
        return Err(evidence.refusal("amd-smi", &COMPLAINTS));
    }
    // Text has no end mark, but every GPU gets the same labels.
    if let (true, [first, .., last]) = (documents.is_empty(), records.as_slice()) {
        let labels = |record: &Fields| record.iter().map(|(label, _)| label.to_owned()).collect::<Vec<_>>();
        cut_short |= labels(first).strip_prefix(labels(last).as_slice()).is_some_and(|rest| !rest.is_empty());
    }
    // Its first number shows nothing, since `-g 1` prints GPU 1 alone.
    let headless = starts_mid_record(&evidence.stdout, is_heading);
    let several = repeats(records.iter().filter_map(|record| record.number::<u32>("gpu")));
    Findings::collect(join_runs(&records).iter().map(gpu))?
        .several_outputs_if(several)
        .headless_if(headless)?
        .cut_short_if(cut_short)
}

/// One record for each GPU, from a log or from several subcommands. Another machine's GPU stays apart.
fn join_runs<'a>(records: &'a [Fields]) -> Vec<Fields<'a>> {
    let mut joined: Vec<Fields> = Vec::new();
    let mut positions: BTreeMap<u32, usize> = BTreeMap::new();
    for record in records {
        let position = match record.number("gpu") {
            Some(number) => *positions.entry(number).or_insert(joined.len()),
            None => joined.len(),
        };
        match joined.get_mut(position) {
            Some(known) if !contradict(known, record) => {
                if adds_a_label(known, record) {
                    *known = known
                        .iter()
                        .chain(record.iter())
                        .map(|(label, value)| (label.to_owned(), value.to_owned()))
                        .collect();
                }
            }
            _ => joined.push(record.iter().collect()),
        }
    }
    joined
}

fn contradict(one: &Fields, other: &Fields) -> bool {
    FIXED_LABELS.iter().any(|label| one.get(label).zip(other.get(label)).is_some_and(|(one, other)| one != other))
}

fn adds_a_label(known: &Fields, record: &Fields) -> bool {
    TELLING_LABELS.iter().any(|label| known.raw(label).is_none() && record.raw(label).is_some())
}

/// Through ROCm 6.0 a bare object or an array, then always an array, and from 7.0 `gpu_data`.
fn json_records(documents: &[json::Value]) -> Vec<Fields<'_>> {
    documents
        .iter()
        .flat_map(|document| json::items(document.get("gpu_data").unwrap_or(document)))
        .map(json::fields)
        .collect()
}

fn is_heading(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(kind, index)| {
        let is_device = matches!(kind, "GPU" | "CPU" | "CORE") || kind.ends_with("NIC") || kind.ends_with("SWITCH");
        is_device && number::<u32>(index.trim()).is_some()
    })
}

fn text_records(text: &str) -> Vec<Fields<'_>> {
    sections(text, is_heading)
        .filter(|section| section.starts_with("GPU"))
        .map(|section| Fields::from_lines(section, ':'))
        .collect()
}

fn gpu(record: &Fields) -> Result<Gpu, Failure> {
    amd::check_vendor(record.get("vendor_id"))?;
    let mebibytes: Option<u64> = record.number("size").or(record.number("vram_size_mb"));
    Ok(Gpu {
        name: record.text("market_name"),
        pci: record.get("bdf").and_then(pci::parse_address),
        device_id: record.number("device_id"),
        uuid: record.text("hip_uuid"),
        compute_units: record.number("num_compute_units"),
        memory_bytes: mebibytes.and_then(|size| size.checked_mul(1 << 20)),
        driver: record.under("driver").text("version"),
        // The tool's own index follows the PCI bus, not the runtime.
        rank: record.number("node_id"),
        temperatures: SENSORS.iter().filter_map(|sensor| Temperature::parse(sensor, record.get(sensor)?)).collect(),
        ..Gpu::amd(record.get("target_graphics_version").map(amd::correct_smi_name).as_deref())
    }
    .with_pci_revision(record.number("rev_id")))
}
