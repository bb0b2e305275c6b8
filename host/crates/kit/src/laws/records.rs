//! Finds the records of a text whose blank lines set them apart. A banner above them and a summary
//! below are no records, and a record may have blank lines of its own.

use std::collections::BTreeSet;
use std::ops::Range;

/// Comparing all blocks with all is quadratic, and a format shows itself early.
const MOST_BLOCKS: usize = 256;

/// Lines without a blank one among them.
struct Block<'a> {
    lines: Range<usize>,
    opening: String,
    labels: BTreeSet<&'a str>,
}

/// By their lines, without the blank ones between them.
pub fn find(lines: &[&str]) -> Vec<Range<usize>> {
    let blocks = blocks(lines);
    let recurs = |(position, block): &(usize, &Block)| blocks[position + 1..].iter().any(|later| block.is_like(later));
    let Some((first, lead)) = blocks.iter().enumerate().find(recurs) else { return Vec::new() };
    let last = blocks.iter().rposition(|block| lead.is_like(block)).unwrap_or(first);
    let belongs = |block: &&Block| blocks[first..last].iter().any(|earlier| earlier.is_like(block));
    let end = last + 1 + blocks[last + 1..].iter().take_while(belongs).count();

    let mut records: Vec<Range<usize>> = Vec::new();
    for block in &blocks[first..end] {
        match records.last_mut() {
            Some(record) if !lead.is_like(block) => record.end = block.lines.end,
            _ => records.push(block.lines.clone()),
        }
    }
    without_attachments(records, lines)
}

/// A heading can stand directly above the first record, and an end mark directly below the last.
fn without_attachments(mut records: Vec<Range<usize>>, lines: &[&str]) -> Vec<Range<usize>> {
    let [first, second, ..] = &mut records[..] else { return records };
    let usual = opening(lines[second.start]);
    first.start = first.clone().find(|&line| opening(lines[line]) == usual).unwrap_or(first.start);

    // It may as well be the record's own line, so that record stays where it is.
    let [earlier @ .., last] = &records[..] else { return records };
    let closing = lines[last.end - 1];
    let is_usual =
        earlier.iter().flat_map(|record| &lines[record.clone()]).any(|line| opening(line) == opening(closing));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_a_field = closing.contains([':', '=']) && indent(closing) >= indent(lines[last.end.saturating_sub(2)]);
    if !is_usual && !is_a_field {
        records.pop();
    }
    records
}

/// The first word, without its digits.
fn opening(line: &str) -> String {
    line.trim().split([' ', '\t', ':', '=']).next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "")
}

fn blocks<'a>(lines: &[&'a str]) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block> = Vec::new();
    for (number, line) in lines.iter().map(|line| line.trim()).enumerate().filter(|(_, line)| !line.is_empty()) {
        let label = line.split_once([':', '=']).or(line.split_once(' ')).map(|(label, _)| label.trim_end());
        let label = label.filter(|label| label.contains(char::is_alphabetic));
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

impl Block<'_> {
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
        find(&lines).into_iter().map(|record| lines[record].join("|")).collect()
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
    fn a_heading_and_an_end_mark_without_a_blank_line_stay_in_place() {
        let text = "Devices|Name: a|Id: 1||Name: b|Id: 2||Name: c|Id: 3|*** Done ***";
        assert_eq!(records(text), ["Name: a|Id: 1", "Name: b|Id: 2"]);
    }

    #[test]
    fn records_need_no_common_heading() {
        assert_eq!(records("Radeon|bus=1|id=2||Instinct|bus=3|id=4"), ["Radeon|bus=1|id=2", "Instinct|bus=3|id=4"]);
    }
}
