//! Changes any text by its lines, tokens, numbers and bytes.

use std::ops::Range;

use fastrand::Rng;

use super::values;
use crate::hints::Hints;

pub fn ends_a_line(c: char) -> bool {
    c == '\n'
}

pub fn ends_a_token(c: char) -> bool {
    c.is_whitespace() || ",:=\"<>()[]|".contains(c)
}

/// A piece runs up to and includes a character for which `ends_piece` holds.
pub fn rearrange(text: &str, donor: &str, ends_piece: fn(char) -> bool, random: &mut Rng) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(ends_piece).collect();
    let borrowed = random.choice(donor.split_inclusive(ends_piece).collect::<Vec<_>>()).unwrap_or_default();
    if pieces.is_empty() {
        return borrowed.into();
    }
    let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    match random.u8(..8) {
        0 | 1 => drop(pieces.remove(here)),
        2 => pieces.insert(there, pieces[here]),
        3 => pieces.swap(here, there),
        4 => pieces.truncate(here),
        _ => pieces.insert(here + usize::from(random.bool()), borrowed),
    }
    pieces.concat()
}

/// Replaces a token, or adds one or a `label=value` beside it.
pub fn set_token(text: &mut String, hints: &Hints, random: &mut Rng) {
    let token = random.choice(runs(text, |c| !ends_a_token(c))).unwrap_or(0..0);
    let old = &text[token.clone()];
    let value = values::value(old, hints, random);
    let separator = text[token.end..].chars().next().filter(|&c| c != '\n' && random.bool()).unwrap_or(' ');
    let new = match random.u8(..6) {
        0 | 1 => format!("{old}{separator}{value}"),
        2 => format!("{old}{separator}{}={value}", hints.word(random)),
        _ => value,
    };
    text.replace_range(token, &new);
}

pub fn set_number(text: &mut String, hints: &Hints, random: &mut Rng) {
    let numbers = numbers(text);
    // Where the very number was compared, there is no need to guess.
    for _ in 0..random.u8(..8) {
        let Some((had, wanted)) = hints.comparison(random) else { break };
        let same = numbers.iter().filter(|range| values::read(&text[(*range).clone()]) == Some(had.into()));
        if let Some(range) = random.choice(same.collect::<Vec<_>>()) {
            let new = wanted.wrapping_add([0, 0, 1, -1][random.usize(..4)]);
            let spelt = if text[range.clone()].starts_with("0x") { format!("{new:#x}") } else { new.to_string() };
            return text.replace_range(range.clone(), &spelt);
        }
    }
    if let Some(range) = random.choice(numbers) {
        let new = values::number_like(&text[range.clone()], hints, random);
        text.replace_range(range, &new);
    }
}

pub fn change_byte(mut bytes: Vec<u8>, hints: &Hints, random: &mut Rng) -> Vec<u8> {
    let here = random.usize(..=bytes.len());
    match random.u8(..8) {
        0 if here < bytes.len() => bytes[here] ^= 1 << random.u8(..8),
        1 if here < bytes.len() => drop(bytes.remove(here)),
        2 => bytes.truncate(here),
        3 => bytes.insert(here, random.u8(..)),
        4 => drop(bytes.splice(here..here, values::oddity(random).bytes())),
        _ => super::bytes::satisfy_comparison(&mut bytes, hints, random),
    }
    bytes
}

/// Decimal ones, and hexadecimal ones with their `0x`.
fn numbers(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for word in runs(text, |c| c.is_ascii_alphanumeric()) {
        if text[word.clone()].starts_with("0x") {
            found.push(word);
        } else {
            let digits = runs(&text[word.clone()], |c| c.is_ascii_digit());
            found.extend(digits.into_iter().map(|run| word.start + run.start..word.start + run.end));
        }
    }
    found
}

fn runs(text: &str, belongs: impl Fn(char) -> bool) -> Vec<Range<usize>> {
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
