//! The texts that a module knows: labels, keywords and names. Rust lays them end to end without a
//! separator, so the code that points at them says where each starts and ends.

use std::collections::BTreeSet;

use anyhow::Result;
use wasmparser::{DataKind, Operator, Parser, Payload};

/// Anything longer is a message.
const LONGEST_WORD: usize = 48;
/// A mention of a table stands for this many of its first rows.
const MOST_TABLE_CELLS: u32 = 96;
const POINTER_SIZE: u32 = 4;

pub struct Words {
    /// By their offset in the code section.
    pub mentions: Vec<(usize, String)>,
    pub all: Vec<String>,
}

/// The memory as the module starts.
#[derive(Default)]
struct Data<'a> {
    segments: Vec<(u32, &'a [u8])>,
    /// The addresses that the code or the data holds. A text ends where the next one starts.
    starts: BTreeSet<u32>,
}

/// A constant that may be an address, with the next instruction's constant, which may be a length.
struct Reference {
    offset: usize,
    address: u32,
    length: Option<u32>,
}

pub fn find(module: &[u8]) -> Result<Words> {
    let (mut data, mut references, mut mentions) = (Data::default(), Vec::new(), Vec::new());
    let mut code_start = 0;
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CodeSectionStart { range, .. } => code_start = range.start,
            Payload::CodeSectionEntry(body) => {
                let mut operators = Vec::new();
                for operator in body.get_operators_reader()?.into_iter_with_offsets() {
                    operators.push(operator.map(|(operator, offset)| (offset - code_start, operator))?);
                }
                references.extend(operators.windows(2).filter_map(reference));
                mentions.extend(spelt_in_constants(&operators));
            }
            Payload::DataSection(section) => {
                for segment in section {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { continue };
                    let address = constant(&offset_expr.get_operators_reader().read()?);
                    data.segments.extend(address.map(|address| (address, segment.data)));
                }
            }
            _ => {}
        }
    }
    data.segments.sort_by_key(|(address, _)| *address);
    let cells: Vec<u32> = data.cells().collect();
    let held = cells.iter().filter_map(|&cell| data.number(cell));
    let starts = references.iter().map(|reference| reference.address).chain(held);
    data.starts = starts.filter(|&address| !data.from(address).is_empty()).collect();

    for Reference { offset, address, length } in references {
        let words = BTreeSet::from_iter(data.texts(address, length).chain(data.table(address)));
        mentions.extend(words.into_iter().map(|word| (offset, word)));
    }
    mentions.sort();
    let mut all: BTreeSet<String> = mentions.iter().map(|(_, word)| word.clone()).collect();
    all.extend(cells.iter().flat_map(|&cell| data.pointed_at(cell)));
    all.extend(data.loose_words());
    Ok(Words { mentions, all: all.into_iter().collect() })
}

/// The standard library's own texts are mostly sentences and symbols.
pub fn looks_like_label(word: &str) -> bool {
    word.len() > 2 && word.starts_with(char::is_alphabetic) && word.matches(' ').count() < 4
}

fn constant(operator: &Operator) -> Option<u32> {
    if let Operator::I32Const { value } = operator { Some(value.cast_unsigned()) } else { None }
}

fn reference(pair: &[(usize, Operator)]) -> Option<Reference> {
    let [(offset, first), (_, second)] = pair else { return None };
    Some(Reference { offset: *offset, address: constant(first)?, length: constant(second) })
}

/// A compiler compares a short text piece by piece: each is a load from the input, and a constant.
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
        let (place, width) = match load(&operators[..position]) {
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
            _ if !bytes[..width].iter().all(|byte| matches!(byte, b' '..=b'~')) => {}
            Some((_, text)) if (1..=text.len()).contains(&place) => {
                text.truncate(place);
                text.extend(&bytes[..width]);
            }
            _ => spelt.push((*offset, bytes[..width].into())),
        }
    }
    // A single character is a separator, or a number that only looks like one.
    spelt
        .into_iter()
        .chain(reversed)
        .filter(|(_, text)| text.len() > 1)
        .filter_map(|(offset, text)| Some((offset, word(&text)?)))
        .collect()
}

/// If `operators` end in a load, its distance from the pointer and its width.
fn load(operators: &[(usize, Operator)]) -> Option<(usize, usize)> {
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

fn word(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= LONGEST_WORD)?;
    // Each place that can panic names its source file.
    let is_a_word = !text.trim().is_empty() && !text.contains(char::is_control) && !text.ends_with(".rs");
    // The host would never deliver a no-break space, and a saved case would lose it.
    (is_a_word && whichgpu_core::text::normalize(bytes) == text).then(|| text.into())
}

impl Data<'_> {
    /// To the end of its segment.
    fn from(&self, address: u32) -> &[u8] {
        let segment = self.segments[..self.segments.partition_point(|(start, _)| *start <= address)].last();
        segment.and_then(|(start, bytes)| bytes.get((address - start) as usize..)).unwrap_or_default()
    }

    /// The addresses at which a pointer can lie.
    fn cells(&self) -> impl Iterator<Item = u32> {
        let ranges = self.segments.iter().map(|(start, bytes)| *start..start.saturating_add(bytes.len() as u32));
        ranges.flatten().filter(|address| address % POINTER_SIZE == 0)
    }

    fn number(&self, address: u32) -> Option<u32> {
        self.from(address).first_chunk().copied().map(u32::from_le_bytes)
    }

    /// What starts at `address`: `length` bytes, and the bytes up to the next text.
    fn texts(&self, address: u32, length: Option<u32>) -> impl Iterator<Item = String> {
        let bytes = self.from(address);
        let next = self.starts.range(address.saturating_add(1)..).next().map_or(u32::MAX, |next| next - address);
        let printable = bytes.iter().take(LONGEST_WORD + 1).take_while(|byte| matches!(byte, b' '..=b'~')).count();
        let lengths = [length.map(|length| length as usize), Some(printable.min(next as usize))];
        lengths.into_iter().filter_map(move |length| word(bytes.get(..length?)?))
    }

    fn pointed_at(&self, cell: u32) -> Vec<String> {
        let length = self.number(cell.saturating_add(POINTER_SIZE));
        self.number(cell).into_iter().flat_map(|address| self.texts(address, length)).collect()
    }

    fn table(&self, address: u32) -> impl Iterator<Item = String> {
        let end = self.starts.range(address.saturating_add(1)..).next().copied().unwrap_or(u32::MAX);
        let cells = (address..end).step_by(POINTER_SIZE as usize).take(MOST_TABLE_CELLS as usize);
        cells.take_while(|&cell| !self.from(cell).is_empty()).flat_map(|cell| self.pointed_at(cell))
    }

    /// For code whose addresses are computed.
    fn loose_words(&self) -> impl Iterator<Item = String> {
        let pieces = self.segments.iter().flat_map(|(_, bytes)| bytes.split(|byte| !matches!(byte, b' '..=b'~')));
        pieces.filter(|piece| piece.len() > 2 && piece[0].is_ascii_alphabetic()).filter_map(word)
    }
}
