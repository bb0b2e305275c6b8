//! New values for a field: words of the module, and numbers at its limits.

use fastrand::Rng;

use crate::guide::Guide;

/// What parsers do not expect.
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
        18 | 19 => [old, gap, &number(None, guide, random).to_string()].concat(),
        20 => stretched(old, guide, random),
        _ => odd_value(random).into(),
    }
}

pub fn keyword_or_number(keyword: &str, old: &str, guide: &Guide, random: &mut Rng) -> String {
    match random.u8(..8) {
        0..3 => keyword.into(),
        3..6 => number_like(old, guide, random),
        6 => [keyword, &number(None, guide, random).to_string()].concat(),
        _ => value(old, guide, random),
    }
}

pub fn odd_value(random: &mut Rng) -> &'static str {
    ODD_VALUES[random.usize(..ODD_VALUES.len())]
}

/// Of a length that the module may care about.
fn stretched(old: &str, guide: &Guide, random: &mut Rng) -> String {
    let compared = guide.comparison(random).map(|(_, wanted)| wanted).filter(|n| (0..LONGEST_REPEAT).contains(n));
    let length = compared.unwrap_or_else(|| random.i64(0..LONGEST_REPEAT)) + random.i64(0..=1);
    old.chars().chain(old.is_empty().then_some('a')).cycle().take(length as usize).collect()
}

/// Mostly spelt as `old` is.
pub fn number_like(old: &str, guide: &Guide, random: &mut Rng) -> String {
    let new = number(read(old), guide, random);
    match (old.starts_with("0x"), random.u8(..16)) {
        (true, 2..) | (false, 0) if new >= 0 => format!("{new:#x}"),
        (_, 1) if new >= 0 => format!("{new:0width$x}", width = old.len().min(16)),
        _ => new.to_string(),
    }
}

pub fn read(text: &str) -> Option<i128> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.ok().map(i128::from)
}

pub fn number(old: Option<i128>, guide: &Guide, random: &mut Rng) -> i128 {
    let old = old.unwrap_or(0);
    let beside = [0, 0, 1, -1][random.usize(..4)];
    let Some((had, wanted)) = guide.comparison(random).filter(|_| random.u8(..3) > 0) else {
        return match random.u8(..8) {
            0 | 1 => 0,
            2 => random.i128(-1..=16),
            3 => old + random.i128(-8..=8),
            4 => (random.u64(..) >> random.u32(..64)).into(),
            5 => (1 << random.u32(..=64)) + beside,
            _ => (1 << [7, 8, 15, 16, 31, 32, 63, 64][random.usize(..8)]) - random.i128(0..=1),
        };
    };
    let (had, wanted) = (i128::from(had), i128::from(wanted));
    // The module may have added to the number, subtracted it or scaled it before comparing.
    beside
        + match random.u8(..8) {
            0..3 => wanted,
            3..6 => old + (wanted - had),
            6 if had != 0 => old * wanted / had,
            6 => wanted.rem_euclid(1 << 32),
            _ => old - (wanted - had),
        }
}
