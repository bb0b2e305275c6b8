//! `pnputil /enum-devices`. Its labels are translated, so values are known by their form and order:
//! instance id, description, class name, class GUID, maker, status.

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, number, pci, sections, windows};

whichgpu_probe::export!(parse);

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
/// A card that never had a driver is in no class, and is described by its PCI class.
const UNCLASSED: [&str; 3] = ["Video Controller", "3D Video Controller", "Display Controller"];
const DISABLED_CODE: u32 = 22;
const NO_DRIVER_CODE: u32 = 28;
const STATUS_POSITION: usize = 5;
const PRESENT: [&str; 6] = ["Started", "Stopped", "Disabled", "Problem", "Gestartet", "已启动"];
/// Windows remembers every card that was ever installed.
const REMOVED: [&str; 3] = ["Disconnected", "Getrennt", "已断开连接"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let has_banner = text.lines().any(is_banner);
    let is_english = text.contains("Instance ID:") && text.contains("Device Description:");
    let heading = match (is_english, has_banner) {
        (true, _) => Some("Instance ID"),
        (false, true) => text.lines().find_map(instance_label),
        (false, false) => None,
    };
    let Some(heading) = heading else { return Err(evidence.refusal("pnputil /enum-devices", &[])) };

    let mut ids = Vec::new();
    let mut devices = Vec::new();
    let mut has_tail = false;
    let mut unknown_status = None;
    for record in sections(text, |line| line.split_once(':').is_some_and(|(label, _)| label.trim_ascii() == heading)) {
        let fields = Fields::from_lines(record, ':');
        let values: Vec<&str> = fields.iter().map(|(_, value)| value).collect();
        let status = if is_english { fields.get("Status") } else { values.get(STATUS_POSITION).copied() };
        // The driver's file comes last. Devices off the PCI bus can run without one.
        let has_driver = matches!(status, Some("Started" | "Disabled"))
            && values.first().is_some_and(|id| windows::is_on_bus(id, "PCI"));
        has_tail = status.is_some() && (!has_driver || record.contains(".inf"));

        let [id, description, ..] = values[..] else { continue };
        if status.is_some_and(|status| REMOVED.contains(&status)) || ids.contains(&id.to_owned()) {
            continue;
        }
        if windows::is_nvidia_npu(id, description) {
            continue;
        }
        let problem = problem_code(&values, status);
        if !is_display(&values, record) {
            // Its description may be a translation of "video controller".
            let unreachable = problem.and_then(windows::problem);
            devices.extend(windows::gpu_if_in_catalog(evidence, id).map(|gpu| Ok(Gpu { unreachable, ..gpu })));
            ids.push(id.to_owned());
            continue;
        }
        let Some(gpu) = windows::gpu(evidence, id, pci::VGA_CLASS) else { continue };
        if problem.is_none() && status.is_some_and(|status| !PRESENT.contains(&status)) {
            unknown_status = status.map(String::from);
        }
        devices.push(gpu.map(|gpu| described(gpu, description, problem)));
        ids.push(id.to_owned());
    }

    let mut findings = Findings::collect(devices)?;
    if has_banner && has_tail {
        findings = findings.never_empty("pnputil lists no GPU, but its options may have left one out")?;
    }
    let doubt =
        |status| format!("a GPU's status is `{status}`; unless that means that it runs, it may have been removed");
    findings.warnings.extend(unknown_status.map(doubt));
    findings.headless_if(!has_banner)?.cut_short_if(!has_tail)
}

/// `Microsoft PnP Utility`, `Microsoft-PnP-Dienstprogramm`, `Utilitaire Plug-and-Play Microsoft`
fn is_banner(line: &str) -> bool {
    (line.contains("PnP") || line.contains("Plug"))
        && (line.contains("Microsoft") || line.contains("Майкрософт"))
        && !line.contains(':')
}

/// The label of a line whose value is a bus, a device and an instance.
fn instance_label(line: &str) -> Option<&str> {
    let (label, value) = line.split_once(':')?;
    let (bus, rest) = value.trim_ascii().split_once('\\')?;
    let is_an_id = !bus.is_empty() && bus.bytes().all(|byte| byte.is_ascii_alphabetic()) && rest.contains('\\');
    if is_an_id { Some(label.trim_ascii()) } else { None }
}

fn is_display(values: &[&str], record: &str) -> bool {
    // Further down, `/drivers` gives the class of each driver that fits.
    let in_class = values
        .iter()
        .take(STATUS_POSITION)
        .any(|value| value.eq_ignore_ascii_case(DISPLAY_CLASS) || *value == "Display");
    let described = values.get(1).is_some_and(|description| is_generic(description));
    in_class || described || record.contains("PCI\\CC_03")
}

fn is_generic(description: &str) -> bool {
    UNCLASSED.iter().any(|generic| description.starts_with(generic))
}

/// `43 (0x2B) [CM_PROB_FAILED_POST_START]`
fn problem_code(values: &[&str], status: Option<&str>) -> Option<u32> {
    let code = values.iter().find(|value| value.contains("[CM_PROB_")).and_then(|value| number(value));
    code.or((status == Some("Disabled")).then_some(DISABLED_CODE))
}

fn described(gpu: Gpu, description: &str, problem: Option<u32>) -> Gpu {
    // The stand-in driver's name is translated, but for its maker's.
    let driverless = description.contains("Microsoft") || is_generic(description) || problem == Some(NO_DRIVER_CODE);
    Gpu {
        name: if driverless { None } else { Some(description.into()) },
        unreachable: problem.and_then(windows::problem).or(windows::driver_trouble(!driverless)),
        ..gpu
    }
}
