//! `/system/setupapi/devices`: every present PCI function and display adapter, and whether Windows has started it.

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, nvidia, pci, sections, windows};

whichgpu_probe::export!(parse);

const PATH: &str = "/system/setupapi/devices";
const DISPLAY_CLASS: &str = "4d36e968e32511cebfc108002be10318";
/// Bits of a device's status.
const STARTED: u32 = 0x8;
const HAS_PROBLEM: u32 = 0x400;

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let Some(file) = evidence.files.iter().find(|file| file.path == PATH) else {
        return Err(Failure::new(FailureKind::Unrecognized, format!("this probe reads {PATH}")));
    };
    let unreadable = |why: &str| Failure::new(FailureKind::Unreadable, format!("cannot list the devices: {why}"));
    let text = file.text.as_ref().map_err(|failure| unreadable(&failure.message))?;
    let devices: Vec<Fields> =
        sections(text, |line| line.starts_with("InstanceId:")).map(|device| Fields::from_lines(device, ':')).collect();
    // Even a virtual machine without a PCI bus has a display adapter.
    if devices.is_empty() {
        return Err(unreadable("Windows shows this process none"));
    }
    let stated_count = text.lines().next_back().and_then(|line| line.strip_prefix("Devices: ")?.parse().ok());

    let mut findings = Findings::collect(devices.iter().filter_map(|device| gpu(device, evidence)))?;
    if findings.gpus.is_empty() && devices.iter().any(is_npu) {
        return Err(nvidia::only_an_npu());
    }
    forget_shared_addresses(&mut findings.gpus);
    findings.gpus.sort_by(|one, other| one.pci.cmp(&other.pci));
    Ok(findings.cut_short_if(stated_count != Some(devices.len()))?.having_sought_all_vendors(evidence))
}

fn is_npu(device: &Fields) -> bool {
    windows::is_nvidia_npu(device.raw("InstanceId").unwrap_or_default(), device.raw("Description").unwrap_or_default())
}

fn gpu(device: &Fields, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    if is_npu(device) {
        return None;
    }
    let id = device.raw("InstanceId")?;
    let Some(class) = pci_class(device) else {
        return Some(Err(Failure::new(FailureKind::Unreadable, format!("cannot read the class of the device {id}"))));
    };
    Some(windows::gpu(evidence, id, class)?.map(|gpu| detail(gpu, id, device)))
}

/// A card without a driver can be outside Windows's display class, so its ids come first.
fn pci_class(device: &Fields) -> Option<u16> {
    let mut ids = device.iter().filter(|(label, _)| matches!(*label, "HardwareId" | "CompatibleId"));
    let is_display = device.get("ClassGuid") == Some(DISPLAY_CLASS);
    ids.find_map(|(_, id)| windows::id_part(id, "CC_", 4)).or(is_display.then_some(pci::VGA_CLASS))
}

fn detail(gpu: Gpu, id: &str, device: &Fields) -> Gpu {
    let status: u32 = device.number("Status").unwrap_or(0);
    let has_driver = match device.get("Service") {
        Some(service) => !service.eq_ignore_ascii_case("BasicDisplay"),
        None => status & STARTED != 0,
    } && !device.get("DriverVersion").is_some_and(windows::is_own_driver);
    let problem = if status & HAS_PROBLEM != 0 { device.number("Problem").and_then(windows::problem) } else { None };
    let pci = address(device);
    // Intel's integrated graphics has had this address in every generation.
    let integrated = gpu.vendor == "intel" && pci.as_deref() == Some("00:02.0");

    let mut gpu = Gpu {
        // Without a driver, this is a translation of "display adapter".
        name: if has_driver { device.text("Description") } else { None },
        driver: if has_driver { device.text("DriverVersion") } else { None },
        kind: if integrated { Some(Gpu::kind(true)) } else { None },
        unreachable: problem.or(windows::driver_trouble(has_driver)).or(not_started(status)),
        pci,
        ..gpu
    };
    gpu = gpu.with_kernel_driver(device.get("Service"));
    // CUDA runs on every card that its driver has started. Only hipInfo knows which HIP takes, and in which order.
    if gpu.vendor == "nvidia" && status != 0 { gpu.with_own_device(id) } else { gpu }
}

/// Wine gives every device the status 0, which says nothing.
fn not_started(status: u32) -> Option<Failure> {
    if status != 0 && status & STARTED == 0 {
        Some(Failure::new(FailureKind::NoDevice, "Windows has not started it").with_hint("restart Windows"))
    } else {
        None
    }
}

/// None for a bus number above 255, since it is not confirmed that its upper bits are the domain.
fn address(device: &Fields) -> Option<String> {
    let address: u32 = device.number("Address")?;
    let slot = u8::try_from(address >> 16).ok().filter(|&slot| slot < 32)?;
    let function = u8::try_from(address & 0xffff).ok().filter(|&function| function < 8)?;
    Some(pci::address(None, device.number("BusNumber")?, slot, function))
}

/// Cards in different domains, as in a virtual machine, would pass for one.
fn forget_shared_addresses(gpus: &mut [Gpu]) {
    let mut addresses: Vec<String> = gpus.iter().filter_map(|gpu| gpu.pci.clone()).collect();
    addresses.sort();
    if addresses.windows(2).any(|pair| pair[0] == pair[1]) {
        gpus.iter_mut().for_each(|gpu| gpu.pci = None);
    }
}
