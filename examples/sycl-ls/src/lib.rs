//! `sycl-ls`: a line for each device, and with `--verbose` a block for each too. One GPU is usually listed under
//! several platforms, and has no address to tell it by.

mod device;
mod short;
mod verbose;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use whichgpu_probe::{Evidence, Failure, Findings};

use crate::device::Device;

whichgpu_probe::export!(parse);

/// What sycl-ls says if a variable hides devices from it.
const FILTERED: [&str; 2] = ["Output filtered by", "environment variable is set to"];
const NO_GPU: &str = "sycl-ls lists no GPU, but it shows only those whose runtime is installed";

/// The GPUs of one of the two forms.
#[derive(Default)]
struct Listing<'a> {
    gpus: Vec<Device<'a>>,
    headless: bool,
    cut_short: bool,
    several_outputs: bool,
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let listing = match (short::read(text), verbose::read(text)) {
        // The lines come first, so they may be whole where the blocks are not.
        (Some(short), Some(verbose)) if verbose.cut_short && short.gpus.len() >= verbose.gpus.len() => {
            Listing { cut_short: true, ..short }
        }
        (_, Some(listing)) | (Some(listing), None) => listing,
        (None, None) if text.contains("No platforms found - run with") => Listing::default(),
        (None, None) => return Err(evidence.refusal("sycl-ls", &["SYCL Exception"])),
    };

    let mut warnings = Vec::new();
    let mut gpus = Vec::new();
    for of_vendor in grouped(&listing.gpus, |device| device.vendor()) {
        let devices = device::without_further_tiles(each_once(of_vendor, &mut warnings));
        if devices.iter().filter(|device| device.may_be_a_tile()).count() > 1 {
            warnings.push("each tile of a Max 1550 may be listed as a GPU; `sycl-ls --verbose` tells".into());
        }
        gpus.extend(devices.into_iter().map(Device::gpu));
    }
    if FILTERED.iter().any(|words| text.contains(words) || evidence.stderr.contains(words)) {
        warnings.push("a variable has filtered the output, so GPUs may be missing".into());
    }
    let mut findings = Findings::collect(gpus)?;
    findings.warnings.extend(warnings);
    findings
        .several_outputs_if(listing.several_outputs)
        .headless_if(listing.headless)?
        .cut_short_if(listing.cut_short)?
        .never_empty(NO_GPU)
}

/// One vendor's GPUs, as its own back end lists them. A platform with more, such as OpenCL with an old integrated
/// GPU, adds the rest if the names show which those are.
fn each_once<'a>(devices: Vec<&'a Device<'a>>, warnings: &mut Vec<String>) -> Vec<&'a Device<'a>> {
    let mut platforms = grouped(devices, |device| device.platform);
    platforms.sort_by_key(|devices| (!devices.iter().all(|device| device.is_native()), Reverse(devices.len())));
    let mut platforms = platforms.into_iter();
    let mut chosen = platforms.next().unwrap_or_default();
    let Some(longest) = platforms.max_by_key(Vec::len).filter(|longest| longest.len() > chosen.len()) else {
        return chosen;
    };
    let mut unmatched: BTreeMap<&str, usize> = BTreeMap::new();
    for device in &chosen {
        *unmatched.entry(device.name).or_default() += 1;
    }
    let mut further = Vec::new();
    for device in longest {
        match unmatched.get_mut(device.name) {
            Some(count) if *count > 0 => *count -= 1,
            _ => further.push(device),
        }
    }
    if unmatched.values().all(|&count| count == 0) {
        chosen.extend(further);
    } else {
        warnings.push("another platform lists more GPUs under other names, so some may be missing".into());
    }
    chosen
}

/// In the order of each group's first member.
fn grouped<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut positions = BTreeMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cut_verbose_output_never_passes_for_whole_or_adds_a_gpu() {
        let read = |text| whichgpu_probe::read(&Evidence::from_stdout(text), &parse);
        let text = include_str!("../cases/verbose-two-vendors/input.txt");
        let whole = read(text).unwrap().gpus;
        for end in text.find("Platform [").unwrap()..text.find("default_selector").unwrap() {
            let findings = read(&text[..end]).unwrap();
            assert!(!findings.warnings.is_empty(), "{end}");
            assert!(findings.gpus.iter().map(|gpu| &gpu.arch).eq(whole.iter().map(|gpu| &gpu.arch)), "{end}");
        }
    }
}
