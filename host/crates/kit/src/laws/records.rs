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
    /// Each record's lines, without the blank ones between records.
    pub lines: Vec<Range<usize>>,
    /// Where else the last one may end: its last line may be an end mark, and what follows may be its own.
    pub other_ends: Vec<usize>,
}

/// A run of lines with no blank one among them.
struct Block {
    lines: Range<usize>,
    first_word: String,
    labels: BTreeSet<String>,
}

pub fn find(lines: &[&str]) -> Records {
    let mut blocks = Vec::from_iter(blocks(lines).into_iter().take(MOST_BLOCKS).map(|range| Block::new(range, lines)));
    // A record must not cross a heading such as `Disabled devices`, so only what stands above the first counts.
    blocks.truncate((1..blocks.len()).find(|&position| is_a_heading(&blocks, position, lines)).unwrap_or(blocks.len()));
    // The first block that has a like one below it is the model for how a record starts.
    let first = (0..blocks.len()).find(|&position| blocks[position].count_like(&blocks[position + 1..]) > 0);
    let Some(first) = first else { return Records::default() };
    let model = &blocks[first];
    let last = blocks.iter().rposition(|block| model.is_like(block)).unwrap_or(first);

    let mut records = vec![model.lines.clone()];
    for (position, block) in blocks.iter().enumerate().skip(first + 1) {
        match records.last_mut() {
            // The last record has only such further blocks as an earlier one has too.
            _ if position > last && block.count_like(&blocks[first..last]) == 0 => break,
            Some(record) if !model.is_like(block) => record.end = block.lines.end,
            _ => records.push(block.lines.clone()),
        }
    }
    // A heading can stand directly above the first record.
    let usual = first_word(lines[records[1].start]);
    records[0].start = records[0].clone().find(|&line| first_word(lines[line]) == usual).unwrap_or(records[0].start);
    Records { other_ends: other_ends(&records, lines), lines: records }
}

fn other_ends(records: &[Range<usize>], lines: &[&str]) -> Vec<usize> {
    let last = &records[records.len() - 1];
    let earlier_words = BTreeSet::from_iter(lines[records[0].start..last.start].iter().copied().map(first_word));
    let mut ends = Vec::from_iter((last.start + 1..last.end).rev().take(MOST_DOUBTFUL_BLOCKS));
    ends.retain(|&end| !earlier_words.contains(&first_word(lines[end])));
    for block in blocks(&lines[last.end..]).iter().take(MOST_DOUBTFUL_BLOCKS) {
        ends.push(last.end + block.end);
    }
    ends
}

/// A heading follows a record, starts with a new word, has no value, and stands alone or directly above a record.
fn is_a_heading(blocks: &[Block], position: usize, lines: &[&str]) -> bool {
    let (block, earlier) = (&blocks[position], &blocks[..position]);
    let earlier_words = BTreeSet::from_iter(earlier.iter().map(|other| &other.first_word));
    let own_lines = &lines[block.lines.clone()];
    !earlier_words.contains(&block.first_word)
        && !own_lines[0].trim().trim_end_matches(':').contains([':', '='])
        && (own_lines.len() == 1 || earlier_words.contains(&first_word(own_lines[1])))
        && earlier.iter().any(|other| other.count_like(blocks) > 1)
}

fn first_word(line: &str) -> String {
    without_digits(line.trim().split([' ', '\t', ':', '=']).next().unwrap_or_default())
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

/// The runs of lines that have no blank one among them.
pub fn blocks(lines: &[&str]) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        match blocks.last_mut() {
            _ if line.trim().is_empty() => {}
            Some(block) if block.end == number => block.end += 1,
            _ => blocks.push(number..number + 1),
        }
    }
    blocks
}

impl Block {
    fn new(range: Range<usize>, lines: &[&str]) -> Self {
        let mut labels = BTreeSet::new();
        for line in &lines[range.clone()] {
            let (label, _) = line.trim().split_once([':', '=']).or(line.trim().split_once(' ')).unwrap_or_default();
            if label.contains(char::is_alphabetic) {
                labels.insert(without_digits(label.trim_end()));
            }
        }
        Self { first_word: first_word(lines[range.start]), lines: range, labels }
    }

    fn count_like(&self, others: &[Self]) -> usize {
        others.iter().filter(|other| self.is_like(other)).count()
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self.labels.intersection(&other.labels).count();
        let (fewer, more) = (self.labels.len().min(other.labels.len()), self.labels.len().max(other.labels.len()));
        // A rule of dashes opens banners and records alike, and "GPU count: 2" opens as "GPU 0" does.
        let opens_alike = self.first_word == other.first_word && self.first_word.contains(char::is_alphabetic);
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
