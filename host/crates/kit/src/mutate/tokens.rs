//! Where a text's numbers and other tokens lie.

use std::ops::Range;

use super::values;

/// Decimal ones, and hexadecimal ones with their `0x`.
pub fn numbers(text: &str) -> Vec<(Range<usize>, i128)> {
    let mut places = Vec::new();
    for word in runs(text, |c| c.is_ascii_alphanumeric()) {
        if text[word.clone()].starts_with("0x") {
            places.push(word);
        } else {
            let digits = runs(&text[word.clone()], |c| c.is_ascii_digit());
            places.extend(digits.into_iter().map(|run| word.start + run.start..word.start + run.end));
        }
    }
    places.into_iter().filter_map(|place| Some((place.clone(), values::read(&text[place])?))).collect()
}

pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (start, character) in text.char_indices().filter(|&(_, c)| belongs(c)) {
        let end = start + character.len_utf8();
        match runs.last_mut() {
            Some(run) if run.end == start => run.end = end,
            _ => runs.push(start..end),
        }
    }
    runs
}
