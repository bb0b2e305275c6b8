//! `system_profiler SPDisplaysDataType`: an item for each GPU, with its monitors inside it.

use whichgpu_probe::{
    Evidence, Failure, FailureKind, Fields, Findings, Gpu, apple, json, repeats, sections, without_repeats,
};

whichgpu_probe::export!(parse);

const KEY: &str = "SPDisplaysDataType";
const BANNER: &str = "Graphics/Displays:";
/// The labels of the model, the vendor, the device id and the core count.
const JSON_LABELS: [&str; 4] = ["sppci_model", "spdisplays_vendor", "spdisplays_device-id", "sppci_cores"];
const TEXT_LABELS: [&str; 4] = ["Chipset Model", "Vendor", "Device ID", "Total Number of Cores"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    // The text form comes first, since a whole report has logs in it that look like damaged JSON.
    if text.lines().any(|line| starts_item(line) || line.trim_ascii() == BANNER) {
        return from_text(displays_section(text));
    }
    let documents = json::documents_with(text, &[KEY, JSON_LABELS[0]])?;
    match documents.iter().find_map(|document| document.get(KEY)).map(json::items) {
        Some([]) => Err(lists_nothing()),
        Some(items) => Findings::collect(items.iter().map(|item| gpu(&json::fields(item), JSON_LABELS))),
        None => Err(evidence.refusal("system_profiler SPDisplaysDataType", &[])),
    }
}

/// Every Mac has a GPU.
fn lists_nothing() -> Failure {
    Failure::new(
        FailureKind::Inconclusive,
        "system_profiler lists nothing, as in a virtual machine that does have a GPU",
    )
}

fn starts_item(line: &str) -> bool {
    line.trim_ascii_start().starts_with("Chipset Model:")
}

fn is_heading(line: &str) -> bool {
    line.trim_ascii_end().ends_with(':')
}

/// In a whole report, the next section's heading is the first that is not indented after a GPU's lines that are.
fn displays_section(text: &str) -> &str {
    let (mut end, mut is_in_item) = (0, false);
    for line in text.split_inclusive('\n') {
        let is_indented = line.starts_with([' ', '\t']);
        let next_is_item =
            || text[end + line.len()..].lines().find(|next| !next.trim_ascii().is_empty()).is_some_and(starts_item);
        if is_in_item && !is_indented && is_heading(line) && !next_is_item() {
            break;
        }
        is_in_item |= is_indented && starts_item(line);
        end += line.len();
    }
    &text[..end]
}

fn from_text(text: &str) -> Result<Findings, Failure> {
    let items: Vec<Fields> = sections(text, starts_item).map(|item| Fields::from_lines(item, ':')).collect();
    let last = items.last().ok_or_else(lists_nothing)?;
    // Apple silicon has one GPU, so no other can be missing.
    let is_apple_silicon = last.get("Chipset Model").and_then(apple::arch).is_some();
    let lacks_end = match last.raw("Vendor") {
        None => true,
        Some(_) => !is_apple_silicon && (device_id(last, "Device ID").is_none() || ends_before_an_item(text)),
    };
    // A laptop that switches has two GPUs.
    let lacks_partner = items.len() == 1 && last.get("Automatic Graphics Switching") == Some("Supported");
    let has_banner = text.contains(BANNER);
    let mut findings = Findings::collect(items.iter().map(|item| gpu(item, TEXT_LABELS)))?;
    // A Mac Pro can have two like GPUs, each with its own slot or peer index. No Mac has two that are built in.
    let is_built_in = |item: &&Fields| item.get("Bus") == Some("Built-In");
    if items.iter().filter(is_built_in).count() > 1 {
        findings.gpus = without_repeats(findings.gpus);
    }
    let several =
        repeats(items.iter().map(|item| (item.get("Chipset Model"), item.get("Slot"), item.get("Peer Index"))));
    findings
        .several_outputs_if(several)
        .headless_if(!is_apple_silicon && !has_banner && (lacks_partner || lacks_heading(text)))?
        .cut_short_if(lacks_end || (has_banner && lacks_partner))
}

/// Without its banner, a list is still whole from a GPU's heading with no other GPU's lines above it.
fn lacks_heading(text: &str) -> bool {
    let lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    let above: Vec<&str> = lines.take_while(|line| !starts_item(line)).collect();
    let is_own = |label: &str| !label.contains(['$', '%', '@']) && !label.eq_ignore_ascii_case("warning");
    let is_labelled = |line: &&str| line.split_once(": ").is_some_and(|(label, _)| is_own(label));
    above.iter().any(is_labelled) || !above.last().is_some_and(|line| is_heading(line))
}

/// Whether the last line is a GPU's heading or its monitors', or the start of a GPU's first line.
fn ends_before_an_item(text: &str) -> bool {
    let lines = || text.lines().rev().filter(|line| !line.trim_ascii().is_empty());
    // A prompt or a remark below the list is not indented.
    let last = lines().find(|line| line.starts_with(' ')).or(lines().next()).unwrap_or_default().trim_ascii();
    // A whole report without its indentation can end in another section's heading.
    let is_own = last == "Displays:" || last.starts_with("Radeon") || maker(last).is_some();
    (is_heading(last) && is_own) || "Chipset Model".starts_with(last)
}

/// It always has four digits, so a shorter one was cut.
fn device_id(item: &Fields, label: &str) -> Option<u16> {
    item.get(label).filter(|id| id.len() >= "0x0000".len()).and(item.number(label))
}

fn gpu(item: &Fields, [model, vendor, id, cores]: [&str; 4]) -> Result<Gpu, Failure> {
    let name = item.get(model).unwrap_or_default();
    if name.contains("Paravirtual") {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            "a virtual machine shares a GPU of its host, and hides which",
        ));
    }
    // `sppci_vendor_Apple`, `AMD (0x1002)` or `Intel`; failing that, the model starts with it.
    let vendor = item.get(vendor).and_then(maker).or_else(|| maker(name));
    let vendor = vendor
        .ok_or_else(|| Failure::new(FailureKind::Unsupported, format!("the GPU `{name}` is of an unknown vendor")))?;
    Ok(Gpu {
        arch: apple::arch(name),
        name: item.text(model),
        device_id: device_id(item, id),
        kind: if vendor == "apple" { Some(Gpu::kind(true)) } else { None },
        compute_units: item.number(cores),
        ..Gpu::new(vendor)
    })
}

fn maker(text: &str) -> Option<&'static str> {
    text.to_ascii_lowercase().split(['_', ' ', '(', ')']).find_map(|word| match word {
        "apple" => Some("apple"),
        "amd" | "ati" => Some("amd"),
        "nvidia" => Some("nvidia"),
        "intel" => Some("intel"),
        _ => None,
    })
}
