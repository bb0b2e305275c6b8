//! The changes that each law makes to a tool's output.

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
/// A long text is cut in this many of its lines, and so many records take their turn at the front.
const MOST_CUT_LINES: usize = 200;
const MOST_MOVED_RECORDS: usize = 16;

/// A changed text in terms of the original's lines, so that the two can shrink together.
pub struct Change {
    pub law: Law,
    /// Continues "the case …".
    pub description: String,
    pieces: Vec<Piece>,
    /// The same change under other readings of the text. It is harmless only under the right one.
    other_readings: Vec<Vec<Piece>>,
}

enum Piece {
    Lines(Range<usize>),
    /// Some bytes of a line.
    Part(usize, Range<usize>),
    Added(&'static str),
}

impl Change {
    /// `lines` have their ends, and one that was dropped is empty.
    pub fn apply(&self, lines: &[&str]) -> String {
        join(&self.pieces, lines)
    }

    pub fn apply_otherwise(&self, lines: &[&str]) -> impl Iterator<Item = String> {
        self.other_readings.iter().map(|pieces| join(pieces, lines))
    }

    fn new(law: Law, description: String, pieces: Vec<Piece>) -> Self {
        Self { law, description, pieces, other_readings: Vec::new() }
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
    changes.extend(surroundings(lines.len()));
    changes.extend(marks.into_iter().flat_map(|marks| cuts(lines, marks)));
    changes
}

fn reorderings(lines: &[&str]) -> Vec<Change> {
    let Records { lines: records, other_ends } = records::find(lines);
    let count = records.len();
    let in_order = |order: Vec<usize>, description: String| {
        let with_end = |&end: &usize| {
            let mut records = records.clone();
            records[count - 1].end = end;
            rearranged(&records, &order, lines.len())
        };
        let change = Change::new(Law::Order, description, rearranged(&records, &order, lines.len()));
        Change { other_readings: other_ends.iter().map(with_end).collect(), ..change }
    };
    let mut changes = Vec::new();
    for second in 1..count.min(MOST_MOVED_RECORDS) {
        for first in 0..second {
            let mut order: Vec<usize> = (0..count).collect();
            order.swap(first, second);
            changes.push(in_order(order, format!("with records {} and {} swapped", first + 1, second + 1)));
        }
    }
    if count > 3 {
        changes.push(in_order((0..count).rev().collect(), "with its records reversed".into()));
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

fn surroundings(line_count: usize) -> impl Iterator<Item = Change> {
    let whole = move || Piece::Lines(0..line_count);
    let above = ABOVE.map(|line| (format!("below {:?}", line.trim()), vec![Piece::Added(line), whole()]));
    let below = BELOW.map(|line| (format!("above {:?}", line.trim()), vec![whole(), Piece::Added(line)]));
    above.into_iter().chain(below).map(|(description, pieces)| Change::new(Law::Surroundings, description, pieces))
}

/// Between lines, in the middle of each, and before its last character.
fn cuts(lines: &[&str], marks: Marks) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |description: String, pieces| changes.push(Change::new(Law::Cut, description, pieces));
    for (number, line) in lines.iter().enumerate().step_by(lines.len().div_ceil(MOST_CUT_LINES).max(1)) {
        let length = line.trim_end().len();
        let mut columns =
            [0, length / 2, length.saturating_sub(1)].map(|column| line.floor_char_boundary(column)).to_vec();
        columns.dedup();
        for column in columns.into_iter().filter(|&column| (number, column) != (0, 0)) {
            let place = format!("line {}, column {}", number + 1, column + 1);
            if marks != Marks::Start {
                add(format!("cut off at {place}"), vec![Piece::Lines(0..number), Piece::Part(number, 0..column)]);
            }
            if marks != Marks::End {
                let pieces = vec![Piece::Part(number, column..line.len()), Piece::Lines(number + 1..lines.len())];
                add(format!("without what precedes {place}"), pieces);
            }
        }
    }
    changes
}
