//! `-L`: `GPU 0: NAME (UUID: …)`, each followed by its MIG slices, which no query reports.

use whichgpu_probe::{DistinctGpus, Failure, Findings, Gpu, has_ellipsis, nvidia, preamble, sections};

/// None if `text` has no such line.
pub fn read(text: &str) -> Option<Result<Findings, Failure>> {
    let without_npu: String = text.split_inclusive('\n').filter(|line| !is_npu(line)).collect();
    match read_gpus(&without_npu) {
        None if without_npu.len() < text.len() => Some(Err(nvidia::only_an_npu())),
        answer => answer,
    }
}

fn read_gpus(text: &str) -> Option<Result<Findings, Failure>> {
    let mut gpus = DistinctGpus::default();
    for (number, gpu) in sections(text, is_heading).filter_map(gpu) {
        gpus.add(number, gpu);
    }
    let mut findings = gpus.findings();
    if findings.gpus.is_empty() {
        return None;
    }
    let headless = preamble(text, is_heading).lines().any(|line| entry(line).is_some());
    let last = text.trim_end().lines().next_back().unwrap_or_default().trim();
    let ends_early =
        last.starts_with("MIG ") || last.strip_prefix("GPU ").is_some_and(|rest| rest.parse::<u8>().is_ok());
    let cut_short = (ends_early || is_numbered(last)) && entry(last).is_none();
    let list = text[preamble(text, is_heading).len()..].lines().map(str::trim).take_while(|line| is_in_list(line));
    let unread =
        list.filter(|line| is_numbered(line) && entry(line).is_none()).find(|line| !cut_short || *line != last);
    findings.warnings.extend(unread.map(|line| format!("cannot read the line `{line}`")));
    if !headless && !cut_short && !text.lines().any(may_hide_a_slice) {
        for gpu in &mut findings.gpus {
            gpu.extra.push(nvidia::all_slices_listed());
        }
    }
    // Half a line is never read, and without it the list would look whole on a second reading.
    Some(findings.headless_if(headless).and_then(|findings| findings.cut_after_a_line_if(cut_short)))
}

fn is_npu(line: &str) -> bool {
    // Where line ends are lost, the NPU shares its line with the GPU.
    if line.matches("(UUID: ").count() > 1 {
        return false;
    }
    match entry(line) {
        Some((title, uuid)) => nvidia::is_npu(title) || nvidia::is_npu(uuid),
        None => is_numbered(line.trim()) && nvidia::is_npu(line.trim()),
    }
}

fn may_hide_a_slice(line: &str) -> bool {
    entry(line).is_none() && (is_in_list(line.trim()) || has_ellipsis(line))
}

fn is_numbered(line: &str) -> bool {
    line.strip_prefix("GPU ")
        .and_then(|rest| rest.split_once(':'))
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok())
}

fn is_in_list(line: &str) -> bool {
    is_numbered(line) || line.starts_with("MIG ")
}

fn is_heading(line: &str) -> bool {
    line.starts_with("GPU ") && entry(line).is_some()
}

/// The title and the UUID.
fn entry(line: &str) -> Option<(&str, &str)> {
    let (title, uuid) = line.trim().strip_suffix(')')?.rsplit_once(" (UUID: ")?;
    // Where line ends are lost, the other GPUs would pass for a part of the first one's name.
    (!title.contains("(UUID: ")).then_some((title, uuid))
}

/// The GPU's number, and the GPU.
fn gpu(section: &str) -> Option<(Option<u32>, Gpu)> {
    let mut entries = section.lines().filter_map(entry);
    let (title, uuid) = entries.next()?;
    let (number, name) = title.strip_prefix("GPU ")?.split_once(": ")?;
    let mut gpu = Gpu { name: Some(name.into()), uuid: Some(uuid.into()), ..Gpu::new("nvidia") };

    let (mut uuids, mut profiles) = (Vec::new(), Vec::new());
    for (title, uuid) in entries {
        // `MIG 1g.5gb Device 0:`
        profiles.push(title.split_ascii_whitespace().nth(1).filter(|word| word.contains("g.")).unwrap_or_default());
        uuids.push(uuid);
    }
    if !uuids.is_empty() {
        gpu = gpu.with_mig_slices(&uuids, &profiles);
    }
    Some((number.parse().ok(), gpu))
}
