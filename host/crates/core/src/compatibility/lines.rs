//! Whether a build runs, as lines for people.

use std::collections::BTreeMap;
use std::fmt;

use super::check::{Check, GpuCheck};
use crate::text;

impl fmt::Display for Check {
    /// A line for each GPU. A fleet has one for each verdict, which names every machine that fails.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_parts = String::new();
        for (gpu, mut machines) in grouped(&self.gpus) {
            machines.dedup();
            match machines.as_slice() {
                [] => {}
                _ if gpu.verdict.runs == Some(true) => write!(formatter, "{}: ", text::some_of(&machines))?,
                _ => write!(formatter, "{}: ", machines.join(", "))?,
            }
            writeln!(formatter, "{}", line(gpu))?;
            // Eight like GPUs would repeat a wheel's members eight times.
            if parts(gpu) != last_parts {
                last_parts = parts(gpu);
                formatter.write_str(&last_parts)?;
            }
        }
        Ok(())
    }
}

/// Each GPU of an unnamed machine alone, and those of named machines together where they get the same lines.
fn grouped(gpus: &[GpuCheck]) -> Vec<(&GpuCheck, Vec<&str>)> {
    let mut groups: Vec<(&GpuCheck, Vec<&str>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for gpu in gpus {
        let Some(machine) = &gpu.machine else {
            groups.push((gpu, Vec::new()));
            continue;
        };
        let position = *positions.entry((line(gpu), parts(gpu))).or_insert(groups.len());
        if position == groups.len() {
            groups.push((gpu, Vec::new()));
        }
        groups[position].1.push(machine);
    }
    groups
}

fn line(gpu: &GpuCheck) -> String {
    let arch = gpu.arch.as_ref().map_or("unknown", |arch| arch.as_str());
    let is_excused = !gpu.required && gpu.verdict.runs != Some(true);
    let excuse = if is_excused { " It is integrated or out of reach, and counts only with --all." } else { "" };
    format!("{arch}: {}{excuse}", gpu.verdict)
}

fn parts(gpu: &GpuCheck) -> String {
    gpu.parts.iter().map(|part| format!("  {}: {}\n", text::clean(&part.name), part.verdict)).collect()
}
