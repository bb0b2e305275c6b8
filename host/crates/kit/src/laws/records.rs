//! Finds the records of a text whose blank lines set them apart. A banner above them and a summary
//! below are no records, and a record may have blank lines of its own.

use std::collections::BTreeSet;
use std::ops::Range;

/// Comparing all blocks with all is quadratic, and a format shows itself early.
const MOST_BLOCKS: usize = 256;

/// How many of the blocks below the last record may be its own.
const MOST_DOUBTFUL_BLOCKS: usize = 4;

#[derive(Default)]
pub struct Records {
    /// Without the blank lines between them.
    pub lines: Vec<Range<usize>>,
    /// Where else the last one may end: its last line may be an end mark, and what follows may be its own.
    pub other_ends: Vec<usize>,
}

/// Lines without a blank one among them.
struct Block {
    lines: Range<usize>,
    opening: String,
    labels: BTreeSet<String>,
}

pub fn find(lines: &[&str]) -> Records {
    let blocks = first_section(blocks(lines), lines);
    let recurs = |(position, block): &(usize, &Block)| blocks[position + 1..].iter().any(|later| block.is_like(later));
    let Some((first, lead)) = blocks.iter().enumerate().find(recurs) else { return Records::default() };
    let last = blocks.iter().rposition(|block| lead.is_like(block)).unwrap_or(first);
    let belongs = |block: &&Block| blocks[first..last].iter().any(|earlier| earlier.is_like(block));
    let end = last + 1 + blocks[last + 1..].iter().take_while(belongs).count();

    let mut records = vec![lead.lines.clone()];
    for block in &blocks[first + 1..end] {
        match records.last_mut() {
            Some(record) if !lead.is_like(block) => record.end = block.lines.end,
            _ => records.push(block.lines.clone()),
        }
    }
    // A heading can stand directly above the first record.
    let usual = opening(lines[records[1].start]);
    records[0].start = records[0].clone().find(|&line| opening(lines[line]) == usual).unwrap_or(records[0].start);

    let last = &records[records.len() - 1];
    let shorter = (last.start + 1..last.end).rev().take(MOST_DOUBTFUL_BLOCKS).filter(|&end| {
        let is_like = |line: &&str| opening(line) == opening(lines[end]);
        !lines[records[0].start..last.start].iter().any(is_like)
    });
    let ends_a_block =
        |&end: &usize| !lines[end - 1].trim().is_empty() && lines.get(end).is_none_or(|line| line.trim().is_empty());
    let longer = (last.end + 1..=lines.len()).filter(ends_a_block).take(MOST_DOUBTFUL_BLOCKS);
    Records { other_ends: shorter.chain(longer).collect(), lines: records }
}

/// Up to a heading below the first records, such as `Disabled devices`: a record must not cross one.
fn first_section(mut blocks: Vec<Block>, lines: &[&str]) -> Vec<Block> {
    let is_a_heading = |position: usize| {
        let (block, earlier) = (&blocks[position], &blocks[..position]);
        let has_a_value = |line: &str| line.trim().trim_end_matches(':').contains([':', '=']);
        let is_new = earlier.iter().all(|other| other.opening != block.opening);
        let next = lines[block.lines.clone()].get(1).map(|line| opening(line));
        let heads_a_record = next.is_none_or(|next| earlier.iter().any(|other| other.opening == next));
        let follows_a_record =
            || earlier.iter().any(|other| blocks.iter().filter(|any| other.is_like(any)).count() > 1);
        is_new && heads_a_record && !has_a_value(lines[block.lines.start]) && follows_a_record()
    };
    blocks.truncate((1..blocks.len()).find(|&position| is_a_heading(position)).unwrap_or(blocks.len()));
    blocks
}

/// The first word.
fn opening(line: &str) -> String {
    without_digits(line.trim().split([' ', '\t', ':', '=']).next().unwrap_or_default())
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

fn blocks(lines: &[&str]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for (number, line) in lines.iter().map(|line| line.trim()).enumerate().filter(|(_, line)| !line.is_empty()) {
        let label = line.split_once([':', '=']).or(line.split_once(' ')).map(|(label, _)| label.trim_end());
        let label = label.filter(|label| label.contains(char::is_alphabetic)).map(without_digits);
        match blocks.last_mut() {
            Some(block) if block.lines.end == number => {
                block.lines.end += 1;
                block.labels.extend(label);
            }
            _ => blocks.push(Block {
                lines: number..number + 1,
                opening: opening(line),
                labels: label.into_iter().collect(),
            }),
        }
    }
    blocks.truncate(MOST_BLOCKS);
    blocks
}

impl Block {
    fn is_like(&self, other: &Self) -> bool {
        let shared = self.labels.intersection(&other.labels).count();
        let (fewer, more) = (self.labels.len().min(other.labels.len()), self.labels.len().max(other.labels.len()));
        // A rule of dashes opens banners and records alike, and "GPU count: 2" opens as "GPU 0" does.
        let opens_alike = self.opening == other.opening && self.opening.contains(char::is_alphabetic);
        if opens_alike {
            2 * shared >= fewer && (fewer > 1 || shared > 0 || more == 0)
        } else {
            shared > 0 && 2 * shared >= more
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str) -> Vec<String> {
        let lines: Vec<&str> = text.split('|').collect();
        find(&lines).lines.into_iter().map(|record| lines[record].join("|")).collect()
    }

    #[test]
    fn a_banner_and_a_summary_are_no_records() {
        let text = "tool 1.0|GPU count: 2||GPU 0|a: 1|b: 2|||GPU 1|a: 3||GPU total: 2||done";
        assert_eq!(records(text), ["GPU 0|a: 1|b: 2", "GPU 1|a: 3"]);
        assert_eq!(records("=====|Tool|=====||=====|Name: x||=====|Name: y"), ["=====|Name: x", "=====|Name: y"]);
        assert_eq!(records("one: 1||two: 2"), [""; 0]);
    }

    #[test]
    fn a_record_keeps_its_own_further_blocks() {
        let text = "Card 0||Memory|size: 1||Card 1||Memory|size: 2||end";
        assert_eq!(records(text), ["Card 0||Memory|size: 1", "Card 1||Memory|size: 2"]);
    }

    #[test]
    fn a_heading_stays_in_place_and_the_last_records_end_is_in_doubt() {
        let lines = Vec::from_iter("Devices|Name: a|Id: 1||Name: b|Id: 2|*** Done ***||Board: c".split('|'));
        let Records { lines, other_ends } = find(&lines);
        assert_eq!((lines, other_ends), (vec![1..3, 4..7], vec![6, 9]));
    }

    #[test]
    fn no_record_crosses_a_heading() {
        assert_eq!(records("Active||Name: a||Name: b||Disabled devices||Name: c"), ["Name: a", "Name: b"]);
        assert_eq!(
            records("Active|Name: a|Id: 1||Name: b|Id: 2||Disabled:|Name: c|Id: 3"),
            ["Name: a|Id: 1", "Name: b|Id: 2"]
        );
    }

    #[test]
    fn a_label_may_hold_its_records_number() {
        assert_eq!(records("card0.isa: a|card0.id: 1||card1.isa: b|card1.id: 2").len(), 2);
        assert_eq!(records("Card 0: a||Card 1: b").len(), 2);
    }

    #[test]
    fn records_need_no_common_heading() {
        assert_eq!(records("Radeon|bus=1|id=2||Instinct|bus=3|id=4"), ["Radeon|bus=1|id=2", "Instinct|bus=3|id=4"]);
    }
}
