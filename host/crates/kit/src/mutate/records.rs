//! Repeats, drops, moves and borrows records. A record runs from a line to the next one like it.

use std::ops::Range;

use fastrand::Rng;

use super::tokens;

const MOST_COPIES: usize = 300;
const WIDEST_NUMBER: usize = 8;

pub fn change(lines: &mut Vec<String>, donor: &[String], random: &mut Rng) {
    let record = pick(lines, random);
    match random.u8(..6) {
        0 => _ = lines.drain(record),
        1 => {
            let moved: Vec<String> = lines.drain(record).collect();
            let here = pick(lines, random).end;
            lines.splice(here..here, moved);
        }
        2 => _ = lines.splice(record.end..record.end, donor[pick(donor, random)].to_vec()),
        _ => {
            let most = if random.u8(..8) == 0 { MOST_COPIES } else { 3 };
            let (count, step) = (random.usize(1..=most), random.usize(0..=1));
            let copies = Vec::from_iter((1..=count).flat_map(|copy| renumbered(&lines[record.clone()], copy * step)));
            lines.splice(record.end..record.end, copies);
        }
    }
}

fn pick(lines: &[String], random: &mut Rng) -> Range<usize> {
    if lines.is_empty() {
        return 0..0;
    }
    let start = if random.u8(..4) == 0 { 0 } else { random.usize(..lines.len()) };
    start..(start + 1..lines.len()).find(|&next| shape(&lines[next]).eq(shape(&lines[start]))).unwrap_or(lines.len())
}

/// A line's first word without its digits.
fn shape(line: &str) -> impl Iterator<Item = char> {
    let word = line.trim_start().split([' ', ':', '=', ',']).next().unwrap_or_default();
    word.chars().filter(|c| !c.is_ascii_digit())
}

/// Raises the first number in the record's heading, since a parser may drop a record whose number it has seen.
fn renumbered(record: &[String], raise: usize) -> Vec<String> {
    let mut copy = record.to_vec();
    let Some(heading) = copy.first_mut() else { return copy };
    if let Some(place) = tokens::runs(heading, |c| c.is_ascii_digit()).first()
        && let Ok(number) = heading[place.clone()].parse::<u16>()
    {
        let (raised, width) = (usize::from(number) + raise, place.len().min(WIDEST_NUMBER));
        heading.replace_range(place.clone(), &format!("{raised:0width$}"));
    }
    copy
}
