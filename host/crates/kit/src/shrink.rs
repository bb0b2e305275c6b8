//! Makes an input small enough to read, or cheap enough to fuzz.

use std::collections::BTreeMap;
use std::ops::Range;

use whichgpu_core::model::evidence::Evidence;

use crate::mutate::evidence::texts;
use crate::mutate::rows;

#[derive(Clone, Copy)]
pub struct Budget {
    pub tries: usize,
    /// Whether to go on within lines.
    pub is_thorough: bool,
}

/// Drops files and the like, then runs of lines, then runs of characters, then columns, as long as `holds` does.
pub fn shrink(mut evidence: Evidence, budget: Budget, mut is_interesting: impl FnMut(&Evidence) -> bool) -> Evidence {
    let tries = &mut (0..budget.tries);
    drop_entries(&mut evidence, |evidence| &mut evidence.files, tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.links, tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.devices, tries, &mut is_interesting);
    drop_entries(&mut evidence, |evidence| &mut evidence.env, tries, &mut is_interesting);
    if evidence.status.is_some() && is_interesting(&Evidence { status: None, ..evidence.clone() }) {
        evidence.status = None;
    }

    let grains: [fn(char) -> bool; 2] = [|c| c == '\n', |_| true];
    for ends_piece in grains.into_iter().take(if budget.is_thorough { 2 } else { 1 }) {
        // From the back, because emptying a stream takes it off the list.
        for position in (0..texts(&mut evidence).len()).rev() {
            let original = texts(&mut evidence)[position].clone();
            let with = |pieces: &[&str]| {
                let mut changed = evidence.clone();
                *texts(&mut changed)[position] = pieces.concat();
                changed
            };
            let pieces = original.split_inclusive(ends_piece).collect();
            evidence = with(&drop_runs(pieces, tries, |pieces| is_interesting(&with(pieces))));
        }
    }
    drop_columns(evidence, tries, is_interesting)
}

/// Of a table in the tool's output.
fn drop_columns(
    evidence: Evidence,
    tries: &mut Range<usize>,
    mut is_interesting: impl FnMut(&Evidence) -> bool,
) -> Evidence {
    let lines = Vec::from_iter(evidence.stdout.split('\n'));
    let Some((delimiter, header)) = rows::header(&lines) else { return evidence };
    let width = lines[header].split(delimiter).count();
    let with = |columns: &[usize]| {
        let narrowed = |line: &&str| match Vec::from_iter(line.split(delimiter)) {
            cells if cells.len() == width => {
                Vec::from_iter(columns.iter().map(|&column| cells[column])).join(delimiter)
            }
            _ => (*line).into(),
        };
        Evidence { stdout: Vec::from_iter(lines.iter().map(narrowed)).join("\n"), ..evidence.clone() }
    };
    // One column would no longer show that it is a table.
    with(&drop_runs((0..width).collect(), tries, |columns| columns.len() > 1 && is_interesting(&with(columns))))
}

fn drop_entries<T: Clone>(
    evidence: &mut Evidence,
    table: fn(&mut Evidence) -> &mut BTreeMap<String, T>,
    tries: &mut Range<usize>,
    mut is_interesting: impl FnMut(&Evidence) -> bool,
) {
    let entries = Vec::from_iter(std::mem::take(table(evidence)));
    let kept = drop_runs(entries, tries, |entries| {
        *table(evidence) = entries.iter().cloned().collect();
        is_interesting(evidence)
    });
    *table(evidence) = kept.into_iter().collect();
}

/// Tries to do without ever shorter runs of `items`.
pub fn drop_runs<T: Clone>(
    mut items: Vec<T>,
    tries: &mut Range<usize>,
    mut is_interesting: impl FnMut(&[T]) -> bool,
) -> Vec<T> {
    let mut length = items.len();
    while length > 0 {
        let mut start = 0;
        while start < items.len() && tries.next().is_some() {
            let without = [&items[..start], &items[(start + length).min(items.len())..]].concat();
            if is_interesting(&without) {
                items = without;
            } else {
                start += length;
            }
        }
        length = if length == 1 { 0 } else { length.div_ceil(2).min(items.len()) };
    }
    items
}
