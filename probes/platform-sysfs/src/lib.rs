//! `/sys/bus/platform/devices` and the root of the device tree: the GPUs of boards, which are on no PCI bus.

mod chips;

use whichgpu_probe::{Access, Evidence, Failure, FailureKind, Fields, Findings, Gpu};

whichgpu_probe::export!(parse);

/// Newer releases of Jetson Linux have the second.
const TEGRA_DEVICES: [&str; 2] = ["/dev/nvhost-gpu", "/dev/nvgpu/igpu0/ctrl"];
/// What the makers' own kernels have in place of a render node.
const VENDOR_KERNEL_DEVICES: [&str; 2] = ["/dev/mali0", "/dev/kgsl-3d0"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if !evidence.stdout.is_empty() {
        return Err(Failure::new(
            FailureKind::Unrecognized,
            "this probe reads a folder that holds sys/bus/platform/devices",
        ));
    }
    let mut devices = Vec::new();
    let mut board = None;
    let has_read_board = evidence.files.iter().any(|file| file.text.is_ok() && !file.path.ends_with("uevent"));
    for file in &evidence.files {
        match (&file.text, file.path.strip_suffix("uevent")) {
            (Ok(text), Some(folder)) => devices.extend(device(text, folder, evidence)),
            (Ok(text), None) => board = board.or(chips::of_board(text)),
            // The same file by another path.
            (Err(_), None) if has_read_board => {}
            (Err(failure), _) => {
                devices.push(Err(Failure::new(
                    FailureKind::Unreadable,
                    format!("cannot read {}: {}", file.path, failure.message),
                )));
            }
        }
    }
    if let Some(board) = board {
        add_board(board, &mut devices, evidence);
    }
    Findings::collect(devices)
}

fn device(uevent: &str, folder: &str, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    let fields = Fields::from_lines(uevent, '=');
    let compatibles = || fields.iter().filter(|(key, _)| key.starts_with("OF_COMPATIBLE_")).map(|(_, value)| value);
    if let Some(gpu) = compatibles().filter_map(chips::of_device).min_by_key(|gpu| gpu.arch.is_none()) {
        let links =
            evidence.links.iter().filter_map(|link| Some((link.key.strip_prefix(folder)?, link.value.as_str())));
        return Some(Ok(test(gpu, fields.get("DRIVER"), &links.collect(), evidence)));
    }
    // Every platform device's ends with this line.
    if fields.raw("MODALIAS").is_none() {
        return Some(Err(Failure::new(FailureKind::Unreadable, format!("{folder}uevent is empty or cut short"))));
    }
    let what = compatibles().next()?;
    if matches!(fields.get("OF_NAME"), Some("gpu" | "gpu3d" | "v3d")) {
        Some(Err(Failure::new(FailureKind::Unsupported, format!("a GPU of an unknown kind, {what}"))))
    } else {
        None
    }
}

/// The chip names a GPU that its own strings do not, and shows one for which the kernel made no device.
fn add_board(board: Gpu, devices: &mut Vec<Result<Gpu, Failure>>, evidence: &Evidence) {
    match devices.iter_mut().flatten().find(|gpu| gpu.vendor == board.vendor) {
        Some(gpu) if gpu.arch.is_none() => (gpu.arch, gpu.name) = (board.arch, board.name),
        Some(_) => {}
        None => {
            let driver = TEGRA_DEVICES.iter().any(|path| evidence.has_device(path)).then_some("nvgpu");
            devices.push(Ok(test(board, driver, &Fields::default(), evidence)));
        }
    }
}

/// Adds whether this process can use it. `files` are those in its folder.
fn test(mut gpu: Gpu, driver: Option<&str>, files: &Fields, evidence: &Evidence) -> Gpu {
    let no_driver =
        |message: &str| Some(Failure::new(FailureKind::NoDriver, message).with_hint("install the GPU's driver"));
    let is_present = |path: &&str| evidence.device(path) == Some(Access::Present);
    gpu = gpu.with_kernel_driver(driver);
    match (gpu.vendor.as_str(), driver) {
        (_, None) => gpu.unreachable = no_driver("no driver is bound"),
        ("nvidia", Some("nouveau")) => gpu.unreachable = no_driver("its driver, nouveau, is not a compute driver"),
        ("nvidia", _) if !evidence.devices.is_empty() => return test_tegra(gpu, evidence),
        _ if VENDOR_KERNEL_DEVICES.iter().any(is_present) => {}
        _ => gpu.unreachable = evidence.render_node_trouble(files),
    }
    gpu
}

fn test_tegra(gpu: Gpu, evidence: &Evidence) -> Gpu {
    let own = TEGRA_DEVICES.into_iter().rfind(|path| evidence.has_device(path)).unwrap_or(TEGRA_DEVICES[0]);
    let hint = "join the `video` group; in a container, pass `--runtime nvidia`";
    Gpu { unreachable: evidence.device_trouble(own).map(|trouble| trouble.with_hint(hint)), ..gpu }.with_own_device(own)
}
