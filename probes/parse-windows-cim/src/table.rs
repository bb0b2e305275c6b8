//! A table or CSV. Wide characters shift its columns, so each value is known by its form.

use std::collections::BTreeSet;

use whichgpu_probe::{Fields, windows};

use crate::adapters::{Adapters, ID, VERSION};

/// The label of a whole row, which holds the adapter's name somewhere.
pub const ROW: &str = "row";
const BUSES: [&str; 6] = ["PCI", "ACPI", "ROOT", "SWD", "USB", "VMBUS"];

pub fn adapters(text: &str) -> Adapters<'_> {
    let is_header = |line: &str| words(line).any(|word| word.eq_ignore_ascii_case(ID));
    let Some(header) = text.lines().position(is_header) else {
        return Adapters::default();
    };
    let mut rows = Vec::new();
    let mut first_table = BTreeSet::new();
    let mut starts_over = false;
    for line in text.lines().skip(header + 1) {
        starts_over |= !rows.is_empty() && is_header(line) && !line.contains('|');
        // Rows with shortened ids can be alike within one table, so only a further table repeats a row.
        if !starts_over {
            first_table.insert(line);
        } else if first_table.contains(line) {
            continue;
        }
        rows.extend(adapter(line));
    }
    let is_prompt = |line: &str| line.contains('>') || line.trim_ascii_end().ends_with('$');
    let unfinished = text.rsplit('\n').next().filter(|line| !line.trim_ascii().is_empty() && !is_prompt(line));
    let lacks_head = text.lines().take(header).any(|line| adapter(line).is_some());
    let lacks_end = unfinished.is_some_and(|line| adapter(line).is_none() && !line.starts_with("```"));
    Adapters { rows, lacks_head, lacks_end, starts_over }
}

fn adapter(row: &str) -> Option<Fields<'_>> {
    let id = words(row).find(|word| BUSES.iter().any(|bus| windows::is_on_bus(word, bus)))?;
    let is_version =
        |word: &&str| word.split('.').count() == 4 && word.split('.').all(|part| part.parse::<u32>().is_ok());
    let version = words(row).find(is_version).map(|version| (VERSION, version));
    Some([(ID, id), (ROW, row)].into_iter().chain(version).collect())
}

/// A semicolon parts cells too, except where wmic has written the `&` of an id as `&amp;`.
fn words(row: &str) -> impl Iterator<Item = &str> {
    let cells = row.split([' ', '\t', ',', '"', '|']);
    cells.flat_map(|cell| cell.splitn(if cell.contains(';') && cell.contains("&amp;") { 1 } else { usize::MAX }, ';'))
}
