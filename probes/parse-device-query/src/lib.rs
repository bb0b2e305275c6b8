//! `deviceQuery` and `deviceQueryDrv` from CUDA's samples: `Device 0: "name"`, then labelled lines.

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, Numbered, number, nvidia, pci, sections};

whichgpu_probe::export!(parse);

const BANNER: &str = "CUDA Device Query (";
const CAPABILITY: &str = "CUDA Capability Major";
const END_MARKS: [&str; 4] = ["Result = ", "NumDevs = ", "PASSED", "Test passed"];
/// ZLUDA and ports to HIP print a made-up capability for other makers' GPUs.
const OTHER_MAKERS: [&str; 5] = ["AMD", "Radeon", "Intel", "ZLUDA", "Emulation"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    // A line that has the label twice is several lines that have run together.
    let is_capability = |line: &str| line.strip_prefix(CAPABILITY).is_some_and(|rest| !rest.contains(CAPABILITY));
    if !text.contains(BANNER) && sections(text, is_capability).next().is_none() {
        return Err(evidence.refusal("deviceQuery", &[]));
    }

    let mut gpus = Numbered::default();
    for device in sections(text, |line| heading(line).is_some()) {
        let Some((number, name)) = device.lines().next().and_then(heading) else { continue };
        if OTHER_MAKERS.iter().any(|maker| name.contains(maker)) {
            return Err(Failure::new(FailureKind::Unsupported, format!("`{name}` only poses as a CUDA device")));
        }
        gpus.add(number.into(), Gpu { name: Some(name.into()), ..gpu(device) });
    }
    let has_headings = !gpus.is_empty();
    if !has_headings {
        // What `grep Capability` leaves.
        for (number, device) in (0..=u8::MAX).zip(sections(text, is_capability)) {
            gpus.add(number.into(), gpu(device));
        }
    }
    if gpus.is_empty()
        && let Some(complaint) = complaint(text)
    {
        return Err(Failure::new(FailureKind::ToolError, complaint));
    }

    let announced = text.lines().find_map(announced_count);
    let has_head = has_headings && (text.contains(BANNER) || announced.is_some());
    let has_tail = END_MARKS.iter().any(|mark| text.contains(mark));
    let cut_short = !has_tail || announced.is_some_and(|count| count > gpus.len());
    gpus.findings().headless_if(!has_head)?.cut_short_if(cut_short)
}

fn heading(line: &str) -> Option<(u8, &str)> {
    let (number, name) = line.trim_ascii().strip_prefix("Device ")?.split_once(':')?;
    // Forums curl the quotation marks.
    Some((number.parse().ok()?, name.trim_ascii().strip_prefix(['"', '“'])?.strip_suffix(['"', '”'])?))
}

/// `Detected 2 CUDA Capable device(s)`, and in old releases `There are 2 devices supporting CUDA`.
fn announced_count(line: &str) -> Option<usize> {
    let counts = line.contains("CUDA Capable device") || line.contains("supporting CUDA");
    if counts { line.split(' ').find_map(|word| word.parse().ok()) } else { None }
}

/// The line with the arrow words the error whose number stands above it.
fn complaint(text: &str) -> Option<&str> {
    let lines = || text.lines().map(str::trim_ascii);
    let marks = [" returned ", "FAILED", "CUDA error", "Driver API error", "no available device", "no device"];
    let worded = lines().find_map(|line| line.strip_prefix("-> "));
    worded.or_else(|| lines().find(|line| marks.iter().any(|mark| line.contains(mark))))
}

fn gpu(device: &str) -> Gpu {
    let fields = Fields::from_lines(device, ':');
    let integrated = fields.get("Integrated GPU sharing Host Memory").filter(|answer| ["Yes", "No"].contains(answer));
    Gpu {
        arch: arch(&fields),
        pci: address(&fields),
        kind: integrated.map(|answer| Gpu::kind(answer == "Yes")),
        compute_units: fields.iter().find_map(|(label, _)| multiprocessors(label)),
        wavefront: fields.number("Warp size"),
        memory_bytes: fields.get("Total amount of global memory").and_then(bytes),
        ..Gpu::new("nvidia")
    }
}

fn arch(fields: &Fields) -> Option<String> {
    if let Some(capability) = fields.get("CUDA Capability Major/Minor version number") {
        return nvidia::arch(capability);
    }
    let major = fields.get("CUDA Capability Major revision number")?;
    nvidia::arch(&format!("{major}.{}", fields.get("CUDA Capability Minor revision number")?))
}

/// Decimal numbers, without a function. A Jetson's are all 0.
fn address(fields: &Fields) -> Option<String> {
    let with_domain = fields.get("Device PCI Domain ID / Bus ID / location ID");
    let numbers = with_domain.or(fields.get("Device PCI Bus ID / PCI location ID"))?;
    let mut numbers = numbers.split('/').map(str::trim_ascii);
    let domain = if with_domain.is_some() { Some(number(numbers.next()?)?) } else { None };
    let (bus, device): (u8, u8) = (number(numbers.next()?)?, number(numbers.next()?)?);
    let is_on_bus = (domain.unwrap_or(0), bus, device) != (0, 0, 0);
    if is_on_bus && device < 32 { Some(pci::address(domain, bus, device, 0)) } else { None }
}

/// `(084) Multiprocessors, (128) CUDA Cores/MP`
fn multiprocessors(label: &str) -> Option<u32> {
    number(label.strip_prefix('(')?.split_once(") Multiprocessors")?.0.trim_ascii())
}

/// `8120 MBytes (8513978368 bytes)`, or the bytes alone.
fn bytes(amount: &str) -> Option<u64> {
    number(amount.trim_end_matches(')').strip_suffix(" bytes")?.rsplit('(').next()?)
}
