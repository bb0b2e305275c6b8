//! New values for a field: words of the module, and numbers at its limits.

use fastrand::Rng;

use super::tokens;
use crate::guide::Guide;

/// Values that parsers do not expect.
const ODD_VALUES: [&str; 16] = [
    "",
    "0x",
    "1e999",
    "NaN",
    "0.5",
    "N/A",
    "null",
    "gfx",
    "gfx90a:xnack+:",
    "::",
    "\"",
    "[",
    "{",
    "()",
    "é",
    "\u{1f4a5}",
];
const LONGEST_REPEAT: i64 = 300;

pub fn value(old: &str, guide: &Guide, random: &mut Rng) -> String {
    let gap = if random.bool() { " " } else { "" };
    match random.u8(..22) {
        0..7 => number_like(old, guide, random),
        7..13 => guide.word(random).into(),
        13 => [old, gap, guide.word(random)].concat(),
        14 => [guide.word(random), gap, old].concat(),
        15 => [guide.word(random), gap, &number_like(old, guide, random)].concat(),
        16 => [&number_like(old, guide, random), gap, guide.word(random)].concat(),
        17 => [guide.word(random), gap, guide.word(random)].concat(),
        18 | 19 => [old, gap, &number(0, guide, random).to_string()].concat(),
        20 => stretched(old, guide, random),
        _ => odd_value(random).into(),
    }
}

pub fn keyword_or_number(keyword: &str, old: &str, guide: &Guide, random: &mut Rng) -> String {
    match random.u8(..8) {
        0..3 => keyword.into(),
        3..6 => number_like(old, guide, random),
        6 => [keyword, &number(0, guide, random).to_string()].concat(),
        _ => value(old, guide, random),
    }
}

pub fn odd_value(random: &mut Rng) -> &'static str {
    ODD_VALUES[random.usize(..ODD_VALUES.len())]
}

/// Repeats `old` up to a length that the module may care about.
fn stretched(old: &str, guide: &Guide, random: &mut Rng) -> String {
    let length = match guide.comparison(random) {
        Some((_, wanted @ 0..LONGEST_REPEAT)) => wanted,
        _ => random.i64(0..LONGEST_REPEAT),
    };
    let pattern = if old.is_empty() { "a" } else { old };
    pattern.chars().cycle().take((length + random.i64(0..=1)) as usize).collect()
}

/// A new number, mostly spelt as `old` is.
pub fn number_like(old: &str, guide: &Guide, random: &mut Rng) -> String {
    let new = number(tokens::parse_number(old).unwrap_or(0), guide, random);
    match (old.starts_with("0x"), random.u8(..16)) {
        (true, 2..) | (false, 0) if new >= 0 => format!("{new:#x}"),
        (_, 1) if new >= 0 => format!("{new:0width$x}", width = old.len().min(16)),
        _ => new.to_string(),
    }
}

fn number(old: i128, guide: &Guide, random: &mut Rng) -> i128 {
    let off_by = [0, 0, 1, -1][random.usize(..4)];
    match guide.comparison(random) {
        Some((had, wanted)) if random.u8(..3) > 0 => off_by + satisfying(old, had.into(), wanted.into(), random),
        _ => match random.u8(..8) {
            0 | 1 => 0,
            2 => random.i128(-1..=16),
            3 => old + random.i128(-8..=8),
            4 => (random.u64(..) >> random.u32(..64)).into(),
            5 => (1 << random.u32(..=64)) + off_by,
            _ => (1 << [7, 8, 15, 16, 31, 32, 63, 64][random.usize(..8)]) - random.i128(0..=1),
        },
    }
}

/// Guesses what `old` must become for the module to have `wanted` where it had `had`.
/// It may have added to the number, subtracted it or scaled it before comparing.
fn satisfying(old: i128, had: i128, wanted: i128, random: &mut Rng) -> i128 {
    match random.u8(..8) {
        0..3 => wanted,
        3..6 => old + (wanted - had),
        6 if had != 0 => old * wanted / had,
        6 => wanted.rem_euclid(1 << 32),
        _ => old - (wanted - had),
    }
}
