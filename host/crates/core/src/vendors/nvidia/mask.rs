//! `CUDA_VISIBLE_DEVICES`, as libcuda reads it: a list of numbers or of UUIDs, which a bad entry ends.

use super::mig::may_hide_slices;
use crate::vendors::selection::{Device, Selection, only_match};

const UUID_DIGITS: usize = 32;

/// What one entry names.
enum Named {
    Gpu(usize),
    /// A slice of the GPU at this position.
    Slice(usize),
    Nothing,
    Undecidable,
}

pub fn cuda(value: &str, devices: &[Device]) -> Selection {
    let entries: Vec<&str> = value.split(',').collect();
    // The first entry fixes the kind.
    let takes_uuids = value.starts_with("GPU-") || value.starts_with("MIG-");
    let mut chosen = Vec::new();
    for (number, entry) in entries.iter().enumerate() {
        match if takes_uuids { by_uuid(entry, devices) } else { by_index(entry, devices) } {
            Named::Nothing => break,
            Named::Undecidable => return Selection::Undecidable,
            Named::Gpu(position) | Named::Slice(position) if !chosen.contains(&position) => chosen.push(position),
            Named::Slice(_) if !entries[..number].contains(entry) => {}
            // A repeat makes CUDA fail to start.
            Named::Gpu(_) | Named::Slice(_) => return Selection::Chosen(Vec::new()),
        }
    }
    Selection::Chosen(chosen)
}

/// C's `strtoul` into 32 bits: blanks and a sign may come first, and `1gpu2` is 1.
fn by_index(entry: &str, devices: &[Device]) -> Named {
    let signed = entry.trim_ascii_start();
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let digits = unsigned.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let Ok(size) = digits.parse::<u64>() else { return Named::Nothing };
    let number = if signed.starts_with('-') { size.wrapping_neg() } else { size };
    let position = number as u32 as usize;
    if position < devices.len() { Named::Gpu(position) } else { Named::Nothing }
}

fn by_uuid(entry: &str, devices: &[Device]) -> Named {
    // The older name of a slice holds its GPU's UUID.
    if let Some(rest) = entry.strip_prefix("MIG-GPU-") {
        return match gpu_with(rest.split('/').next().unwrap_or_default(), devices) {
            Named::Gpu(position) if may_have_slices(&devices[position]) => Named::Slice(position),
            Named::Gpu(_) => Named::Nothing,
            other => other,
        };
    }
    if let Some(start) = entry.strip_prefix("GPU-") {
        return gpu_with(start, devices);
    }
    let Some(start) = entry.strip_prefix("MIG-") else { return Named::Nothing };
    let Some(wanted) = digits_of(start) else { return Named::Nothing };
    let owner = only_match(devices, |device| device.mig_slices.iter().any(|slice| begins_with(slice, &wanted)));
    if let Some(position) = owner {
        return Named::Slice(position);
    }
    // This prefix also goes before a GPU's own UUID.
    let own = gpu_with(start, devices);
    let may_be_a_slice = devices.iter().any(|device| device.mig_slices.is_empty() && may_hide_slices(device));
    match own {
        Named::Gpu(_) => own,
        _ if may_be_a_slice && devices.len() == 1 => Named::Slice(0),
        _ if may_be_a_slice => Named::Undecidable,
        _ => own,
    }
}

fn may_have_slices(device: &Device) -> bool {
    !device.mig_slices.is_empty() || may_hide_slices(device)
}

fn gpu_with(start: &str, devices: &[Device]) -> Named {
    let Some(wanted) = digits_of(start) else { return Named::Nothing };
    if devices.iter().any(|device| device.uuid.is_none()) {
        return Named::Undecidable;
    }
    only_match(devices, |device| begins_with(device.uuid.unwrap_or(""), &wanted)).map_or(Named::Nothing, Named::Gpu)
}

/// Dashes and case do not count, nor does anything after a whole UUID.
fn digits_of(text: &str) -> Option<String> {
    let digits: String = text.to_ascii_lowercase().replace('-', "").chars().take(UUID_DIGITS).collect();
    if !digits.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit()) { Some(digits) } else { None }
}

/// The UUID's prefix is optional, since a Jetson's has none.
fn begins_with(uuid: &str, wanted: &str) -> bool {
    let bare = uuid.strip_prefix("GPU-").or(uuid.strip_prefix("MIG-")).unwrap_or(uuid);
    digits_of(bare).is_some_and(|digits| digits.starts_with(wanted))
}
