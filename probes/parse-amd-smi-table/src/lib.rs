//! Plain `amd-smi` since ROCm 7: a boxed table with two lines for each GPU, then the processes.

use whichgpu_probe::table::cells;
use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, Numbered, pci};

whichgpu_probe::export!(parse);

const DRIVER_LABELS: [&str; 2] = ["amdgpu version:", "amdgpu Version:"];
const BRANDS: [&str; 3] = ["AMD", "Radeon", "Instinct"];

/// `| 0000:03:00.0   AMD Instinct MI210 | 0 %   41 °C   0   42/300 W |`
struct Row<'a> {
    pci: String,
    name: &'a str,
}

/// The line below a row: `|   0   1   N/A   SPX/NPS1 | 0 %   N/A   10/65520 MB |`
#[derive(Default)]
struct Details {
    number: Option<u8>,
    hip_id: Option<u32>,
    memory_bytes: Option<u64>,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let mut gpus = Numbered::default();
    let mut driver = None;
    let (mut has_head, mut has_header, mut has_end) = (false, false, false);
    let mut is_in_table = false;
    let mut next_number = 0;

    let mut lines = evidence.stdout.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        let first_cell = cells(line).next().unwrap_or_default();
        driver = driver_version(first_cell).or(driver);
        if is_banner(first_cell) {
            has_head |= gpus.is_empty();
        } else if first_cell.ends_with("GPU-Name") || first_cell.ends_with("Partition-Mode") {
            (has_header, is_in_table, next_number) = (true, true, 0);
        } else if line.starts_with("+-") && is_in_table {
            // The rules between two GPUs start with a bar, and only the closing border with a corner.
            (has_end, is_in_table) = (true, false);
        } else if let Some(row) = row(first_cell).filter(|row| is_in_table || has_brand(row.name)) {
            let details = lines.peek().and_then(|line| details(line));
            // Other tools' tables can start with an address and a brand too.
            if !is_in_table && details.is_none() {
                continue;
            }
            let details = details.unwrap_or_default();
            let number = details.number.unwrap_or(next_number);
            gpus.add(number.into(), gpu(row, &details, driver));
            (is_in_table, next_number) = (true, number.saturating_add(1));
        }
    }

    if gpus.is_empty() && !has_head && !has_header {
        return Err(evidence.refusal("amd-smi's table", &[]));
    }
    if gpus.is_empty() && has_head && has_end {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            "amd-smi lists no AMD GPU, which says nothing of other vendors' GPUs",
        ));
    }
    let findings = if has_head { gpus.counted_from_zero() } else { gpus.findings() };
    findings.headless_if(!has_head)?.cut_short_if(!has_end)
}

/// `AMD-SMI 26.1.0+5cbef4e7`
fn is_banner(cell: &str) -> bool {
    cell.strip_prefix("AMD-SMI ").is_some_and(|rest| rest.trim_ascii().starts_with(|c: char| c.is_ascii_digit()))
}

/// For the driver that comes with the kernel, the start of the kernel's own description stands here.
fn driver_version(cell: &str) -> Option<&str> {
    let (_, rest) = DRIVER_LABELS.iter().find_map(|label| cell.split_once(label))?;
    let version = rest.split_ascii_whitespace().next()?;
    version.split('.').all(|part| part.parse::<u32>().is_ok()).then_some(version)
}

fn row(cell: &str) -> Option<Row<'_>> {
    let (address, name) = cell.split_once([' ', '\t']).unwrap_or((cell, ""));
    Some(Row { pci: pci::parse_address(address)?, name: name.trim_ascii() })
}

fn has_brand(name: &str) -> bool {
    BRANDS.iter().any(|brand| name.contains(brand))
}

fn details(line: &str) -> Option<Details> {
    let mut cells = cells(line);
    let ids: Vec<&str> = cells.next()?.split_ascii_whitespace().collect();
    let [number, hip_id, _oam_id, _partition_mode, ..] = ids[..] else { return None };
    Some(Details {
        number: Some(number.parse().ok()?),
        hip_id: hip_id.parse().ok(),
        memory_bytes: cells.next().and_then(total_memory),
    })
}

fn total_memory(readings: &str) -> Option<u64> {
    let (_, total) = readings.strip_suffix("MB")?.rsplit_once('/')?;
    let mebibytes: u32 = total.trim_ascii().parse().ok()?;
    (mebibytes > 0).then_some(u64::from(mebibytes) << 20)
}

/// A long name loses its start, as in `...adeon AI PRO R9700S`. The brand can be restored from what is left of it.
fn whole_name(name: &str) -> String {
    let Some(end) = name.strip_prefix("...") else { return name.into() };
    let Some((first_word, rest)) = end.trim_ascii().split_once(' ') else { return name.into() };
    match ["AMD Radeon", "AMD Instinct", "AMD"].iter().find(|brand| brand.ends_with(first_word)) {
        Some(brand) => format!("{brand} {rest}"),
        None => name.into(),
    }
}

fn gpu(row: Row, details: &Details, driver: Option<&str>) -> Gpu {
    Gpu {
        name: if ["", "N/A"].contains(&row.name) { None } else { Some(whole_name(row.name)) },
        pci: Some(row.pci),
        memory_bytes: details.memory_bytes,
        driver: driver.map(String::from),
        // The tool's own number follows the PCI bus, not the runtime.
        rank: details.hip_id,
        ..Gpu::amd(None)
    }
}
