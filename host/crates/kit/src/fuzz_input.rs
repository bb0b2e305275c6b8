//! What the fuzzer does to an input, which is a probe's evidence or a scanner's bytes.

use fastrand::Rng;
use whichgpu_core::model::Evidence;

use crate::guide::Guide;
use crate::mutate;
use crate::shrink::{self, Budget};
use crate::solver::{self, Operands};

pub trait FuzzInput: Sized {
    fn size(&self) -> usize;
    /// Makes one change. `donor` is another input, from which it may borrow.
    fn mutate(&mut self, donor: &Self, guide: &Guide, random: &mut Rng);
    /// Takes over what `donor` has and it lacks.
    fn combine(&mut self, donor: &Self, random: &mut Rng);
    /// Drops as much as it can while the input stays interesting.
    fn shrink(self, budget: Budget, is_interesting: impl FnMut(&Self) -> bool) -> Self;

    /// For each of `words` that it holds, a copy with that word misspelt. Only text has words.
    fn misspellings(&self, _words: &[String]) -> Vec<Self> {
        Vec::new()
    }

    /// Variants with values that should solve its conditions. Only text shows where a value is.
    fn solve(&self, _: &Guide, _: Operands<Self>, _: &mut Rng) -> Vec<Self> {
        Vec::new()
    }
}

impl FuzzInput for Evidence {
    fn size(&self) -> usize {
        self.size()
    }

    fn mutate(&mut self, donor: &Self, guide: &Guide, random: &mut Rng) {
        mutate::evidence::change(self, donor, guide, random);
    }

    fn combine(&mut self, donor: &Self, random: &mut Rng) {
        mutate::evidence::combine(self, donor, random);
    }

    fn shrink(self, budget: Budget, is_interesting: impl FnMut(&Self) -> bool) -> Self {
        shrink::shrink(self, budget, is_interesting)
    }

    fn misspellings(&self, words: &[String]) -> Vec<Self> {
        mutate::evidence::misspellings(self, words)
    }

    fn solve(&self, guide: &Guide, operands: Operands<Self>, random: &mut Rng) -> Vec<Self> {
        solver::solve(self, guide, operands, random)
    }
}

impl FuzzInput for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn mutate(&mut self, donor: &Self, guide: &Guide, random: &mut Rng) {
        mutate::bytes::change(self, donor, guide, random);
    }

    fn combine(&mut self, donor: &Self, random: &mut Rng) {
        mutate::bytes::combine(self, donor, random);
    }

    fn shrink(self, budget: Budget, mut is_interesting: impl FnMut(&Self) -> bool) -> Self {
        // A file's parts are found by their offsets, so a quick try would rarely drop one.
        let mut tries = if budget.within_lines { budget.tries } else { 0 };
        shrink::drop_runs(self, &mut tries, |smaller| is_interesting(&smaller.to_vec()))
    }
}
