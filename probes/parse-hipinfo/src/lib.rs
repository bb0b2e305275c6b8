//! `hipInfo`: a section for each `device#`.

use whichgpu_probe::{
    Evidence, Failure, FailureKind, Fields, Findings, Gpu, counts_from, hex, number, pci, repeats, sections,
    without_repeats,
};

whichgpu_probe::export!(parse);

const NO_DEVICE: &str = "no ROCm-capable device is detected";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if evidence.stdout.contains("compiler: nvcc") {
        return Err(Failure::new(FailureKind::Unsupported, "this hipInfo was built for NVIDIA GPUs"));
    }
    let devices: Vec<&str> = sections(&evidence.stdout, |line| device_number(line).is_some()).collect();
    let Some(last) = devices.last() else {
        if evidence.stdout.contains(NO_DEVICE) || evidence.stderr.contains(NO_DEVICE) {
            return Ok(Findings::new(Vec::new()));
        }
        return Err(evidence.refusal("hipInfo", &["HIP API error", "error: "]));
    };
    // It can also stop with an error after a sound device, and then omits the later ones.
    let numbers: Vec<u32> = devices.iter().filter_map(|device| device_number(device.lines().next()?)).collect();
    let last_number = numbers.last().copied();
    let names_a_later_peer =
        last.split("device#").filter_map(|peer| number(peer.lines().next()?)).any(|peer| Some(peer) > last_number);
    let cut_short = !last.contains("memInfo.") || names_a_later_peer;
    // Each has its number as its rank, so only a further run repeats one.
    Findings::new(without_repeats(devices.into_iter().map(gpu)))
        .several_outputs_if(repeats(&numbers))
        .headless_if(!counts_from(0, numbers))?
        .cut_short_if(cut_short)
}

/// The `peers:` lines hold `device#` too, but with no space before the number.
fn device_number(line: &str) -> Option<u32> {
    line.strip_prefix("device#")?.strip_prefix([' ', '\t'])?.trim().parse().ok()
}

fn gpu(section: &str) -> Gpu {
    let device = Fields::from_lines(section, ':');
    let wavefront = device.number("warpSize");
    // Despite its name, `pciDeviceID` is the slot.
    let slot = device.number("pciBusID").zip(device.number("pciDeviceID").filter(|&slot| slot < 32));
    let gibibytes = device.get("totalGlobalMem").and_then(|size| size.strip_suffix(" GB")?.parse::<f64>().ok());
    Gpu {
        name: device.text("Name"),
        pci: slot.map(|(bus, slot)| pci::address(device.number("pciDomainID"), bus, slot, 0)),
        // What the runtime calls a product that it has no name for.
        device_id: device
            .get("Name")
            .and_then(|name| name.strip_prefix("Device "))
            .filter(|id| id.len() == 4)
            .and_then(hex),
        kind: device.number::<u8>("isIntegrated").filter(|&flag| flag == 1).map(|_| Gpu::kind(true)),
        // On RDNA it counts either compute units or pairs of them, and does not say which.
        compute_units: if wavefront == Some(64) { device.number("multiProcessorCount") } else { None },
        wavefront,
        memory_bytes: gibibytes.map(|size| (size * f64::from(1 << 30)) as u64),
        rank: section.lines().next().and_then(device_number),
        ..Gpu::amd(device.get("gcnArchName"))
    }
    .maybe_overridden()
}
