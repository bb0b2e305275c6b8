//! Short ways to write down GPUs, steps and traces in the stages' tests.

use super::observations::Observations;
use crate::catalog::Catalog;
use crate::model::{
    Attempt, Cause, CauseKind, DeviceId, Findings, Kind, MergedGpu, Os, Outcome, ProbedGpu, Request, Role, Step,
    System, Vendor,
};
use crate::variables::Variables;

/// A vendor, then any of: an address, a device id, a UUID, a kind, `rank=N`, `node=N`, `declared`,
/// `denied`, `driverless`, `passthrough`, a fact such as `host:device`, and an architecture.
/// For example `amd gfx942 0000:05:00.0 0x74a1`.
pub fn probed_gpu(description: &str) -> ProbedGpu {
    let mut words = description.split(' ');
    let mut gpu = ProbedGpu::new(words.next().unwrap().parse().unwrap());
    for word in words {
        match (word, word.split_once('=')) {
            (_, Some(("rank", number))) => gpu.rank = number.parse().ok(),
            (_, Some(("node", number))) => gpu.node = number.parse().ok(),
            (_, Some((key, value))) => drop(gpu.extra.insert(key.into(), value.into())),
            ("declared", _) => gpu.declared = true,
            ("denied", _) => gpu.unreachable = Some(Cause::new(CauseKind::Denied, word)),
            ("driverless", _) => gpu.unreachable = Some(Cause::new(CauseKind::NoDriver, word)),
            ("passthrough", _) => gpu.unreachable = Some(Cause::new(CauseKind::Passthrough, word)),
            ("discrete" | "integrated", _) => gpu.kind = Kind::parse(word),
            _ if word.starts_with("host:") => drop(gpu.extra.insert(word.into(), String::new())),
            _ if word.contains(':') => gpu.pci = Some(word.parse().unwrap()),
            _ if word.starts_with("0x") => gpu.device_id = Some(DeviceId(u16::from_str_radix(&word[2..], 16).unwrap())),
            _ if word.starts_with("GPU-") => gpu.uuid = Some(word.into()),
            _ => gpu.arch = Some(word.parse().unwrap()),
        }
    }
    gpu
}

pub fn merged_gpu(description: &str) -> MergedGpu {
    MergedGpu::new(&probed_gpu(description), "test")
}

pub fn merged_gpus(descriptions: &[&str]) -> Vec<MergedGpu> {
    descriptions.iter().copied().map(merged_gpu).collect()
}

pub fn labels(gpus: &[MergedGpu]) -> Vec<String> {
    gpus.iter().map(MergedGpu::label).collect()
}

pub fn vendors(names: &[&str]) -> Vec<Vendor> {
    names.iter().map(|name| name.parse().unwrap()).collect()
}

pub fn step(name: &str, role: Role, meant_for: &[&str]) -> Step {
    Step { name: name.into(), role, vendors: vendors(meant_for), ..Step::default() }
}

pub fn tool(name: &str, meant_for: &[&str]) -> Step {
    Step { command: vec![name.into()], ..step(name, Role::Detect, meant_for) }
}

pub fn found<'a>(step: &'a Step, gpus: &[&str]) -> Attempt<'a> {
    let gpus = gpus.iter().copied().map(probed_gpu).collect();
    Attempt::new(step, Outcome::Found(Findings { gpus, ..Findings::default() }))
}

/// Like `found`, with a warning.
pub fn found_part<'a>(step: &'a Step, gpus: &[&str]) -> Attempt<'a> {
    let gpus = gpus.iter().copied().map(probed_gpu).collect();
    Attempt::new(step, Outcome::Found(Findings { gpus, warnings: vec!["cut short".into()], ..Findings::default() }))
}

pub fn absent(step: &Step) -> Attempt<'_> {
    Attempt::new(step, Outcome::Absent("absent".into()))
}

pub fn observed<'a>(catalog: &'a Catalog, trace: impl IntoIterator<Item = Attempt<'a>>) -> Observations<'a> {
    let mut seen = Observations::new(catalog, &[], &Request::default());
    trace.into_iter().for_each(|attempt| seen.add(attempt));
    seen
}

pub fn failed<'a>(step: &'a Step, kind: CauseKind, message: &str) -> Attempt<'a> {
    Attempt::new(step, Outcome::Failed(Cause::new(kind, message)))
}

pub fn variables(assignments: &[(&str, &str)]) -> Variables {
    assignments.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

pub fn on_linux(variables: &Variables) -> System<'_> {
    System { os: Os::Linux, variables }
}
