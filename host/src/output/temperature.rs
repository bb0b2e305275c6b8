//! One sample of every GPU's sensors, as a table.

use whichgpu_core::temperatures::Sample;

use super::columns::{cell, columns};

pub fn render(sample: &Sample) -> String {
    let mut rows = vec![["INDEX", "VENDOR", "PCI", "TEMPERATURE"].map(String::from)];
    for gpu in &sample.gpus {
        let sensors: Vec<String> =
            gpu.temperatures.iter().map(|(sensor, celsius)| format!("{sensor} {celsius:.1} °C")).collect();
        let sensors = match sensors.as_slice() {
            [] if gpu.asleep => "asleep".into(),
            [] => "not available".into(),
            _ => sensors.join(", "),
        };
        rows.push([cell(gpu.index), gpu.vendor.to_string(), cell(gpu.pci), sensors]);
    }
    columns(rows)
}
