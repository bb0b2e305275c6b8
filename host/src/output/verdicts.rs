//! Whether a build runs, as lines for people.

use std::collections::BTreeMap;

use whichgpu_core::{Check, GpuCheck, text};

use super::terminal::Terminal;
use crate::fleet::some_of;

/// Like `render`, with a line that repeats said once.
pub fn render_folded(check: &Check, terminal: Terminal) -> String {
    let text = render(check);
    let lines: Vec<&str> = text.lines().collect();
    let folded = lines.chunk_by(|one, other| one == other).map(|run| match run {
        [line] => format!("{line}\n"),
        _ => format!("{} × {}\n", run.len(), run[0]),
    });
    terminal.wrap(&folded.collect::<String>())
}

/// A line for each GPU; for a fleet, one for each verdict, which names every machine that fails.
pub fn render(check: &Check) -> String {
    let mut groups: Vec<(&GpuCheck, Vec<&str>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for gpu in &check.gpus {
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

    let (mut lines, mut last_parts) = (Vec::new(), Vec::new());
    for (gpu, mut machines) in groups {
        machines.dedup();
        lines.push(match machines.as_slice() {
            [] => line(gpu),
            _ if gpu.verdict.runs == Some(true) => format!("{}: {}", some_of(&machines), line(gpu)),
            _ => format!("{}: {}", machines.join(", "), line(gpu)),
        });
        // Eight like GPUs would repeat a wheel's members eight times.
        if parts(gpu) != last_parts {
            last_parts = parts(gpu);
            lines.extend(last_parts.iter().cloned());
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn line(gpu: &GpuCheck) -> String {
    let arch = gpu.arch.as_ref().map_or("unknown", |arch| arch.as_str());
    let is_excused = !gpu.required && gpu.verdict.runs != Some(true);
    let excuse = if is_excused { " It is integrated or out of reach, and counts only with --all." } else { "" };
    format!("{arch}: {}{excuse}", gpu.verdict)
}

fn parts(gpu: &GpuCheck) -> Vec<String> {
    gpu.parts.iter().map(|part| format!("  {}: {}", text::clean(&part.name), part.verdict)).collect()
}
