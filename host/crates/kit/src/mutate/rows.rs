//! Sets fields in formats that have a line for each record: CSV, and `label=value` pairs side by side.

use fastrand::Rng;

const DELIMITERS: [&str; 4] = [", ", ",", ";", "\t"];

/// Sets the fields in one line of pairs. Returns false if there is no such line.
pub fn set_pairs(lines: &mut [String], fields: &[(&str, String)], random: &mut Rng) -> bool {
    let candidates = lines.iter_mut().filter(|line| line.trim().contains(' ') && line.split(' ').any(is_a_pair));
    let Some(line) = random.choice(Vec::from_iter(candidates)) else { return false };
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

fn is_a_pair(token: &str) -> bool {
    matches!(token.find('='), Some(1..))
}

/// The delimiter, and the number of the first line that has as many cells as the next.
pub fn header(lines: &[impl AsRef<str>]) -> Option<(&'static str, usize)> {
    for delimiter in DELIMITERS {
        for (number, [line, next]) in lines.array_windows().enumerate() {
            let count = line.as_ref().matches(delimiter).count();
            if count > 0 && !line.as_ref().contains(": ") && count == next.as_ref().matches(delimiter).count() {
                return Some((delimiter, number));
            }
        }
    }
    None
}

/// Sets the fields in every row of a table. Returns false if there is no table.
pub fn set_columns(lines: &mut [String], fields: &[(&str, String)]) -> bool {
    let Some((delimiter, header)) = header(lines) else { return false };
    let mut names = Vec::from_iter(lines[header].split(delimiter));
    let width = names.len();
    let mut new_cells = Vec::new();
    for (label, value) in fields {
        if !label.contains(delimiter) && !value.contains(delimiter) {
            let column = names.iter().position(|name| name.trim() == *label).unwrap_or(names.len());
            set_cell(&mut names, column, label);
            new_cells.push((column, value));
        }
    }
    lines[header] = names.join(delimiter);
    for line in lines[header + 1..].iter_mut().take_while(|line| line.split(delimiter).count() == width) {
        let mut cells = Vec::from_iter(line.split(delimiter));
        for &(column, value) in &new_cells {
            set_cell(&mut cells, column, value);
        }
        *line = cells.join(delimiter);
    }
    true
}

fn set_cell<'a>(cells: &mut Vec<&'a str>, column: usize, text: &'a str) {
    cells.resize(cells.len().max(column + 1), "");
    cells[column] = text;
}
