//! `rocminfo`: a section for each agent, and `*** Done ***` at the end.

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, amd, number, sections};

whichgpu_probe::export!(parse);

/// Most telling first.
const COMPLAINTS: [&str; 5] =
    ["ROCk module is NOT", "Unable to open /dev/kfd", "is invalid", "Call returned HSA_", "hsa api call failure"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let agents = sections(&evidence.stdout, is_agent_heading).map(|agent| Fields::from_lines(agent, ':'));
    // `Name` also appears on CPUs, NPUs and ISA entries; only the device type marks a GPU.
    let findings = Findings::collect(agents.filter_map(|agent| match agent.get("Device Type")? {
        "CPU" | "DSP" | "AIE" => None,
        "GPU" => Some(gpu(&agent)),
        other => Some(Err(Failure::new("unsupported", format!("an agent of the unknown device type `{other}`")))),
    }))?;
    // The exit status can be 0 after a failure; only this line proves success.
    let done = evidence.stdout.contains("*** Done ***");
    if findings.gpus.is_empty() && !(done && evidence.stdout.contains("Device Type")) {
        let refusal = evidence.refusal("rocminfo", &COMPLAINTS);
        if refusal.message.contains("Permission denied") {
            return Err(refusal.with_hint("join the `render` and `video` groups"));
        }
        if refusal.kind == "tool-error" || !evidence.stdout.contains("HSA System Attributes") {
            return Err(refusal);
        }
        return Err(Failure::truncated());
    }
    findings.cut_short_if(!done)
}

fn is_agent_heading(line: &str) -> bool {
    line.strip_prefix("Agent ").and_then(number::<u32>).is_some()
}

fn gpu(agent: &Fields) -> Result<Gpu, Failure> {
    amd::check_vendor(agent.get("Vendor Name"))?;
    let name = agent.get("Name");
    // The first ISA repeats the name with its features; a second one is the generic target.
    let isa = agent.iter().find_map(|(_, value)| value.strip_prefix("amdgcn-amd-amdhsa--"));
    let target_id = isa.filter(|isa| name.is_none_or(|name| isa.starts_with(name))).or(name);
    Ok(Gpu {
        name: agent.text("Marketing Name"),
        // 0 is the host bridge's address: WSL prints it for want of a real one.
        pci: agent.number("BDFID").filter(|&location| location != 0).map(|location| amd::pci_address(None, location)),
        device_id: agent.number("Chip ID").filter(|&id| id != 0),
        uuid: agent.text("Uuid").filter(|uuid| uuid != "GPU-XX"),
        revision: agent.number("ASIC Revision"),
        kind: (agent.get("Memory Properties") == Some("APU")).then(|| Gpu::kind(true)),
        compute_units: agent.number("Compute Unit"),
        wavefront: agent.number("Wavefront Size"),
        memory_bytes: vram_bytes(agent),
        rank: agent.number("Node"),
        node: agent.number("Node"),
        ..Gpu::amd(target_id)
    })
}

/// The other pools repeat the same memory.
fn vram_bytes(agent: &Fields) -> Option<u64> {
    let mut from_pool =
        agent.iter().skip_while(|(_, value)| !(value.starts_with("GLOBAL") && value.contains("COARSE GRAINED")));
    let (_, size) = from_pool.find(|(label, _)| *label == "Size")?;
    number::<u64>(size)?.checked_mul(1024)
}
