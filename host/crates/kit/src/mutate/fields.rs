//! Changes labelled lines, such as `Target: gfx90a`, `isa = gfx90a` and `simd_count 416`.

use fastrand::Rng;

use super::{rows, values};
use crate::guide::Guide;
use crate::instrument::looks_like_label;

const SEPARATORS: [&str; 4] = [": ", "=", " = ", " "];
const MOST_ADDED: usize = 48;
const MOST_MERGED: usize = 12;

#[derive(Clone, Copy)]
struct Field<'a> {
    indent: &'a str,
    label: &'a str,
    separator: &'a str,
    value: &'a str,
}

impl<'a> Field<'a> {
    fn read(line: &'a str) -> Self {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        let mark = rest.find([':', '=']).or(rest.find([' ', '\t']));
        let Some(mark) = mark else { return Self { indent, label: "", separator: "", value: rest } };
        let (label, value) = (rest[..mark].trim_end(), rest[mark + 1..].trim_start());
        Self { indent, label, separator: &rest[label.len()..rest.len() - value.len()], value }
    }

    fn has_label(&self, word: &str) -> bool {
        self.label.eq_ignore_ascii_case(word.trim_end_matches([':', '=', ' ']))
    }

    fn line(self) -> String {
        [self.indent, self.label, self.separator, self.value].concat()
    }

    /// A model for a new line: one of `lines`, now and then with another separator.
    fn model(lines: &'a [String], random: &mut Rng) -> Self {
        // Lines with a `:` or a `=` come first, since one with only a space may be a heading.
        let marked = Vec::from_iter(lines.iter().filter(|line| line.contains([':', '='])));
        let line = if marked.is_empty() { random.choice(lines) } else { random.choice(marked) };
        let field = Self::read(line.map_or("", String::as_str));
        if field.separator.is_empty() || random.u8(..6) == 0 {
            return Self { separator: SEPARATORS[random.usize(..SEPARATORS.len())], ..field };
        }
        field
    }

    fn with(self, word: &'a str, value: &'a str) -> Self {
        // A parser may look for the label and its separator at once.
        let is_complete = word.trim_end().ends_with([':', '=']) || word.ends_with(' ');
        Self { label: word, separator: if is_complete { "" } else { self.separator }, value, ..self }
    }
}

pub fn set(lines: &mut [String], guide: &Guide, random: &mut Rng) {
    let Some(line) = random.choice(lines) else { return };
    let field = Field::read(line);
    *line = Field { value: &values::value(field.value, guide, random), ..field }.line();
}

pub fn rename(lines: &mut [String], guide: &Guide, random: &mut Rng) {
    let Some(line) = random.choice(lines) else { return };
    let field = Field::read(line);
    *line = field.with(guide.word(random), field.value).line();
}

pub fn add(lines: &mut Vec<String>, guide: &Guide, random: &mut Rng) {
    let value = values::value("", guide, random);
    let line = match random.u8(..6) {
        0 => value,
        _ => Field::model(lines, random).with(guide.word(random), &value).line(),
    };
    lines.insert(place(lines, random), line);
}

/// Sets or adds the field that a condition seems to be about.
pub fn set_tested_field(lines: &mut Vec<String>, guide: &Guide, random: &mut Rng) {
    let (label, keyword) = guide.label_and_keyword(random);
    let old = lines.iter().find(|line| Field::read(line).has_label(label)).map_or("", String::as_str);
    let value = values::keyword_or_number(keyword, Field::read(old).value, guide, random);
    set_or_add(lines, &[(label, value)], random);
}

/// Gives one value to many labels that the module looks for and the text lacks, which spares guessing the right one.
pub fn add_many(lines: &mut Vec<String>, guide: &Guide, random: &mut Rng) {
    let value = values::value("", guide, random);
    let text = lines.join("\n");
    let missing = guide.reached_words.iter().copied().filter(|word| looks_like_label(word) && !text.contains(word));
    // The number varies, because one of the labels may make the parser stop and so spoil every large try.
    let count = MOST_ADDED >> random.u8(..3);
    let labels = random.choose_multiple(missing, count);
    set_or_add(lines, &Vec::from_iter(labels.into_iter().map(|label| (label, value.clone()))), random);
}

/// Follows the text's own layout. New lines go mostly to the end, since a trace has only the last record's operands.
pub fn set_or_add(lines: &mut Vec<String>, fields: &[(&str, String)], random: &mut Rng) {
    if random.u8(..8) > 0 && (rows::set_pairs(lines, fields, random) || rows::set_columns(lines, fields)) {
        return;
    }
    let old = lines.clone();
    let (model, here) = (Field::model(&old, random), if random.bool() { old.len() } else { place(&old, random) });
    let mut added = Vec::new();
    for (label, value) in fields {
        match old.iter().rposition(|line| Field::read(line).has_label(label)) {
            Some(line) => lines[line] = Field { value, ..Field::read(&old[line]) }.line(),
            None => added.push(model.with(label, value).line()),
        }
    }
    lines.splice(here..here, added);
}

/// Adds the fields that `lines` lack, and may take the donor's value for the others.
pub fn merge_donor(mut lines: Vec<String>, donor: &str, random: &mut Rng) -> Vec<String> {
    let offered = Vec::from_iter(donor.lines().filter(|line| !line.trim().is_empty()));
    let start = random.usize(..=offered.len().saturating_sub(MOST_MERGED));
    let mut here = if random.bool() { lines.len() } else { place(&lines, random) };
    for &line in offered.iter().skip(start).take(MOST_MERGED) {
        let label = Field::read(line).label;
        match lines.iter_mut().find(|own| *own == line || (!label.is_empty() && Field::read(own).label == label)) {
            Some(own) if random.bool() => *own = line.into(),
            Some(_) => {}
            None => {
                lines.insert(here, line.into());
                here += 1;
            }
        }
    }
    lines
}

/// Takes one of the first lines for a table's header, and adds a cell to it and to each line below.
pub fn add_column(lines: &mut [String], guide: &Guide, random: &mut Rng) {
    let (label, value) = (guide.word(random), values::value("", guide, random));
    let header = random.usize(..=lines.len().min(2));
    for (row, line) in lines.iter_mut().skip(header).filter(|line| !line.is_empty()).enumerate() {
        let cell = if row == 0 { label } else { &value };
        *line = match [", ", ",", "\t"].into_iter().find(|separator| line.contains(separator)) {
            _ if line.ends_with('|') => format!("{line} {cell} |"),
            Some(separator) => format!("{line}{separator}{cell}"),
            None => format!("{line}  {cell}"),
        };
    }
}

/// Where to insert a line. That is mostly below the first, which tends to be a heading.
fn place(lines: &[String], random: &mut Rng) -> usize {
    let first = usize::from(!lines.is_empty() && random.u8(..16) > 0);
    random.usize(first..=lines.len())
}
