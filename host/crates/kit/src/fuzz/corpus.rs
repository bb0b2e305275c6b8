//! The inputs that have shown something new, and whose turn it is.

/// How much of the work an input gets, in proportion.
const SHARE_OF_A_CASE: u64 = 16;
const SHARE_FOR_A_NEW_EDGE: u64 = 8;
const SHARE_FOR_A_NEW_COUNT: u64 = 1;
/// Most bugs lie behind an input that the probe accepts.
const BONUS_FOR_AN_ANSWER: u64 = 2;
/// A multiple of every share, so that turns are counted exactly.
const COST_OF_A_TURN: u64 = 1 << 10;

pub struct Corpus<Input> {
    pub inputs: Vec<Input>,
    turns: Vec<Turns>,
    pub seen: Seen,
    /// For each counter, how many inputs reach it.
    pub holders: Vec<u32>,
}

struct Turns {
    share: u64,
    taken: u64,
}

/// For each counter, a bit for each order of magnitude that it has had.
#[derive(Clone)]
pub struct Seen(Vec<u8>);

#[derive(Clone, Copy, PartialEq)]
pub enum Merit {
    Case,
    NewEdge,
    NewCount,
}

impl Seen {
    /// Returns whether anything was new.
    pub fn add(&mut self, counters: &[u8]) -> bool {
        let mut is_new = false;
        for (counter, count) in reached(counters) {
            let magnitude = 1 << count.ilog2();
            is_new |= self.0[counter] & magnitude == 0;
            self.0[counter] |= magnitude;
        }
        is_new
    }

    pub fn include(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn new_edges(&self, counters: &[u8]) -> Vec<usize> {
        reached(counters).map(|(counter, _)| counter).filter(|&counter| self.0[counter] == 0).collect()
    }

    /// Reached, and in all.
    pub fn edges(&self) -> (usize, usize) {
        (reached(&self.0).count(), self.0.len())
    }
}

/// Most counters are zero, so they are passed over eight at a time.
fn reached(counters: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let groups = counters.chunks(8).enumerate().filter(|(_, group)| **group != [0; 8]);
    groups.flat_map(|(number, group)| (number * 8..).zip(group.iter().copied())).filter(|&(_, count)| count > 0)
}

impl<Input> Corpus<Input> {
    pub fn new(counters: usize) -> Self {
        Self { inputs: Vec::new(), turns: Vec::new(), seen: Seen(vec![0; counters]), holders: vec![0; counters] }
    }

    pub fn add(&mut self, input: Input, counters: &[u8], merit: Merit, was_answered: bool) {
        self.seen.add(counters);
        reached(counters).for_each(|(counter, _)| self.holders[counter] += 1);
        let share = match merit {
            Merit::Case => SHARE_OF_A_CASE,
            Merit::NewEdge => SHARE_FOR_A_NEW_EDGE,
            Merit::NewCount => SHARE_FOR_A_NEW_COUNT,
        };
        self.turns.push(Turns { share: share * if was_answered { BONUS_FOR_AN_ANSWER } else { 1 }, taken: 0 });
        self.inputs.push(input);
    }

    /// The input that is furthest behind its share, and of equals the newest.
    pub fn take_turn(&mut self) -> usize {
        let debt = |turns: &Turns| (turns.taken + 1) * COST_OF_A_TURN / turns.share;
        let next = (0..self.turns.len()).rev().min_by_key(|&position| debt(&self.turns[position])).unwrap_or(0);
        self.turns[next].taken += 1;
        next
    }
}
