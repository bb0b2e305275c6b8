//! `lspci`: the GPUs among the PCI functions, by their numbers or else by their names.

mod layouts;

use std::collections::BTreeMap;

use layouts::{Function, id};
use whichgpu_probe::{Evidence, Failure, Findings, Gpu, pci, repeats};

whichgpu_probe::export!(parse);

const UNLISTED_VENDOR: u16 = 0xffff;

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
    let mut findings = Findings::collect(functions.iter().filter_map(|function| gpu(function, evidence)))?;
    findings.gpus = without_further_functions(without_repeats(findings.gpus));
    let several = repeats(findings.gpus.iter().map(|gpu| &gpu.pci));
    let findings = findings.several_outputs_if(several).headless_if(listing.headless)?;
    let findings = findings.cut_short_if(functions.len() < listing.functions.len())?;
    if !findings.gpus.iter().any(Gpu::is_surely_a_gpu) && !would_show_a_gpu(&functions) {
        return Err(
            Failure::new("inconclusive", "this part of lspci's list has no GPU").with_hint("pass the whole list")
        );
    }
    Ok(findings)
}

/// People paste a short list and then a longer one. Unlike devices at one address stay, for the warning.
fn without_repeats(gpus: Vec<Gpu>) -> Vec<Gpu> {
    let mut kept: Vec<Gpu> = Vec::new();
    for gpu in gpus {
        let is_it = |known: &&mut Gpu| {
            (&known.pci, &known.vendor, known.device_id, &known.name)
                == (&gpu.pci, &gpu.vendor, gpu.device_id, &gpu.name)
        };
        match kept.iter_mut().find(is_it) {
            Some(known) => known.unreachable = known.unreachable.take().or(gpu.unreachable),
            None => kept.push(gpu),
        }
    }
    kept
}

/// An Intel GPU shows again at each further function of its slot: for a second display, or for SR-IOV.
fn without_further_functions(mut gpus: Vec<Gpu>) -> Vec<Gpu> {
    let mut lowest_by_slot: BTreeMap<String, String> = BTreeMap::new();
    for (slot, function) in gpus.iter().filter_map(intel_slot_and_function) {
        if lowest_by_slot.get(slot).is_none_or(|lowest| function < lowest.as_str()) {
            lowest_by_slot.insert(slot.into(), function.into());
        }
    }
    gpus.retain(|gpu| match intel_slot_and_function(gpu) {
        Some((slot, function)) => lowest_by_slot.get(slot).is_some_and(|lowest| lowest == function),
        None => true,
    });
    gpus
}

fn intel_slot_and_function(gpu: &Gpu) -> Option<(&str, &str)> {
    if gpu.vendor != "intel" || !gpu.is_surely_a_gpu() {
        return None;
    }
    gpu.pci.as_deref()?.split_once('.')
}

/// A list from the top of the bus would, and so would one that was filtered for displays.
fn would_show_a_gpu(functions: &[&Function]) -> bool {
    // In a virtual machine every device can be the first of its own domain.
    let is_top = |first: &&Function| ["00:00.0", "0000:00:00.0"].contains(&first.address.as_str());
    let is_display = |function: &&Function| class(function).is_some_and(|class| class >> 8 == 3);
    functions.first().is_some_and(is_top) || functions.iter().all(is_display)
}

fn class(function: &Function) -> Option<u16> {
    id(function.class).or(by_name(function.class, &CLASS_NAMES).map(|(_, class)| class))
}

fn by_name(part: &str, names: &[(&'static str, u16)]) -> Option<(&'static str, u16)> {
    names.iter().copied().find(|(name, _)| part.starts_with(name))
}

fn gpu(function: &Function, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    let (vendor_name, vendor_id) =
        by_name(function.vendor, &VENDOR_NAMES).unwrap_or(("", id(function.vendor).unwrap_or(UNLISTED_VENDOR)));
    let product = function.device.strip_prefix(vendor_name).unwrap_or(function.device).trim();
    let device_id = id(product).or(by_name(product, &DEVICE_NAMES).map(|(_, id)| id));
    let gpu = pci::any_gpu(evidence, class(function)?, vendor_id.into(), device_id)?;
    // Given the id, the catalog knows which of a name's several products this is.
    let has_name = device_id.is_none() && !product.is_empty() && !product.starts_with("Device");
    Some(gpu.map(|gpu| {
        Gpu {
            name: has_name.then(|| product.into()),
            pci: Some(function.address.clone()),
            unreachable: function.driver.and_then(pci::passthrough),
            ..gpu
        }
        .with_pci_revision(function.revision)
    }))
}
