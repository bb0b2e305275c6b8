//! What each syntax of masks takes and gives.

use crate::model::{Arch, ProbedGpu};

/// What a mask can know a GPU by.
#[derive(Debug, Clone, Default)]
pub struct Device<'a> {
    pub arch: Option<&'a str>,
    pub name: Option<&'a str>,
    pub uuid: Option<&'a str>,
    /// The source would have stated a UUID if there were one.
    pub has_no_uuid: bool,
    pub mig_slices: Vec<&'a str>,
    pub mig_slices_were_listed: bool,
}

#[derive(Debug, PartialEq)]
pub enum Selection {
    /// Positions among the devices, in the order that the runtime will use.
    Chosen(Vec<usize>),
    /// The value names a GPU by something that no source stated.
    Undecidable,
    /// We do not know what the runtime makes of the value.
    NotUnderstood,
}

impl<'a> Device<'a> {
    pub fn of(gpu: &'a ProbedGpu) -> Self {
        Self {
            arch: gpu.arch.as_ref().map(Arch::as_str),
            name: gpu.name.as_deref(),
            uuid: gpu.uuid.as_deref(),
            has_no_uuid: gpu.uuid.is_none() && gpu.node.is_some(),
            mig_slices: gpu.mig_slices(),
            mig_slices_were_listed: gpu.mig_slices_were_listed(),
        }
    }
}

/// The one position at which `fits` holds.
pub fn only_match(devices: &[Device], fits: impl Fn(&Device) -> bool) -> Option<usize> {
    let first = devices.iter().position(&fits)?;
    if devices[first + 1..].iter().any(fits) { None } else { Some(first) }
}

/// C's `strtol` with base 0 into an `int`, which keeps the low 32 bits. None if negative, or not wholly a number.
pub fn c_integer(token: &str) -> Option<usize> {
    let unsigned = token.strip_prefix(['+', '-']).unwrap_or(token).to_ascii_lowercase();
    let (digits, radix) = match unsigned.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (unsigned.as_str(), if unsigned.starts_with('0') { 8 } else { 10 }),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let size = i64::from_str_radix(digits, radix).ok()?;
    let number = if token.starts_with('-') { -size } else { size };
    usize::try_from(number as i32).ok()
}
