//! `Win32_VideoController`: each adapter's `PNPDeviceID` holds its PCI ids, but no address.

mod adapters;
mod list;
mod table;

use std::collections::BTreeSet;

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, json, nvidia, pci, windows};

use crate::adapters::{Adapters, ID, NAMES, VERSION};

whichgpu_probe::export!(parse);

const WSL_DEVICE: &str = "/dev/dxg";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let refusal = || evidence.refusal("Win32_VideoController", &["Get-CimInstance :", "Get-CimInstance:", "ERROR:"]);
    let documents = json::documents_with(text, &[ID])?;
    let objects = documents.iter().flat_map(json::items).map(object).collect();
    let has_an_id = |adapters: &Adapters| adapters.rows.iter().any(|adapter| adapter.raw(ID).is_some());
    let adapters = Some(Adapters { rows: objects, ..Adapters::default() })
        .filter(has_an_id)
        .or_else(|| Some(list::adapters(text)).filter(has_an_id))
        .or_else(|| Some(table::adapters(text)).filter(has_an_id))
        .ok_or_else(refusal)?;

    let mut devices = Vec::new();
    let mut seen = BTreeSet::new();
    let (mut has_npu, mut several) = (false, adapters.starts_over);
    for adapter in &adapters.rows {
        if is_npu(adapter) {
            has_npu = true;
            continue;
        }
        let Some(device) = gpu(adapter, evidence) else { continue };
        // Entries that disagree on the device's state both stay, so that no problem is hidden.
        let trouble = device.as_ref().ok().and_then(|gpu| Some(gpu.unreachable.as_ref()?.message.clone()));
        if instance(adapter).is_some_and(|id| !seen.insert((id, trouble))) {
            several = true;
            continue;
        }
        devices.push(device);
    }
    if devices.is_empty() && has_npu {
        return Err(nvidia::only_an_npu());
    }

    let below_the_cut = &adapters.rows[usize::from(adapters.lacks_head)..];
    Findings::collect(devices)?
        .several_outputs_if(several)
        .headless_if(adapters.lacks_head)?
        .cut_short_if(adapters.lacks_end || !below_the_cut.iter().all(has_its_id))
}

/// A version of `null` reads as an empty one, as it does in a list.
fn object(value: &json::Value) -> Fields<'static> {
    let lacks_version = value.get(VERSION).is_some_and(json::Value::is_null);
    let fields = json::fields(value);
    let pairs = fields.iter().chain(lacks_version.then_some((VERSION, "")));
    pairs.map(|(label, value)| (label.to_owned(), value.to_owned())).collect()
}

fn is_npu(adapter: &Fields) -> bool {
    let name = NAMES.iter().chain([&table::ROW]).find_map(|label| adapter.get(label));
    windows::is_nvidia_npu(adapter.get(ID).unwrap_or_default(), name.unwrap_or_default())
}

/// The id, if it is whole. Two cards of one kind differ only in its last part, which a narrow table shortens.
fn instance<'a>(adapter: &'a Fields) -> Option<&'a str> {
    let id = adapter.get(ID)?;
    let last_part = id.split('\\').filter(|part| !part.is_empty()).nth(2)?;
    (!last_part.ends_with(['.', '…'])).then_some(id)
}

/// As far as it tells which device this is.
fn has_its_id(adapter: &Fields) -> bool {
    adapter.raw(ID).is_some_and(|id| {
        id.contains('\\') && (!windows::is_on_bus(id, "PCI") || windows::id_part::<u16>(id, "DEV_", 4).is_some())
    })
}

fn gpu(adapter: &Fields, evidence: &Evidence) -> Option<Result<Gpu, Failure>> {
    let gpu = windows::gpu(evidence, adapter.get(ID)?, pci::VGA_CLASS)?;
    let has_driver = has_driver(adapter);
    let problem = adapter.get("ConfigManagerErrorCode").and_then(problem);
    let gpu = gpu.map(|gpu| Gpu {
        name: if has_driver { adapter.text("Name") } else { None },
        driver: if has_driver { adapter.text(VERSION) } else { None },
        unreachable: problem.or(windows::driver_trouble(has_driver)),
        ..gpu
    });
    Some(gpu.map(|gpu| if evidence.has_device(WSL_DEVICE) { from_wsl(gpu, evidence) } else { gpu }))
}

/// Windows's list gives the name, and does not show that Linux can use the GPU.
fn from_wsl(gpu: Gpu, evidence: &Evidence) -> Gpu {
    let unproven = Failure::new(FailureKind::NoDriver, "Windows lists the GPU, and no runtime in Linux does")
        .with_hint("install the vendor's runtime for WSL, with nvidia-smi, rocminfo or clinfo");
    let unreachable = gpu.unreachable.clone().or(evidence.device_trouble(WSL_DEVICE));
    Gpu { unreachable, ..gpu }.may_not_start_until_detected(unproven)
}

fn has_driver(adapter: &Fields) -> bool {
    let mut names = NAMES.iter().chain([&table::ROW]).filter_map(|label| adapter.get(label));
    !adapter.raw(VERSION).is_some_and(|version| windows::is_own_driver(version) || version.is_empty())
        && !adapter.get("InfFilename").is_some_and(|file| file.eq_ignore_ascii_case("display.inf"))
        && !names.any(names_the_basic_adapter)
}

/// Every translation names Microsoft, and no maker of GPUs as a Surface's own GPU does.
fn names_the_basic_adapter(name: &str) -> bool {
    let name = name.to_lowercase();
    let names_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    names_any(&["microsoft", "майкрософт"]) && !names_any(&["amd", "radeon", "nvidia", "intel", "wddm"])
}

/// wmic and JSON give the code. `Get-CimInstance` gives its name in a list.
fn problem(code: &str) -> Option<Failure> {
    windows::problem(match code {
        "CM_PROB_NONE" => 0,
        "CM_PROB_FAILED_START" => 10,
        "CM_PROB_DISABLED" => 22,
        "CM_PROB_FAILED_INSTALL" => 28,
        "CM_PROB_FAILED_ADD" => 31,
        "CM_PROB_FAILED_POST_START" => 43,
        name if name.starts_with("CM_PROB_") => {
            return Some(Failure::new(FailureKind::NoDevice, format!("Windows reports the problem {name}")));
        }
        number => number.parse().ok()?,
    })
}
