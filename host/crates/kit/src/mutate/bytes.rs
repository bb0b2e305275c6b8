//! Changes a scanned file. Most changes keep its length, since its parts are found by their offsets.

use fastrand::Rng;

use crate::guide::Guide;

/// Sizes and offsets at the edges of what parsers expect. Narrower fields take their low bytes.
const NUMBERS: [u64; 12] =
    [0, 1, 8, 64, 0xff, 0x7fff, 0x1_0000, 0x7fff_ffff, 0x8000_0000, 1 << 32, u64::MAX >> 1, u64::MAX];
const LONGEST_RUN: usize = 64;

/// `donor` is another input, from which runs of bytes are borrowed.
pub fn change(bytes: &mut Vec<u8>, donor: &[u8], guide: &Guide, random: &mut Rng) {
    let here = random.usize(..=bytes.len());
    let borrowed = &donor[random.usize(..=donor.len())..];
    let borrowed = &borrowed[..random.usize(..=LONGEST_RUN).min(borrowed.len())];
    match random.u8(..16) {
        0 => bytes.truncate(here),
        1 => _ = bytes.splice(here..(here + random.usize(..=LONGEST_RUN)).min(bytes.len()), borrowed.to_vec()),
        2 => overwrite(bytes, here, borrowed),
        3 => overwrite(bytes, here, guide.word(random).as_bytes()),
        4..7 if here < bytes.len() => bytes[here] ^= 1 << random.u8(..8),
        4..7 => {}
        7..10 => satisfy_comparison(bytes, guide, random),
        _ => {
            let plausible = random.u64(..=bytes.len() as u64);
            let number = if random.bool() { plausible } else { NUMBERS[random.usize(..NUMBERS.len())] };
            let width = 1 << random.u8(..4);
            overwrite(bytes, here - here % width, &number.to_le_bytes()[..width]);
        }
    }
}

/// Takes a run of `donor` at its own offset, where two variants of one file keep the same field.
pub fn combine(bytes: &mut [u8], donor: &[u8], random: &mut Rng) {
    let differences = (0..bytes.len().min(donor.len())).filter(|&offset| bytes[offset] != donor[offset]);
    if let Some(here) = random.choice(Vec::from_iter(differences)) {
        overwrite(bytes, here, &donor[here..donor.len().min(here + random.usize(1..=8))]);
    }
}

/// Where `bytes` hold a value that the module compared, writes what it compared it with.
pub fn satisfy_comparison(bytes: &mut [u8], guide: &Guide, random: &mut Rng) {
    let Some((had, wanted)) = guide.comparison(random) else { return };
    let width = bytes_needed(had).max(bytes_needed(wanted)).next_power_of_two();
    let (mut had, mut wanted) = (had.to_le_bytes()[..width].to_vec(), wanted.to_le_bytes()[..width].to_vec());
    // Code that sorts texts compares them as big-endian numbers.
    if random.u8(..3) == 0 {
        had.reverse();
        wanted.reverse();
    }
    let mut places = Vec::new();
    for (place, window) in bytes.windows(width).enumerate() {
        if window == had {
            places.push(place);
        }
    }
    if let Some(place) = random.choice(places) {
        overwrite(bytes, place, &wanted);
    }
}

fn bytes_needed(number: i64) -> usize {
    8 - (if number < 0 { !number } else { number }).leading_zeros() as usize / 8
}

fn overwrite(bytes: &mut [u8], offset: usize, with: &[u8]) {
    let length = with.len().min(bytes.len() - offset);
    bytes[offset..offset + length].copy_from_slice(&with[..length]);
}
