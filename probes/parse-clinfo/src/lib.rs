//! `clinfo`: the OpenCL devices of each platform. One GPU can be under several platforms.

mod layouts;

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, apple, hex, intel, number, nvidia, pci};

whichgpu_probe::export!(parse);

/// Windows gives it the type of a GPU.
const SOFTWARE_RENDERER: &str = "Microsoft Basic Render Driver";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let Some(listing) = layouts::read(&evidence.stdout)? else {
        return Err(evidence.refusal("clinfo", &["ERROR:", "error while loading"]));
    };
    let mut found: Vec<(usize, Gpu)> = Vec::new();
    let mut unknown = Vec::new();
    // CPU devices carry GPU vendors' ids and names; only the type marks a GPU.
    let is_gpu = |device: &Fields| {
        device.get("type").is_some_and(|kind| kind.contains("GPU") && !kind.contains("CPU"))
            && device.get("name") != Some(SOFTWARE_RENDERER)
    };
    for (platform, device) in listing.devices.iter().filter(|(_, device)| is_gpu(device)) {
        match gpu(device, evidence) {
            Ok(gpu) => match found.iter_mut().find(|(seen_on, seen)| seen_on != platform && same_card(seen, &gpu)) {
                Some((seen_on, seen)) => (*seen_on, *seen) = (*platform, combine(seen.clone(), gpu)),
                None => found.push((*platform, gpu)),
            },
            Err(failure) => unknown.push(Err(failure)),
        }
    }
    Findings::collect(found.into_iter().map(|(_, gpu)| Ok(gpu)).chain(unknown))?
        .headless_if(listing.headless)?
        .cut_short_if(listing.cut_short)
}

fn same_card(one: &Gpu, other: &Gpu) -> bool {
    match (&one.pci, &other.pci) {
        // Only one of them may have the domain.
        (Some(one), Some(other)) => one.ends_with(other) || other.ends_with(one),
        _ => one.vendor == other.vendor && one.name == other.name,
    }
}

/// The vendor's own runtime states the device id and is the better witness.
fn combine(one: Gpu, other: Gpu) -> Gpu {
    let (best, rest) = if one.device_id.is_none() && other.device_id.is_some() { (other, one) } else { (one, other) };
    Gpu { arch: best.arch.or(rest.arch), pci: best.pci.or(rest.pci), ..best }
}

fn gpu(device: &Fields, evidence: &Evidence) -> Result<Gpu, Failure> {
    let name = device.get("name").unwrap_or_default();
    let vendor_id = device.get("vendor").and_then(|id| id.strip_suffix('h').map_or_else(|| number(id), hex));
    let vendor =
        vendor_id.and_then(|id| evidence.vendor_of_pci_id(id)).map(String::from).or_else(|| vendor_by_name(device));
    let vendor = vendor.as_deref().ok_or_else(|| {
        Failure::new(FailureKind::Unsupported, format!("the OpenCL device `{name}` is of an unknown vendor"))
    })?;
    let named = match vendor {
        // The name is the target, or under rusticl `Product (radeonsi, gfx1150, LLVM …)`.
        "amd" => Gpu::amd(name.split([' ', ',', '(', ')']).find(|word| word.starts_with("gfx"))),
        "nvidia" => {
            let joined = || Some(format!("{}.{}", device.get("major")?, device.get("minor")?));
            Gpu {
                arch: device.text("capability").or_else(joined).and_then(|text| nvidia::arch(&text)),
                ..Gpu::new(vendor)
            }
        }
        "apple" => Gpu { arch: apple::arch(name), ..Gpu::new(vendor) },
        _ => Gpu { arch: device.number("ip").and_then(intel_arch), ..Gpu::new(vendor) },
    };
    Ok(Gpu {
        name: device.text("board").or(device.text("name")),
        pci: device.iter().filter(|(label, _)| *label == "address").find_map(|(_, text)| address(text)),
        device_id: device.number("id"),
        kind: match device.get("unified") {
            Some("Yes" | "1" | "true" | "CL_TRUE") => Some(Gpu::kind(true)),
            _ => None,
        },
        memory_bytes: device.number("memory"),
        driver: device.text("driver"),
        ..named
    })
}

/// Off the PCI bus, and on macOS, the vendor id differs from model to model.
fn vendor_by_name(device: &Fields) -> Option<String> {
    let first_word = |label| {
        let word = device.get(label)?.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        if word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.len() <= 32 {
            Some(word.to_ascii_lowercase())
        } else {
            None
        }
    };
    let maker = first_word("maker")?;
    match maker.as_str() {
        "advanced" => Some("amd".into()),
        // These name the driver's maker, and the product starts with the GPU's.
        "mesa" | "microsoft" => first_word("name"),
        _ => Some(maker),
    }
}

/// `PCI-E, 0000:01:00.0`, or in AMD's program `PCI[ B#4, D#0, F#0 ]` with signed decimal bytes.
fn address(text: &str) -> Option<String> {
    if let Some(address) = text.strip_prefix("PCI-E,") {
        return pci::parse_address(address.trim());
    }
    let part =
        |mark: &str| text.split_once(mark)?.1.split([',', ' ', ']']).next()?.parse::<i16>().ok().map(|byte| byte as u8);
    pci::parse_address(&pci::address(None, part("B#")?, part("D#")?, part("F#")?))
}

/// `packed` is the raw number: clinfo decodes the dotted form beside it wrongly.
fn intel_arch(packed: u32) -> Option<String> {
    intel::arch(packed >> 22, (packed >> 14) & 0xff)
}
