//! `[level_zero:gpu][level_zero:0] PLATFORM, NAME VERSION [DRIVER]`, in 2023 `[ext_oneapi_level_zero:gpu:0] …`.

use std::collections::BTreeMap;

use whichgpu_probe::{Fields, counts_from, preamble};

use crate::device::Device;
use crate::{Listing, grouped};

const TYPES: [&str; 6] = ["gpu", "cpu", "acc", "fpga", "host", "unknown"];
const BACK_ENDS: [&str; 6] = ["level_zero", "opencl", "cuda", "hip", "native_cpu", "ext_oneapi_level_zero"];

struct Line<'a> {
    back_end: &'a str,
    is_gpu: bool,
    /// Within the back end. Filtered output has none.
    number: Option<u32>,
    description: &'a str,
}

pub fn read(text: &str) -> Option<Listing<'_>> {
    let lines: Vec<Line> = text.lines().filter_map(line).collect();
    if lines.is_empty() {
        return None;
    }
    let mut listing = Listing { cut_short: ends_in_a_tag(text), ..Listing::default() };
    let mut seen = BTreeMap::new();
    for line in &lines {
        if let Some(earlier) = line.number.and_then(|number| seen.insert((line.back_end, number), line.description)) {
            listing.several_outputs |= earlier != line.description;
            continue;
        }
        let device = device(line.description);
        listing.cut_short |= device.is_none();
        if let Some(device) = device
            && line.is_gpu
        {
            listing.gpus.push(device);
        }
    }
    let is_whole = |lines: &Vec<&Line>| counts_from(0, lines.iter().filter_map(|line| line.number));
    listing.headless = starts_mid_line(text) || !grouped(&lines, |line| line.back_end).iter().all(is_whole);
    Some(listing)
}

fn line(text: &str) -> Option<Line<'_>> {
    let text = text.trim_ascii();
    let (tags, description) = text.split_once(' ').unwrap_or((text, ""));
    let mut parts = tags.strip_prefix('[')?.split([':', '[', ']']);
    let back_end = parts.next()?;
    let kind = parts.next().filter(|kind| TYPES.contains(kind))?;
    let number = parts.find_map(|part| part.parse().ok());
    Some(Line { back_end, is_gpu: kind == "gpu", number, description: description.trim_ascii() })
}

/// None for a line that is cut.
fn device(description: &str) -> Option<Device<'_>> {
    let (platform, rest) = description.split_once(", ")?;
    // A name can end in brackets too: `Intel(R) Graphics [0xe211]`.
    let (rest, driver) = rest.strip_suffix(']')?.rsplit_once('[').filter(|(_, driver)| !driver.starts_with("0x"))?;
    let (platform, rest) = (platform.trim_ascii(), rest.trim_ascii());
    let (name, version) = rest.split_at(rest.find(" OpenCL ").or(rest.rfind(' '))?);
    Some(Device {
        platform,
        name: name.trim_ascii(),
        version: version.trim_ascii(),
        driver,
        details: Fields::default(),
    })
}

/// Whether the end of another device's line, with its driver, stands above the first.
fn starts_mid_line(text: &str) -> bool {
    let above = preamble(text, |text| line(text).is_some()).lines().next_back().unwrap_or_default();
    let driver = above.trim_ascii_end().strip_suffix(']').and_then(|rest| rest.rsplit(['[', ' ']).next());
    driver.is_some_and(|driver| driver.starts_with(|c: char| c.is_ascii_digit()) && driver.contains('.'))
}

/// Whether the last line stops before its device's type. A prompt can start with a bracket too.
fn ends_in_a_tag(text: &str) -> bool {
    let last_line = text.trim_ascii_end().lines().next_back().unwrap_or_default().trim_ascii();
    let Some(tag) = last_line.strip_prefix('[').filter(|tag| !tag.contains(']')) else { return false };
    BACK_ENDS.iter().any(|back_end| back_end.starts_with(tag) || tag.starts_with(back_end))
}
