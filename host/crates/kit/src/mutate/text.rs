//! Chooses one change to a text, and hands it to the module that knows the text's layout.
//!
//! Each result is normalized as the host would deliver it, so that a saved case fails in the same way.

use fastrand::Rng;
use whichgpu_core::text::normalize;

use super::{bytes, fields, json, pieces, records};
use crate::guide::Guide;

/// `donor` is another input's text, from which records, lines and tokens are borrowed.
pub fn change(text: &str, donor: &str, guide: &Guide, random: &mut Rng) -> String {
    if text.trim_start().starts_with(['{', '['])
        && random.u8(..3) > 0
        && let Some(document) = json::change(text, guide, random)
    {
        return normalize(document.as_bytes());
    }
    let mut lines = lines_of(text);
    match random.u8(..42) {
        0..8 => fields::set_tested_field(&mut lines, guide, random),
        8..13 => fields::set(&mut lines, guide, random),
        13..18 => fields::add(&mut lines, guide, random),
        18..21 => fields::add_many(&mut lines, guide, random),
        21 => fields::rename(&mut lines, guide, random),
        22 => fields::add_column(&mut lines, guide, random),
        23..25 => records::change(&mut lines, &lines_of(donor), random),
        25..28 => return normalize(pieces::set_number(text, guide, random).as_bytes()),
        28..31 => return normalize(pieces::set_token(text, guide, random).as_bytes()),
        31..34 => return normalize(&with_a_comparison_satisfied(text, guide, random)),
        34..37 => return normalize(pieces::rearrange(text, donor, pieces::ends_a_line, random).as_bytes()),
        37 => return normalize(pieces::rearrange(text, donor, pieces::ends_a_token, random).as_bytes()),
        38..40 => pieces::lengthen_line(&mut lines, guide, random),
        _ => return normalize(&pieces::change_byte(text.into(), random)),
    }
    joined(&lines)
}

/// Returns `text` with the fields of `donor` merged in.
pub fn combine(text: &str, donor: &str, random: &mut Rng) -> String {
    if text.is_empty() || donor.is_empty() {
        return text.into();
    }
    if let Some(document) = json::merge_donor(text, donor, random) {
        return normalize(document.as_bytes());
    }
    joined(&fields::merge_donor(lines_of(text), donor, random))
}

pub fn with_fields(text: &str, fields: &[(&str, String)], random: &mut Rng) -> String {
    if let Some(document) = json::insert(text, fields, random) {
        return normalize(document.as_bytes());
    }
    let mut lines = lines_of(text);
    fields::set_or_add(&mut lines, fields, random);
    joined(&lines)
}

fn lines_of(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

fn joined(lines: &[String]) -> String {
    normalize((lines.join("\n") + "\n").as_bytes())
}

fn with_a_comparison_satisfied(text: &str, guide: &Guide, random: &mut Rng) -> Vec<u8> {
    let mut changed = text.as_bytes().to_vec();
    // Most comparisons are of lengths and addresses, which the text does not hold, so it takes several tries.
    for _ in 0..8 {
        bytes::satisfy_comparison(&mut changed, guide, random);
        if changed != text.as_bytes() {
            break;
        }
    }
    changed
}
