//! What the fuzzer does to an input.

use fastrand::Rng;
use whichgpu_core::model::evidence::Evidence;

use crate::hints::Hints;
use crate::mutate;
use crate::shrink::{self, Effort};
use crate::solver::{self, Operands};

pub trait Mutable: Sized {
    fn size(&self) -> usize;
    /// `donor` is another input, from which it may borrow.
    fn mutate(&mut self, donor: &Self, hints: &Hints, random: &mut Rng);
    /// Takes what `donor` has and it lacks.
    fn combine(&mut self, donor: &Self, random: &mut Rng);
    fn shrink(self, effort: Effort, holds: impl FnMut(&Self) -> bool) -> Self;

    /// For each of `words` that it holds, a copy with that word misspelt. Only text has words.
    fn misspellings(&self, _words: &[String]) -> Vec<Self> {
        Vec::new()
    }

    /// Variants with values that should turn its open conditions. Only text shows where a value is.
    fn solve(&self, _: &Hints, _: Operands<Self>, _: &mut Rng) -> Vec<Self> {
        Vec::new()
    }
}

impl Mutable for Evidence {
    fn size(&self) -> usize {
        self.size()
    }

    fn mutate(&mut self, donor: &Self, hints: &Hints, random: &mut Rng) {
        mutate::evidence::change(self, donor, hints, random);
    }

    fn combine(&mut self, donor: &Self, random: &mut Rng) {
        mutate::evidence::combine(self, donor, random);
    }

    fn shrink(self, effort: Effort, holds: impl FnMut(&Self) -> bool) -> Self {
        shrink::shrink(self, effort, holds)
    }

    fn misspellings(&self, words: &[String]) -> Vec<Self> {
        mutate::evidence::misspellings(self, words)
    }

    fn solve(&self, hints: &Hints, operands: Operands<Self>, random: &mut Rng) -> Vec<Self> {
        solver::solve(self, hints, operands, random)
    }
}

impl Mutable for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn mutate(&mut self, donor: &Self, hints: &Hints, random: &mut Rng) {
        mutate::bytes::change(self, donor, hints, random);
    }

    fn combine(&mut self, donor: &Self, random: &mut Rng) {
        mutate::bytes::combine(self, donor, random);
    }

    fn shrink(self, effort: Effort, mut holds: impl FnMut(&Self) -> bool) -> Self {
        // A file's parts are found by their offsets, so a quick try would rarely drop one.
        let tries = if effort.is_thorough { effort.tries } else { 0 };
        shrink::drop_runs(self, &mut (0..tries), |smaller| holds(&smaller.to_vec()))
    }
}
