//! Changes any text by its lines, tokens, numbers and bytes.

use fastrand::Rng;

use super::{tokens, values};
use crate::guide::Guide;

pub fn ends_a_line(c: char) -> bool {
    c == '\n'
}

pub fn ends_a_token(c: char) -> bool {
    c.is_whitespace() || ",:=\"<>()[]|".contains(c)
}

/// Drops, repeats, swaps or borrows a piece. A piece runs up to and includes a character for which `ends_piece` holds.
pub fn rearrange(text: &str, donor: &str, ends_piece: fn(char) -> bool, random: &mut Rng) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(ends_piece).collect();
    let borrowed = random.choice(donor.split_inclusive(ends_piece).collect::<Vec<_>>()).unwrap_or_default();
    if pieces.is_empty() {
        return borrowed.into();
    }
    let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    match random.u8(..8) {
        0 | 1 => _ = pieces.remove(here),
        2 => pieces.insert(there, pieces[here]),
        3 => pieces.swap(here, there),
        4 => pieces.truncate(here),
        _ => pieces.insert(here + usize::from(random.bool()), borrowed),
    }
    pieces.concat()
}

/// Replaces a token, or adds one or a `label=value` beside it.
pub fn set_token(text: &str, guide: &Guide, random: &mut Rng) -> String {
    let token = random.choice(tokens::runs(text, |c| !ends_a_token(c))).unwrap_or(0..0);
    let old = &text[token.clone()];
    let value = values::value(old, guide, random);
    let separator = match text[token.end..].chars().next() {
        Some(next) if next != '\n' && random.bool() => next,
        _ => ' ',
    };
    let new = match random.u8(..6) {
        0 | 1 => format!("{old}{separator}{value}"),
        2 => format!("{old}{separator}{}={value}", guide.word(random)),
        _ => value,
    };
    [&text[..token.start], &new, &text[token.end..]].concat()
}

pub fn set_number(text: &str, guide: &Guide, random: &mut Rng) -> String {
    let Some((place, _)) = random.choice(tokens::numbers(text)) else { return text.into() };
    [&text[..place.start], &values::number_like(&text[place.clone()], guide, random), &text[place.end..]].concat()
}

/// Code that compares a word letter by letter shows each next letter only once the line is long enough.
pub fn lengthen_line(lines: &mut Vec<String>, guide: &Guide, random: &mut Rng) {
    let letter =
        if let Some((_, wanted @ 0x20..=0x7e)) = guide.comparison(random) { char::from(wanted as u8) } else { 'x' };
    let here = random.usize(..=lines.len());
    match lines.get_mut(here) {
        Some(line) => line.push(letter),
        None => lines.push(letter.into()),
    }
}

pub fn change_byte(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let here = random.usize(..=bytes.len());
    match random.u8(..5) {
        0 if here < bytes.len() => bytes[here] ^= 1 << random.u8(..8),
        1 if here < bytes.len() => _ = bytes.remove(here),
        2 => bytes.truncate(here),
        3 => bytes.insert(here, random.u8(..)),
        _ => _ = bytes.splice(here..here, values::odd_value(random).bytes()),
    }
    bytes
}
