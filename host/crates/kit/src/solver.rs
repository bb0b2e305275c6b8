//! Works out which value would turn a condition. For a number, it moves one, sees which comparisons
//! move and how far, and goes on in a straight line.

use std::cmp::Reverse;

use fastrand::Rng;
use whichgpu_core::model::evidence::Evidence;

use crate::guide::Guide;
use crate::instrument::looks_like_label;
use crate::mutate::{evidence, numbers};

const NUMBERS_TRIED: usize = 4;
const LABELS_TRIED: usize = 96;
const LABELS_FOR_A_KEYWORD: usize = 16;
const COMPARISONS_SOLVED: usize = 5;
/// With the number of any label added, it still has three digits and fits in a byte.
const STARTING_VALUE: i128 = 100;

/// Runs an input, and returns what each comparison compared.
pub type Operands<'a, Input> = &'a mut dyn FnMut(&Input) -> Vec<(i64, i64)>;

/// Which of several things to set, and to what. The rarest comparisons come first.
type Solution = (Reverse<u64>, usize, i128);

pub fn solve(parent: &Evidence, guide: &Guide, operands: Operands<Evidence>, random: &mut Rng) -> Vec<Evidence> {
    let of_numbers =
        [for_its_numbers(parent, guide, operands, random), for_missing_fields(parent, guide, operands, random)];
    [of_numbers.concat(), for_a_keyword(parent, guide, random)].concat()
}

/// A keyword may be compared far from where its label is read, so it is tried under one label after another.
fn for_a_keyword(parent: &Evidence, guide: &Guide, random: &mut Rng) -> Vec<Evidence> {
    let (_, keyword) = guide.label_and_keyword(random);
    let labels =
        random.choose_multiple(guide.reached_words.iter().filter(|word| looks_like_label(word)), LABELS_FOR_A_KEYWORD);
    labels.into_iter().map(|label| evidence::with_fields(parent, &[(label, keyword.into())], random)).collect()
}

fn for_its_numbers(parent: &Evidence, guide: &Guide, operands: Operands<Evidence>, random: &mut Rng) -> Vec<Evidence> {
    let before = operands(parent);
    let mut solutions = Vec::new();
    for (position, number) in random.choose_multiple(numbers::all(parent).into_iter().enumerate(), NUMBERS_TRIED) {
        // The least step keeps the number of digits, but a test of a range may drop the low bits.
        let nudged = number ^ [1, 1, 16, 256][random.usize(..4)];
        for (weight, gap, closed) in movements(guide, &before, &operands(&numbers::with(parent, position, nudged))) {
            solutions.push((weight, position, number + gap * (nudged - number) / closed));
        }
    }
    best(solutions, random).map(|(position, number)| numbers::with(parent, position, number)).collect()
}

/// A field that is missing has no number to move. So all labels are added, and each moves by its own
/// distance, which tells whose a comparison is.
fn for_missing_fields(
    parent: &Evidence,
    guide: &Guide,
    operands: Operands<Evidence>,
    random: &mut Rng,
) -> Vec<Evidence> {
    let labels = random.choose_multiple(evidence::missing_labels(parent, guide), LABELS_TRIED);
    let place = random.fork();
    let with = |fields: &[(&str, i128)]| {
        let spelt = Vec::from_iter(fields.iter().map(|&(label, number)| (label, number.to_string())));
        evidence::with_fields(parent, &spelt, &mut place.clone())
    };
    let before = operands(&with(&Vec::from_iter(labels.iter().map(|&label| (label, STARTING_VALUE)))));
    let after = operands(&with(&Vec::from_iter(labels.iter().copied().zip(STARTING_VALUE + 1..))));
    let mut solutions = Vec::new();
    for (weight, gap, closed) in movements(guide, &before, &after) {
        let label = usize::try_from(closed.abs() - 1).ok().filter(|&label| label < labels.len());
        solutions.extend(label.map(|label| (weight, label, STARTING_VALUE + gap * closed.signum())));
    }
    best(solutions, random).map(|(label, number)| with(&[(labels[label], number)])).collect()
}

/// For each open comparison that moved: its weight, the gap between its operands, and by how much that closed.
fn movements(guide: &Guide, before: &[(i64, i64)], after: &[(i64, i64)]) -> Vec<(Reverse<u64>, i128, i128)> {
    let gap = |&(left, right): &(i64, i64)| i128::from(right) - i128::from(left);
    let movement = |&(comparison, weight): &(usize, u64)| {
        let (before, after) = (gap(before.get(comparison)?), gap(after.get(comparison)?));
        (before != after).then_some((Reverse(weight), before, before - after))
    };
    guide.unsolved_comparisons.iter().filter_map(movement).collect()
}

/// Each with its neighbours, since the comparison may be for more or for less.
fn best(mut solutions: Vec<Solution>, random: &mut Rng) -> impl Iterator<Item = (usize, i128)> + use<> {
    solutions.retain(|&(.., number)| number >= -1);
    solutions.sort();
    solutions.dedup();
    // Of equally rare comparisons, each turn solves others.
    random.shuffle(&mut solutions);
    solutions.sort_by_key(|&(weight, ..)| weight);
    solutions
        .into_iter()
        .take(COMPARISONS_SOLVED)
        .flat_map(|(_, what, number)| [0, 1, -1].map(|beside| (what, number + beside)))
}
