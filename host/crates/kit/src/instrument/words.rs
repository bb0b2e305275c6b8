//! Finds the *words* that a module knows: labels, keywords and names. Rust lays them end to end without a
//! separator, so the code that points at them has to say where each starts and ends.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use wasmparser::{DataKind, FunctionBody, Operator, Parser, Payload};

/// Anything longer is a message.
const LONGEST_WORD: usize = 48;
/// Code that uses a table is taken to mention the words in this many of its first cells.
const MOST_TABLE_CELLS: usize = 96;
const POINTER_SIZE: u32 = 4;

pub struct Words {
    /// Each use of a word, after its offset in the code section.
    pub mentions: Vec<(usize, String)>,
    pub all: Vec<String>,
}

/// The memory as it is when the module starts.
#[derive(Default)]
struct Data<'a> {
    segments: Vec<(u32, &'a [u8])>,
    /// The addresses that the code or the data holds. A text ends where the next one starts.
    starts: BTreeSet<u32>,
}

pub fn find(module: &[u8], bodies: &[FunctionBody], code_start: usize) -> Result<Words> {
    let (mut data, mut references, mut mentions) = (Data::read(module)?, Vec::new(), Vec::new());
    for body in bodies {
        let mut operators = Vec::new();
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            operators.push((offset - code_start, operator));
        }
        // Any constant may be an address, and a constant right after it may be the length.
        for [(offset, first), (_, second)] in operators.array_windows() {
            if let Some(address) = constant(first) {
                references.push((*offset, address, constant(second)));
            }
        }
        mentions.extend(spelt_in_constants(&operators));
    }
    let mut cells = Vec::new();
    for &(start, bytes) in &data.segments {
        cells.extend((start..start.saturating_add(bytes.len() as u32)).filter(|cell| cell % POINTER_SIZE == 0));
    }
    let mut starts = BTreeSet::from_iter(cells.iter().filter_map(|&cell| data.number(cell)));
    starts.extend(references.iter().map(|&(_, address, _)| address));
    starts.retain(|&address| !data.bytes_from(address).is_empty());
    data.starts = starts;

    for (offset, address, length) in references {
        for word in BTreeSet::from_iter([data.words_at(address, length), data.words_of_table(address)].concat()) {
            mentions.push((offset, word));
        }
    }
    mentions.sort();
    let mut all: BTreeSet<String> = mentions.iter().map(|(_, word)| word.clone()).collect();
    all.extend(cells.iter().flat_map(|&cell| data.words_pointed_at(cell)));
    // Code that computes its addresses mentions nothing, so any printable run may be a word too.
    for (_, bytes) in &data.segments {
        let runs = bytes.split(|byte| !is_printable(byte));
        all.extend(runs.filter(|run| run.len() > 2 && run[0].is_ascii_alphabetic()).filter_map(as_word));
    }
    Ok(Words { mentions, all: all.into_iter().collect() })
}

impl Words {
    pub fn has_label_in(&self, code: Range<usize>) -> bool {
        self.mentions.iter().any(|(offset, word)| code.contains(offset) && looks_like_label(word))
    }
}

/// This passes over the standard library's own texts, which are mostly sentences and symbols.
pub fn looks_like_label(word: &str) -> bool {
    word.len() > 2 && word.starts_with(char::is_alphabetic) && word.matches(' ').count() < 4
}

fn is_printable(byte: &u8) -> bool {
    matches!(byte, b' '..=b'~')
}

fn constant(operator: &Operator) -> Option<u32> {
    if let Operator::I32Const { value } = operator { Some(value.cast_unsigned()) } else { None }
}

/// A compiler compares a short text piece by piece, so its letters lie in constants that follow loads from the input.
fn spelt_in_constants(operators: &[(usize, Operator)]) -> Vec<(usize, String)> {
    let mut spelt: Vec<(usize, Vec<u8>)> = Vec::new();
    let mut reversed = Vec::new();
    for (position, (offset, operator)) in operators.iter().enumerate() {
        let bytes = match operator {
            Operator::I32Const { value } => i64::from(*value).to_le_bytes(),
            Operator::I64Const { value } => value.to_le_bytes(),
            _ => continue,
        };
        let length = bytes.iter().take_while(|&&byte| byte != 0).count();
        let is_tested = matches!(operators.get(position + 1), Some((_, Operator::I32Eq | Operator::I32Ne)));
        let (place, width) = match final_load(&operators[..position]) {
            Some(load) => load,
            // The input was loaded earlier. Few numbers look like four letters by chance.
            None if length >= 4 || (length >= 2 && is_tested) => {
                // To put texts in order, a compiler turns their bytes round.
                reversed.push((*offset, bytes[..length].iter().rev().copied().collect()));
                (0, length)
            }
            None => continue,
        };
        match spelt.last_mut() {
            _ if !bytes[..width].iter().all(is_printable) => {}
            Some((_, text)) if (1..=text.len()).contains(&place) => {
                text.truncate(place);
                text.extend(&bytes[..width]);
            }
            _ => spelt.push((*offset, bytes[..width].into())),
        }
    }
    spelt.extend(reversed);
    // A single character is a separator, or a number that only looks like one.
    spelt.retain(|(_, text)| text.len() > 1);
    spelt.into_iter().filter_map(|(offset, text)| Some((offset, as_word(&text)?))).collect()
}

/// If `operators` end in a load, its distance from the pointer and its width.
fn final_load(operators: &[(usize, Operator)]) -> Option<(usize, usize)> {
    use Operator::*;
    let [before @ .., (_, last)] = operators else { return None };
    let (argument, width) = match last {
        I32Load8U { memarg } | I64Load8U { memarg } => (memarg, 1),
        I32Load16U { memarg } | I64Load16U { memarg } => (memarg, 2),
        I32Load { memarg } | I64Load32U { memarg } => (memarg, 4),
        I64Load { memarg } => (memarg, 8),
        _ => return None,
    };
    let added = if let [.., (_, number), (_, I32Add)] = before { constant(number) } else { None };
    Some(((argument.offset as usize).saturating_add(added.unwrap_or(0) as usize), width))
}

fn as_word(bytes: &[u8]) -> Option<String> {
    let text = if bytes.len() <= LONGEST_WORD { str::from_utf8(bytes).ok()? } else { return None };
    // Each place that can panic names its source file, and such a name is no word.
    let is_a_word = !text.trim().is_empty() && !text.contains(char::is_control) && !text.ends_with(".rs");
    // The host would never deliver a no-break space, and a saved case would lose it.
    if is_a_word && whichgpu_core::text::normalize(bytes) == text { Some(text.into()) } else { None }
}

impl<'a> Data<'a> {
    fn read(module: &'a [u8]) -> Result<Self> {
        let mut data = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            let Payload::DataSection(section) = payload? else { continue };
            for segment in section {
                let segment = segment?;
                let DataKind::Active { offset_expr, .. } = segment.kind else { continue };
                let Some(address) = constant(&offset_expr.get_operators_reader().read()?) else { continue };
                data.segments.push((address, segment.data));
            }
        }
        data.segments.sort_by_key(|(address, _)| *address);
        Ok(data)
    }

    /// The bytes from `address` to the end of its segment.
    fn bytes_from(&self, address: u32) -> &[u8] {
        let before = &self.segments[..self.segments.partition_point(|(start, _)| *start <= address)];
        let Some((start, bytes)) = before.last() else { return &[] };
        bytes.get((address - start) as usize..).unwrap_or_default()
    }

    fn number(&self, address: u32) -> Option<u32> {
        self.bytes_from(address).first_chunk().copied().map(u32::from_le_bytes)
    }

    fn next_start(&self, address: u32) -> u32 {
        self.starts.range(address.saturating_add(1)..).next().copied().unwrap_or(u32::MAX)
    }

    /// The word at `address` may be `length` bytes long, or may run up to the next text. Both are returned.
    fn words_at(&self, address: u32, length: Option<u32>) -> Vec<String> {
        let bytes = self.bytes_from(address);
        let printable = bytes.iter().take(LONGEST_WORD + 1).take_while(|byte| is_printable(byte)).count();
        let up_to_next = &bytes[..printable.min((self.next_start(address) - address) as usize)];
        let of_length = bytes.get(..length.unwrap_or(0) as usize).unwrap_or_default();
        [of_length, up_to_next].into_iter().filter_map(as_word).collect()
    }

    /// Takes `cell` for a pointer, and the next cell for a length.
    fn words_pointed_at(&self, cell: u32) -> Vec<String> {
        let Some(address) = self.number(cell) else { return Vec::new() };
        self.words_at(address, self.number(cell.saturating_add(POINTER_SIZE)))
    }

    fn words_of_table(&self, address: u32) -> Vec<String> {
        let cells = (address..self.next_start(address)).step_by(POINTER_SIZE as usize).take(MOST_TABLE_CELLS);
        cells
            .take_while(|&cell| !self.bytes_from(cell).is_empty())
            .flat_map(|cell| self.words_pointed_at(cell))
            .collect()
    }
}
