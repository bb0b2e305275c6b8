//! Changes labelled lines, such as `Target: gfx90a`, `isa = gfx90a` and `simd_count 416`.

use fastrand::Rng;

use super::values;
use crate::hints::Hints;
use crate::instrument::is_like_a_label;

const SEPARATORS: [&str; 4] = [": ", "=", " = ", " "];
const MOST_ADDED: usize = 48;
const MOST_GRAFTED: usize = 12;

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
        let mark = rest.find([':', '=']).or_else(|| rest.find([' ', '\t']));
        let Some(mark) = mark else { return Self { indent, label: "", separator: "", value: rest } };
        let (label, value) = (rest[..mark].trim_end(), rest[mark + 1..].trim_start());
        Self { indent, label, separator: &rest[label.len()..rest.len() - value.len()], value }
    }

    fn line(self) -> String {
        [self.indent, self.label, self.separator, self.value].concat()
    }

    /// A model for a new line: one of `lines`, now and then with another separator.
    fn like(lines: &'a [String], random: &mut Rng) -> Self {
        // A heading has a space where the fields have a mark.
        let marked = Vec::from_iter(lines.iter().filter(|line| line.contains([':', '='])));
        let line = random.choice(marked).or_else(|| random.choice(lines));
        let field = Self::read(line.map_or("", String::as_str));
        if field.separator.is_empty() || random.u8(..6) == 0 {
            return Self { separator: SEPARATORS[random.usize(..SEPARATORS.len())], ..field };
        }
        field
    }

    fn labelled(self, word: &'a str, value: &'a str) -> Self {
        // A parser may look for the label and its separator at once.
        let is_complete = word.trim_end().ends_with([':', '=']) || word.ends_with(' ');
        Self { label: word, separator: if is_complete { "" } else { self.separator }, value, ..self }
    }
}

pub fn set(lines: &mut [String], hints: &Hints, random: &mut Rng) {
    let Some(line) = random.choice(lines) else { return };
    let field = Field::read(line);
    *line = Field { value: &values::value(field.value, hints, random), ..field }.line();
}

pub fn rename(lines: &mut [String], hints: &Hints, random: &mut Rng) {
    let Some(line) = random.choice(lines) else { return };
    let field = Field::read(line);
    *line = field.labelled(hints.word(random), field.value).line();
}

pub fn add(lines: &mut Vec<String>, hints: &Hints, random: &mut Rng) {
    let value = values::value("", hints, random);
    let line = match random.u8(..6) {
        0 => value,
        _ => Field::like(lines, random).labelled(hints.word(random), &value).line(),
    };
    lines.insert(place(lines, random), line);
}

/// Sets or adds the field that a condition seems to be about.
pub fn follow_lead(lines: &mut Vec<String>, hints: &Hints, random: &mut Rng) {
    let (label, keyword) = hints.label_and_keyword(random);
    let has_label = |line: &&mut String| Field::read(line).label.eq_ignore_ascii_case(label);
    if let Some(line) = random.choice(lines.iter_mut().filter(has_label).collect::<Vec<_>>()) {
        let field = Field::read(line);
        *line = Field { value: &values::keyword_or_number(keyword, field.value, hints, random), ..field }.line();
    } else {
        let line =
            Field::like(lines, random).labelled(label, &values::keyword_or_number(keyword, "", hints, random)).line();
        lines.insert(place(lines, random), line);
    }
}

/// Gives one value to many labels that the module looks for and the text lacks, which spares guessing the right one.
pub fn add_many(lines: &mut Vec<String>, hints: &Hints, random: &mut Rng) {
    let (model, value) = (Field::like(lines, random), values::value("", hints, random));
    let present: Vec<&str> = lines.iter().map(|line| Field::read(line).label).collect();
    let missing = hints
        .met
        .iter()
        .filter(|word| is_like_a_label(word))
        .filter(|word| !present.contains(&word.trim_end_matches([':', '=', ' '])));
    // A word that starts a new record or ends the text would spoil every try.
    let count = MOST_ADDED >> random.u8(..3);
    let added =
        Vec::from_iter(random.choose_multiple(missing, count).iter().map(|word| model.labelled(word, &value).line()));
    let here = place(lines, random);
    lines.splice(here..here, added);
}

/// Mostly at the end, since the operands that are noted are those of the last record.
pub fn insert(lines: &mut Vec<String>, fields: &[(&str, i128)], random: &mut Rng) {
    let model = Field::like(lines, random);
    let added = Vec::from_iter(fields.iter().map(|(label, number)| model.labelled(label, &number.to_string()).line()));
    let here = if random.bool() { lines.len() } else { place(lines, random) };
    lines.splice(here..here, added);
}

/// Adds the fields that `lines` lack, and may take the donor's value for the others.
pub fn graft(lines: &mut Vec<String>, donor: &str, random: &mut Rng) {
    let offered = Vec::from_iter(donor.lines().filter(|line| !line.trim().is_empty()));
    let start = random.usize(..=offered.len().saturating_sub(MOST_GRAFTED));
    let mut here = if random.bool() { lines.len() } else { place(lines, random) };
    for &line in offered.iter().skip(start).take(MOST_GRAFTED) {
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
}

/// Of a table with a header.
pub fn add_column(lines: &mut [String], hints: &Hints, random: &mut Rng) {
    let (label, value) = (hints.word(random), values::value("", hints, random));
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

/// Mostly below the first line, which tends to be a heading.
fn place(lines: &[String], random: &mut Rng) -> usize {
    let first = usize::from(!lines.is_empty() && random.u8(..16) > 0);
    random.usize(first..=lines.len())
}
