//! `lspci`: the GPUs among the PCI functions, by their numbers or else by their names.

mod layouts;

use layouts::{Function, id};
use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, pci, repeats, without_repeats_by};

whichgpu_probe::export!(parse);

const UNLISTED_VENDOR: u16 = 0xffff;
const INTEL: u16 = 0x8086;
const OTHER_DISPLAY: u16 = 0x0380;

/// For output without `-n`.
const CLASS_NAMES: [(&str, u16); 5] = [
    ("VGA compatible", 0x0300),
    ("3D controller", 0x0302),
    ("Display controller", 0x0380),
    ("Co-processor", 0x0b40),
    ("Processing accelerators", 0x1200),
];
/// In full for the makers of GPUs, since the product follows.
const VENDOR_NAMES: [(&str, u16); 17] = [
    ("NVIDIA Corporation", 0x10de),
    ("nVidia Corporation", 0x10de),
    ("Advanced Micro Devices, Inc. [AMD/ATI]", 0x1002),
    ("Advanced Micro Devices [AMD] nee ATI", 0x1002),
    ("ATI Technologies Inc", 0x1002),
    ("Intel Corporation", 0x8086),
    ("Microsoft Corporation", 0x1414),
    ("NVIDIA", 0x10de),
    ("Intel", 0x8086),
    ("Microsoft", 0x1414),
    ("ASPEED", 0x1a03),
    ("Matrox", 0x102b),
    ("Cirrus", 0x1013),
    ("VMware", 0x15ad),
    ("Red Hat", 0x1af4),
    ("Amazon", 0x1d0f),
    ("InnoTek", 0x80ee),
];
/// Devices of those makers that are no GPU, or that stand in for one.
const DEVICE_NAMES: [(&str, u16); 4] =
    [("Basic Render Driver", 0x008e), ("ES1000", 0x515e), ("Rage XL", 0x4752), ("Rage 3 [Rage XL", 0x4752)];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = layouts::unjoined(&evidence.stdout, |rest| by_name(rest, &CLASS_NAMES).is_some());
    let listing = layouts::read(&text);
    let functions: Vec<&Function> = listing.functions.iter().flatten().collect();
    if functions.is_empty() {
        return Err(evidence.refusal("lspci", &["pcilib:", "lspci:"]));
    }
    let displays: Vec<&Function> = functions.iter().copied().filter(|function| is_a_display(function)).collect();
    let own =
        functions.iter().filter(|function| !is_a_display(function) || !is_a_further_function(function, &displays));
    let mut findings = Findings::collect(own.filter_map(|function| gpu(function, evidence)))?;
    findings.gpus = without_repeats_by(findings.gpus, is_the_same);
    let several = repeats(findings.gpus.iter().map(|gpu| &gpu.pci));
    let findings = findings.several_outputs_if(several).headless_if(listing.headless)?;
    let findings = findings.cut_short_if(functions.len() < listing.functions.len())?;
    if !findings.gpus.iter().any(Gpu::is_surely_a_gpu) && !would_show_a_gpu(&functions) {
        return Err(Failure::new(FailureKind::Inconclusive, "this part of lspci's list has no GPU")
            .with_hint("pass the whole list"));
    }
    Ok(findings)
}

/// People paste a short list and then a longer one. Unlike devices at one address stay, for the warning.
fn is_the_same(one: &Gpu, other: &Gpu) -> bool {
    (&one.pci, &one.vendor, one.device_id, &one.name) == (&other.pci, &other.vendor, other.device_id, &other.name)
}

/// An Intel GPU shows again in its slot, for a second display or for SR-IOV. But a virtual machine may put different
/// cards in one slot.
fn is_a_further_function(function: &Function, all: &[&Function]) -> bool {
    let Some((slot, number)) = function.address.split_once('.') else { return false };
    if vendor(function).1 != INTEL {
        return false;
    }
    all.iter().any(|first| {
        let comes_first = first.address.split_once('.').is_some_and(|(own, lower)| own == slot && lower < number);
        let is_its_display = class(first) == Some(pci::VGA_CLASS) && class(function) == Some(OTHER_DISPLAY);
        comes_first && vendor(first).1 == INTEL && (is_its_display || first.device == function.device)
    })
}

fn vendor(function: &Function) -> (&'static str, u16) {
    by_name(function.vendor, &VENDOR_NAMES).unwrap_or(("", id(function.vendor).unwrap_or(UNLISTED_VENDOR)))
}

/// A list from the top of the bus would, and so would one that was filtered for displays.
fn would_show_a_gpu(functions: &[&Function]) -> bool {
    // In a virtual machine every device can be the first of its own domain.
    let is_top = |first: &&Function| ["00:00.0", "0000:00:00.0"].contains(&first.address.as_str());
    functions.first().is_some_and(is_top) || functions.iter().all(|function| is_a_display(function))
}

fn is_a_display(function: &Function) -> bool {
    class(function).is_some_and(|class| class >> 8 == 3)
}

fn class(function: &Function) -> Option<u16> {
    id(function.class).or(by_name(function.class, &CLASS_NAMES).map(|(_, class)| class))
}

fn by_name(part: &str, names: &[(&'static str, u16)]) -> Option<(&'static str, u16)> {
    names.iter().copied().find(|(name, _)| part.starts_with(name))
}

fn gpu(function: &Function, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    let (vendor_name, vendor_id) = vendor(function);
    let product = function.device.strip_prefix(vendor_name).unwrap_or(function.device).trim();
    let device_id = id(product).or(by_name(product, &DEVICE_NAMES).map(|(_, id)| id));
    let gpu = pci::any_gpu(evidence, class(function)?, vendor_id.into(), device_id)?;
    // Given the id, the catalog knows which of a name's several products this is.
    let has_name = device_id.is_none() && !product.is_empty() && !product.starts_with("Device");
    Some(gpu.map(|gpu| {
        Gpu {
            name: if has_name { Some(product.into()) } else { None },
            pci: Some(function.address.clone()),
            unreachable: function.driver.and_then(pci::passthrough),
            ..gpu
        }
        .with_pci_revision(function.revision)
    }))
}
