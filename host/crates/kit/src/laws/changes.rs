//! The changes that each law makes to a tool's output.

use std::collections::BTreeSet;
use std::ops::Range;

use super::records::{self, Records};
use crate::case::{Law, Marks};

const ABOVE: [&str; 7] = [
    "$ tool\n",
    "user@host:~$ sudo tool --all\n",
    "(venv) [root@node01 ~]# tool\n",
    "PS C:\\Users\\user> tool.exe\n",
    "WARNING: this interface is deprecated\n",
    "Warning: cannot set the locale, using \"C\"\n\n",
    "tool: /lib/libtinfo.so.6: no version information available (required by tool)\n",
];
const BELOW: [&str; 6] = [
    "$ ",
    "user@host:~$ ",
    "(venv) [root@node01 ~]# \n",
    "\nPS C:\\Users\\user> ",
    "WARNING: this interface is deprecated\n",
    "\nWarning: cannot write the log\n",
];
/// In a long text, only this many lines are cut and this many records are swapped.
const MOST_CUT_LINES: usize = 200;
const MOST_MOVED_RECORDS: usize = 16;

/// A changed text in terms of the original's lines, so that the two can shrink together.
pub struct Change {
    pub law: Law,
    /// It continues the sentence "the case …".
    pub description: String,
    pieces: Vec<Piece>,
    /// The same change if the last record ends elsewhere. It is harmless only with the right end.
    alternatives: Vec<Vec<Piece>>,
}

enum Piece {
    Lines(Range<usize>),
    /// Some bytes of a line.
    Part(usize, Range<usize>),
    Added(&'static str),
}

impl Change {
    /// Each of `lines` includes its line end, or is empty if shrinking has dropped it.
    pub fn apply(&self, lines: &[&str]) -> String {
        join(&self.pieces, lines)
    }

    pub fn alternatives(&self, lines: &[&str]) -> impl Iterator<Item = String> {
        self.alternatives.iter().map(|pieces| join(pieces, lines))
    }

    fn new(law: Law, description: String, pieces: Vec<Piece>) -> Self {
        Self { law, description, pieces, alternatives: Vec::new() }
    }
}

fn join(pieces: &[Piece], lines: &[&str]) -> String {
    let mut text = String::new();
    for piece in pieces {
        let piece = match piece {
            Piece::Lines(range) => &lines[range.clone()].concat(),
            Piece::Part(line, bytes) => lines[*line].get(bytes.clone()).unwrap_or_default(),
            Piece::Added(added) => added,
        };
        if !piece.is_empty() && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += piece;
    }
    text
}

pub fn all(lines: &[&str], marks: Option<Marks>) -> Vec<Change> {
    let mut changes = reorderings(lines);
    for line in ABOVE {
        let pieces = vec![Piece::Added(line), Piece::Lines(0..lines.len())];
        changes.push(Change::new(Law::Surroundings, format!("below {:?}", line.trim()), pieces));
    }
    for line in BELOW {
        let pieces = vec![Piece::Lines(0..lines.len()), Piece::Added(line)];
        changes.push(Change::new(Law::Surroundings, format!("above {:?}", line.trim()), pieces));
    }
    if let Some(marks) = marks {
        changes.extend(cuts(lines, marks));
    }
    changes
}

fn reorderings(lines: &[&str]) -> Vec<Change> {
    let Records { lines: records, other_ends } = records::find(lines);
    let count = records.len();
    let mut orders = Vec::new();
    for second in 1..count.min(MOST_MOVED_RECORDS) {
        for first in 0..second {
            let mut order: Vec<usize> = (0..count).collect();
            order.swap(first, second);
            orders.push((order, format!("with records {} and {} swapped", first + 1, second + 1)));
        }
    }
    if count > 3 {
        orders.push(((0..count).rev().collect(), "with its records reversed".into()));
    }
    let mut changes = Vec::new();
    for (order, description) in orders {
        let mut change = Change::new(Law::Order, description, rearranged(&records, &order, lines.len()));
        let mut records = records.clone();
        for &end in &other_ends {
            records[count - 1].end = end;
            change.alternatives.push(rearranged(&records, &order, lines.len()));
        }
        changes.push(change);
    }
    changes
}

/// What lies between the records stays where it is.
fn rearranged(records: &[Range<usize>], order: &[usize], line_count: usize) -> Vec<Piece> {
    let (mut pieces, mut next_line) = (Vec::new(), 0);
    for (place, &record) in records.iter().zip(order) {
        pieces.extend([Piece::Lines(next_line..place.start), Piece::Lines(records[record].clone())]);
        next_line = place.end;
    }
    pieces.push(Piece::Lines(next_line..line_count));
    pieces
}

/// Cuts the text between lines, in the middle of each, and before its last character.
fn cuts(lines: &[&str], marks: Marks) -> Vec<Change> {
    let mut changes = Vec::new();
    for (number, line) in lines.iter().enumerate().step_by(lines.len().div_ceil(MOST_CUT_LINES).max(1)) {
        let length = line.trim_end().len();
        let (middle, last) = (line.floor_char_boundary(length / 2), line.floor_char_boundary(length.saturating_sub(1)));
        for column in BTreeSet::from([0, middle, last]).into_iter().skip(usize::from(number == 0)) {
            let place = format!("line {}, column {}", number + 1, column + 1);
            if marks != Marks::Start {
                let pieces = vec![Piece::Lines(0..number), Piece::Part(number, 0..column)];
                changes.push(Change::new(Law::Cut, format!("cut off at {place}"), pieces));
            }
            if marks != Marks::End {
                let pieces = vec![Piece::Part(number, column..line.len()), Piece::Lines(number + 1..lines.len())];
                changes.push(Change::new(Law::Cut, format!("without what precedes {place}"), pieces));
            }
        }
    }
    changes
}
