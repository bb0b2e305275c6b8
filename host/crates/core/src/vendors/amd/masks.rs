//! ROCr selects first, and HIP then selects among what is left. Each has its own syntax, and in
//! each a bad entry ends the list without an error.

use crate::vendors::selection::{Device, Selection, c_integer, only_match};

/// What ROCr calls a GPU that has no UUID.
const NO_UUID: &str = "GPU-XX";

fn uuids_are_unknown(devices: &[Device]) -> bool {
    devices.iter().any(|device| device.uuid.is_none() && !device.has_no_uuid)
}

pub fn rocr(value: &str, devices: &[Device]) -> Selection {
    let mut chosen = Vec::new();
    for token in value.split_terminator(',').take(devices.len()).map(str::trim_ascii) {
        let position = match token.bytes().next() {
            // The runtime fails to start.
            None => return Selection::Chosen(Vec::new()),
            Some(b'G' | b'g') => {
                let prefix = token.to_ascii_uppercase();
                if !(5..=20).contains(&prefix.len()) || !prefix.starts_with("GPU-") || prefix == NO_UUID {
                    break;
                }
                if uuids_are_unknown(devices) {
                    return Selection::Undecidable;
                }
                only_match(devices, |device| device.uuid.unwrap_or("").to_ascii_uppercase().starts_with(&prefix))
            }
            Some(_) => c_integer(token),
        };
        match position {
            Some(position) if position < devices.len() && !chosen.contains(&position) => chosen.push(position),
            _ => break,
        }
    }
    Selection::Chosen(chosen)
}

fn hip_tokens(value: &str) -> impl Iterator<Item = &str> {
    value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value).split(',')
}

pub fn hip_on_linux(value: &str, devices: &[Device]) -> Selection {
    let mut chosen = Vec::new();
    for token in hip_tokens(value) {
        let position = if !token.contains("GPU-") {
            token.parse::<usize>().ok().filter(|number| number.to_string() == token)
        } else if uuids_are_unknown(devices) {
            return Selection::Undecidable;
        } else {
            devices.iter().position(|device| device.uuid.unwrap_or(NO_UUID).contains(token))
        };
        match position {
            Some(position) if chosen.contains(&position) => {}
            Some(position) if position < devices.len() => chosen.push(position),
            _ => break,
        }
    }
    Selection::Chosen(chosen)
}

/// On Windows the mask only filters, and the GPUs keep their order.
pub fn hip_on_windows(value: &str, devices: &[Device]) -> Selection {
    let mut chosen = std::collections::BTreeSet::new();
    for token in hip_tokens(value).filter(|token| !token.is_empty()) {
        // Windows has ids of its own, which no tool prints.
        if token.contains("GPU-") {
            return Selection::Undecidable;
        }
        match token.parse::<usize>() {
            Ok(position) if position < devices.len() && !token.starts_with('+') => chosen.insert(position),
            _ => break,
        };
    }
    Selection::Chosen(chosen.into_iter().collect())
}
