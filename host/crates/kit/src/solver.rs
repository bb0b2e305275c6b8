//! Works out which value would make a condition take its other branch. For a number, it nudges the number,
//! sees which comparisons move and how far, and extrapolates in a straight line.

use std::cmp::Reverse;

use fastrand::Rng;
use whichgpu_core::model::Evidence;

use crate::guide::Guide;
use crate::instrument::looks_like_label;
use crate::mutate::evidence::{all_texts, texts, with_fields};
use crate::mutate::tokens;

const NUMBERS_TRIED: usize = 4;
const LABELS_TRIED: usize = 96;
const LABELS_FOR_A_KEYWORD: usize = 16;
const COMPARISONS_SOLVED: usize = 5;
/// With the position of any label added, it still has three digits and fits in a byte.
const STARTING_VALUE: i128 = 100;

/// Runs an input, and returns the operands of each comparison.
pub type Operands<'a, Input> = &'a mut dyn FnMut(&Input) -> Vec<(i64, i64)>;

/// A comparison's weight, the position of the number or the label to set, and the value to set it to.
type Solution = (Reverse<u64>, usize, i128);

pub fn solve(parent: &Evidence, guide: &Guide, operands: Operands<Evidence>, random: &mut Rng) -> Vec<Evidence> {
    let mut variants = solve_numbers(parent, guide, operands, random);
    variants.extend(solve_missing(parent, guide, operands, random));
    // A keyword may be compared far from where its label is read, so it is tried under one label after another.
    let (_, keyword) = guide.label_and_keyword(random);
    let labels = guide.reached_words.iter().filter(|word| looks_like_label(word));
    for label in random.choose_multiple(labels, LABELS_FOR_A_KEYWORD) {
        variants.push(with_fields(parent, &[(label, keyword.into())], random));
    }
    variants
}

fn solve_numbers(parent: &Evidence, guide: &Guide, operands: Operands<Evidence>, random: &mut Rng) -> Vec<Evidence> {
    let before = operands(parent);
    let mut solutions = Vec::new();
    for (position, number) in random.choose_multiple(numbers(parent).into_iter().enumerate(), NUMBERS_TRIED) {
        // The least step keeps the number of digits, but a test of a range may drop the low bits.
        let nudged = number ^ [1, 1, 16, 256][random.usize(..4)];
        for (weight, gap, closed) in movements(guide, &before, &operands(&with_number(parent, position, nudged))) {
            solutions.push((weight, position, number + gap * (nudged - number) / closed));
        }
    }
    best(solutions, random).into_iter().map(|(position, number)| with_number(parent, position, number)).collect()
}

/// A field that is missing has no number to nudge. So all missing labels are added, and each is nudged by its own
/// distance, which tells which label a comparison belongs to.
fn solve_missing(parent: &Evidence, guide: &Guide, operands: Operands<Evidence>, random: &mut Rng) -> Vec<Evidence> {
    let text = all_texts(parent);
    let missing = guide.reached_words.iter().copied().filter(|word| looks_like_label(word) && !text.contains(word));
    let labels = random.choose_multiple(missing, LABELS_TRIED);
    let (mut equal, mut nudged) = (Vec::new(), Vec::new());
    for (&label, number) in labels.iter().zip(STARTING_VALUE + 1..) {
        equal.push((label, STARTING_VALUE.to_string()));
        nudged.push((label, number.to_string()));
    }
    // Each variant starts from the same random state, so that its fields land in the same place.
    let place = random.fork();
    let before = operands(&with_fields(parent, &equal, &mut place.clone()));
    let after = operands(&with_fields(parent, &nudged, &mut place.clone()));
    let mut solutions = Vec::new();
    for (weight, gap, closed) in movements(guide, &before, &after) {
        if closed.abs() <= labels.len() as i128 {
            solutions.push((weight, closed.unsigned_abs() as usize - 1, STARTING_VALUE + gap * closed.signum()));
        }
    }
    let mut variants = Vec::new();
    for (position, number) in best(solutions, random) {
        variants.push(with_fields(parent, &[(labels[position], number.to_string())], &mut place.clone()));
    }
    variants
}

/// For each unsolved comparison that moved: its weight, the gap between its operands, and by how much that closed.
fn movements(guide: &Guide, before: &[(i64, i64)], after: &[(i64, i64)]) -> Vec<(Reverse<u64>, i128, i128)> {
    let mut movements = Vec::new();
    for &(comparison, weight) in &guide.unsolved_comparisons {
        let (Some(&before), Some(&after)) = (before.get(comparison), after.get(comparison)) else { continue };
        let [before, after] = [before, after].map(|(left, right)| i128::from(right) - i128::from(left));
        if before != after {
            movements.push((Reverse(weight), before, before - after));
        }
    }
    movements
}

/// The solutions of the rarest comparisons, each with its two neighbours in case the test is for more or for less.
fn best(mut solutions: Vec<Solution>, random: &mut Rng) -> Vec<(usize, i128)> {
    solutions.retain(|&(.., number)| number >= -1);
    solutions.sort();
    solutions.dedup();
    // Among equally rare comparisons, each call solves others.
    random.shuffle(&mut solutions);
    solutions.sort_by_key(|&(weight, ..)| weight);
    solutions.truncate(COMPARISONS_SOLVED);
    solutions.into_iter().flat_map(|(_, at, number)| [(at, number), (at, number + 1), (at, number - 1)]).collect()
}

/// The numbers in the input's texts, and last the tool's status.
fn numbers(evidence: &Evidence) -> Vec<i128> {
    let in_texts = tokens::numbers(&all_texts(evidence)).into_iter().map(|(_, number)| number);
    in_texts.chain(evidence.status.map(i128::from)).collect()
}

/// Replaces the number that has `position` in the list of [`numbers`].
fn with_number(evidence: &Evidence, mut position: usize, number: i128) -> Evidence {
    let mut changed = evidence.clone();
    for text in texts(&mut changed) {
        let numbers = tokens::numbers(text);
        if let Some((place, _)) = numbers.get(position) {
            let is_hexadecimal = text[place.clone()].starts_with("0x") && number >= 0;
            let spelt = if is_hexadecimal { format!("{number:#x}") } else { number.to_string() };
            text.replace_range(place.clone(), &spelt);
            return changed;
        }
        position -= numbers.len();
    }
    Evidence { status: i32::try_from(number).ok(), ..changed }
}
