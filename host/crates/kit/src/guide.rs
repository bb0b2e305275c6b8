//! Reads the trace of one input, and suggests the words and numbers to try next on it.
//!
//! A condition is *unsolved* if the input has taken only one of its two branches. The suggestions come from the
//! code around such conditions, and the fewer inputs have reached one, the more often it is chosen.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::instrument::{Mention, TraceMap};

/// The weight of a condition that one input alone has reached, and that none has solved.
const FULL_WEIGHT: u64 = 1 << 24;
/// A label is looked up shortly before its condition, and a keyword is compared shortly after.
const COUNTERS_BEFORE: usize = 8;
const COUNTERS_AFTER: usize = 12;

#[derive(Default)]
pub struct Guide<'a> {
    all_words: &'a [String],
    /// The words in the code that any input has reached, in the order of the code.
    pub reached_words: Vec<&'a str>,
    nearby_words: Weighted<&'a str>,
    /// For each unsolved condition, the words before it and those after it.
    conditions: Weighted<(&'a [Mention], &'a [Mention])>,
    /// The number of each comparison that feeds an unsolved condition, with that condition's weight.
    pub unsolved_comparisons: Vec<(usize, u64)>,
    operands: Weighted<(i64, i64)>,
}

/// Items to draw from, each stored with the running sum of the weights.
#[derive(Default)]
struct Weighted<T> {
    items: Vec<(u64, T)>,
    total: u64,
}

impl<'a> Guide<'a> {
    /// `inputs_reaching` says for each counter how many inputs of the corpus reach it.
    pub fn new(map: &'a TraceMap, counters: &[u8], operands: &[(i64, i64)], inputs_reaching: &[u32]) -> Self {
        let mut guide = Self { all_words: &map.words, ..Self::default() };
        let mut weights = vec![0; map.offsets.len() + 1];
        let mut word_weights: BTreeMap<&str, u64> = BTreeMap::new();
        for &condition in &map.conditions {
            let (taken, missed) = match counters.get(condition..condition + 2) {
                Some([1..=255, 0]) => (condition, condition + 1),
                Some([0, 1..=255]) => (condition + 1, condition),
                _ => continue,
            };
            let commonness = u64::from(inputs_reaching[taken].max(1)) * u64::from(inputs_reaching[missed] + 1);
            let weight = FULL_WEIGHT / commonness;
            weights[condition] = weight;
            let before = map.mentions_in(condition.saturating_sub(COUNTERS_BEFORE)..condition + 1);
            let after = map.mentions_in(condition + 1..condition + COUNTERS_AFTER);
            if !before.is_empty() || !after.is_empty() {
                guide.conditions.push((before, after), weight);
            }
            for (_, word) in before.iter().chain(after) {
                let heaviest = word_weights.entry(word).or_default();
                *heaviest = weight.max(*heaviest);
            }
        }
        for (word, weight) in word_weights {
            guide.nearby_words.push(word, weight);
        }
        // Code may compare a label only if the line's own is as long, so words a little past what ran count too.
        let mut listed = BTreeSet::new();
        for (counter, word) in &map.mentions {
            let around = inputs_reaching.iter().skip(counter.saturating_sub(COUNTERS_AFTER)).take(COUNTERS_AFTER + 2);
            if around.max() > Some(&0) && listed.insert(word) {
                guide.reached_words.push(word);
            }
        }
        for (number, &counter) in map.comparisons.iter().enumerate().filter(|&(_, &counter)| weights[counter] > 0) {
            guide.unsolved_comparisons.push((number, weights[counter]));
            match operands.get(number) {
                Some(&(left, right)) if left != right => guide.operands.push((left, right), weights[counter]),
                _ => {}
            }
        }
        guide
    }

    /// A word of the module, or an empty one if it has none.
    pub fn word(&self, random: &mut Rng) -> &'a str {
        let likely = match random.u8(..8) {
            0 => None,
            1 | 2 => random.choice(&self.reached_words).copied(),
            _ => self.nearby_words.pick(random),
        };
        likely.unwrap_or_else(|| random.choice(self.all_words).map_or("", String::as_str))
    }

    /// A word that the module may have looked up just before a condition, and one that it may want there.
    pub fn label_and_keyword(&self, random: &mut Rng) -> (&'a str, &'a str) {
        let Some((before, after)) = self.conditions.pick(random) else { return (self.word(random), self.word(random)) };
        let label = before.iter().nth_back(distance(before, random));
        let keyword = if random.bool() { before.last().or(after.first()) } else { after.get(distance(after, random)) };
        (self.word_or_any(label, random), self.word_or_any(keyword.or(before.last()), random))
    }

    fn word_or_any(&self, mention: Option<&'a Mention>, random: &mut Rng) -> &'a str {
        if let Some((_, word)) = mention { word } else { self.word(random) }
    }

    /// A value that the module had, and the one that it compared it with.
    pub fn comparison(&self, random: &mut Rng) -> Option<(i64, i64)> {
        let (left, right) = self.operands.pick(random)?;
        // Compilers mostly put the constant last.
        Some(if random.u8(..4) == 0 { (right, left) } else { (left, right) })
    }
}

/// How far from a condition to take a word. Each distance is half as likely as the one before.
fn distance(words: &[Mention], random: &mut Rng) -> usize {
    random.u8(..).trailing_zeros() as usize % words.len().max(1)
}

impl<T: Copy> Weighted<T> {
    fn push(&mut self, item: T, weight: u64) {
        self.total += weight;
        self.items.push((self.total, item));
    }

    fn pick(&self, random: &mut Rng) -> Option<T> {
        let point = if self.total > 0 { random.u64(..self.total) } else { return None };
        Some(self.items[self.items.partition_point(|(sum, _)| *sum <= point)].1)
    }
}
