//! Tables with a frame of ASCII or box-drawing characters.

use super::is_rule;
use crate::{Fields, sections};

const BARS: [char; 4] = ['|', '│', '┃', '║'];
const BOTTOM_LEFT_CORNERS: [char; 6] = ['└', '┗', '╰', '╚', '╘', '╙'];

#[derive(Debug)]
pub struct Bordered<'a> {
    /// The cells by their columns' names. One that spans several lines has `\n` between them.
    pub rows: Vec<Fields<'a>>,
    /// The closing border is missing. In ASCII it can look like the rule between two rows, so a cut just below such
    /// a rule does not show.
    pub cut_short: bool,
}

/// How far a row reaches, and the header too. A table of one row looks the same either way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowEnd {
    /// To the next rule.
    Rule,
    /// To the next rule, or the next line with something in its first cell.
    NextKey,
}

/// A table for each line that satisfies `is_header`, which sees it trimmed. Lines that are no part of the frame, such
/// as warnings, are passed over. A cell that a cut left open is read as far as it goes.
///
/// ```
/// use whichgpu_probe::Fields;
/// use whichgpu_probe::table::{RowEnd, bordered};
///
/// let text = "\
/// +-----+----------------+
/// | GPU | Details        |
/// +-----+----------------+
/// | 0   | Name: Acme One |
/// |     | Bus: 03:00.0   |
/// +-----+----------------+
/// ";
/// let tables = bordered(text, |line| line.contains(" GPU "), RowEnd::NextKey);
/// let row = &tables[0].rows[0];
/// assert_eq!(row.number("GPU"), Some(0));
/// assert_eq!(Fields::from_lines(row.raw("Details").unwrap(), ':').get("Bus"), Some("03:00.0"));
/// assert!(!tables[0].cut_short);
/// ```
pub fn bordered(text: &str, is_header: impl Fn(&str) -> bool, row_end: RowEnd) -> Vec<Bordered<'_>> {
    let sections = sections(text, |line| line.starts_with(BARS) && is_header(line));
    sections.map(|section| table(section, row_end)).collect()
}

/// What stands between each two bars of a line, trimmed, for a layout that [`bordered`] does not fit. A cell that a
/// cut left open is not among them.
///
/// ```
/// let cells: Vec<&str> = whichgpu_probe::table::cells("│ 0 │ Acme One │ 03:0").collect();
/// assert_eq!(cells, ["0", "Acme One"]);
/// ```
pub fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split_inclusive(BARS).skip(1).filter_map(|cell| cell.strip_suffix(BARS)).map(str::trim_ascii)
}

fn table(section: &str, row_end: RowEnd) -> Bordered<'_> {
    let mut lines = section.lines().map(str::trim_ascii);
    let names = split(lines.next().unwrap_or_default(), usize::MAX).unwrap_or_default();
    // The first gathers the header's further lines.
    let mut rows: Vec<Vec<String>> = vec![Vec::new()];
    let mut first_rule = None;
    let (mut follows_rule, mut is_closed) = (false, false);
    for line in lines {
        if is_rule(line) {
            // A rule below the closing border opens another table.
            if is_closed {
                break;
            }
            is_closed = closes(line, first_rule);
            first_rule = first_rule.or(Some(line));
            follows_rule = true;
        } else if let Some(cells) = split(line, names.len()) {
            let has_key = cells.first().is_some_and(|cell| !cell.is_empty());
            match rows.last_mut() {
                Some(row) if !follows_rule && (row_end == RowEnd::Rule || !has_key) => add_line(row, &cells),
                _ => rows.push(cells.into_iter().map(String::from).collect()),
            }
            (follows_rule, is_closed) = (false, false);
        }
    }
    let rows = rows.into_iter().skip(1).map(|cells| names.iter().copied().zip(cells).collect()).collect();
    Bordered { rows, cut_short: !is_closed }
}

/// In ASCII the first rule is the header's, and a shorter one than that is cut.
fn closes(rule: &str, first_rule: Option<&str>) -> bool {
    rule.starts_with(BOTTOM_LEFT_CORNERS)
        || (rule.starts_with('+') && first_rule.is_some_and(|first| rule.len() >= first.len()))
}

/// None for a line outside the frame. The last of `most` cells takes the rest, as a value can hold a bar.
fn split(line: &str, most: usize) -> Option<Vec<&str>> {
    let inside = line.strip_prefix(BARS)?;
    Some(inside.strip_suffix(BARS).unwrap_or(inside).splitn(most, BARS).map(str::trim_ascii).collect())
}

fn add_line(row: &mut Vec<String>, cells: &[&str]) {
    row.resize(row.len().max(cells.len()), String::new());
    for (cell, more) in row.iter_mut().zip(cells) {
        if !cell.is_empty() && !more.is_empty() {
            cell.push('\n');
        }
        cell.push_str(more);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::outline;

    const ASCII: &str = "+----+---+\n| Id | A |\n+----+---+\n| 0  | x |\n|    | y |\n| 1  | - |\n+----+---+";
    const BOXED: &str = "┏━━━━┳━━━┓\n┃ Id ┃ A ┃\n┡━━━━╇━━━┩\n│ 0  │ é │\n├────┼───┤\n│ 1  │ ü │\n└────┴───┘";

    fn read(text: &str, row_end: RowEnd) -> (Vec<String>, bool) {
        let tables = bordered(text, |line| line.contains("Id"), row_end);
        (outline(tables.iter().flat_map(|table| &table.rows)), tables.iter().all(|table| table.cut_short))
    }

    #[test]
    fn a_row_ends_where_the_probe_says() {
        assert_eq!(read(ASCII, RowEnd::NextKey).0, ["Id=0, A=x\ny", "Id=1, A=-"]);
        assert_eq!(read(ASCII, RowEnd::Rule).0, ["Id=0\n1, A=x\ny\n-"]);
        assert_eq!(read(BOXED, RowEnd::Rule).0, ["Id=0, A=é", "Id=1, A=ü"]);
    }

    #[test]
    fn a_header_of_several_lines_is_no_row() {
        assert_eq!(read("| Id | A |\n| Fan | B |\n|===|\n| 0 | x |", RowEnd::Rule).0, ["Id=0, A=x"]);
    }

    #[test]
    fn every_cut_above_the_closing_border_shows() {
        for text in [ASCII, BOXED] {
            assert!(!read(text, RowEnd::NextKey).1);
            let last_cut = text.find('└').unwrap_or(text.len() - 1);
            for piece in (0..=last_cut).filter_map(|end| text.get(..end)) {
                assert!(read(piece, RowEnd::NextKey).1, "{piece}");
            }
        }
    }

    #[test]
    fn ragged_rows_keep_what_they_have() {
        let rows = read("| Id | A |\n| 0 |\n| 1 | x | y |\n| 2 | op", RowEnd::NextKey).0;
        assert_eq!(rows, ["Id=0", "Id=1, A=x | y", "Id=2, A=op"]);
    }

    #[test]
    fn other_text_and_other_tables_are_no_rows() {
        let noisy = ASCII.replace("| 1 ", "warning: a | b\n\n| 1 ");
        let text = format!("$ tool | grep Id\n{noisy}\n\n+---+\n| B |\n+---+\n| z |\n");
        assert_eq!(read(&text, RowEnd::NextKey), read(ASCII, RowEnd::NextKey));
    }
}
