//! NVIDIA's names for its chips, and what nvidia-smi says in any layout when something is wrong.

use whichgpu_contract::facts;

use crate::{Evidence, Failure, FailureKind, Findings, Gpu, Pair, pci};

const LOST_GPU: &str = "the device handle for ";
const RECOVER: &str = "reboot; if the GPU stays lost, look for `Xid` in the kernel's log and check its power and seat";
const LOAD_DRIVER: &str = "install the NVIDIA driver, and check that it is loaded";
const ALLOW: &str = "get read and write access to /dev/nvidia*, or ask the job scheduler for a GPU";
const START_FABRIC: &str = "install and start nvidia-fabricmanager, in the same version as the driver";

/// The tool's words, the kind of failure and the cure; most telling first.
const COMPLAINTS: [(&str, FailureKind, &str); 9] = [
    ("Driver/library version mismatch", FailureKind::NoDriver, "reboot, so that the updated NVIDIA driver is loaded"),
    ("communicate with the NVIDIA driver", FailureKind::NoDriver, LOAD_DRIVER),
    ("NVML: Driver Not Loaded", FailureKind::NoDriver, LOAD_DRIVER),
    ("NVML: Insufficient Permissions", FailureKind::Denied, ALLOW),
    ("NVML: GPU access blocked", FailureKind::Denied, ALLOW),
    ("failed because you do not have suff", FailureKind::Denied, "run it as an administrator"),
    ("NVML: Unknown Error", FailureKind::Denied, "restart the container, which has lost its access to the GPU"),
    (LOST_GPU, FailureKind::NoDevice, RECOVER),
    ("No devices were found", FailureKind::NoDevice, "if a GPU is installed, look for `NVRM` in the kernel's log"),
];

/// Names a compute capability: 8.6 is `sm_86` and 12.1 is `sm_121`.
pub fn arch(capability: &str) -> Option<String> {
    let (major, minor) = capability.split_once('.')?;
    let (major, minor): (u8, u8) = (major.parse().ok()?, minor.parse().ok()?);
    if major > 0 && minor < 10 { Some(format!("sm_{major}{minor}")) } else { None }
}

/// The complaint of nvidia-smi that no program would get further with, if the output has one.
pub fn complaint(evidence: &Evidence) -> Option<Failure> {
    for (words, kind, cure) in COMPLAINTS {
        if let Some(line) = evidence.line_with(words) {
            return Some(Failure::new(kind, line).with_hint(cure));
        }
    }
    None
}

/// Why a GPU that no longer answers its driver is `unreachable`.
pub fn lost(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::NoDevice, message).with_hint(RECOVER)
}

/// Whether a device's name, brand or UUID is that of the NPU which the driver serves beside an RTX Spark's GPU.
pub fn is_npu(value: &str) -> bool {
    value.starts_with("DLA-") || value.split(' ').any(|word| word == "NPU")
}

/// The failure for a list with nothing but the NPU. Its chip has a GPU too, so "no GPU" would be wrong.
pub fn only_an_npu() -> Failure {
    Failure::new(FailureKind::Inconclusive, "the list has only NVIDIA's NPU, and not the GPU beside it")
}

/// Why CUDA cannot start on a GPU that is wired to NVSwitches, given the state of its registration with them.
/// A registration that has ended in an error does not count: that GPU only loses NVLink.
pub fn fabric_trouble(state: &str) -> Option<Failure> {
    if !["In Progress", "Not Started"].iter().any(|waiting| state.eq_ignore_ascii_case(waiting)) {
        return None;
    }
    let message = format!("its NVLink fabric's state is `{state}`, so CUDA fails with error 802");
    Some(Failure::new(FailureKind::NoDevice, message).with_hint(START_FABRIC))
}

/// The pair in a GPU's `extra` which says that it has no MIG slices but those that `mig` names.
pub fn all_slices_listed() -> Pair {
    facts::MIG_LISTED.encode().into()
}

/// The pair in a GPU's `extra` for its current MIG mode, if that is `Enabled`.
pub fn mig_mode(current: &str) -> Option<Pair> {
    if current.eq_ignore_ascii_case("Enabled") { Some(facts::MIG_ENABLED.encode().into()) } else { None }
}

impl Findings {
    /// Warns of each GPU that nvidia-smi could not open. Where the host ran the tool, each is also
    /// listed as unreachable, since another source can name the GPU at that address.
    pub fn with_lost_nvidia_gpus(mut self, evidence: &Evidence) -> Self {
        let listed_nothing = self.gpus.is_empty();
        let mut messages: Vec<&str> = evidence.lines().filter(|line| line.contains(LOST_GPU)).collect();
        messages.dedup();
        for &message in &messages {
            self.warnings.push(message.into());
            if let Some(address) = lost_address(message)
                && !evidence.is_saved_output()
            {
                self.gpus.push(Gpu { pci: Some(address), unreachable: Some(lost(message)), ..Gpu::new("nvidia") });
            }
        }
        // Older drivers stop at the first lost GPU and print none of the sound ones.
        if listed_nothing && !messages.is_empty() { self.leaving_out("the GPUs beside a lost one") } else { self }
    }
}

/// After `GPU 0000:3B:00.0:`, `GPU0000:3B:00.0:` or `GPU1: 0000:3B:00.0:` comes the cause.
fn lost_address(message: &str) -> Option<String> {
    let (_, subject) = message.split_once(LOST_GPU)?;
    subject.split(' ').find_map(|word| pci::parse_address(word.trim_start_matches("GPU").trim_end_matches(':')))
}
