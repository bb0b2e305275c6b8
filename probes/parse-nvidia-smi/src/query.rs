//! `--query-gpu`: a header and a row for each GPU, as printed or as a spreadsheet saves them again.

use std::cell::LazyCell;

use whichgpu_probe::{DistinctGpus, Failure, FailureKind, Fields, Findings, Gpu, Temperature, csv, hex, nvidia, pci};

const TELLING_COLUMNS: [&str; 4] = ["compute_cap", "pci.bus_id", "pci.device_id", "uuid"];
/// In any cell.
const LOST: [&str; 2] = ["[GPU is lost]", "[GPU requires reset]"];
/// A broken fan gives these too, so they count only in a column that every sound GPU fills.
const ERRORS: [&str; 2] = ["ERR!", "[Unknown Error]"];
const VITAL_COLUMNS: [&str; 4] = ["name", "uuid", "compute_cap", "memory.total"];
/// What stands for a value that the device does not have. No GPU has the host bridge's address.
const BLANKS: [&str; 5] = ["N/A", "[N/A]", "[Not Supported]", "00000000:00:00.0", "0x00000000"];
const SPARK_IDS: std::ops::RangeInclusive<u16> = 0x2e00..=0x2e3f;

/// None if `text` has no such header.
pub fn read(text: &str) -> Option<Result<Findings, Failure>> {
    let sheets = csv::sheets(text, is_header);
    if sheets.is_empty() {
        return None;
    }
    let mut gpus = DistinctGpus::default();
    let mut warnings = Vec::new();
    let mut has_npu = false;
    let mut cut_short = sheets.last().is_some_and(|sheet| may_end_inside_a_capability(text, sheet));
    for sheet in &sheets {
        let columns: Vec<&str> = sheet.header.iter().map(|name| without_unit(name)).collect();
        // Few sheets have a blank row, and a long log should not be read twice for nothing.
        let has_a_spark = LazyCell::new(|| sheet.lines.iter().any(|cells| is_a_spark(&gpu(&fields(&columns, cells)))));
        let mut row_above = "";
        let mut position = 0;
        for cells in &sheet.lines {
            let row = fields(&columns, cells);
            let has_every_cell = cells.len() == columns.len();
            if has_every_cell && is_npu(&row, || *has_a_spark) && !is_remark(&row) {
                has_npu = true;
                continue;
            }
            let gpu = gpu(&row);
            let checks = checks(&row, &gpu);
            let is_a_row = checks.contains(&true)
                || row.get("compute_cap").is_some_and(starts_with_digit)
                || begin_alike(&cells[0], row_above);
            if has_every_cell && !checks.contains(&false) && !is_remark(&row) {
                // A GPU that waits for its fabric is no reason to doubt the list, as a lost one is.
                let lost = gpu.unreachable.as_ref().and_then(|_| trouble(&row));
                warnings.extend(lost.map(|lost| lost.message).filter(|message| !warnings.contains(message)));
                // Rows without an index, an address or a UUID can be alike within one table.
                let is_anonymous = gpu.pci.is_none() && gpu.uuid.is_none();
                gpus.add(index(&row).or(is_anonymous.then_some(position)), gpu);
                position += 1;
                row_above = &cells[0];
            } else if is_a_row && has_every_cell && text.ends_with('\n') {
                warnings.push(format!("cannot read the row `{}`", cells.join(", ")));
            } else {
                cut_short |= is_a_row;
            }
        }
    }
    let mut findings = gpus.findings();
    if findings.gpus.is_empty() {
        return Some(Err(match warnings.pop() {
            Some(unread_row) => Failure::new(FailureKind::Inconclusive, unread_row),
            None if has_npu => nvidia::only_an_npu(),
            None => Failure::truncated(),
        }));
    }
    findings.warnings.extend(warnings);
    Some(findings.several_outputs_if(sheets.iter().any(is_a_log)).cut_short_if(cut_short))
}

fn fields<'a>(columns: &[&'a str], cells: &'a [String]) -> Fields<'a> {
    columns.iter().copied().zip(cells.iter().map(String::as_str)).collect()
}

fn is_a_spark(gpu: &Gpu) -> bool {
    gpu.arch.as_deref() == Some("sm_121") || gpu.device_id.is_some_and(|id| SPARK_IDS.contains(&id))
}

/// Without a name, the NPU shows by what it lacks. Beside any other chip, such a row is a GPU that does not answer.
fn is_npu(row: &Fields, is_beside_a_spark: impl Fn() -> bool) -> bool {
    if row.raw("uuid").is_some_and(nvidia::is_npu) {
        return true;
    }
    if let Some(name) = row.get("name") {
        return nvidia::is_npu(name);
    }
    if row.raw("compute_cap").is_some_and(starts_with_digit) {
        return row.raw("compute_cap") == Some("0.0");
    }
    let is_blank = |column: &&str| row.raw(column).is_none_or(|cell| BLANKS.contains(&cell));
    let has_no_measures = row.raw("compute_cap").is_some() || TELLING_COLUMNS.iter().all(is_blank);
    has_no_measures && ["compute_cap", "memory.total"].iter().all(is_blank) && is_beside_a_spark()
}

/// Only the times show a log whose columns do not tell GPUs apart. One query can straddle two seconds, but not three.
fn is_a_log(sheet: &csv::Sheet) -> bool {
    let Some(column) = sheet.header.iter().position(|name| name == "timestamp") else { return false };
    let mut seconds = Vec::new();
    for cells in &sheet.lines {
        let Some(second) = cells.get(column).and_then(|time| time.split('.').next()) else { continue };
        if starts_with_digit(second) && !seconds.contains(&second) {
            seconds.push(second);
        }
        if seconds.len() > 2 {
            return true;
        }
    }
    false
}

fn is_header(names: &[&str]) -> bool {
    let columns: Vec<&str> = names.iter().map(|name| without_unit(name)).filter(|name| !name.is_empty()).collect();
    let has = |wanted: &str| columns.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    // A column of names alone could not be told from a prompt below it, and many tables have a `Name`.
    let telling = TELLING_COLUMNS.into_iter().any(has) || (names.contains(&"name") && columns.len() > 1);
    telling && columns.iter().all(|name| !name.contains([' ', '=', ':']))
}

fn without_unit(column: &str) -> &str {
    column.split_once('[').and_then(|(name, _)| name.strip_suffix(' ')).unwrap_or(column)
}

/// For each column with a fixed form and a value, whether the value has that form.
fn checks(row: &Fields, gpu: &Gpu) -> Vec<bool> {
    let checks = [
        ("index", index(row).is_some()),
        ("compute_cap", gpu.arch.is_some()),
        ("pci.bus_id", gpu.pci.is_some()),
        ("pci.device_id", gpu.device_id.is_some()),
        ("uuid", gpu.uuid.is_some()),
        ("memory.total", row.get("memory.total").is_some_and(starts_with_digit)),
        ("timestamp", row.get("timestamp").is_some_and(starts_with_digit)),
        ("driver_version", row.get("driver_version").is_some_and(starts_with_digit)),
        ("kmd_version", row.get("kmd_version").is_some_and(starts_with_digit)),
    ];
    let has_value = |column: &str| row.raw(column).is_some_and(|cell| !is_placeholder(cell));
    checks.into_iter().filter(|(column, _)| has_value(column)).map(|(_, sound)| sound).collect()
}

/// A spreadsheet may have added `.0`.
fn index(row: &Fields) -> Option<u32> {
    let cell = row.get("index")?;
    let (whole, zeros) = cell.split_once(['.', ',']).unwrap_or((cell, ""));
    if zeros.bytes().all(|digit| digit == b'0') { whole.parse().ok() } else { None }
}

fn is_placeholder(cell: &str) -> bool {
    matches!(cell, "N/A" | "ERR!") || (cell.starts_with('[') && cell.ends_with(']'))
}

fn starts_with_digit(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit())
}

/// `Warning: one, two` has as many cells as some rows.
fn is_remark(row: &Fields) -> bool {
    row.get("name").is_some_and(|name| name.contains(": "))
}

/// Tells the start of a row from a prompt.
fn begin_alike(cell: &str, cell_above: &str) -> bool {
    cell.split(' ').next().is_some_and(|word| !word.is_empty() && cell_above.starts_with(word))
}

/// `8` is 8.0 from a spreadsheet, but at the very end it may be the start of 8.6.
fn may_end_inside_a_capability(text: &str, sheet: &csv::Sheet) -> bool {
    let is_last_column = sheet.header.last().is_some_and(|name| name.eq_ignore_ascii_case("compute_cap"));
    let last_cell = sheet.lines.last().and_then(|cells| cells.last());
    is_last_column && last_cell.is_some_and(|cell| cell.parse::<u8>().is_ok() && text.ends_with(cell))
}

fn gpu(row: &Fields) -> Gpu {
    let value = |column| row.get(column).filter(|cell| !is_placeholder(cell));
    let sensors = [("gpu", "temperature.gpu"), ("memory", "temperature.memory")];
    let is_uuid = |uuid: &&str| uuid.contains('-') && uuid.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    // The vendor's id follows the device's.
    let ids = value("pci.device_id").and_then(hex::<u32>).filter(|ids| ids & 0xffff == 0x10de);
    Gpu {
        arch: value("compute_cap").and_then(arch),
        name: value("name").map(String::from),
        pci: value("pci.bus_id").and_then(pci::parse_address),
        device_id: ids.map(|ids| (ids >> 16) as u16),
        uuid: value("uuid").filter(is_uuid).map(String::from),
        memory_bytes: row.number::<u64>("memory.total").and_then(|mebibytes| mebibytes.checked_mul(1 << 20)),
        driver: value("kmd_version").or(value("driver_version")).map(|version| version.replace(',', ".")),
        unreachable: trouble(row).or_else(|| nvidia::fabric_trouble(row.get("fabric.state")?)),
        extra: Vec::from_iter(row.get("mig.mode.current").and_then(nvidia::mig_mode)),
        temperatures: sensors
            .iter()
            .filter_map(|(sensor, column)| Temperature::parse(sensor, row.get(column)?))
            .collect(),
        ..Gpu::new("nvidia")
    }
}

/// A spreadsheet writes 8.0 as `8` or `8.00`, and 8.6 as `8,6`.
fn arch(capability: &str) -> Option<String> {
    let (major, fraction) = capability.split_once(['.', ',']).unwrap_or((capability, "0"));
    let (minor, zeros) = fraction.split_at_checked(1)?;
    if zeros.bytes().all(|digit| digit == b'0') { nvidia::arch(&format!("{major}.{minor}")) } else { None }
}

fn trouble(row: &Fields) -> Option<Failure> {
    let is_fatal = |(column, cell): &(&str, &str)| {
        LOST.contains(cell) || (ERRORS.contains(cell) && VITAL_COLUMNS.contains(column))
    };
    let (column, cell) = row.iter().find(is_fatal)?;
    Some(nvidia::lost(format!("nvidia-smi gives {cell} for a GPU's {column}")))
}
