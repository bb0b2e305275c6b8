//! From the name of a die, with which plain lspci begins a product, to its chip.

use super::table::{CODE_NAMES, parsed};
use crate::model::{Arch, Vendor};
use crate::text::is_digit;

/// By the longest listed name that `text` begins with. Letters may follow it, as in `AD107GLM`, but no digit.
pub fn chip(vendor: &Vendor, text: &str) -> Option<Arch> {
    let text: String = text.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    let (mut longest, mut found) = ("", None);
    for [_, name, chip] in CODE_NAMES.rows_of(vendor) {
        let name = name?;
        if name.len() >= longest.len() && text.starts_with(name) && !text[name.len()..].starts_with(is_digit) {
            (longest, found) = (name, chip);
        }
    }
    parsed(found)
}
