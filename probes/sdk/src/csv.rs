//! CSV as tools print it and spreadsheets save it again: among prompts and warnings, and sometimes
//! several tables in a row.

use std::io::{Cursor, SeekFrom};

use crate::{Fields, sections};

const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// One for each delimiter. Making a reader costs as much as reading hundreds of lines.
type Readers<'a> = [Option<csv::Reader<Cursor<&'a str>>>; DELIMITERS.len()];

pub struct Table {
    pub rows: Vec<Fields<'static>>,
    /// One of the rows lacks some columns.
    pub cut_short: bool,
}

/// A header and every line below it, whether a row or not. Cells are trimmed.
pub struct Sheet {
    pub header: Vec<String>,
    /// None has more cells than the header: the last takes the rest, as tools leave commas unquoted.
    pub lines: Vec<Vec<String>>,
}

/// The rows below each header that has `first_column`, or None if there is no such header. `is_row` tells
/// a row from other text by its cell in that column. A spreadsheet may have moved it, or changed its case.
pub fn table(text: &str, first_column: &str, is_row: impl Fn(&str) -> bool) -> Option<Table> {
    let mut found = None;
    for sheet in sheets(text, |names| names.len() > 1 && position(names, first_column).is_some()) {
        let column = position(&sheet.header, first_column).unwrap_or(0);
        let table = found.get_or_insert(Table { rows: Vec::new(), cut_short: false });
        for row in sheet.lines {
            if column < row.len() && is_row(&row[column]) {
                table.cut_short |= row.len() < sheet.header.len();
                table.rows.push(sheet.header.iter().cloned().zip(row).collect());
            }
        }
    }
    found
}

fn position(names: &[impl AsRef<str>], wanted: &str) -> Option<usize> {
    names.iter().position(|name| name.as_ref().eq_ignore_ascii_case(wanted))
}

/// A sheet for each line whose cells satisfy `is_header`.
pub fn sheets(text: &str, is_header: impl Fn(&[&str]) -> bool) -> Vec<Sheet> {
    let mut readers = Readers::default();
    sections(text, |line| is_header(&names(line))).filter_map(|text| sheet(text, &mut readers)).collect()
}

fn names(header: &str) -> Vec<&str> {
    header.split(DELIMITERS[which_delimiter(header)]).map(|name| name.trim_matches([' ', '"'])).collect()
}

/// Its position in `DELIMITERS`.
fn which_delimiter(header: &str) -> usize {
    DELIMITERS.iter().position(|&delimiter| header.contains(delimiter)).unwrap_or(0)
}

fn sheet<'a>(text: &'a str, readers: &mut Readers<'a>) -> Option<Sheet> {
    let which = which_delimiter(text.lines().next()?);
    let delimiter = DELIMITERS[which];
    let reader = readers[which].get_or_insert_with(|| {
        let mut builder = csv::ReaderBuilder::new();
        builder.flexible(true).has_headers(false).delimiter(delimiter as u8).from_reader(Cursor::new(""))
    });
    *reader.get_mut() = Cursor::new(text);
    reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).ok()?;
    let mut records = reader.records().flatten();
    let header = cells(&records.next()?, delimiter, usize::MAX);
    let mut lines = Vec::new();
    for record in records {
        let cells = cells(&record, delimiter, header.len());
        if !cells.iter().all(String::is_empty) {
            lines.push(cells);
        }
    }
    Some(Sheet { header, lines })
}

fn cells(record: &csv::StringRecord, delimiter: char, most: usize) -> Vec<String> {
    // A spreadsheet that expects another delimiter takes the whole line for one cell, and quotes it.
    let mut cells: Vec<&str> =
        if record.len() == 1 { record[0].split(delimiter).collect() } else { record.iter().collect() };
    let rest;
    if cells.len() > most {
        rest = cells.split_off(most - 1).join(&delimiter.to_string());
        cells.push(rest.trim_end_matches(delimiter));
    }
    // After `, ` a quotation mark is part of the cell to the reader.
    cells.into_iter().map(|cell| cell.trim().trim_matches('"').trim().into()).collect()
}
