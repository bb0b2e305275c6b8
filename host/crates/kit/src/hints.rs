//! What a module's trace suggests trying next on one input.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::instrument::Map;

/// The weight of a condition that one input alone has reached, and that none has turned.
const FULL_WEIGHT: u64 = 1 << 24;
/// A label is looked up shortly before its condition, and a keyword is compared shortly after.
const COUNTERS_BEFORE: usize = 8;
const COUNTERS_AFTER: usize = 12;

pub struct Hints<'a> {
    /// Beside the conditions that this input has not turned, the rarer the heavier.
    near: Weighted<&'a str>,
    /// Wherever this input led.
    pub met: Vec<&'a str>,
    all: &'a [String],
    operands: Weighted<(i64, i64)>,
}

/// Items with the running sum of their weights.
struct Weighted<T>(Vec<(u64, T)>);

impl<'a> Hints<'a> {
    /// `holders` says how many inputs of the corpus reach each counter.
    pub fn new(map: &'a Map, counters: &[u8], operands: &[(i64, i64)], holders: &[u32]) -> Self {
        let mut weights = vec![0; counters.len()];
        let mut near: BTreeMap<&str, u64> = BTreeMap::new();
        let mut met = BTreeSet::new();
        let first_mention = |counter: usize| map.mentions.partition_point(|(own, _)| *own < counter);
        for &condition in map.conditions.iter().filter(|&&condition| condition < counters.len()) {
            let (taken, other) = match (counters[condition], counters[condition + 1]) {
                (1.., 0) => (condition, condition + 1),
                (0, 1..) => (condition + 1, condition),
                _ => continue,
            };
            let weight = FULL_WEIGHT / u64::from(holders[taken].max(1)) / u64::from(holders[other] + 1);
            weights[condition] = weight;
            let around =
                first_mention(condition.saturating_sub(COUNTERS_BEFORE))..first_mention(condition + COUNTERS_AFTER);
            for (_, word) in &map.mentions[around] {
                near.entry(word).and_modify(|old| *old = weight.max(*old)).or_insert(weight);
            }
        }
        for (counter, word) in &map.mentions {
            let was_passed = counters.iter().skip(counter.saturating_sub(1)).take(3).any(|&count| count > 0);
            met.extend(was_passed.then_some(word.as_str()));
        }
        let compared = map.comparisons.iter().zip(operands).filter(|(_, (left, right))| left != right);
        Self {
            near: Weighted::new(near.into_iter()),
            met: met.into_iter().collect(),
            all: &map.words,
            operands: Weighted::new(compared.filter_map(|(&counter, &pair)| Some((pair, *weights.get(counter)?)))),
        }
    }

    /// Empty if the module has none.
    pub fn word(&self, random: &mut Rng) -> &'a str {
        let likely = match random.u8(..8) {
            0 => None,
            1 | 2 => random.choice(&self.met).copied(),
            _ => self.near.pick(random),
        };
        likely.or_else(|| random.choice(self.all).map(String::as_str)).unwrap_or_default()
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
