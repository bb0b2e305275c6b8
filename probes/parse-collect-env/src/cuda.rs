//! `GPU models and configuration`: the list of `nvidia-smi -L`, or from a ROCm build its current device.

use whichgpu_probe::{Failure, FailureKind, Findings, Gpu, Numbered, nvidia};

use crate::{Report, numbered};

pub const LABEL: &str = "GPU models and configuration";
/// Each costs a search of the whole text.
const MOST_LISTS: usize = 16;
const DRIVER: &str = "Nvidia driver version";
const NO_ANSWERS: [&str; 4] = ["", "Could not collect", "No CUDA", "N/A"];
const LOST_GPU: &str = "Unable to determine the device handle";
/// What follows the name where PyTorch is too old to know the target.
const NO_TARGET: &str = "NoGCNArchNameOnOldPyTorch";
/// Hygon's cards run a fork of ROCm, whose gfx names no AMD compiler knows.
const HYGON_PRODUCTS: [&str; 4] = ["Z100", "K100", "K500", "BW"];

/// An issue's template has the label too, and a thread can hold the reports of several machines.
pub fn findings(report: &Report) -> Result<Findings, Failure> {
    let mut lists: Vec<_> = report.find_all(LABEL).take(MOST_LISTS).collect();
    if lists.is_empty() {
        // A cut may have left the end of the list.
        lists.push(("", &report.0[report.0.iter().position(|line| numbered(line).is_some()).unwrap_or(0)..]));
    }
    let readings: Result<Vec<Findings>, _> =
        lists.into_iter().map(|(value, below)| list(value, below, report)).collect();
    let mut readings = readings?;
    let with_gpus = readings.iter().position(|findings| !findings.gpus.is_empty());
    let first = readings.swap_remove(with_gpus.unwrap_or(0));
    let differs = readings.iter().any(|other| !other.gpus.is_empty() && other.gpus != first.gpus);
    let may_differ = report.find_all(LABEL).nth(MOST_LISTS).is_some();
    Ok(first.several_outputs_if(differs || may_differ))
}

fn list(value: &str, below: &[&str], report: &Report) -> Result<Findings, Failure> {
    if NO_ANSWERS.contains(&value) || numbered(value).is_some() || value.starts_with(LOST_GPU) {
        return Ok(listed(value, below, report));
    }
    let is_rocm = report.version("ROCM used to build PyTorch").or(report.version("HIP runtime version")).is_some();
    if is_rocm || value.contains("(gfx") || value.ends_with(NO_TARGET) {
        return current_rocm_device(value, report);
    }
    // On macOS a CUDA build gave the name alone.
    let is_a_geforce = report.version("CUDA used to build PyTorch").is_some() && value.contains("GeForce");
    Ok(Findings::new(if is_a_geforce { vec![nvidia(value, report)] } else { Vec::new() }))
}

/// One GPU stands beside the label, and several below it, each above its MIG slices.
fn listed(value: &str, below: &[&str], report: &Report) -> Findings {
    let is_in_list = |line: &&str| {
        line.is_empty() || numbered(line).is_some() || line.starts_with("MIG ") || line.starts_with(LOST_GPU)
    };
    let mut gpus = Numbered::default();
    let mut lost = None;
    // A list without its label is NVIDIA's only if that driver's line follows.
    let is_nvidia_list = report.find(LABEL).or(report.find(DRIVER)).is_some();
    for line in [value].into_iter().chain(below.iter().copied()) {
        if !is_nvidia_list || !is_in_list(&line) {
            break;
        }
        match numbered(line) {
            Some((number, name)) => gpus.add(number.into(), nvidia(name, report)),
            None if line.starts_with(LOST_GPU) => lost = Some(line),
            None => {}
        }
    }
    let mut findings = gpus.counted_from_zero();
    // The NPU has one of the numbers, so it can go only once they are checked.
    findings.gpus.retain(|gpu| !gpu.name.as_deref().is_some_and(nvidia::is_npu));
    findings.warnings.extend(lost.map(String::from));
    findings
}

fn nvidia(name: &str, report: &Report) -> Gpu {
    // The script takes the UUID out, unless a change of format defeats it.
    let name = name.split(" (UUID:").next().filter(|name| !name.is_empty());
    Gpu { name: name.map(String::from), driver: report.version(DRIVER).map(String::from), ..Gpu::new("nvidia") }
}

/// `AMD Instinct MI210 (gfx90a:sramecc+:xnack-)`. The name can be empty.
fn current_rocm_device(value: &str, report: &Report) -> Result<Findings, Failure> {
    let (name, target) = match value.rfind("(gfx") {
        Some(start) => (value[..start].trim_ascii(), value[start + 1..].split_once(')').map(|(target, _)| target)),
        None => (value.trim_end_matches(NO_TARGET), None),
    };
    if HYGON_PRODUCTS.iter().any(|product| name.starts_with(product)) {
        return Err(Failure::new(
            FailureKind::Unsupported,
            format!("`{name}` is a device of the unknown vendor Hygon"),
        ));
    }
    let gpu =
        Gpu { name: if name.is_empty() { None } else { Some(name.into()) }, ..Gpu::amd(target) }.maybe_overridden();
    let mut findings = Findings::new(vec![gpu]);
    // vLLM appends `rocm-smi --showtopo`, which has this line for each GPU.
    let in_topology = report.0.iter().filter(|line| line.contains("(Topology) Numa Node")).count();
    if in_topology > 1 {
        findings.warnings.push(format!("the report names only the first of the {in_topology} GPUs in its topology"));
    } else {
        findings.notes.push("a ROCm build of PyTorch names only its first GPU".into());
    }
    Ok(findings)
}
