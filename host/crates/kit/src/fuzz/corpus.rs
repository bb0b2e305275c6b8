//! The inputs that have shown something new, and the choice of which one to change next.

use fastrand::Rng;

use crate::fuzz_input::FuzzInput;

/// How much of the work an input gets, in proportion to the others.
const SHARE_OF_A_CASE: u64 = 1 << 12;
const SHARE_FOR_A_NEW_EDGE: u64 = 1 << 5;
const SHARE_FOR_A_NEW_COUNT: u64 = 1;
/// An edge that needs many of the module's words lies deep in the parser's own logic, and not in a library.
const BONUS_FOR_A_WORD: u64 = 4;
const MOST_WORDS_REWARDED: u32 = 10;
/// A new input gets this many turns ahead of the others.
const FRESH_TURNS: u64 = 16;
/// Most bugs lie behind an input that the probe accepts.
const BONUS_IF_ACCEPTED: u64 = 2;
/// Starting a run costs about as much as parsing this many bytes.
const OVERHEAD: u64 = 512;

pub struct Corpus<Input> {
    pub entries: Vec<Entry<Input>>,
    /// The positions of the cases, and of the inputs whose new edges need several words.
    good_donors: Vec<usize>,
    pub seen: SeenCounts,
    /// For each counter, how many inputs reach it.
    pub inputs_reaching: Vec<u32>,
    turns_taken: u64,
}

pub struct Entry<Input> {
    pub input: Input,
    share: u64,
    words: u32,
    cost: u64,
    turns_taken: u64,
}

pub struct TracedInput<Input> {
    pub input: Input,
    pub counters: Vec<u8>,
    pub was_accepted: bool,
}

/// For each counter, a bit for each range of counts that it has been in.
#[derive(Clone)]
pub struct SeenCounts(Vec<u8>);

/// Why an input is kept, which decides its share of the work.
pub enum Score {
    Case,
    /// It holds the number of the module's words that the edge needs.
    NewEdge(u32),
    NewCount,
}

impl SeenCounts {
    /// Returns whether anything was new.
    pub fn add(&mut self, counters: &[u8]) -> bool {
        let mut is_new = false;
        // This runs for every input. Most counters are zero, so they are passed over sixteen at a time.
        for (seen, counts) in self.0.chunks_mut(16).zip(counters.chunks(16)) {
            if counts.as_array() != Some(&[0; 16]) {
                for (seen, &count) in seen.iter_mut().zip(counts) {
                    is_new |= range_bit(count) & !*seen != 0;
                    *seen |= range_bit(count);
                }
            }
        }
        is_new
    }

    pub fn include(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own |= other;
        }
    }

    pub fn is_reached(&self, counter: usize) -> bool {
        self.0[counter] != 0
    }

    /// The counters whose counts are in a range that they have not been in.
    pub fn in_new_ranges(&self, counters: &[u8]) -> Vec<usize> {
        (0..counters.len()).filter(|&counter| range_bit(counters[counter]) & !self.0[counter] != 0).collect()
    }

    /// How many edges have been reached, and how many there are.
    pub fn edges(&self) -> (usize, usize) {
        (self.0.iter().filter(|&&ranges| ranges != 0).count(), self.0.len())
    }
}

fn range_bit(count: u8) -> u8 {
    match count {
        0 => 0,
        1..=4 => 1 << (count - 1),
        5..16 => 1 << 4,
        16..128 => 1 << 5,
        _ => 1 << 6,
    }
}

impl<Input: FuzzInput> Corpus<Input> {
    pub fn new(counters: usize) -> Self {
        let (seen, inputs_reaching) = (SeenCounts(vec![0; counters]), vec![0; counters]);
        Self { entries: Vec::new(), good_donors: Vec::new(), seen, inputs_reaching, turns_taken: 0 }
    }

    pub fn add(&mut self, TracedInput { input, counters, was_accepted }: TracedInput<Input>, score: Score) {
        self.seen.add(&counters);
        for (inputs, count) in self.inputs_reaching.iter_mut().zip(counters) {
            *inputs += u32::from(count > 0);
        }
        if let Score::Case | Score::NewEdge(2..) = score {
            self.good_donors.push(self.entries.len());
        }
        let (share, words) = match score {
            Score::Case => (SHARE_OF_A_CASE, 0),
            Score::NewEdge(words) => (SHARE_FOR_A_NEW_EDGE, words.min(MOST_WORDS_REWARDED)),
            Score::NewCount => (SHARE_FOR_A_NEW_COUNT, 0),
        };
        let share = share * if was_accepted { BONUS_IF_ACCEPTED } else { 1 };
        self.entries.push(Entry { share, words, cost: OVERHEAD + input.size() as u64, turns_taken: 0, input });
    }

    /// An input to borrow from.
    pub fn donor(&self, random: &mut Rng) -> &Input {
        match random.choice(&self.good_donors) {
            Some(&position) if random.u8(..8) > 0 => &self.entries[position].input,
            _ => &self.entries[random.usize(..self.entries.len())].input,
        }
    }

    /// Returns the position of the input to change next. No one order suits every bug, so three alternate.
    pub fn take_turn(&mut self) -> usize {
        let next = match self.turns_taken % 4 {
            0 if let Some(newest) = self.entries.iter().rposition(Entry::is_fresh) => newest,
            0 | 1 => self.least_served(1),
            _ => self.least_served(BONUS_FOR_A_WORD),
        };
        self.entries[next].turns_taken += 1;
        self.turns_taken += 1;
        next
    }

    /// The input that has had the least work for its share. Among equals, the newest wins.
    fn least_served(&self, bonus_for_a_word: u64) -> usize {
        let (mut best, mut least) = (0, f64::INFINITY);
        for (position, entry) in self.entries.iter().enumerate() {
            // The turns are squared, so that a large share that leads nowhere is soon used up.
            let turns = (entry.turns_taken + 1) as f64;
            let served = turns * turns * entry.cost as f64 / (entry.share * bonus_for_a_word.pow(entry.words)) as f64;
            if served <= least {
                (best, least) = (position, served);
            }
        }
        best
    }
}

impl<Input> Entry<Input> {
    fn is_fresh(&self) -> bool {
        self.share >= SHARE_FOR_A_NEW_EDGE && self.turns_taken < FRESH_TURNS
    }
}
