//! GPUs that a tool numbers, in text that may hold several of its runs, as a log of `watch` does.

use crate::repeats::contradict;
use crate::{Findings, Gpu};

const UNLIKE_LISTS: &str = "the text holds several lists with different GPUs, which may be of different machines";

/// Each GPU once, in the order of the text.
#[derive(Default)]
pub struct Numbered {
    /// The first of each number.
    gpus: Vec<(u32, Gpu)>,
    /// Those that have another's number. A build that suits only the first may fail on these.
    others: Vec<(u32, Gpu)>,
    last_number: Option<u32>,
    has_started_over: bool,
    runs_differ: bool,
}

impl Numbered {
    pub fn add(&mut self, number: u32, gpu: Gpu) {
        match self.gpus.iter().find(|(own, _)| *own == number) {
            Some((_, first)) => {
                self.has_started_over = true;
                let is_listed = |(own, other): &(u32, Gpu)| *own == number && !contradict(other, &gpu);
                if contradict(first, &gpu) && !self.others.iter().any(is_listed) {
                    self.runs_differ = true;
                    self.others.push((number, gpu));
                }
            }
            None => {
                self.runs_differ |= self.has_started_over;
                self.gpus.push((number, gpu));
            }
        }
        self.last_number = Some(number);
    }

    pub fn len(&self) -> usize {
        self.gpus.len()
    }

    pub fn is_empty(&self) -> bool {
        self.gpus.is_empty()
    }

    /// For a tool that counts from 0, so that a missing number is a missing GPU.
    pub fn counted_from_zero(self) -> Findings {
        let skips = self.gpus.iter().any(|(number, _)| *number as usize >= self.gpus.len());
        let mut findings = self.findings();
        if skips {
            findings.warnings.push("the list skips some numbers, so the machine has more GPUs than it shows".into());
        }
        findings
    }

    pub fn findings(self) -> Findings {
        let last_run_is_shorter = self.last_number != self.gpus.last().map(|(number, _)| *number);
        let mut findings = Findings::new(self.gpus.into_iter().chain(self.others).map(|(_, gpu)| gpu).collect());
        if self.runs_differ || last_run_is_shorter {
            findings.warnings.push(UNLIKE_LISTS.into());
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_unlike_length_differ() {
        let warns = |numbers: &[u32]| {
            let mut gpus = Numbered::default();
            numbers.iter().for_each(|&number| gpus.add(number, Gpu::new("nvidia")));
            !gpus.findings().warnings.is_empty()
        };
        assert_eq!([warns(&[0, 1, 0, 1]), warns(&[0, 0, 1]), warns(&[0, 1, 0])], [false, true, true]);
    }

    #[test]
    fn another_gpu_with_the_same_number_is_kept_once() {
        let mut gpus = Numbered::default();
        for arch in ["gfx90a", "gfx1100", "gfx90a", "gfx1100"] {
            gpus.add(0, Gpu::amd(Some(arch)));
        }
        let findings = gpus.counted_from_zero();
        assert_eq!(findings.gpus, [Gpu::amd(Some("gfx90a")), Gpu::amd(Some("gfx1100"))]);
        assert_eq!(findings.warnings, [UNLIKE_LISTS]);
    }
}
