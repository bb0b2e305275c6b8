//! PyTorch's warnings of a GPU that its build has no code for. They name only such GPUs.

use std::collections::BTreeSet;

use whichgpu_probe::{Gpu, nvidia};

/// Each stands between a GPU's name and its capability.
const MARKS: [&str; 3] =
    [" which is of cuda capability ", " which is of compute capability (CC) ", " with CUDA capability sm_"];
/// Where no `Found GPU0` comes before it, a name starts with one of these, or with its line.
const FIRST_WORDS: [&str; 5] = ["NVIDIA ", "GeForce ", "Tesla ", "Quadro ", "TITAN "];
/// An old build for ROCm gave AMD's GPUs a capability too.
const AMDS_WORDS: [&str; 4] = ["AMD", "Radeon", "Instinct", "Vega"];

pub fn gpus(text: &str) -> Vec<Gpu> {
    let (mut gpus, mut seen) = (Vec::new(), BTreeSet::new());
    for mark in MARKS {
        let mut last_end = 0;
        for (position, _) in text.match_indices(mark) {
            let before = text[last_end..position].rsplit('\n').next().unwrap_or_default();
            last_end = position + mark.len();
            let Some((number, gpu)) = gpu(before, &text[last_end..]) else { continue };
            // One GPU often gets two kinds of warning, and each process of a program repeats them.
            if seen.insert((gpu.arch.clone(), number)) {
                seen.insert((gpu.arch.clone(), None));
                gpus.push(gpu);
            }
        }
    }
    gpus
}

/// With its number, if the warning has one.
fn gpu<'a>(before: &'a str, after: &str) -> Option<(Option<&'a str>, Gpu)> {
    let (capability, rest) = after.split_at(after.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let (number, name, arch) = match before.rsplit_once("Found GPU") {
        Some((_, numbered)) if capability.ends_with('.') => {
            let (number, name) = numbered.split_once(' ')?;
            (Some(number), Some(name), nvidia::arch(capability.trim_end_matches('.'))?)
        }
        _ if rest.trim_ascii_start().starts_with("is not compatible") => {
            let start = FIRST_WORDS.iter().filter_map(|word| before.find(word)).min();
            let name = start.map(|start| &before[start..]).or(Some(before.trim_ascii()).filter(|name| is_a_name(name)));
            (None, name, format!("sm_{}", capability.parse::<u16>().ok().filter(|number| (20..1000).contains(number))?))
        }
        _ => return None,
    };
    if AMDS_WORDS.iter().any(|word| name.unwrap_or_default().contains(word)) {
        return None;
    }
    Some((number, Gpu { name: name.map(String::from), arch: Some(arch), ..Gpu::new("nvidia") }))
}

fn is_a_name(text: &str) -> bool {
    (1..40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c))
}
