//! `hwmon/hwmonN/tempK_input` in a GPU's PCI folder, in thousandths of a degree Celsius, and
//! `power/runtime_status`, which says whether reading those would wake it.

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, Temperature, pci};

whichgpu_probe::export!(parse);

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if !evidence.stdout.is_empty() {
        return Err(Failure::new(
            FailureKind::Unrecognized,
            "this probe reads a folder that holds sys/bus/pci/devices",
        ));
    }
    let functions = pci::sysfs_gpus(evidence).into_iter();
    Findings::collect(functions.map(|function| function.map(|(gpu, files)| detail(gpu, &files))))
}

fn detail(gpu: Gpu, files: &Fields) -> Gpu {
    match files.get("power/runtime_status") {
        Some("suspended" | "suspending") => gpu.marked_asleep(),
        _ => Gpu { temperatures: temperatures(files), ..gpu },
    }
}

fn temperatures(files: &Fields) -> Vec<Temperature> {
    let reading = |(path, value): (&str, &str)| {
        let stem = path.strip_suffix("_input")?;
        let unlabelled = stem.rsplit('/').next().filter(|name| name.starts_with("temp"))?;
        // The number says nothing: MI300 has no edge sensor, so its first one is another.
        let thousandths = Temperature::parse(files.get(&format!("{stem}_label")).unwrap_or(unlabelled), value)?;
        Some(Temperature { celsius: thousandths.celsius / 1000.0, ..thousandths })
    };
    files.iter().filter_map(reading).collect()
}
