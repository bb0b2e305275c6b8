//! Plain `nvidia-smi`: a boxed table with two or three lines for each GPU, then MIG slices and processes.

mod mig;

use whichgpu_probe::table::cells;
use whichgpu_probe::{Evidence, Failure, Findings, Gpu, Numbered, nvidia, pci};

whichgpu_probe::export!(parse);

const BANNER: &str = "NVIDIA-SMI ";
/// The last GPU's border is like any other, so only the next table shows that the list is whole.
const NEXT_TABLES: [&str; 3] = ["Processes:", "Compute processes:", "MIG devices:"];
/// The persistence mode or Windows' driver model, which shares the name's cell.
const MODES: [&str; 7] = ["On", "Off", "N/A", "WDDM", "TCC", "MCDM", ERROR];
const BRANDS: [&str; 6] = ["NVIDIA", "GeForce", "Tesla", "Quadro", "TITAN", "GRID"];
const ERROR: &str = "ERR!";

/// `|   0  Tesla T4   Off | 00000000:00:04.0 Off |   0 |`
struct Row<'a> {
    number: u8,
    name: &'a str,
    pci: Option<String>,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let mut gpus = Numbered::default();
    let mut numbers = Vec::new();
    let mut warnings = Vec::new();
    let mut driver = None;
    // Other makers' tools copy the layout, so a row alone does not prove the vendor.
    let mut in_nvidia_table = false;
    let (mut has_head, mut has_tail) = (false, false);

    let mut lines = evidence.stdout.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        let first_cell = cells(line).next().unwrap_or_default();
        if first_cell.starts_with(BANNER) {
            (in_nvidia_table, driver) = (true, driver_version(first_cell));
            has_head |= gpus.is_empty();
        } else if first_cell.starts_with("GPU ") && line.contains("Bus-Id") && line.contains("Disp.") {
            in_nvidia_table = true;
        } else if NEXT_TABLES.iter().any(|title| first_cell.starts_with(title)) {
            in_nvidia_table = false;
            has_tail |= !gpus.is_empty();
        } else if first_cell.starts_with("vGPU ID") {
            // `nvidia-smi vgpu` prints no further table.
            has_tail = true;
        } else if let Some(row) = row(line).filter(|row| in_nvidia_table || has_brand(row.name)) {
            let mut below = lines.clone();
            let readings = below.next().unwrap_or_default();
            let extra = Vec::from_iter(below.next().and_then(mig::mode));
            gpus.add(row.number.into(), Gpu { extra, ..gpu(&row, readings, driver) });
            if numbers.contains(&row.number) {
                continue;
            }
            numbers.push(row.number);
            if has_failed(&row, readings) && !nvidia::is_npu(row.name) {
                warnings.push(format!("nvidia-smi shows {ERROR} for GPU {}, which may need a reset", row.number));
            }
        }
    }

    if gpus.is_empty() && !has_head && !in_nvidia_table {
        return Err(evidence.refusal("nvidia-smi's table", &[]));
    }
    let mut findings = if has_head { gpus.counted_from_zero() } else { gpus.findings() };
    if let Some(slices) = mig::Slices::read(&evidence.stdout) {
        for (gpu, &number) in findings.gpus.iter_mut().zip(&numbers) {
            if slices.lack(gpu, number) {
                // Below a cut, the GPU may or may not have a slice.
                if slices.is_whole {
                    gpu.extra.push(nvidia::all_slices_listed());
                }
                has_tail &= slices.is_whole;
            }
        }
    }
    // The NPU has one of the numbers, so it can go only once they are checked.
    findings.gpus.retain(|gpu| !gpu.name.as_deref().is_some_and(nvidia::is_npu));
    if findings.gpus.is_empty() && !numbers.is_empty() {
        return Err(nvidia::only_an_npu());
    }
    findings.warnings.extend(warnings);
    findings.headless_if(!has_head)?.cut_short_if(!has_tail).map(|findings| findings.with_lost_nvidia_gpus(evidence))
}

/// The number after `NVIDIA-SMI` is the tool's own, which can differ.
fn driver_version(banner: &str) -> Option<&str> {
    let (_, rest) = banner.split_once("Driver Version:").or_else(|| banner.split_once("KMD Version:"))?;
    rest.split_ascii_whitespace().next().filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

fn row(line: &str) -> Option<Row<'_>> {
    // Lines that have run together would show their first GPU alone.
    if line.contains("+--") {
        return None;
    }
    let mut cells = cells(line);
    let (number, rest) = cells.next()?.split_once([' ', '\t'])?;
    let bus_id = cells.next()?.split_ascii_whitespace().next().unwrap_or_default();
    let pci = pci::parse_address(bus_id);
    // A Jetson's GPU is on no bus, and neither is the NPU.
    if pci.is_none() && !["N/A", ERROR].contains(&bus_id) && !nvidia::is_npu(rest) {
        return None;
    }
    let name = match rest.rsplit_once([' ', '\t']) {
        Some((name, mode)) if MODES.contains(&mode.trim_end_matches('*')) => name,
        _ => rest,
    };
    Some(Row { number: number.parse().ok()?, name: name.trim_ascii(), pci })
}

fn has_brand(name: &str) -> bool {
    BRANDS.iter().any(|brand| name.starts_with(brand))
}

fn gpu(row: &Row, readings: &str, driver: Option<&str>) -> Gpu {
    Gpu {
        name: if ["", "N/A", ERROR].contains(&row.name) { None } else { Some(row.name.into()) },
        pci: row.pci.clone(),
        memory_bytes: memory(readings),
        driver: driver.map(String::from),
        ..Gpu::new("nvidia")
    }
}

/// The total in `| 30%  41C  P8  9W / 70W |  3MiB / 15360MiB |`.
fn memory(readings: &str) -> Option<u64> {
    let total = cells(readings).nth(1)?.split_once('/')?.1.trim_ascii();
    let mebibytes: u32 = total.strip_suffix("MiB").or(total.strip_suffix("MB"))?.parse().ok()?;
    Some(u64::from(mebibytes) << 20)
}

/// Healthy cards show the error for a fan or a power sensor, but not for their name or temperature.
fn has_failed(row: &Row, readings: &str) -> bool {
    let temperature = cells(readings).next().and_then(|cell| cell.split_ascii_whitespace().nth(1));
    row.name == ERROR || temperature == Some(ERROR)
}
