//! The file that `dxdiag /t` writes, whose labels are English in every language. `Display Devices`
//! has a block for each monitor, and one for each GPU that drives none.

mod system;

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, pci, sections, windows};

whichgpu_probe::export!(parse);

const MAY_OMIT: &str = "dxdiag shows no GPU, but it can leave out one without a driver";

/// The blocks that have one id.
struct Adapter<'a> {
    /// Without the instance, so alike for two cards of one kind.
    id: String,
    first_block: Fields<'a>,
    /// The firmware starts one card, whose blocks alone say `(POST)`.
    has_boot_block: bool,
    has_other_block: bool,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    // Forums escape the ids.
    let text = &evidence.stdout.replace("&amp;", "&");
    let has_head = text.lines().any(|line| line.trim_ascii() == "Display Devices");
    let blocks: Vec<&str> = sections(text, |line| line.starts_with("Card name:")).collect();
    let has_own_labels = text.contains("Device Key:") || text.contains("Chip type:");
    if !text.contains("DxDiag Version:") && (blocks.is_empty() || !(has_head || has_own_labels)) {
        return Err(evidence.refusal("dxdiag", &[]));
    }

    let adapters = adapters(&blocks);
    let on_bus = system::devices(text);
    let mut devices = Vec::new();
    for adapter in &adapters {
        let Some(gpu) = gpu(adapter, evidence) else { continue };
        let cards = match on_bus.iter().filter(|device| device.is(&adapter.id)).count() {
            0 => usize::from(adapter.has_boot_block) + usize::from(adapter.has_other_block),
            instances => instances,
        };
        devices.extend(std::iter::repeat_n(gpu, cards));
    }
    let without_block = on_bus.iter().filter(|device| !adapters.iter().any(|adapter| device.is(&adapter.id)));
    devices.extend(without_block.filter_map(|device| device.gpu(evidence)));
    let findings = Findings::collect(devices)?;
    // Only the whole of `System Devices` shows a GPU without a block, and tells a second card from a second monitor.
    let has_tail = blocks.last().is_some_and(|block| block.contains("DirectShow Filters"));
    let reports = text.lines().filter(|line| line.trim_ascii() == "Display Devices").count();
    let findings = findings.several_outputs_if(reports > 1);
    let findings = if has_head && has_tail { findings.never_empty(MAY_OMIT)? } else { findings };
    findings.headless_if(!has_head)?.cut_short_if(!has_tail)
}

fn adapters<'a>(blocks: &[&'a str]) -> Vec<Adapter<'a>> {
    let mut adapters: Vec<Adapter> = Vec::new();
    for block in blocks {
        // The sections after the last block have some of the same labels.
        let block = Fields::from_lines(block.split("------").next().unwrap_or(block), ':');
        let is_boot = block.get("Device Type").map(|kind| kind.contains("(POST)"));
        let Some(id) = id(&block) else { continue };
        let name = block.get("Card name");
        // A cut can leave a further block of a card without its ids.
        let is_same = |known: &&mut Adapter| {
            known.id == id || (!id.contains("DEV_") && known.first_block.get("Card name") == name)
        };
        match adapters.iter_mut().find(is_same) {
            Some(known) => {
                known.has_boot_block |= is_boot == Some(true);
                known.has_other_block |= is_boot == Some(false) && known.id == id;
            }
            None => {
                let has_boot_block = is_boot == Some(true);
                adapters.push(Adapter { id, first_block: block, has_boot_block, has_other_block: !has_boot_block });
            }
        }
    }
    adapters
}

/// The key decides: a remote or USB display shows the ids of the GPU that draws for it.
fn id(block: &Fields) -> Option<String> {
    let key = block.get("Device Key").and_then(|key| key.strip_prefix("Enum\\"));
    if let Some(key) = key.filter(|key| key.contains('\\') && (!key.starts_with("PCI") || key.contains("&SUBSYS_"))) {
        return Some(key.into());
    }
    if let (Some(vendor), Some(device)) = (block.number::<u16>("Vendor ID"), block.number::<u16>("Device ID")) {
        return if vendor == 0 { None } else { Some(format!("PCI\\VEN_{vendor:04X}&DEV_{device:04X}")) };
    }
    // An excerpt may have nothing but the name.
    let name = block.get("Card name")?;
    let makers = [("NVIDIA", "10DE"), ("AMD", "1002"), ("Radeon", "1002"), ("Intel", "8086")];
    makers.iter().find(|(maker, _)| name.contains(maker)).map(|(_, vendor)| format!("PCI\\VEN_{vendor} {name}"))
}

fn gpu(adapter: &Adapter, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    let block = &adapter.first_block;
    let name = block.get("Card name").filter(|name| *name != "Unknown");
    // An NPU has a graphics driver too.
    if name.is_some_and(|name| name.contains("AI Boost") || name.contains("NPU")) {
        return None;
    }
    // The stand-in driver's name is translated, but for its maker's.
    let driverless = name.is_some_and(|name| name.contains("Microsoft"));
    let problem = block.number("Device Problem Code").and_then(windows::problem);
    let mebibytes = block.get("Dedicated Memory").and_then(|amount| amount.strip_suffix(" MB")?.parse::<u32>().ok());
    let driver = block.get("Driver Version").filter(|version| version.starts_with(|c: char| c.is_ascii_digit()));
    Some(windows::gpu(evidence, &adapter.id, pci::VGA_CLASS)?.map(|gpu| Gpu {
        name: if driverless { None } else { name.map(String::from) },
        memory_bytes: mebibytes.filter(|&mebibytes| mebibytes > 0).map(|mebibytes| u64::from(mebibytes) << 20),
        driver: if driverless { None } else { driver.map(String::from) },
        unreachable: problem.or(windows::driver_trouble(!driverless)),
        ..gpu
    }))
}
