//! Sections of text and the labelled values in them. Nothing here depends on indentation, which
//! is often lost in pasting.

use std::borrow::Cow;

/// Splits `text` before each line for which `is_heading` holds, dropping what precedes the first.
/// `is_heading` sees the line trimmed.
pub fn sections(text: &str, is_heading: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let mut starts = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if is_heading(line.trim_ascii()) {
            starts.push(offset);
        }
        offset += line.len();
    }
    starts.push(text.len());
    (1..starts.len()).map(move |next| text[starts[next - 1]..starts[next]].trim_ascii_start())
}

/// Reads the decimal or `0x` number at the start of `64(0x40)`, `0x744c` or `8048 MB`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Option<T> {
    let word = text.split([' ', '(']).next()?;
    if word.starts_with("0x") { hex(word) } else { word.parse::<u64>().ok()?.try_into().ok() }
}

/// Reads a hexadecimal number, with or without `0x`.
pub fn hex<T: TryFrom<u64>>(text: &str) -> Option<T> {
    u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16).ok()?.try_into().ok()
}

/// Labelled values in order, from lines of text, a JSON object or a CSV row. Labels match in any
/// case, and the first of a label counts.
#[derive(Debug, Default)]
pub struct Fields<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Fields<'a> {
    /// Splits each line at its first `separator`; lines without one are left out.
    pub fn from_lines(text: &'a str, separator: char) -> Self {
        let mut fields = Vec::new();
        for line in text.lines() {
            if let Some((label, value)) = line.trim_ascii_start().split_once(separator) {
                fields.push((label.trim_ascii().into(), value.trim_ascii().into()));
            }
        }
        Self(fields)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(label, value)| (label.as_ref(), value.as_ref()))
    }

    /// The value as written, even if it is empty or `N/A`.
    pub fn raw(&self, label: &str) -> Option<&str> {
        let (_, value) = self.iter().find(|(own, _)| own.eq_ignore_ascii_case(label))?;
        Some(value)
    }

    /// The value, unless it is empty or `N/A`.
    pub fn get(&self, label: &str) -> Option<&str> {
        self.raw(label).filter(|value| !matches!(*value, "" | "N/A" | "[N/A]"))
    }

    pub fn text(&self, label: &str) -> Option<String> {
        self.get(label).map(String::from)
    }

    /// See [`number`].
    pub fn number<T: TryFrom<u64>>(&self, label: &str) -> Option<T> {
        number(self.get(label)?)
    }

    /// The fields below the label `heading`, up to the next label without a value.
    pub fn under(&self, heading: &str) -> Fields<'_> {
        let mut fields = self.iter();
        fields.find(|(label, value)| value.is_empty() && label.eq_ignore_ascii_case(heading));
        fields.take_while(|(_, value)| !value.is_empty()).collect()
    }
}

impl<'a, L: Into<Cow<'a, str>>, V: Into<Cow<'a, str>>> FromIterator<(L, V)> for Fields<'a> {
    fn from_iter<I: IntoIterator<Item = (L, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(label, value)| (label.into(), value.into())).collect())
    }
}
