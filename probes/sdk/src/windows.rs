//! Windows's device ids, driver versions and problem codes, which are alike in every display language.

use crate::{Evidence, Failure, FailureKind, Gpu, hex, pci};

/// The NPU's hardware id and its compatible id, in both of ACPI's spellings.
const NVIDIA_NPU_IDS: [&str; 4] = ["NVDA200A", "NVDA2042", "VEN_NVDA&DEV_200A", "VEN_NVDA&DEV_2042"];

/// The `digits` hexadecimal digits after `mark` in an id such as `PCI\VEN_10DE&DEV_2684&REV_A1`.
pub fn id_part<T: TryFrom<u64>>(id: &str, mark: &str, digits: usize) -> Option<T> {
    hex(id.to_ascii_uppercase().split_once(mark)?.1.get(..digits)?)
}

/// Whether `id` is of a device on `bus`, such as `PCI`.
pub fn is_on_bus(id: &str, bus: &str) -> bool {
    matches!(id.split_once('\\'), Some((own, _)) if own.eq_ignore_ascii_case(bus))
}

/// Whether a device is NVIDIA's NPU, which Windows lists among the display adapters. `name` may be empty.
pub fn is_nvidia_npu(id: &str, name: &str) -> bool {
    let id = id.to_ascii_uppercase();
    let has_its_id = is_on_bus(&id, "ACPI") && NVIDIA_NPU_IDS.iter().any(|own| id.contains(own));
    has_its_id || name.contains("NVIDIA NPU")
}

/// Like [`pci::any_gpu`], by a device's instance id. One that is not on PCI must be a display adapter.
pub fn gpu(evidence: &Evidence, id: &str, pci_class: u16) -> Option<Result<Gpu, Failure>> {
    if is_nvidia_npu(id, "") {
        return None;
    }
    if is_on_bus(id, "ACPI") {
        return Some(Err(Failure::new(FailureKind::Unsupported, format!("the adapter {id} is not a PCI device"))));
    }
    // Adapters on the other buses are virtual.
    if !is_on_bus(id, "PCI") {
        return None;
    }
    let Some(vendor_id) = id_part(id, "VEN_", 4) else { return Some(Err(Failure::truncated())) };
    // Wine's placeholder for a display.
    if vendor_id == 0 {
        return None;
    }
    let gpu = pci::any_gpu(evidence, pci_class, vendor_id, id_part(id, "DEV_", 4))?;
    Some(gpu.map(|gpu| gpu.with_pci_revision(id_part(id, "REV_", 2))))
}

/// For a PCI device whose class is not stated: a GPU only if the host's catalog lists its id.
pub fn gpu_if_in_catalog(evidence: &Evidence, id: &str) -> Option<Gpu> {
    let gpu = gpu(evidence, id, pci::VGA_CLASS)?.ok()?;
    if gpu.device_id.is_some() { Some(gpu.if_in_catalog()) } else { None }
}

/// Whether a driver has Windows's own version, such as `10.0.22621.1`. On a GPU, that is the basic display driver.
pub fn is_own_driver(version: &str) -> bool {
    let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
    matches!(numbers.as_deref(), Ok([10, 0, (10240..), _] | [6, 0..=3, 6000..=9600, _]))
}

pub fn no_driver() -> Failure {
    Failure::new(FailureKind::NoDriver, "no driver is installed").with_hint("install the GPU's driver")
}

/// [`no_driver`], unless the GPU has one.
pub fn driver_trouble(has_driver: bool) -> Option<Failure> {
    if has_driver { None } else { Some(no_driver()) }
}

/// What Device Manager's problem code says against a GPU; 0 says nothing.
pub fn problem(code: u32) -> Option<Failure> {
    let restart = "restart Windows";
    let reinstall = "restart Windows, and if that does not help, reinstall the GPU's driver";
    let (kind, cause, cure) = match code {
        0 => return None,
        1 | 28 => return Some(no_driver()),
        10 | 31 | 37 | 39 => (FailureKind::NoDriver, "its driver failed to start", reinstall),
        12 => {
            (FailureKind::NoDevice, "Windows has no address space for it", "turn on Above 4G Decoding in the firmware")
        }
        14 | 21 | 38 => (FailureKind::NoDriver, "it waits for a restart", restart),
        22 => (FailureKind::NoDevice, "it is disabled", "enable it in Device Manager"),
        24 | 45 | 47 => (FailureKind::NoDevice, "it is disconnected or was ejected", "connect it again"),
        29 => (FailureKind::NoDevice, "the firmware has disabled it", "enable it in the firmware's settings"),
        43 => (FailureKind::NoDevice, "Windows has stopped it", reinstall),
        48 | 52 => (FailureKind::NoDriver, "Windows refuses its driver", "install a current, signed driver"),
        _ => (FailureKind::NoDevice, "Windows reports a problem with it", "look at its status in Device Manager"),
    };
    Some(Failure::new(kind, format!("{cause}, with problem code {code}")).with_hint(cure))
}
