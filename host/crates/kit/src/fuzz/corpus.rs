//! The inputs that have shown something new, and whose turn it is.

use fastrand::Rng;

/// How much of the work an input gets, in proportion.
const SHARE_OF_A_CASE: u64 = 1 << 12;
const SHARE_FOR_A_NEW_EDGE: u64 = 1 << 5;
const SHARE_FOR_A_NEW_COUNT: u64 = 1;
/// An edge that needs many of the module's words lies deep in the parser's own logic, and not in a library.
const BONUS_FOR_A_WORD: u64 = 4;
const MOST_WORDS_REWARDED: u32 = 10;
/// The newest inputs get so many turns out of order.
const FRESH_TURNS: u64 = 16;
/// Most bugs lie behind an input that the probe accepts.
const BONUS_FOR_AN_ANSWER: u64 = 2;
/// A run costs about as much as parsing this many more bytes.
const OVERHEAD: u64 = 512;

pub struct Corpus<Input> {
    pub inputs: Vec<Input>,
    /// The positions of the cases, and of the inputs whose new edges need several words.
    notable: Vec<usize>,
    turns: Vec<Schedule>,
    pub seen: SeenCounts,
    /// For each counter, how many inputs reach it.
    pub inputs_reaching: Vec<u32>,
    turns_taken: u64,
}

/// An input with its trace.
pub struct TracedInput<Input> {
    pub input: Input,
    pub size: usize,
    pub counters: Vec<u8>,
    pub was_accepted: bool,
}

struct Schedule {
    share: u64,
    words: u32,
    cost: u64,
    taken: u64,
}

/// For each counter, a bit for each range of counts that it has been in.
#[derive(Clone)]
pub struct SeenCounts(Vec<u8>);

#[derive(Clone, Copy, PartialEq)]
pub enum Score {
    Case,
    /// With the number of the module's words that the edge needs.
    NewEdge {
        words: u32,
    },
    NewCount,
}

impl SeenCounts {
    /// Returns whether anything was new.
    pub fn add(&mut self, counters: &[u8]) -> bool {
        let mut is_new = false;
        // This runs for every input. Most counters are zero, so they are passed over sixteen at a time.
        for (seen, counts) in self.0.chunks_mut(16).zip(counters.chunks(16)) {
            if counts.as_array() != Some(&[0; 16]) {
                for (seen, &count) in seen.iter_mut().zip(counts).filter(|(_, count)| **count > 0) {
                    is_new |= *seen & range_bit(count) == 0;
                    *seen |= range_bit(count);
                }
            }
        }
        is_new
    }

    pub fn include(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    /// The counters that are in a new range, each with whether it is reached for the first time.
    pub fn news(&self, counters: &[u8]) -> Vec<(usize, bool)> {
        let new = reached(counters).filter(|&(counter, count)| self.0[counter] & range_bit(count) == 0);
        new.map(|(counter, _)| (counter, self.0[counter] == 0)).collect()
    }

    /// By more than a few rounds of a loop, which would fill the corpus with like inputs.
    pub fn has_new_range(&self, counters: &[u8]) -> bool {
        self.news(counters).iter().any(|&(counter, _)| !matches!(counters[counter], 3 | 4))
    }

    /// Reached, and in all.
    pub fn edges(&self) -> (usize, usize) {
        (reached(&self.0).count(), self.0.len())
    }
}

fn range_bit(count: u8) -> u8 {
    match count {
        0..=4 => 1 << count.saturating_sub(1),
        5..16 => 1 << 4,
        16..128 => 1 << 5,
        _ => 1 << 6,
    }
}

fn reached(counters: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    counters.iter().copied().enumerate().filter(|&(_, count)| count > 0)
}

impl<Input> Corpus<Input> {
    pub fn new(counters: usize) -> Self {
        Self {
            inputs: Vec::new(),
            notable: Vec::new(),
            turns: Vec::new(),
            seen: SeenCounts(vec![0; counters]),
            inputs_reaching: vec![0; counters],
            turns_taken: 0,
        }
    }

    pub fn add(&mut self, TracedInput { input, size, counters, was_accepted }: TracedInput<Input>, score: Score) {
        self.seen.add(&counters);
        reached(&counters).for_each(|(counter, _)| self.inputs_reaching[counter] += 1);
        let (share, words) = match score {
            Score::Case => (SHARE_OF_A_CASE, 0),
            Score::NewEdge { words } => (SHARE_FOR_A_NEW_EDGE, words.min(MOST_WORDS_REWARDED)),
            Score::NewCount => (SHARE_FOR_A_NEW_COUNT, 0),
        };
        let share = share * if was_accepted { BONUS_FOR_AN_ANSWER } else { 1 };
        self.turns.push(Schedule { share, words, cost: OVERHEAD + size as u64, taken: 0 });
        self.notable.extend(matches!(score, Score::Case | Score::NewEdge { words: 2.. }).then_some(self.inputs.len()));
        self.inputs.push(input);
    }

    /// An input to borrow from.
    pub fn donor(&self, random: &mut Rng) -> &Input {
        let notable = random.choice(&self.notable).filter(|_| random.u8(..8) > 0).copied();
        &self.inputs[notable.unwrap_or_else(|| random.usize(..self.inputs.len()))]
    }

    /// No one order suits every bug, so three take turns.
    pub fn take_turn(&mut self) -> usize {
        let newest_first = || (0..self.turns.len()).rev();
        // Squared, so that a large share that leads nowhere is soon used up.
        let behind = |bonus: fn(&Schedule) -> u64| {
            let debt = |position: usize| {
                let turns = &self.turns[position];
                let next_turn = (turns.taken + 1) as f64;
                next_turn * next_turn * turns.cost as f64 / (turns.share * bonus(turns)) as f64
            };
            newest_first().min_by(|&one, &other| debt(one).total_cmp(&debt(other)))
        };
        let is_fresh = |&position: &usize| {
            self.turns[position].share >= SHARE_FOR_A_NEW_EDGE && self.turns[position].taken < FRESH_TURNS
        };
        let next = match self.turns_taken % 4 {
            0 => newest_first().find(is_fresh).or_else(|| behind(|_| 1)),
            1 => behind(|_| 1),
            _ => behind(|turns| BONUS_FOR_A_WORD.pow(turns.words)),
        };
        let next = next.unwrap_or(0);
        self.turns[next].taken += 1;
        self.turns_taken += 1;
        next
    }
}
