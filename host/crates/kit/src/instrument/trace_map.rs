//! What each part of a trace stands for.

use std::collections::BTreeMap;
use std::ops::Range;

use super::words::looks_like_label;

/// Each comparison has two 64-bit numbers in the trace.
pub const OPERANDS_SIZE: usize = 16;
/// How many counters apart two places in the code can be and still count as near.
const NEAR: usize = 10;
const SHORT_LOOP: u8 = 8;

/// The first counter after a place where the code uses a word, and that word.
pub type Mention = (usize, String);

/// Counters are numbered in the order of the code, so close numbers mean close instructions.
/// Offsets count from the start of the code section, as debug information does.
#[derive(Default)]
pub struct TraceMap {
    /// For each counter, the offset of its instruction.
    pub offsets: Vec<usize>,
    /// Each condition's counter for false. The next one is for true.
    pub conditions: Vec<usize>,
    /// For each pair of operands, the first counter after the instruction that takes them.
    pub comparisons: Vec<usize>,
    pub mentions: Vec<Mention>,
    /// Every word in the code and the data.
    pub words: Vec<String>,
    /// Where each straight run of instructions starts, with the counter that shows that it ran.
    pub blocks: Vec<(usize, usize)>,
    /// Each function's index, with the counter that shows that it ran.
    pub functions: Vec<(u32, usize)>,
    /// These two come from the module's custom sections, and are empty if it has none.
    pub names: BTreeMap<u32, String>,
    pub source_map: Vec<u8>,
    /// Where the counters and the operands lie in the trace's memory.
    pub counters_at: Range<u32>,
    pub operands_at: Range<u32>,
}

impl TraceMap {
    pub fn mentions_in(&self, counters: Range<usize>) -> &[Mention] {
        let start = self.mentions.partition_point(|(own, _)| *own < counters.start);
        &self.mentions[start..self.mentions.partition_point(|(own, _)| *own < counters.end)]
    }

    pub fn has_label_near(&self, counter: usize) -> bool {
        let near = self.mentions_in(counter.saturating_sub(NEAR)..counter + NEAR + 1);
        near.iter().any(|(_, word)| looks_like_label(word))
    }

    /// Whether `counter` has counted a few times, though a condition just before it ran once.
    pub fn is_in_a_short_loop(&self, counter: usize, counts: &[u8]) -> bool {
        (2..=SHORT_LOOP).contains(&counts[counter])
            && (counter.saturating_sub(NEAR)..counter.saturating_sub(1)).any(|before| {
                matches!(counts[before..before + 2], [0, 1] | [1, 0]) && self.conditions.binary_search(&before).is_ok()
            })
    }

    /// Whether any instruction among the offsets `code` ran.
    pub fn has_run(&self, code: Range<usize>, reached: &[bool]) -> bool {
        let first = self.blocks.partition_point(|&(start, _)| start <= code.start).saturating_sub(1);
        self.blocks[first..].iter().take_while(|(start, _)| *start < code.end).any(|&(_, counter)| reached[counter])
    }

    /// Adds what fuzzing needs of `other`, whose trace will follow this one's.
    pub fn append(&mut self, other: &Self) {
        let base = self.offsets.len();
        self.offsets.extend(&other.offsets);
        self.conditions.extend(other.conditions.iter().map(|counter| base + counter));
        self.comparisons.extend(other.comparisons.iter().map(|counter| base + counter));
        self.mentions.extend(other.mentions.iter().map(|(counter, word)| (base + counter, word.clone())));
        self.words.extend_from_slice(&other.words);
    }
}
