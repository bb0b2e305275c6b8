//! Chooses one change to a text.

use fastrand::Rng;
use whichgpu_core::text;

use super::{bytes, fields, json, pieces, records};
use crate::guide::Guide;

/// `donor` is another input's text, from which records, lines and tokens are borrowed.
pub fn change(text: &str, donor: &str, guide: &Guide, random: &mut Rng) -> String {
    if text.trim_start().starts_with(['{', '['])
        && random.u8(..3) > 0
        && let Some(document) = json::change(text, guide, random)
    {
        return text::normalize(document.as_bytes());
    }
    let changed = match random.u8(..42) {
        0..8 => by_lines(text, |lines| fields::set_tested_field(lines, guide, random)),
        8..13 => by_lines(text, |lines| fields::set(lines, guide, random)),
        13..18 => by_lines(text, |lines| fields::add(lines, guide, random)),
        18..21 => by_lines(text, |lines| fields::add_many(lines, guide, random)),
        21 => by_lines(text, |lines| fields::rename(lines, guide, random)),
        22 => by_lines(text, |lines| fields::add_column(lines, guide, random)),
        23..25 => by_lines(text, |lines| records::change(lines, &lines_of(donor), random)),
        25..28 => in_place(text, |text| pieces::set_number(text, guide, random)),
        28..31 => in_place(text, |text| pieces::set_token(text, guide, random)),
        31..34 => with_a_comparison_satisfied(text, guide, random),
        34..37 => pieces::rearrange(text, donor, pieces::ends_a_line, random).into(),
        37 => pieces::rearrange(text, donor, pieces::ends_a_token, random).into(),
        38..40 => by_lines(text, |lines| pieces::lengthen_line(lines, guide, random)),
        _ => pieces::change_byte(text.into(), random),
    };
    // As the host would deliver it, so that a saved case fails in the same way.
    text::normalize(&changed)
}

/// `text` with the fields of `donor`.
pub fn combine(text: &str, donor: &str, random: &mut Rng) -> String {
    if text.is_empty() || donor.is_empty() {
        return text.into();
    }
    let as_lines = |random: &mut Rng| by_lines(text, |lines| fields::merge_donor(lines, donor, random));
    text::normalize(&json::merge_donor(text, donor, random).map_or_else(|| as_lines(random), String::into_bytes))
}

pub fn with_fields(text: &str, fields: &[(&str, String)], random: &mut Rng) -> String {
    let as_lines = |random: &mut Rng| by_lines(text, |lines| fields::set_or_add(lines, fields, random));
    text::normalize(&json::insert(text, fields, random).map_or_else(|| as_lines(random), String::into_bytes))
}

fn lines_of(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

fn by_lines(text: &str, change: impl FnOnce(&mut Vec<String>)) -> Vec<u8> {
    let mut lines = lines_of(text);
    change(&mut lines);
    (lines.join("\n") + "\n").into()
}

fn with_a_comparison_satisfied(text: &str, guide: &Guide, random: &mut Rng) -> Vec<u8> {
    let mut changed = text.as_bytes().to_vec();
    // Most comparisons are of lengths and addresses, which the text does not hold.
    for _ in 0..8 {
        bytes::satisfy_comparison(&mut changed, guide, random);
        if changed != text.as_bytes() {
            break;
        }
    }
    changed
}

fn in_place(text: &str, change: impl FnOnce(&mut String)) -> Vec<u8> {
    let mut text = text.to_owned();
    change(&mut text);
    text.into()
}
