//! The versions that tools print beside their GPUs.

use std::collections::BTreeSet;

use whichgpu_probe::Findings;

use crate::number::dotted;
use crate::{AMDGPU_DRIVER, CUDA, CUDA_TOOLKIT, JETSON_LINUX, NVIDIA_DRIVER, ROCM, torch};

const COLLECT_ENVS_DRIVER: &str = "Nvidia driver version";
const KERNEL_MODULE: &str = "NVRM version: NVIDIA ";
/// Each is followed by the version. No other tool uses these words.
const LABELS: [(&str, &str); 11] = [
    ("CUDA runtime version", CUDA_TOOLKIT),
    ("HIP runtime version", ROCM),
    ("ROCm version", ROCM),
    ("ROCm Version", ROCM),
    ("ROCk module version", AMDGPU_DRIVER),
    ("amdgpu version", AMDGPU_DRIVER),
    ("amdgpu Version", AMDGPU_DRIVER),
    ("Cuda compilation tools, release", CUDA_TOOLKIT),
    ("CUDA Driver Version / Runtime Version", CUDA),
    ("- CUDA:", CUDA_TOOLKIT),
    ("- L4T:", JETSON_LINUX),
];
/// Many tools have a `Driver Version`, so these count only just below one of nvidia-smi's headings.
const NVIDIA_SMI_LABELS: [(&str, &str); 9] = [
    ("Driver Version", NVIDIA_DRIVER),
    ("DRIVER version", NVIDIA_DRIVER),
    ("KMD Version", NVIDIA_DRIVER),
    ("<driver_version>", NVIDIA_DRIVER),
    ("<kmd_version>", NVIDIA_DRIVER),
    ("CUDA Version", CUDA),
    ("CUDA UMD Version", CUDA),
    ("<cuda_version>", CUDA),
    ("<cuda_umd_version>", CUDA),
];
/// Each with the number of lines, from its own, that may hold the labels.
const NVIDIA_SMI_HEADINGS: [(&str, usize); 4] =
    [("| NVIDIA-SMI ", 1), ("NVIDIA-SMI version", 5), ("NVSMI LOG", 9), ("<nvidia_smi_log>", 7)];

pub fn read(text: &str) -> Option<Findings> {
    let mut stated = Vec::new();
    for (heading, length) in NVIDIA_SMI_HEADINGS {
        for output in text.split(heading).skip(1) {
            let header: usize = output.split_inclusive('\n').take(length).map(str::len).sum();
            stated.extend(labelled(&output[..header], &NVIDIA_SMI_LABELS));
        }
    }
    stated.extend(text.split(COLLECT_ENVS_DRIVER).skip(1).filter_map(driver).map(|driver| (NVIDIA_DRIVER, driver)));
    stated.extend(text.split(KERNEL_MODULE).skip(1).filter_map(kernel_module).map(|driver| (NVIDIA_DRIVER, driver)));
    stated.extend(labelled(text, &LABELS));
    stated.extend(runtime_of_device_query(text).map(|version| (CUDA_TOOLKIT, version)));
    let mut findings = torch::read(text).or((!stated.is_empty()).then(|| Findings::new(Vec::new())))?;
    let mut seen = BTreeSet::new();
    for (name, version) in stated {
        if version.as_bytes().as_ptr_range().end == text.trim_end_matches('.').as_bytes().as_ptr_range().end {
            findings
                .warnings
                .push(format!("the text ends in {name} {version}, which may be cut short and is left out"));
        } else if seen.insert((name, version)) {
            findings = findings.with_version(name, version, "");
        }
    }
    Some(findings)
}

fn labelled<'a>(text: &'a str, labels: &[(&str, &'static str)]) -> Vec<(&'static str, &'a str)> {
    labels.iter().filter_map(|(label, name)| Some((*name, version_at(text.split_once(label)?.1)?))).collect()
}

/// Prose has the label's words too, but without a colon, and it goes on after the version.
fn driver(rest: &str) -> Option<&str> {
    let (line, version) = (rest.lines().next()?.trim(), version_at(rest)?);
    (line.starts_with(':') || line == version).then_some(version)
}

/// `UNIX Open Kernel Module for x86_64  580.65.06  Release Build`, from `/proc/driver/nvidia/version`.
fn kernel_module(rest: &str) -> Option<&str> {
    rest.lines().next()?.split_whitespace().filter(|word| word.contains('.')).find_map(dotted)
}

/// `CUDA Driver Version / Runtime Version    12.4 / 12.2`
fn runtime_of_device_query(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("CUDA Driver Version / Runtime Version")?;
    version_at(rest.split_inclusive('\n').next()?.split_once('/')?.1)
}

fn version_at(text: &str) -> Option<&str> {
    dotted(text.trim_start_matches([' ', '\t', '\u{a0}', ':']))
}
