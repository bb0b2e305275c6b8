//! `nvidia-smi --query-gpu=… --format=csv`, and the list that `-L` prints.

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, Pair, Temperature, hex, nvidia, pci, sections};

whichgpu_probe::export!(parse);

const LOST_GPU: &str = "Unable to determine the device handle";
const COMPLAINTS: [&str; 5] =
    ["is not a valid field", "Failed to initialize NVML", "NVIDIA-SMI has failed", "No devices were found", LOST_GPU];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let mut lines = evidence.stdout.lines().map(str::trim);
    let columns = lines.by_ref().find_map(header);
    let (gpus, cut_short) = match &columns {
        Some(columns) => table(columns, lines),
        None => (list(&evidence.stdout), false),
    };
    let refusal = evidence.refusal("nvidia-smi --query-gpu=… --format=csv (with its header)", &COMPLAINTS);
    if gpus.is_empty() {
        return Err(match refusal.kind.as_str() {
            "unrecognized" if columns.is_some() => Failure::truncated(),
            _ if refusal.message.contains("version mismatch") => {
                refusal.with_hint("reboot, so that the updated NVIDIA driver is loaded")
            }
            _ => refusal,
        });
    }
    let mut findings = Findings::new(gpus);
    if refusal.kind == "tool-error" {
        findings.warnings.push(refusal.message);
    }
    findings.cut_short_if(cut_short)
}

/// The column names without their units, if `line` is a header.
fn header(line: &str) -> Option<Vec<&str>> {
    let columns: Vec<&str> = line.split(',').map(|cell| cell.split(" [").next().unwrap_or(cell).trim()).collect();
    let has = |name| columns.contains(&name);
    // A column of names alone could not be told from a prompt below it.
    let telling = has("compute_cap")
        || has("pci.bus_id")
        || has("pci.device_id")
        || has("uuid")
        || (has("name") && columns.len() > 1);
    (telling && columns.iter().all(|name| !name.is_empty() && !name.contains([' ', '=']))).then_some(columns)
}

/// The GPUs, and whether a row was cut short.
fn table<'a>(columns: &[&str], lines: impl Iterator<Item = &'a str>) -> (Vec<Gpu>, bool) {
    let mut gpus = Vec::new();
    let mut cut_short = false;
    for line in lines.filter(|line| !line.is_empty()) {
        // Cells are not quoted, so further commas can only be kept in the last.
        let cells: Vec<&str> = line.splitn(columns.len(), ',').map(str::trim).collect();
        let stated = |cell: &&str| !cell.starts_with('[') || !cell.ends_with(']');
        let row: Fields = columns.iter().copied().zip(cells.iter().copied()).filter(|(_, cell)| stated(cell)).collect();
        let gpu = gpu(&row);
        let starts_with_digit =
            |column| row.get(column).is_some_and(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let checks = [
            ("index", row.number::<u32>("index").is_some()),
            ("compute_cap", gpu.arch.is_some()),
            ("pci.bus_id", gpu.pci.is_some()),
            ("pci.device_id", gpu.device_id.is_some()),
            ("uuid", gpu.uuid.is_some()),
            ("memory.total", gpu.memory_bytes.is_some()),
            ("driver_version", starts_with_digit("driver_version")),
        ];
        let sound = checks.iter().all(|(column, parsed)| *parsed || row.raw(column).is_none_or(|cell| cell == "N/A"));
        if sound && cells.len() == columns.len() {
            gpus.push(gpu);
        } else {
            cut_short |= starts_with_digit("compute_cap") || checks.iter().any(|(_, parsed)| *parsed);
        }
    }
    (gpus, cut_short)
}

fn gpu(row: &Fields) -> Gpu {
    let sensors = [("gpu", "temperature.gpu"), ("memory", "temperature.memory")];
    Gpu {
        arch: row.get("compute_cap").and_then(nvidia::arch),
        name: row.text("name"),
        pci: row.get("pci.bus_id").and_then(pci::parse_address),
        // The vendor's id follows the device's.
        device_id: row.get("pci.device_id").and_then(hex::<u32>).map(|ids| (ids >> 16) as u16),
        uuid: row
            .text("uuid")
            .filter(|uuid| uuid.contains('-') && uuid.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')),
        memory_bytes: row.number::<u64>("memory.total").and_then(|mebibytes| mebibytes.checked_mul(1 << 20)),
        driver: row.text("driver_version"),
        temperatures: sensors
            .iter()
            .filter_map(|(sensor, column)| Temperature::parse(sensor, row.get(column)?))
            .collect(),
        ..Gpu::new("nvidia")
    }
}

/// `GPU 0: NAME (UUID: …)`, each followed by its MIG slices, which no query reports.
fn list(text: &str) -> Vec<Gpu> {
    fn entry(line: &str) -> Option<(&str, &str)> {
        line.trim().strip_suffix(')')?.rsplit_once(" (UUID: ")
    }
    let gpu = |section: &str| {
        let mut entries = section.lines().filter_map(entry);
        let (title, uuid) = entries.next()?;
        let slices: Vec<&str> = entries.map(|(_, uuid)| uuid).collect();
        Some(Gpu {
            name: Some(title.split_once(": ")?.1.into()),
            uuid: Some(uuid.into()),
            extra: Vec::from_iter((!slices.is_empty()).then(|| Pair::new("mig", slices.join(",")))),
            ..Gpu::new("nvidia")
        })
    };
    sections(text, |line| line.starts_with("GPU ") && entry(line).is_some()).filter_map(gpu).collect()
}
