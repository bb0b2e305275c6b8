//! PCI addresses, and which PCI functions are GPUs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::{Evidence, Failure, FailureKind, Fields, Gpu, hex};

pub fn address(domain: Option<u32>, bus: u8, device: u8, function: u8) -> String {
    let domain = domain.map(|domain| format!("{domain:04x}:")).unwrap_or_default();
    format!("{domain}{bus:02x}:{device:02x}.{function}")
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
    let device = hex(device).filter(|&device: &u8| device < 32)?;
    Some(address(domain, hex(bus)?, device, hex(function).filter(|&function: &u8| function < 8)?))
}

/// The built-in vendors alone; [`Evidence::vendor_of_pci_id`] knows the others too.
pub fn vendor_name(vendor_id: u32) -> Option<&'static str> {
    match vendor_id {
        0x1002 => Some("amd"),
        0x10de => Some("nvidia"),
        0x8086 => Some("intel"),
        0x106b => Some("apple"),
        _ => None,
    }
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

/// The GPU that a function is, None if it is something else, or a failure for a display device of
/// an unknown maker. `class` is the four-digit class and subclass.
pub fn gpu(class: u16, vendor_id: u32, device_id: Option<u16>) -> Option<Result<Gpu, Failure>> {
    // Hyper-V's only other display is its console, which is a VGA device.
    let may_be_stand_in = device_id.map_or(class == THREE_D_CLASS, |id| id == HYPER_V_STAND_IN.1);
    if vendor_id == HYPER_V_STAND_IN.0 && may_be_stand_in {
        let hidden = Failure::new(FailureKind::Inconclusive, "Hyper-V shares a GPU of its host, and hides which");
        return Some(Err(hidden.with_hint(UNDER_HYPER_V)));
    }
    // Other makers' accelerators are NPUs and FPGAs.
    let may_be_gpu = DISPLAY_CLASSES.contains(&class) || (class == ACCELERATOR_CLASS && vendor_id == 0x1002);
    let display_only = DISPLAY_ONLY_VENDORS.contains(&vendor_id)
        || (vendor_id == 0x1002 && device_id.is_some_and(|id| DISPLAY_ONLY_ATI_DEVICES.contains(&id)));
    (may_be_gpu && !display_only).then(|| match vendor_name(vendor_id) {
        Some(vendor) => Ok(Gpu { device_id, ..Gpu::new(vendor) }),
        None => Err(Failure::new(
            FailureKind::Unsupported,
            format!("a display device of the unknown PCI vendor {vendor_id:04x}"),
        )),
    })
}

/// Like [`gpu`], but it also knows the catalog's vendors, and names any other maker by its id, as in `pci-1ec8`.
pub fn any_gpu(
    evidence: &Evidence,
    class: u16,
    vendor_id: u32,
    device_id: Option<u16>,
) -> Option<Result<Gpu, Failure>> {
    // Intel's GPUs without a display share their class with its NPUs, so only the id tells.
    if vendor_id == 0x8086 && [COPROCESSOR_CLASS, ACCELERATOR_CLASS].contains(&class) && evidence.host_has_catalog() {
        return device_id.map(|_| Ok(Gpu { device_id, ..Gpu::new("intel") }.if_in_catalog()));
    }
    let added = evidence.vendor_of_pci_id(vendor_id).filter(|&vendor| Some(vendor) != vendor_name(vendor_id));
    let Some(vendor) = added else {
        return match gpu(class, vendor_id, device_id)? {
            Err(failure) if failure.kind == FailureKind::Unsupported && evidence.host_has_catalog() => {
                Some(Ok(Gpu { device_id, ..Gpu::new(&format!("pci-{vendor_id:04x}")) }))
            }
            judged => Some(judged),
        };
    };
    // Whoever adds a vendor wants its compute cards, whichever of these classes they have.
    let is_console = class == VGA_CLASS && DISPLAY_ONLY_VENDORS.contains(&vendor_id);
    let is_display = DISPLAY_CLASSES.contains(&class) && !is_console;
    (is_display || [COPROCESSOR_CLASS, ACCELERATOR_CLASS].contains(&class))
        .then(|| Ok(Gpu { device_id, ..Gpu::new(vendor) }))
}

/// Why a GPU bound to `driver` belongs to a virtual machine, if it does.
pub fn passthrough(driver: &str) -> Option<Failure> {
    (driver.contains("vfio") || matches!(driver, "pci-stub" | "pciback"))
        .then(|| Failure::new(FailureKind::Passthrough, format!("it is bound to {driver}, for a virtual machine")))
}

/// The GPUs among the functions in `/sys/bus/pci/devices`, in order of address. Each comes with
/// its readable files and its links, labelled by their paths inside its folder.
pub fn sysfs_gpus(evidence: &Evidence) -> Vec<Result<(Gpu, Fields<'_>), Failure>> {
    let files = evidence.files.iter().map(|file| (&file.path, file.text.as_deref().unwrap_or_default()));
    let links = evidence.links.iter().map(|link| (&link.key, link.value.as_str()));
    let mut functions: BTreeMap<&str, Vec<(&str, &str)>> = BTreeMap::new();
    for (path, text) in files.chain(links) {
        if let Some((address, name)) = path.strip_prefix("/sys/bus/pci/devices/").and_then(|rest| rest.split_once('/'))
        {
            let text = if is_a_cut_id(name, text) { "" } else { text.trim_ascii() };
            functions.entry(address).or_default().push((name, text));
        }
    }
    let judge = |(address, files): (&str, Vec<_>)| {
        let files = Fields::from_iter(files);
        let (Some(class), Some(vendor_id)) = (files.number::<u32>("class"), files.number("vendor")) else {
            return Some(Err(Failure::new(
                FailureKind::Unreadable,
                format!("cannot read the class and vendor of PCI device {address}"),
            )));
        };
        let gpu = any_gpu(evidence, (class >> 8) as u16, vendor_id, files.number("device"))?;
        let revision = files.number("revision");
        Some(gpu.map(|gpu| (Gpu { pci: parse_address(address), ..gpu }.with_pci_revision(revision), files)))
    };
    functions.into_iter().filter_map(judge).collect()
}

/// The start of an id is another id. A generated tree may lack the line's end, and a class's leading zero.
fn is_a_cut_id(name: &str, text: &str) -> bool {
    let shortest = match name {
        "class" if text.starts_with("0x0") => "0x030000",
        "class" => "0x30000",
        "vendor" | "device" => "0x1002",
        _ => return false,
    };
    !text.ends_with('\n') && text.len() < shortest.len()
}
