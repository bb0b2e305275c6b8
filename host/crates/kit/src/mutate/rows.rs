//! Sets fields in formats that have a line for each record: CSV, and `label=value` pairs side by side.

use fastrand::Rng;

const DELIMITERS: [&str; 4] = [", ", ",", ";", "\t"];

/// Returns false if `lines` have neither layout.
pub fn set(lines: &mut [String], fields: &[(&str, String)], random: &mut Rng) -> bool {
    set_pairs(lines, fields, random) || set_columns(lines, fields)
}

fn set_pairs(lines: &mut [String], fields: &[(&str, String)], random: &mut Rng) -> bool {
    let is_a_pair = |token: &str| token.split_once('=').is_some_and(|(label, _)| !label.is_empty());
    let has_pairs = |line: &&mut String| line.trim().contains(' ') && line.split(' ').any(is_a_pair);
    let Some(line) = random.choice(lines.iter_mut().filter(has_pairs).collect::<Vec<_>>()) else { return false };
    let mut tokens = Vec::from_iter(line.split(' ').map(String::from));
    for (label, value) in fields {
        let start = format!("{}=", label.trim_end_matches('='));
        match tokens.iter_mut().find(|token| token.starts_with(&start)) {
            Some(token) => *token = start + value,
            None => tokens.push(start + value),
        }
    }
    *line = tokens.join(" ");
    true
}

/// The delimiter, and the first line that has as many cells as the next.
pub fn header(lines: &[impl AsRef<str>]) -> Option<(&'static str, usize)> {
    let header_with = |delimiter: &'static str| {
        let count = |line: &str| line.matches(delimiter).count();
        let is_header = |line: &str, next: &str| !line.contains(": ") && count(line) > 0 && count(line) == count(next);
        Some((delimiter, lines.windows(2).position(|pair| is_header(pair[0].as_ref(), pair[1].as_ref()))?))
    };
    DELIMITERS.into_iter().find_map(header_with)
}

/// In every row.
fn set_columns(lines: &mut [String], fields: &[(&str, String)]) -> bool {
    let Some((delimiter, header)) = header(lines) else { return false };
    let cells = |line: &String| Vec::from_iter(line.split(delimiter).map(String::from));
    let mut table = Vec::from_iter(lines[header..].iter().map(cells));
    let width = table[0].len();
    table.truncate(table.iter().take_while(|row| row.len() == width).count());
    for (label, value) in
        fields.iter().filter(|(label, value)| !label.contains(delimiter) && !value.contains(delimiter))
    {
        let column = table[0].iter().position(|name| name.trim() == *label).unwrap_or(table[0].len());
        for (number, row) in table.iter_mut().enumerate() {
            row.resize(row.len().max(column + 1), String::new());
            row[column] = if number == 0 { (*label).into() } else { value.clone() };
        }
    }
    lines[header..].iter_mut().zip(table).for_each(|(line, row)| *line = row.join(delimiter));
    true
}
