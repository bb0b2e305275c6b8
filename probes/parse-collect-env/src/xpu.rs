//! The lists that a build for Intel's GPUs adds.

use whichgpu_probe::{Findings, Gpu, Numbered, number};

use crate::{Report, numbered};

/// Those that the runtime found, or else those that are installed.
pub fn findings(report: &Report) -> Findings {
    let mut gpus = Numbered::default();
    for (number, gpu) in report.0.iter().filter_map(|line| detected(line)) {
        gpus.add(number.into(), gpu);
    }
    if gpus.is_empty() { Findings::new(installed(report)) } else { gpus.findings() }
}

fn installed(report: &Report) -> Vec<Gpu> {
    let Some((value, below)) = report.find("Intel GPU models").or(report.find("Intel GPU models onboard")) else {
        return Vec::new();
    };
    let lines = [value].into_iter().filter(|value| !value.is_empty()).chain(below.iter().copied());
    // vLLM numbers them, and PyTorch gives each a bullet.
    let names = lines.map_while(|line| numbered(line).map(|(_, name)| name).or(line.strip_prefix("* ")));
    names.map(|name| Gpu { name: Some(name.into()), ..Gpu::new("intel") }).collect()
}

/// `* [0] _XpuDeviceProperties(name='…', type='gpu', device_id=0xE211, total_memory=24480MB, …)`
fn detected(line: &str) -> Option<(u8, Gpu)> {
    let (before, properties) = line.split_once("DeviceProperties(")?;
    let property = |label: &str, end: char| Some(properties.split_once(label)?.1.split_once(end)?.0);
    let name = property("name='", '\'').filter(|name| name.contains("Intel") && before.contains("] _"))?;
    let mebibytes = property("total_memory=", 'M').and_then(number::<u32>);
    let index = before.rsplit_once('[')?.1.split_once(']')?.0.parse().ok()?;
    let gpu = Gpu {
        name: Some(name.into()),
        device_id: property("device_id=", ',').and_then(number),
        memory_bytes: mebibytes.map(|mebibytes| u64::from(mebibytes) << 20),
        driver: property("driver_version='", '\'').map(String::from),
        ..Gpu::new("intel")
    };
    Some((index, gpu))
}
