//! What a module's trace suggests trying next on one input.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::instrument::TraceMap;

/// The weight of a condition that one input alone has reached, and that none has turned.
const FULL_WEIGHT: u64 = 1 << 24;
/// A label is looked up shortly before its condition, and a keyword is compared shortly after.
const COUNTERS_BEFORE: usize = 8;
const COUNTERS_AFTER: usize = 12;

pub struct Guide<'a> {
    /// Beside the conditions that this input has not turned, the rarer the heavier.
    near: Weighted<&'a str>,
    /// Wherever an input has led, in the order of the code.
    pub reached_words: Vec<&'a str>,
    all: &'a [String],
    /// The comparisons before those conditions, by their numbers, each with its weight.
    pub unsolved_comparisons: Vec<(usize, u64)>,
    operands: Weighted<(i64, i64)>,
    conditions: Weighted<WordsAround<'a>>,
}

/// The words around one condition that an input has not turned.
#[derive(Clone, Copy)]
struct WordsAround<'a> {
    before: &'a [(usize, String)],
    after: &'a [(usize, String)],
}

/// Items with the running sum of their weights.
struct Weighted<T>(Vec<(u64, T)>);

impl<'a> Guide<'a> {
    /// `holders` says how many inputs of the corpus reach each counter.
    pub fn new(map: &'a TraceMap, counters: &[u8], operands: &[(i64, i64)], inputs_reaching: &[u32]) -> Self {
        let mut weights = vec![0; counters.len()];
        let mut near: BTreeMap<&str, u64> = BTreeMap::new();
        let (mut reached_words, mut conditions) = (Vec::new(), Vec::new());
        let mut known = BTreeSet::new();
        let first_mention = |counter: usize| map.mentions.partition_point(|(own, _)| *own < counter);
        for &condition in map.conditions.iter().filter(|&&condition| condition < counters.len()) {
            let (taken, other) = match (counters[condition], counters[condition + 1]) {
                (1.., 0) => (condition, condition + 1),
                (0, 1..) => (condition + 1, condition),
                _ => continue,
            };
            let weight = FULL_WEIGHT / u64::from(inputs_reaching[taken].max(1)) / u64::from(inputs_reaching[other] + 1);
            weights[condition] = weight;
            let [start, middle, end] =
                [condition.saturating_sub(COUNTERS_BEFORE), condition + 1, condition + COUNTERS_AFTER]
                    .map(first_mention);
            if start < end {
                conditions.push((
                    WordsAround { before: &map.mentions[start..middle], after: &map.mentions[middle..end] },
                    weight,
                ));
            }
            for (_, word) in &map.mentions[start..end] {
                near.entry(word).and_modify(|old| *old = weight.max(*old)).or_insert(weight);
            }
        }
        // A label may be compared only if the line's own is as long, so it lies a little past what ran.
        for (counter, word) in &map.mentions {
            let mut around =
                inputs_reaching.iter().skip(counter.saturating_sub(COUNTERS_AFTER)).take(COUNTERS_AFTER + 2);
            if around.any(|&inputs| inputs > 0) && known.insert(word) {
                reached_words.push(word.as_str());
            }
        }
        let weighed = map.comparisons.iter().map(|&counter| weights.get(counter).copied().unwrap_or(0)).enumerate();
        let unsolved_comparisons = Vec::from_iter(weighed.filter(|&(_, weight)| weight > 0));
        let compared =
            unsolved_comparisons.iter().filter_map(|&(number, weight)| Some((*operands.get(number)?, weight)));
        Self {
            near: Weighted::new(near.into_iter()),
            reached_words,
            all: &map.words,
            conditions: Weighted::new(conditions.into_iter()),
            operands: Weighted::new(compared.filter(|((left, right), _)| left != right)),
            unsolved_comparisons,
        }
    }

    /// Empty if the module has none.
    pub fn word(&self, random: &mut Rng) -> &'a str {
        let likely = match random.u8(..8) {
            0 => None,
            1 | 2 => random.choice(&self.reached_words).copied(),
            _ => self.near.pick(random),
        };
        likely.or_else(|| random.choice(self.all).map(String::as_str)).unwrap_or_default()
    }

    /// A word that the module may have looked up just before a condition, and one that it may want there.
    pub fn label_and_keyword(&self, random: &mut Rng) -> (&'a str, &'a str) {
        let Some(WordsAround { before, after }) = self.conditions.pick(random) else {
            return (self.word(random), self.word(random));
        };
        // The closer, the likelier.
        let distance = |words: &[_], random: &mut Rng| (random.u8(..).trailing_zeros() as usize) % words.len().max(1);
        let label = before.iter().nth_back(distance(before, random));
        let keyword = if random.bool() { before.last().or(after.first()) } else { after.get(distance(after, random)) };
        let mut or_any =
            |found: Option<&'a (usize, String)>| found.map_or_else(|| self.word(random), |(_, word)| word.as_str());
        (or_any(label), or_any(keyword.or(before.last())))
    }

    /// A value that the module had, and the one that it compared it with.
    pub fn comparison(&self, random: &mut Rng) -> Option<(i64, i64)> {
        let (left, right) = self.operands.pick(random)?;
        // Compilers put the constant last.
        Some(if random.u8(..4) == 0 { (right, left) } else { (left, right) })
    }
}

impl<T: Copy> Weighted<T> {
    fn new(items: impl Iterator<Item = (T, u64)>) -> Self {
        let mut sum = 0;
        let summed = items.filter(|(_, weight)| *weight > 0).map(|(item, weight)| {
            sum += weight;
            (sum, item)
        });
        Self(summed.collect())
    }

    fn pick(&self, random: &mut Rng) -> Option<T> {
        let point = random.u64(..self.0.last()?.0);
        Some(self.0[self.0.partition_point(|(sum, _)| *sum <= point)].1)
    }
}
