//! CSV as tools print it: among prompts and warnings, and sometimes several tables in a row.

use crate::{Fields, sections};

pub struct Table {
    pub rows: Vec<Fields<'static>>,
    /// One of the rows lacks some columns.
    pub cut_short: bool,
}

/// The rows below each header whose first column is `first_column`, or None if there is no such
/// header. `is_row` tells a row from other text by its first cell.
pub fn table(text: &str, first_column: &str, is_row: impl Fn(&str) -> bool) -> Option<Table> {
    let is_header = |line: &str| line.split_once(',').is_some_and(|(first, _)| first.trim_matches('"') == first_column);
    let mut found = None;
    for section in sections(text, is_header) {
        let table = found.get_or_insert(Table { rows: Vec::new(), cut_short: false });
        let mut reader = csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(section.as_bytes());
        let header = reader.headers().ok()?.clone();
        for row in reader.records().flatten().filter(|row| row.get(0).is_some_and(&is_row)) {
            table.cut_short |= row.len() < header.len();
            table.rows.push(header.iter().zip(&row).map(|(label, cell)| (label.to_owned(), cell.to_owned())).collect());
        }
    }
    found
}
