//! Finds the numbers and other tokens of a text.

use std::ops::Range;

/// The place and the value of each decimal number, and of each hexadecimal one with its `0x`.
pub fn numbers(text: &str) -> Vec<(Range<usize>, i128)> {
    let mut places = Vec::new();
    for word in runs(text, |c| c.is_ascii_alphanumeric()) {
        if text[word.clone()].starts_with("0x") {
            places.push(word);
            continue;
        }
        for digits in runs(&text[word.clone()], |c| c.is_ascii_digit()) {
            places.push(word.start + digits.start..word.start + digits.end);
        }
    }
    places.into_iter().filter_map(|place| Some((place.clone(), parse_number(&text[place])?))).collect()
}

pub fn parse_number(text: &str) -> Option<i128> {
    let number =
        if let Some(digits) = text.strip_prefix("0x") { u64::from_str_radix(digits, 16) } else { text.parse() };
    number.ok().map(i128::from)
}

/// The places of the longest stretches of characters that all belong.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        match runs.last_mut() {
            _ if !belongs(character) => {}
            Some(run) if run.end == start => run.end = end,
            _ => runs.push(start..end),
        }
    }
    runs
}
