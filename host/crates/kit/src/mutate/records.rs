//! Repeats, drops, moves and borrows records. A record runs from a line to the next one like it.

use std::ops::Range;

use fastrand::Rng;

const MOST_COPIES: usize = 300;
const WIDEST_NUMBER: usize = 8;

pub fn change(lines: &mut Vec<String>, donor: &[String], random: &mut Rng) {
    let record = pick(lines, random);
    match random.u8(..6) {
        0 => drop(lines.drain(record)),
        1 => {
            let moved: Vec<String> = lines.drain(record).collect();
            let here = pick(lines, random).end;
            lines.splice(here..here, moved);
        }
        2 => drop(lines.splice(record.end..record.end, donor[pick(donor, random)].to_vec())),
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
    let is_alike = |line: &String| shape(line).eq(shape(&lines[start]));
    let length = lines[start + 1..].iter().position(is_alike);
    start..length.map_or(lines.len(), |length| start + 1 + length)
}

/// How a line starts, whatever its number.
fn shape(line: &str) -> impl Iterator<Item = char> {
    line.trim_start().chars().take_while(|c| !matches!(c, ' ' | ':' | '=' | ',')).filter(|c| !c.is_ascii_digit())
}

/// With the heading's first number raised, since a parser may drop a record whose number it has seen.
fn renumbered(record: &[String], raise: usize) -> Vec<String> {
    let mut copy = record.to_vec();
    let Some(heading) = copy.first_mut() else { return copy };
    let start = heading.find(|c: char| c.is_ascii_digit()).unwrap_or(heading.len());
    let digits = heading[start..].bytes().take_while(u8::is_ascii_digit).count();
    if let Ok(number) = heading[start..start + digits].parse::<u16>() {
        heading.replace_range(
            start..start + digits,
            &format!("{:0width$}", usize::from(number) + raise, width = digits.min(WIDEST_NUMBER)),
        );
    }
    copy
}
