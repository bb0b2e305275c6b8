//! Tables whose cells stand below the names in a header.

use std::ops::Range;

use super::is_rule;
use crate::Fields;

/// A line below a header. Only the probe can tell a row from a prompt or a warning.
#[derive(Debug)]
pub struct Line<'a> {
    /// All of it, trimmed.
    pub text: &'a str,
    /// Its cells by their columns' names. Those after the last value are left out.
    pub fields: Fields<'a>,
}

/// One word or several in a row.
struct Span {
    bytes: Range<usize>,
    /// In characters.
    place: Range<usize>,
}

/// For each line that satisfies `is_header`, which sees it trimmed, the lines up to the next such line, without
/// blank ones and rules.
///
/// Two spaces part the names of columns, and so does one above a gap in the header's rule. Values may be aligned to
/// the left or the right. A header with tabs or only single spaces has lost its alignment, as in a paste: words are
/// then counted off, or the cells between tabs, and the last column takes the rest.
///
/// ```
/// let text = "\
/// GPU  Product name  Bus
/// ---  ------------  -------
/// 0    Acme One      03:00.0
/// 1                  04:00.0
/// ";
/// let tables = whichgpu_probe::table::aligned(text, |line| line.starts_with("GPU "));
/// let [first, second] = &tables[0][..] else { panic!() };
/// assert_eq!(first.fields.get("Product name"), Some("Acme One"));
/// assert_eq!(second.fields.get("Product name"), None);
/// assert_eq!(second.fields.get("Bus"), Some("04:00.0"));
/// ```
pub fn aligned(text: &str, is_header: impl Fn(&str) -> bool) -> Vec<Vec<Line<'_>>> {
    // `sections` would drop the header's indentation.
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty()).peekable();
    let (mut tables, mut header) = (Vec::new(), None);
    while let Some(line) = lines.next() {
        if is_header(line.trim_ascii()) {
            header = Some(Header::new(line, lines.peek().copied().unwrap_or_default()));
            tables.push(Vec::new());
        } else if let (Some(header), Some(table)) = (&header, tables.last_mut())
            && !is_rule(line)
        {
            table.push(header.read(line));
        }
    }
    tables
}

struct Header<'a> {
    line: &'a str,
    names: Vec<Span>,
    spacing: Spacing,
}

enum Spacing {
    Aligned,
    Tabs,
    SingleSpaces,
}

impl<'a> Header<'a> {
    fn new(line: &'a str, next_line: &str) -> Self {
        let strokes = if is_rule(next_line) { words(next_line) } else { Vec::new() };
        let names = phrases(line, &strokes);
        match names.len() {
            0 | 1 => Self { line, names: words(line), spacing: Spacing::SingleSpaces },
            _ if line.trim_ascii().contains('\t') => Self { line, names, spacing: Spacing::Tabs },
            _ => Self { line, names, spacing: Spacing::Aligned },
        }
    }

    fn read(&self, line: &'a str) -> Line<'a> {
        let phrases = phrases(line, &[]);
        let cells = match self.spacing {
            // Only if it cannot be counted, since a long value or a wide character shifts the rest of its row.
            Spacing::Aligned if phrases.len() != self.names.len() => self.line_up(words(line)),
            Spacing::Aligned | Spacing::Tabs => self.count_off(phrases),
            Spacing::SingleSpaces => self.count_off(words(line)),
        };
        let fields = self.names.iter().zip(cells).map(|(name, cell)| (&self.line[name.bytes.clone()], &line[cell]));
        Line { text: line.trim_ascii(), fields: fields.collect() }
    }

    fn count_off(&self, values: Vec<Span>) -> Vec<Range<usize>> {
        let last_column = self.names.len().saturating_sub(1);
        let mut cells = Vec::new();
        for (column, value) in values.into_iter().enumerate() {
            add_to_cell(&mut cells, column.min(last_column), value);
        }
        cells
    }

    /// A word belongs to the name that covers most of it, or else to the one on its left.
    fn line_up(&self, words: Vec<Span>) -> Vec<Range<usize>> {
        let mut cells = Vec::new();
        let mut leftmost = 0;
        for word in words {
            while self.starts_before(leftmost + 1, word.place.start + 1) {
                leftmost += 1;
            }
            let (mut best, mut column) = (leftmost, leftmost + 1);
            while self.starts_before(column, word.place.end) {
                if overlap(&self.names[column], &word) > overlap(&self.names[best], &word) {
                    best = column;
                }
                column += 1;
            }
            add_to_cell(&mut cells, best, word);
        }
        cells
    }

    fn starts_before(&self, column: usize, place: usize) -> bool {
        column < self.names.len() && self.names[column].place.start < place
    }
}

/// `cells` has the bytes of each column's cell. Pieces come in the order of the line.
fn add_to_cell(cells: &mut Vec<Range<usize>>, column: usize, piece: Span) {
    if let Some(cell) = cells.get_mut(column) {
        cell.end = piece.bytes.end;
    } else {
        cells.resize(column, 0..0);
        cells.push(piece.bytes);
    }
}

fn overlap(one: &Span, other: &Span) -> usize {
    one.place.end.min(other.place.end).saturating_sub(one.place.start.max(other.place.start))
}

fn words(line: &str) -> Vec<Span> {
    let mut words = Vec::new();
    let (mut byte, mut place) = (0, 0);
    for word in line.split([' ', '\t']) {
        let width = word.chars().count();
        if width > 0 {
            words.push(Span { bytes: byte..byte + word.len(), place: place..place + width });
        }
        byte += word.len() + 1;
        place += width + 1;
    }
    words
}

/// Joins the words that have one space between them, unless the second starts where one of a rule's `strokes` does.
fn phrases(line: &str, strokes: &[Span]) -> Vec<Span> {
    let mut phrases: Vec<Span> = Vec::new();
    for word in words(line) {
        let stands_apart = strokes.binary_search_by_key(&word.place.start, |stroke| stroke.place.start).is_ok();
        match phrases.last_mut() {
            Some(phrase) if &line[phrase.bytes.end..word.bytes.start] == " " && !stands_apart => {
                (phrase.bytes.end, phrase.place.end) = (word.bytes.end, word.place.end);
            }
            _ => phrases.push(word),
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::outline;

    fn rows(lines: &[&str]) -> Vec<String> {
        let text = lines.join("\n");
        outline(aligned(&text, |line| line.starts_with("Id")).iter().flatten().map(|line| &line.fields))
    }

    #[test]
    fn a_rule_parts_names_that_one_space_does_not() {
        let table = ["Id Full name Bus", "-- --------- ---", "10 Acme One  3"];
        assert_eq!(rows(&table), ["Id=10, Full name=Acme One, Bus=3"]);
    }

    #[test]
    fn values_may_be_missing_or_aligned_to_the_right() {
        let table = ["  Id  Name        Size", "=========", "1000             65536", "   1  Acme One 1048576", "   2"];
        assert_eq!(rows(&table), ["Id=1000, Name=, Size=65536", "Id=1, Name=Acme One, Size=1048576", "Id=2"]);
    }

    #[test]
    fn long_values_and_wide_characters_stay_in_their_columns() {
        let table = ["Id  Name      Bus", "0   A very long name  3", "1   显示适配  4"];
        assert_eq!(rows(&table), ["Id=0, Name=A very long name, Bus=3", "Id=1, Name=显示适配, Bus=4"]);
    }

    #[test]
    fn cells_are_counted_where_the_alignment_is_lost() {
        assert_eq!(rows(&["Id Bus Name", "1000 3 Acme One"]), ["Id=1000, Bus=3, Name=Acme One"]);
        assert_eq!(rows(&["Id\tFull name\tBus", "1000\tAcme One"]), ["Id=1000, Full name=Acme One"]);
    }

    #[test]
    fn each_header_has_its_own_columns() {
        assert_eq!(rows(&["$ tool", "Id  A", "", "0   x", "Id  B", "1   y"]), ["Id=0, A=x", "Id=1, B=y"]);
    }
}
