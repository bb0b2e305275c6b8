//! `/sys/class/kfd/kfd/topology/nodes`: a folder for each CPU and each GPU.

use std::collections::BTreeMap;

use whichgpu_probe::{Evidence, Failure, FailureKind, Feature, Fields, Findings, Gpu, amd, sections};

whichgpu_probe::export!(parse);

const SRAM_ECC_ON: u64 = 0x0400_0000;
const FIRST_RENDER_MINOR: u32 = 128;
const RENOIR_IDS: [u16; 4] = [0x15e7, 0x1636, 0x1638, 0x164c];

#[derive(Default)]
struct Node<'a> {
    properties: Option<Result<&'a str, &'a Failure>>,
    vram_bytes: Option<u64>,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let nodes = nodes(evidence);
    if nodes.values().all(|node| node.properties.is_none()) {
        return Err(Failure::new(FailureKind::Unrecognized, "there is no KFD node"));
    }
    let strict = wants_strict_name(evidence)?;
    let mut devices = Vec::new();
    let mut denied = Vec::new();
    // One kernel gives every node the same keys.
    let has_minor =
        |node: &Node| node.properties.is_some_and(|text| text.is_ok_and(|text| text.contains("\ndrm_render_minor ")));
    let minors_are_stated = nodes.values().any(has_minor);
    // ROCm numbers the nodes that it can use, CPUs included.
    let mut usable_nodes = 0;
    for (number, node) in nodes {
        let properties = match node.properties {
            Some(Ok(text)) => Fields::from_lines(text, ' '),
            Some(Err(failure)) if failure.kind == FailureKind::Denied => {
                denied.push(number.to_string());
                continue;
            }
            Some(Err(failure)) => {
                return Err(Failure::new(FailureKind::Unreadable, format!("KFD node {number}: {}", failure.message)));
            }
            None => continue,
        };
        let Some(gpu_mark) = properties.number::<u64>("simd_count").or(properties.number("gfx_target_version")) else {
            return Err(Failure::new(
                FailureKind::Truncated,
                format!("KFD node {number} was cut short: it has no simd_count"),
            ));
        };
        if gpu_mark == 0 {
            usable_nodes += 1;
            continue;
        }
        let minor: Option<u32> = properties.number("drm_render_minor");
        if minor.map_or(minors_are_stated, |minor| (1..FIRST_RENDER_MINOR).contains(&minor)) {
            return Err(Failure::new(
                FailureKind::Truncated,
                format!("KFD node {number} was cut short in drm_render_minor"),
            ));
        }
        let render_node = minor.map(|minor| format!("/dev/dri/renderD{minor}"));
        let unreachable =
            evidence.device_trouble("/dev/kfd").or_else(|| evidence.device_trouble(render_node.as_ref()?));
        let position = unreachable.is_none().then_some(usable_nodes);
        usable_nodes += u32::from(position.is_some());
        devices.push(gpu(&properties, strict, evidence).map(|gpu| {
            let gpu = Gpu { memory_bytes: node.vram_bytes, rank: Some(number), node: position, unreachable, ..gpu };
            match render_node.and_then(|path| evidence.renaming_trouble(&path)) {
                Some(trouble) => gpu.may_not_start(trouble),
                None => gpu,
            }
        }));
    }
    let mut findings = Findings::collect(devices)?;
    if !denied.is_empty() {
        let skipped = format!("skipped KFD nodes that are denied to this process: {}", denied.join(", "));
        findings = findings.leaving_out(&skipped);
        findings.notes.push(skipped);
    }
    Ok(findings)
}

/// The nodes in numeric order, from the folder or from `cat nodes/*/properties`.
fn nodes(evidence: &Evidence) -> BTreeMap<u32, Node<'_>> {
    let pasted = sections(&evidence.stdout, |line| line.starts_with("cpu_cores_count "));
    let mut nodes: BTreeMap<u32, Node> =
        (0..).zip(pasted.map(|text| Node { properties: Some(Ok(text)), vram_bytes: None })).collect();
    for file in &evidence.files {
        let inside = file.path.rsplit_once("/nodes/").and_then(|(_, rest)| rest.split_once('/'));
        let Some((Ok(number), name)) = inside.map(|(number, name)| (number.parse(), name)) else { continue };
        let node = nodes.entry(number).or_default();
        if name == "properties" {
            node.properties = Some(file.text.as_deref());
        } else if let (true, Ok(text)) = (name.starts_with("mem_banks/"), &file.text) {
            let bank = Fields::from_lines(text, ' ');
            if let (Some(1 | 2), Some(size)) = (bank.number::<u32>("heap_type"), bank.number::<u64>("size_in_bytes")) {
                node.vram_bytes = Some(size.saturating_add(node.vram_bytes.unwrap_or(0)));
            }
        }
    }
    nodes
}

/// Whether the first stepping of gfx1250 has its own name. None where that is up to ROCm's release.
fn wants_strict_name(evidence: &Evidence) -> Result<Option<bool>, Failure> {
    let disabled = evidence.variable("HSA_DISABLE_GFX12_STRICT");
    match evidence.setting("strict") {
        None if !matches!(disabled, Some("0" | "1")) => Ok(None),
        Some("opt-out") => Ok(Some(disabled != Some("1"))),
        None | Some("opt-in") => Ok(Some(disabled == Some("0"))),
        Some(other) => Err(Failure::new(
            FailureKind::BadSetting,
            format!("the setting `strict` is \"opt-out\" or \"opt-in\", not `{other}`"),
        )),
    }
}

fn gpu(properties: &Fields, strict: Option<bool>, evidence: &Evidence) -> Result<Gpu, Failure> {
    let vendor = match properties.number::<u32>("vendor_id") {
        None | Some(0 | 0x1002) => "amd",
        Some(id) => evidence.vendor_of_pci_id(id).ok_or_else(|| {
            Failure::new(FailureKind::Unsupported, format!("a KFD node of the unknown PCI vendor {id:04x}"))
        })?,
    };
    let device_id = properties.number("device_id");
    let capability: Option<u64> = properties.number("capability");
    let revision = capability.map(|bits| (bits >> 22) as u32 & 15);
    let version = true_version(properties.number("gfx_target_version").unwrap_or(0), device_id);
    if version == 120500 && revision.is_none() {
        return Err(Failure::new(FailureKind::Truncated, "a KFD node of gfx1250 was cut short before its stepping"));
    }
    let has_two_names = version == 120500 && revision == Some(0);
    let suffix = if has_two_names && strict != Some(false) { "-strict" } else { "" };
    let sram_ecc = match evidence.variable("HSA_ENABLE_SRAMECC") {
        Some(forced @ ("0" | "1")) => Some(forced == "1"),
        _ => capability.map(|bits| bits & SRAM_ECC_ON != 0),
    };
    let has_sram_ecc = matches!(version, 90006 | 90008 | 90010 | 90400..=90599 | 120500..=120599);
    let simds = properties.number::<u32>("simd_count");
    let gpu = Gpu {
        arch: amd::target_name(version).map(|name| name + suffix),
        // xnack is a mode of the process, which sysfs cannot know.
        features: match sram_ecc {
            Some(enabled) if has_sram_ecc => vec![Feature { name: "sramecc".into(), enabled }],
            _ => Vec::new(),
        },
        pci: properties.number("location_id").map(|location| amd::pci_address(properties.number("domain"), location)),
        device_id,
        uuid: properties.number("unique_id").and_then(amd::uuid),
        revision,
        // Only old APUs show themselves, by sharing a node with the CPU.
        kind: if properties.number::<u32>("cpu_cores_count") > Some(0) { Some(Gpu::kind(true)) } else { None },
        compute_units: simds.and_then(|simds| simds.checked_div(properties.number("simd_per_cu")?)),
        wavefront: properties.number("wave_front_size"),
        ..Gpu::new(vendor)
    };
    Ok(if has_two_names && strict.is_none() { gpu.named_by_release() } else { gpu })
}

/// Corrects what some kernels misreport.
fn true_version(reported: u32, device_id: Option<u16>) -> u32 {
    match reported {
        90002 if device_id.is_some_and(|id| RENOIR_IDS.contains(&id)) => 90012,
        100307 => 100306,
        110005 => 110001,
        _ => reported,
    }
}
