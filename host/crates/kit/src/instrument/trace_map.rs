//! What each part of a trace stands for.

use std::collections::BTreeMap;
use std::ops::Range;

use super::words::looks_like_label;

/// Two 64-bit numbers for each comparison.
pub const OPERANDS_SIZE: usize = 16;
/// In counters.
const NEAR: usize = 10;
const SHORT_LOOP: u8 = 8;

/// Counters are numbered in the order of the code, so close numbers mean close instructions.
/// Offsets count from the start of the code section, as debug information does.
#[derive(Default, Clone)]
pub struct TraceMap {
    /// Of the instruction that each counter belongs to.
    pub offsets: Vec<usize>,
    /// Each condition's counter for false. The next one is for true.
    pub conditions: Vec<usize>,
    /// For each pair of operands, the first counter after the instruction that takes them.
    pub comparisons: Vec<usize>,
    /// Texts that the code mentions, each with the first counter after the mention.
    pub mentions: Vec<(usize, String)>,
    /// Every text in the code and the data.
    pub words: Vec<String>,
    /// Where each straight run of instructions starts, with the counter that shows that it ran.
    pub blocks: Vec<(usize, usize)>,
    pub functions: Vec<Function>,
    /// The module's custom sections that a report of coverage can use.
    pub names: BTreeMap<u32, String>,
    pub source_map: Option<Vec<u8>>,
    /// Where the counters and the operands lie in the trace's memory.
    pub counters_at: Range<u32>,
    pub operands_at: Range<u32>,
}

#[derive(Clone)]
pub struct Function {
    pub index: u32,
    pub counter: usize,
}

impl TraceMap {
    pub fn counter_after(&self, offset: usize) -> usize {
        self.offsets.partition_point(|&own| own <= offset)
    }

    pub fn has_words_near(&self, counter: usize) -> bool {
        let first = self.mentions.partition_point(|(own, _)| own + NEAR < counter);
        let mut near = self.mentions[first..].iter().take_while(|(own, _)| *own <= counter + NEAR);
        near.any(|(_, word)| looks_like_label(word))
    }

    /// Whether it has counted a few times, though a condition just before it ran once.
    pub fn is_in_a_short_loop(&self, counter: usize, counts: &[u8]) -> bool {
        let first = self.conditions.partition_point(|&condition| condition + NEAR < counter);
        let mut before = self.conditions[first..].iter().take_while(|&&condition| condition + 1 < counter);
        (2..=SHORT_LOOP).contains(&counts[counter])
            && before.any(|&condition| counts[condition].saturating_add(counts[condition + 1]) == 1)
    }

    /// The counters of the straight runs that overlap `code`.
    pub fn counters_in(&self, code: Range<usize>) -> impl Iterator<Item = usize> {
        let first = self.blocks.partition_point(|&(start, _)| start <= code.start).saturating_sub(1);
        self.blocks[first..].iter().take_while(move |&&(start, _)| start < code.end).map(|&(_, counter)| counter)
    }

    /// As far as fuzzing needs it, the map of several traces laid end to end.
    pub fn joined<'a>(maps: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for map in maps {
            let base = all.offsets.len();
            all.offsets.extend(&map.offsets);
            all.conditions.extend(map.conditions.iter().map(|counter| base + counter));
            all.comparisons.extend(map.comparisons.iter().map(|counter| base + counter));
            all.mentions.extend(map.mentions.iter().map(|(counter, word)| (base + counter, word.clone())));
            all.words.extend(map.words.iter().cloned());
        }
        all
    }
}
