//! `rocminfo`: a section for each agent, and `*** Done ***` at the end.

use whichgpu_probe::{
    Evidence, Failure, FailureKind, Fields, Findings, Gpu, amd, counts_from, number, repeats, sections,
    without_repeats_by,
};

whichgpu_probe::export!(parse);

/// Most telling first.
const COMPLAINTS: [&str; 5] =
    ["ROCk module is NOT", "Unable to open /dev/kfd", "is invalid", "Call returned HSA_", "hsa api call failure"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let agents: Vec<Fields> =
        sections(text, |line| agent_number(line).is_some()).map(|agent| Fields::from_lines(agent, ':')).collect();
    let numbers: Vec<u32> = text.lines().filter_map(|line| agent_number(line.trim_ascii())).collect();
    // `Name` also appears on CPUs, NPUs and ISA entries; only the device type marks a GPU.
    let mut findings = Findings::collect(agents.iter().filter_map(|agent| match agent.get("Device Type")? {
        "CPU" | "DSP" | "AIE" => None,
        "GPU" | "DCU" => Some(gpu(agent, evidence)),
        other => {
            Some(Err(Failure::new(FailureKind::Unsupported, format!("an agent of the unknown device type `{other}`"))))
        }
    }))?;
    if repeats(&numbers) {
        findings.gpus = without_repeats_by(findings.gpus, is_the_same);
    }
    // The exit status can be 0 after a failure; only this line proves success.
    let done = text.contains("*** Done ***");
    if findings.gpus.is_empty() && (agents.is_empty() || !done) {
        return Err(refusal(evidence));
    }
    // A lost heading would hide an agent inside the one above it.
    let types = |agent: &Fields| agent.iter().filter(|(label, _)| *label == "Device Type").count();
    let damaged = agents.iter().any(|agent| types(agent) != 1);
    findings.several_outputs_if(repeats(&numbers)).headless_if(!counts_from(1, numbers))?.cut_short_if(!done || damaged)
}

fn is_the_same(one: &Gpu, other: &Gpu) -> bool {
    one.node.is_some()
        && (one.node, &one.pci, &one.arch, &one.uuid) == (other.node, &other.pci, &other.arch, &other.uuid)
}

fn refusal(evidence: &Evidence) -> Failure {
    let refusal = evidence.refusal("rocminfo", &COMPLAINTS);
    let has_line = |mark: &str| evidence.stdout.lines().any(|line| line.trim_ascii() == mark);
    if refusal.message.contains("Permission denied") {
        refusal.with_hint("join the `render` and `video` groups")
    } else if refusal.kind == FailureKind::Unrecognized
        && (has_line("HSA System Attributes") || has_line("*** Done ***"))
    {
        Failure::truncated()
    } else {
        refusal
    }
}

fn agent_number(line: &str) -> Option<u32> {
    line.strip_prefix("Agent ")?.trim_ascii().parse().ok()
}

fn gpu(agent: &Fields, evidence: &Evidence) -> Result<Gpu, Failure> {
    let vendor = amd::vendor(agent.get("Vendor Name"), evidence)?;
    let name = agent.get("Name");
    // The first ISA repeats the name with its features; a second one is the generic target.
    let isa = agent.iter().find_map(|(_, value)| value.strip_prefix("amdgcn-amd-amdhsa--"));
    let target_id = isa.filter(|isa| name.is_none_or(|name| isa.starts_with(name))).or(name);
    Ok(Gpu {
        vendor: vendor.into(),
        name: agent.text("Marketing Name"),
        // 0 is the host bridge's address: WSL prints it for want of a real one.
        pci: agent.number("BDFID").filter(|&location| location != 0).map(|location| amd::pci_address(None, location)),
        device_id: agent.number("Chip ID").filter(|&id| id != 0),
        uuid: agent.text("Uuid").filter(|uuid| uuid != "GPU-XX"),
        revision: agent.number("ASIC Revision"),
        kind: if agent.get("Memory Properties") == Some("APU") { Some(Gpu::kind(true)) } else { None },
        compute_units: agent.number("Compute Unit"),
        wavefront: agent.number("Wavefront Size"),
        memory_bytes: vram_bytes(agent),
        rank: agent.number("Node"),
        node: agent.number("Node"),
        ..Gpu::amd(target_id)
    }
    .maybe_overridden())
}

/// The other pools repeat the same memory.
fn vram_bytes(agent: &Fields) -> Option<u64> {
    let mut from_pool =
        agent.iter().skip_while(|(_, value)| !(value.starts_with("GLOBAL") && value.contains("COARSE GRAINED")));
    let (_, size) = from_pool.find(|(label, _)| *label == "Size")?;
    number::<u64>(size)?.checked_mul(1024)
}
