//! PCI addresses, and which PCI functions are GPUs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use whichgpu_contract::facts::PCI_VENDORS;

use crate::facts::pairs;
use crate::{Evidence, Failure, FailureKind, Fields, Gpu, hex};

pub fn address(domain: Option<u32>, bus: u8, device: u8, function: u8) -> String {
    match domain {
        Some(domain) => format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"),
        None => format!("{bus:02x}:{device:02x}.{function}"),
    }
}

/// Respells `00000000:0C:00.0` or `c:00.0`; None for anything that is not an address.
pub fn parse_address(text: &str) -> Option<String> {
    let (slot, function) = text.split_once('.')?;
    let (rest, device) = slot.rsplit_once(':')?;
    let (domain, bus) = match rest.split_once(':') {
        Some((domain, bus)) => (Some(hex(domain)?), bus),
        None => (None, rest),
    };
    // AMD's OpenCL runtime sign-extends a bus of 0x80 or more.
    let bus = bus.strip_prefix("ffffff").unwrap_or(bus);
    match (hex(bus)?, hex(device)?, hex(function)?) {
        (bus, device @ 0..32, function @ 0..8) => Some(address(domain, bus, device, function)),
        _ => None,
    }
}

const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;
/// Of these makers we know which classes are GPUs.
const BUILT_IN_VENDORS: [(u32, &str); 4] = [(AMD, "amd"), (0x10de, "nvidia"), (INTEL, "intel"), (0x106b, "apple")];

pub(crate) fn built_in_vendor(vendor_id: u32) -> Option<&'static str> {
    BUILT_IN_VENDORS.iter().find(|(id, _)| *id == vendor_id).map(|(_, vendor)| *vendor)
}

/// Makers of management controllers and emulated displays: Cirrus, Matrox, QEMU, Silicon Motion,
/// Microsoft, VMware, XGI, Huawei, ASPEED, Parallels, Google, Virtio, Red Hat, Amazon, Xen and
/// VirtualBox.
const DISPLAY_ONLY_VENDORS: [u32; 16] = [
    0x1013, 0x102b, 0x1234, 0x126f, 0x1414, 0x15ad, 0x18ca, 0x19e5, 0x1a03, 0x1ab8, 0x1ae0, 0x1af4, 0x1b36, 0x1d0f,
    0x5853, 0x80ee,
];
/// ATI's Rage XL and ES1000, which old servers use for their console.
const DISPLAY_ONLY_ATI_DEVICES: [u16; 2] = [0x4752, 0x515e];
/// What Hyper-V and WSL show in place of each of the host's GPUs.
const HYPER_V_STAND_IN: (u32, u16) = (0x1414, 0x008e);
const UNDER_HYPER_V: &str =
    "only a vendor's tool, such as nvidia-smi or rocminfo, can name it; the GPU's driver belongs on the Windows host";

pub const VGA_CLASS: u16 = 0x0300;
const THREE_D_CLASS: u16 = 0x0302;
const DISPLAY_CLASSES: RangeInclusive<u16> = 0x0300..=0x03ff;
const COPROCESSOR_CLASS: u16 = 0x0b40;
const ACCELERATOR_CLASS: u16 = 0x1200;

/// The GPU that a function is, None if it is something else, or a failure if that cannot be told. `class` is the
/// four-digit class and subclass. A maker that the host's catalog lacks is named by its id, as in `pci-1ec8`.
pub fn any_gpu(
    evidence: &Evidence,
    class: u16,
    vendor_id: u32,
    device_id: Option<u16>,
) -> Option<Result<Gpu, Failure>> {
    let is_display = DISPLAY_CLASSES.contains(&class);
    let is_accelerator = [COPROCESSOR_CLASS, ACCELERATOR_CLASS].contains(&class);
    // A golden case or a native test may list no vendors, and no catalog then judges what the probe leaves open.
    let has_catalog = PCI_VENDORS.decode(pairs(&evidence.extra)).next().is_some();
    // Intel's GPUs without a display share their class with its NPUs, so only the id tells.
    if vendor_id == INTEL && is_accelerator && has_catalog {
        return Some(Ok(Gpu { device_id: Some(device_id?), ..Gpu::new("intel") }.if_in_catalog()));
    }
    let vendor = evidence.vendor_of_pci_id(vendor_id);
    let is_gpu = if vendor != built_in_vendor(vendor_id) {
        // Whoever adds a vendor wants its compute cards, whichever of these classes they have.
        let is_console = class == VGA_CLASS && DISPLAY_ONLY_VENDORS.contains(&vendor_id);
        (is_display && !is_console) || is_accelerator
    } else if is_hyper_v_stand_in(class, vendor_id, device_id) {
        let hidden = Failure::new(FailureKind::Inconclusive, "Hyper-V shares a GPU of its host, and hides which");
        return Some(Err(hidden.with_hint(UNDER_HYPER_V)));
    } else {
        // Other makers' accelerators are NPUs and FPGAs.
        (is_display || (class == ACCELERATOR_CLASS && vendor_id == AMD)) && !is_display_only(vendor_id, device_id)
    };
    if !is_gpu {
        return None;
    }
    Some(match vendor {
        Some(vendor) => Ok(Gpu { device_id, ..Gpu::new(vendor) }),
        None if has_catalog => Ok(Gpu { device_id, ..Gpu::new(&format!("pci-{vendor_id:04x}")) }),
        None => {
            let message = format!("a display device of the unknown PCI vendor {vendor_id:04x}");
            Err(Failure::new(FailureKind::Unsupported, message))
        }
    })
}

fn is_hyper_v_stand_in(class: u16, vendor_id: u32, device_id: Option<u16>) -> bool {
    match device_id {
        Some(device_id) => (vendor_id, device_id) == HYPER_V_STAND_IN,
        // Hyper-V's only other display is its console, which is a VGA device.
        None => vendor_id == HYPER_V_STAND_IN.0 && class == THREE_D_CLASS,
    }
}

fn is_display_only(vendor_id: u32, device_id: Option<u16>) -> bool {
    match (vendor_id, device_id) {
        (AMD, Some(device_id)) => DISPLAY_ONLY_ATI_DEVICES.contains(&device_id),
        _ => DISPLAY_ONLY_VENDORS.contains(&vendor_id),
    }
}

/// Why a GPU bound to `driver` belongs to a virtual machine, if it does.
pub fn passthrough(driver: &str) -> Option<Failure> {
    if !driver.contains("vfio") && !matches!(driver, "pci-stub" | "pciback") {
        return None;
    }
    Some(Failure::new(FailureKind::Passthrough, format!("it is bound to {driver}, for a virtual machine")))
}

/// The GPUs among the functions in `/sys/bus/pci/devices`, in order of address. Each comes with
/// its readable files and its links, labelled by their paths inside its folder.
pub fn sysfs_gpus(evidence: &Evidence) -> Vec<Result<(Gpu, Fields<'_>), Failure>> {
    let files = evidence.files.iter().map(|file| (file.path.as_str(), file.text.as_deref().unwrap_or_default()));
    let mut functions: BTreeMap<&str, Vec<(&str, &str)>> = BTreeMap::new();
    for (path, text) in files.chain(pairs(&evidence.links)) {
        let Some(inside) = path.strip_prefix("/sys/bus/pci/devices/") else { continue };
        let Some((address, name)) = inside.split_once('/') else { continue };
        let text = if is_a_cut_id(name, text) { "" } else { text.trim_ascii() };
        functions.entry(address).or_default().push((name, text));
    }
    let mut gpus = Vec::new();
    for (address, files) in functions {
        let files = Fields::from_iter(files);
        let (Some(class), Some(vendor_id)) = (files.number::<u32>("class"), files.number("vendor")) else {
            let message = format!("cannot read the class and vendor of PCI device {address}");
            gpus.push(Err(Failure::new(FailureKind::Unreadable, message)));
            continue;
        };
        match any_gpu(evidence, (class >> 8) as u16, vendor_id, files.number("device")) {
            Some(Ok(gpu)) => {
                let gpu = Gpu { pci: parse_address(address), ..gpu }.with_pci_revision(files.number("revision"));
                gpus.push(Ok((gpu, files)));
            }
            Some(Err(failure)) => gpus.push(Err(failure)),
            None => {}
        }
    }
    gpus
}

/// The start of an id is another id. One of full length is whole even without its line's end.
fn is_a_cut_id(name: &str, text: &str) -> bool {
    let whole = match name {
        "class" => "0x030000",
        "vendor" | "device" => "0x1002",
        _ => return false,
    };
    !text.ends_with('\n') && text.len() < whole.len()
}
