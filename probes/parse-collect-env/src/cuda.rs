//! `GPU models and configuration`: the list of `nvidia-smi -L`, or from a ROCm build its current device.

use whichgpu_probe::{Failure, FailureKind, Findings, Gpu, Numbered, nvidia};

use crate::{Report, numbered};

pub const LABEL: &str = "GPU models and configuration";
const DRIVER: &str = "Nvidia driver version";
const NO_ANSWERS: [&str; 4] = ["", "Could not collect", "No CUDA", "N/A"];
const LOST_GPU: &str = "Unable to determine the device handle";
/// What follows the name where PyTorch is too old to know the target.
const NO_TARGET: &str = "NoGCNArchNameOnOldPyTorch";
/// Hygon's cards run a fork of ROCm, whose gfx names no AMD compiler knows.
const HYGON_PRODUCTS: [&str; 4] = ["Z100", "K100", "K500", "BW"];

/// What the rest of the text says about its lists. Each of these costs a search, and there may be many lists.
struct Context<'a> {
    is_rocm: bool,
    is_cuda: bool,
    /// A list without its label is NVIDIA's only if that driver's line follows.
    has_nvidia_list: bool,
    first_driver: Option<&'a str>,
    /// vLLM appends `rocm-smi --showtopo`, which has a line for each GPU.
    gpus_in_topology: usize,
}

/// An issue's template has the label too, and a thread can hold the reports of several machines.
pub fn findings(report: &Report) -> Result<Findings, Failure> {
    let context = Context {
        is_rocm: report.version("ROCM used to build PyTorch").or(report.version("HIP runtime version")).is_some(),
        is_cuda: report.version("CUDA used to build PyTorch").is_some(),
        has_nvidia_list: report.find(LABEL).or(report.find(DRIVER)).is_some(),
        first_driver: report.version(DRIVER),
        gpus_in_topology: report.0.iter().filter(|line| line.contains("(Topology) Numa Node")).count(),
    };
    let mut lists: Vec<_> = report.find_all(LABEL).collect();
    if lists.is_empty() {
        // A cut may have left the end of the list.
        lists.push(("", &report.0[report.0.iter().position(|line| numbered(line).is_some()).unwrap_or(0)..]));
    }
    let (mut all, mut first_gpus) = (Findings::new(Vec::new()), Vec::new());
    for (value, below) in lists {
        let mut own = list(value, below, &context)?;
        if all.gpus.is_empty() {
            first_gpus.clone_from(&own.gpus);
            all = own;
        } else if !own.gpus.is_empty() && own.gpus != first_gpus {
            own.gpus.retain(|gpu| !all.gpus.contains(gpu));
            all.gpus.extend(own.gpus);
            all = all.several_outputs_if(true);
        }
    }
    Ok(all)
}

fn list(value: &str, below: &[&str], context: &Context) -> Result<Findings, Failure> {
    let own_lines = &below[..below.iter().position(|line| line.starts_with(LABEL)).unwrap_or(below.len())];
    let driver = Report(own_lines.into()).version(DRIVER).or(context.first_driver);
    if NO_ANSWERS.contains(&value) || numbered(value).is_some() || value.starts_with(LOST_GPU) {
        return Ok(if context.has_nvidia_list { listed(value, below, driver) } else { Findings::new(Vec::new()) });
    }
    if context.is_rocm || value.contains("(gfx") || value.ends_with(NO_TARGET) {
        return current_rocm_device(value, context.gpus_in_topology);
    }
    // On macOS a CUDA build gave the name alone.
    let is_a_geforce = context.is_cuda && value.contains("GeForce");
    Ok(Findings::new(if is_a_geforce { vec![nvidia(value, driver)] } else { Vec::new() }))
}

/// One GPU stands beside the label, and several below it, each above its MIG slices.
fn listed(value: &str, below: &[&str], driver: Option<&str>) -> Findings {
    let is_in_list = |line: &&str| {
        line.is_empty() || numbered(line).is_some() || line.starts_with("MIG ") || line.starts_with(LOST_GPU)
    };
    let mut gpus = Numbered::default();
    let mut lost = None;
    for line in [value].into_iter().chain(below.iter().copied()).take_while(is_in_list) {
        match numbered(line) {
            Some((number, name)) => gpus.add(number.into(), nvidia(name, driver)),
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

fn nvidia(name: &str, driver: Option<&str>) -> Gpu {
    // The script takes the UUID out, unless a change of format defeats it.
    let name = name.split(" (UUID:").next().filter(|name| !name.is_empty());
    Gpu { name: name.map(String::from), driver: driver.map(String::from), ..Gpu::new("nvidia") }
}

/// `AMD Instinct MI210 (gfx90a:sramecc+:xnack-)`. The name can be empty.
fn current_rocm_device(value: &str, in_topology: usize) -> Result<Findings, Failure> {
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
    if in_topology > 1 {
        findings.warnings.push(format!("the report names only the first of the {in_topology} GPUs in its topology"));
    } else {
        findings.notes.push("a ROCm build of PyTorch names only its first GPU".into());
    }
    Ok(findings)
}
