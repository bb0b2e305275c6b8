//! `/sys/bus/pci/devices`: what is physically there, and whether a driver offers it to this process.

mod graphics_core;
mod virtual_functions;

use whichgpu_probe::{Access, Evidence, Failure, FailureKind, Fields, Findings, Gpu, number, pci};

whichgpu_probe::export!(parse);

/// WSL, sandboxes and Jetson boards have these beside GPUs that the bus does not show.
const OFF_BUS_DEVICES: [&str; 5] =
    ["/dev/dxg", "/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu", "/etc/nv_tegra_release"];
/// Intel's integrated graphics has had this slot in every generation.
const INTEL_GRAPHICS_SLOT: &str = "0000:00:02.";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if !evidence.stdout.is_empty() {
        return Err(Failure::new(
            FailureKind::Unrecognized,
            "this probe reads a folder that holds sys/bus/pci/devices",
        ));
    }
    let mut parents = Vec::new();
    let functions = pci::sysfs_gpus(evidence).into_iter().map(|function| {
        let (gpu, files) = function?;
        parents.push(virtual_functions::parent(&gpu, &files));
        Ok(detail(gpu, &files, evidence))
    });
    let mut findings = Findings::collect(functions)?;
    findings.gpus = virtual_functions::count_once(findings.gpus, &parents);
    if !findings.gpus.iter().any(Gpu::is_surely_a_gpu)
        && let Some(path) = sign_of_a_hidden_gpu(evidence)
    {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            format!("the PCI bus shows no GPU, but {path} suggests one"),
        ));
    }
    for gpu in findings.gpus.iter().filter(|gpu| gpu.device_id.is_none()) {
        findings.warnings.push(format!("cannot read the id of PCI device {}", gpu.pci.as_deref().unwrap_or_default()));
    }
    doubt_unshared_cards(&mut findings.gpus, "nvidia", |cards| evidence.nvidia_node_trouble(cards));
    test_nvidia_cards(&mut findings.gpus, evidence);
    if !evidence.links.iter().any(|entry| entry.key.contains("/drm/renderD")) {
        doubt_unshared_cards(&mut findings.gpus, "amd", |cards| too_few_render_nodes(cards, evidence));
    }
    Ok(findings.having_sought_all_vendors(evidence))
}

fn detail(gpu: Gpu, files: &Fields, evidence: &Evidence) -> Gpu {
    let driver = files.get("driver").and_then(|target| target.rsplit('/').next());
    let core = |part| files.number(&format!("ip_discovery/die/0/GC/0/{part}"));
    let arch = || graphics_core::arch(core("major")?, core("minor")?, core("revision")?);
    let mut gpu = Gpu {
        arch: if gpu.vendor == "amd" { arch() } else { None },
        kind: is_integrated(&gpu, files).map(Gpu::kind),
        unreachable: obstacle(&gpu.vendor, driver, files, evidence),
        ..gpu
    };
    gpu = gpu.with_kernel_driver(driver);
    // These two drive nothing but GPUs.
    if matches!(driver, Some("i915" | "xe")) { gpu.surely_a_gpu() } else { gpu }
}

/// amdgpu shows it by which files it makes.
fn is_integrated(gpu: &Gpu, files: &Fields) -> Option<bool> {
    let has = |name: &str| files.iter().any(|(path, _)| path.rsplit('/').next() == Some(name));
    match gpu.vendor.as_str() {
        "intel" if gpu.pci.as_ref()?.starts_with(INTEL_GRAPHICS_SLOT) => Some(true),
        "amd" if has("board_info") => Some(false),
        "amd" if has("in1_label") => Some(true),
        "amd" if has("temp2_label") || has("freq2_label") => Some(false),
        _ => None,
    }
}

fn obstacle(vendor: &str, driver: Option<&str>, files: &Fields, evidence: &Evidence) -> Option<Failure> {
    let no_driver =
        |message: String| Failure::new(FailureKind::NoDriver, message).with_hint("install the GPU's driver");
    match (vendor, driver) {
        (_, None) => Some(no_driver("no driver is bound".into())),
        ("amd", Some("amdgpu")) => evidence.device_trouble("/dev/kfd").or_else(|| evidence.render_node_trouble(files)),
        ("nvidia", Some("nvidia")) => evidence.device_trouble("/dev/nvidiactl"),
        ("intel", Some("i915" | "xe")) => evidence.render_node_trouble(files),
        ("amd" | "nvidia" | "intel" | "apple", Some(other)) => {
            pci::passthrough(other).or_else(|| Some(no_driver(format!("its driver, {other}, is not a compute driver"))))
        }
        // An added vendor's drivers and devices are for its own step to judge.
        (_, Some(driver)) => pci::passthrough(driver),
    }
}

/// A device file that nothing on a bus without GPUs accounts for.
fn sign_of_a_hidden_gpu(evidence: &Evidence) -> Option<&str> {
    if let Some(path) = OFF_BUS_DEVICES.into_iter().find(|path| evidence.has_device(path)) {
        return Some(path);
    }
    let render_node = &evidence.numbered_devices("/dev/dri/renderD").first()?.path;
    let mut classes = evidence.files.iter().filter(|file| file.path.ends_with("/class"));
    // An emulated display can have a render node too.
    let has_display = classes.any(|file| {
        file.text.as_ref().ok().and_then(|text| number::<u32>(text.trim_ascii())).is_some_and(|class| class >> 16 == 3)
    });
    // amdgpu makes /dev/kfd even without a GPU, and its topology then says so.
    let has_topology = evidence.links.iter().any(|entry| entry.key.starts_with("/sys/class/kfd/"));
    if evidence.has_device("/dev/kfd") && !has_topology {
        Some("/dev/kfd")
    } else {
        (!has_display).then_some(render_node)
    }
}

/// A lone card's device is the only one, so the driver's files, which wake the card, need not be read for it.
fn test_nvidia_cards(gpus: &mut [Gpu], evidence: &Evidence) {
    let cards: Vec<&mut Gpu> = gpus.iter_mut().filter(|gpu| gpu.vendor == "nvidia").collect();
    let is_alone = cards.len() == 1;
    for card in cards.into_iter().filter(|card| card.unreachable.is_none()) {
        if let Some(trouble) = evidence.why_cuda_cannot_start(false) {
            *card = card.clone().cannot_start(trouble);
        } else if let [node] = evidence.numbered_devices("/dev/nvidia").as_slice()
            && is_alone
            && evidence.has_device(&node.path)
            && evidence.nvidia_memory_trouble().is_none()
        {
            *card = card.clone().with_own_device(&node.path);
        }
    }
}

/// A container sees every card on the bus. This is for cards of which sysfs does not say which device is whose.
fn doubt_unshared_cards(gpus: &mut [Gpu], vendor: &str, trouble: impl Fn(usize) -> Option<Failure>) {
    let cards: Vec<&mut Gpu> =
        gpus.iter_mut().filter(|gpu| gpu.vendor == vendor && gpu.unreachable.is_none()).collect();
    let trouble = trouble(cards.len());
    for card in cards {
        card.unreachable.clone_from(&trouble);
    }
}

fn too_few_render_nodes(cards: usize, evidence: &Evidence) -> Option<Failure> {
    let offered =
        evidence.numbered_devices("/dev/dri/renderD").iter().filter(|node| node.access == Access::Present).count();
    if (1..cards).contains(&offered) {
        Some(Failure::new(FailureKind::NoDevice, format!("this process may use {offered} of the {cards} cards")))
    } else {
        None
    }
}
