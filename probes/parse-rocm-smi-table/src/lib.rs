//! The concise tables of `rocm-smi` and `rocm-smi --showhw`: a header, then a numbered row for each GPU.

use std::ops::RangeInclusive;

use whichgpu_probe::table::{self, Line};
use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, Numbered, amd, hex, pci};

whichgpu_probe::export!(parse);

const BANNER: &str = "ROCm System Management Interface";
const END: &str = "End of ROCm SMI Log";
/// ROCm 6.0's "model" is the board's subsystem id. AMD's MI300 boards repeat their device id in it.
const MODELS_THAT_ARE_DEVICE_IDS: RangeInclusive<u16> = 0x74a0..=0x74a9;
const NAME_WIDTH: usize = 20;

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let tables = table::aligned(text, is_header);
    if tables.is_empty() {
        return Err(evidence.refusal("rocm-smi's table", &[]));
    }
    let (has_banner, has_title) = (text.contains(BANNER), text.contains("Concise"));
    // Releases that gave the table no title listed every maker's cards, numbered as the kernel does.
    let lists_all_makers = !has_title;
    let mut gpus = Numbered::default();
    let (mut has_end, mut has_silent_card) = (false, false);

    for lines in &tables {
        let end = end(lines);
        has_end = end.is_some();
        for (position, line) in lines.iter().enumerate().take(end.unwrap_or(lines.len())) {
            let Some(number) = row_number(line) else { continue };
            if lists_all_makers && is_silent(line) {
                has_silent_card = true;
            } else {
                gpus.add(number.into(), gpu(line, lines.get(position + 1)));
            }
        }
    }

    if gpus.is_empty() && has_banner && has_end {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            "rocm-smi lists no AMD GPU, which says nothing of other vendors' GPUs",
        ));
    }
    let mut findings = if has_title { gpus.counted_from_zero() } else { gpus.findings() };
    if has_silent_card {
        findings.warnings.push("rocm-smi could read nothing of a further card, which may be another vendor's".into());
    }
    findings.headless_if(!has_banner)?.cut_short_if(!has_end)
}

fn is_header(line: &str) -> bool {
    let has = |title| words(line).any(|word| word == title);
    matches!(words(line).next(), Some("GPU" | "Device")) && (has("SCLK") || (has("DID") && has("VBIOS")))
}

/// The position of the end mark, or of the next section's title.
fn end(lines: &[Line]) -> Option<usize> {
    let mut has_rows = false;
    lines.iter().position(|line| {
        has_rows |= row_number(line).is_some();
        line.text.contains(END) || (has_rows && line.text.starts_with("==") && line.text.contains(' '))
    })
}

/// Unlike a line of prose that starts with a number, a row has several columns and a reading.
fn row_number(line: &Line) -> Option<u8> {
    let is_reading = |word: &str| word == "N/A" || ["%", "Mhz", "ABLED"].iter().any(|end| word.ends_with(end));
    let number = words(line.text).next()?.parse().ok()?;
    if words(line.text).count() >= 4 && words(line.text).any(is_reading) { Some(number) } else { None }
}

/// Whether a row has nothing that only AMD's driver tells: a temperature, clock, firmware or target.
fn is_silent(row: &Line) -> bool {
    let is_temperature = |word: &str| word.contains('.') && word.ends_with('c');
    !words(row.text)
        .any(|word| is_temperature(word) || word.ends_with("Mhz") || word.contains('-') || word.starts_with("gfx"))
}

fn gpu(row: &Line, next_line: Option<&Line>) -> Gpu {
    if row.fields.iter().any(|(column, _)| column.starts_with("[Model")) {
        return gpu_by_model(row, next_line);
    }
    let id = match row.fields.raw("DID") {
        Some(id) => Some(id),
        // `0x7550,   40512` is two values under one name.
        None if row.fields.raw("IDs").is_some() => row.text.split([' ', '\t', ',']).find(|word| word.starts_with("0x")),
        // Earlier releases show sensors alone.
        None => return Gpu::amd(None),
    };
    // These two are known by their form, since a paste that loses the alignment splits the name `GFX VER`.
    let target = words(row.text).find(|word| word.starts_with("gfx")).map(amd::correct_smi_name);
    let pci = words(row.text).find_map(pci::parse_address);
    Gpu { device_id: id.and_then(hex), pci, ..Gpu::amd(target.as_deref()) }
        .with_pci_revision(row.fields.get("DREV").and_then(hex))
}

/// ROCm 6.0: `[model : revision]`, and the name on the next line.
fn gpu_by_model(row: &Line, next_line: Option<&Line>) -> Gpu {
    let model = words(row.text).nth(1).and_then(|word| hex(word.strip_prefix('[')?));
    let device_id = model.filter(|model| MODELS_THAT_ARE_DEVICE_IDS.contains(model));
    let revision = words(row.text).skip_while(|word| *word != ":").nth(1).and_then(|word| hex(word.strip_suffix(']')?));
    // With an id, the catalog has a better name than a shortened one.
    let name = next_line.and_then(|line| name(line.text)).filter(|name| device_id.is_none() || !name.ends_with("..."));
    Gpu { device_id, name, ..Gpu::amd(None) }.with_pci_revision(revision)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_ascii_whitespace()
}

/// The line below a row, unless it is the next row, a title or a bare id.
fn name(line: &str) -> Option<String> {
    let is_name = line.starts_with(|c: char| c.is_ascii_alphabetic()) && line.len() <= NAME_WIDTH && line != "N/A";
    let ellipsis = if line.len() == NAME_WIDTH { "..." } else { "" };
    if is_name { Some([line, ellipsis].concat()) } else { None }
}
