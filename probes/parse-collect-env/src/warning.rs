//! PyTorch's warnings of a GPU that its build has no code for. They name only such GPUs.

use std::collections::BTreeSet;

use whichgpu_probe::{Gpu, nvidia};

/// What stands before and after the word `capability`, between a GPU's name and the number. A warning may have been
/// wrapped at any space.
const MARKS: [(&str, &str); 3] = [("which is of cuda", ""), ("which is of compute", "(CC)"), ("with CUDA", "sm_")];
const CAPABILITY: &str = "capability";
/// Where no `Found GPU0` comes before it, a name starts with one of these, or with its line.
const FIRST_WORDS: [&str; 5] = ["NVIDIA ", "GeForce ", "Tesla ", "Quadro ", "TITAN "];
/// A `Found GPU0` that is further back than this belongs to another sentence.
const MOST_WORDS: usize = 16;
/// An old build for ROCm gave AMD's GPUs a capability too.
const AMDS_WORDS: [&str; 4] = ["AMD", "Radeon", "Instinct", "Vega"];

pub fn gpus(text: &str) -> Vec<Gpu> {
    let (mut gpus, mut seen) = (Vec::new(), BTreeSet::new());
    for (words_before, word_after) in MARKS {
        let mut last_end = 0;
        for (position, _) in text.match_indices(CAPABILITY) {
            let before = without_last_words(&text[last_end..position], words_before);
            last_end = position + CAPABILITY.len();
            let after = text[last_end..].trim_ascii_start().strip_prefix(word_after);
            let (Some(before), Some(after)) = (before, after) else { continue };
            let Some((number, gpu)) = gpu(before, after.trim_ascii_start()) else { continue };
            // One GPU often gets two kinds of warning, and each process of a program repeats them.
            if seen.insert((gpu.arch.clone(), number)) {
                seen.insert((gpu.arch.clone(), None));
                gpus.push(gpu);
            }
        }
    }
    gpus
}

/// None if the text does not end in them.
fn without_last_words<'a>(mut text: &'a str, words: &str) -> Option<&'a str> {
    for word in words.rsplit(' ') {
        text = text.trim_ascii_end().strip_suffix(word)?;
    }
    Some(text.trim_ascii_end())
}

/// With its number, if the warning has one.
fn gpu<'a>(before: &'a str, after: &str) -> Option<(Option<&'a str>, Gpu)> {
    let (capability, rest) = after.split_at(after.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let (number, name, arch) = if capability.ends_with('.') {
        let (number, name) = found_gpu(before)?;
        (Some(number), Some(name), nvidia::arch(capability.trim_end_matches('.'))?)
    } else if rest.split_ascii_whitespace().take(3).eq(["is", "not", "compatible"]) {
        let number = capability.parse::<u16>().ok().filter(|number| (20..1000).contains(number))?;
        (None, last_name(before).map(String::from), format!("sm_{number}"))
    } else {
        return None;
    };
    if AMDS_WORDS.iter().any(|word| name.as_deref().unwrap_or_default().contains(word)) {
        return None;
    }
    Some((number, Gpu { name, arch: Some(arch), ..Gpu::new("nvidia") }))
}

/// The number and the name in `Found GPU0 NVIDIA GeForce RTX 4090 Laptop GPU`, at the end of `text`.
fn found_gpu(text: &str) -> Option<(&str, String)> {
    let mut words = Vec::from_iter(text.split_ascii_whitespace().rev().take(MOST_WORDS));
    words.reverse();
    for (position, pair) in words.windows(2).enumerate().rev() {
        let Some(number) = pair[1].strip_prefix("GPU") else { continue };
        if pair[0].ends_with("Found") && number.parse::<u16>().is_ok() {
            return Some((number, words[position + 2..].join(" ")));
        }
    }
    None
}

/// The name at the end of `text`.
fn last_name(text: &str) -> Option<&str> {
    let line = text.rsplit('\n').next()?;
    if let Some(start) = FIRST_WORDS.iter().filter_map(|word| line.find(word)).min() {
        return Some(&line[start..]);
    }
    Some(line.rsplit("Warning:").next()?.trim_ascii()).filter(|name| is_a_name(name))
}

fn is_a_name(text: &str) -> bool {
    (1..40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c))
}
