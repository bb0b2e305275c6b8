//! Makes an input small enough to read, or cheap enough to fuzz.

use std::collections::BTreeMap;

use whichgpu_core::model::Evidence;

use crate::mutate::evidence::texts;
use crate::mutate::rows;

#[derive(Clone, Copy)]
pub struct Budget {
    pub tries: usize,
    /// Whether to drop single characters too, and not only whole lines.
    pub within_lines: bool,
}

/// Drops files and the like, then lines, then characters, then columns, as long as the input stays interesting.
pub fn shrink(mut evidence: Evidence, budget: Budget, mut is_interesting: impl FnMut(&Evidence) -> bool) -> Evidence {
    let mut tries = budget.tries;
    drop_entries(&mut evidence, |evidence| &mut evidence.files, &mut tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.links, &mut tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.devices, &mut tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.env, &mut tries, &mut is_interesting);
    if evidence.status.is_some() && is_interesting(&Evidence { status: None, ..evidence.clone() }) {
        evidence.status = None;
    }
    let passes: &[bool] = if budget.within_lines { &[false, true] } else { &[false] };
    for &by_character in passes {
        // The last text comes first, because emptying a stream takes it off the list.
        for position in (0..texts(&mut evidence).len()).rev() {
            let text = texts(&mut evidence)[position].clone();
            let pieces = text.split_inclusive(|c| by_character || c == '\n').collect();
            let kept = drop_runs(pieces, &mut tries, |kept| is_interesting(&with_text(&evidence, position, kept)));
            evidence = with_text(&evidence, position, &kept);
        }
    }
    drop_columns(evidence, &mut tries, is_interesting)
}

/// Narrows a table in the tool's output, if there is one.
fn drop_columns(evidence: Evidence, tries: &mut usize, mut is_interesting: impl FnMut(&Evidence) -> bool) -> Evidence {
    let lines = Vec::from_iter(evidence.stdout.split('\n'));
    let Some((delimiter, header)) = rows::header(&lines) else { return evidence };
    let width = lines[header].split(delimiter).count();
    // One column would no longer show that it is a table.
    let kept = drop_runs((0..width).collect(), tries, |kept| {
        kept.len() > 1 && is_interesting(&with_columns(&evidence, delimiter, width, kept))
    });
    with_columns(&evidence, delimiter, width, &kept)
}

fn with_text(evidence: &Evidence, position: usize, pieces: &[&str]) -> Evidence {
    let mut changed = evidence.clone();
    *texts(&mut changed)[position] = pieces.concat();
    changed
}

/// Keeps only `columns` in those lines of stdout that have `width` cells.
fn with_columns(evidence: &Evidence, delimiter: &str, width: usize, columns: &[usize]) -> Evidence {
    let mut lines = Vec::new();
    for line in evidence.stdout.split('\n') {
        let mut cells = Vec::from_iter(line.split(delimiter));
        if cells.len() == width {
            cells = columns.iter().map(|&column| cells[column]).collect();
        }
        lines.push(cells.join(delimiter));
    }
    Evidence { stdout: lines.join("\n"), ..evidence.clone() }
}

fn drop_entries<T: Clone>(
    evidence: &mut Evidence,
    table: fn(&mut Evidence) -> &mut BTreeMap<String, T>,
    tries: &mut usize,
    mut is_interesting: impl FnMut(&Evidence) -> bool,
) {
    let entries = Vec::from_iter(std::mem::take(table(evidence)));
    let kept = drop_runs(entries, tries, |entries| {
        *table(evidence) = entries.iter().cloned().collect();
        is_interesting(evidence)
    });
    *table(evidence) = kept.into_iter().collect();
}

/// Tries to do without ever shorter runs of `items`, and counts `tries` down.
pub fn drop_runs<T: Clone>(mut items: Vec<T>, tries: &mut usize, mut suffices: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut length = items.len();
    while length > 0 {
        let mut start = 0;
        while start < items.len() && *tries > 0 {
            *tries -= 1;
            let without = [&items[..start], &items[(start + length).min(items.len())..]].concat();
            if suffices(&without) {
                items = without;
            } else {
                start += length;
            }
        }
        length = if length == 1 { 0 } else { length.div_ceil(2).min(items.len()) };
    }
    items
}
