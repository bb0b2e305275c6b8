//! Outside bytes on their way in, and outside text on its way to a terminal.

use anstream::adapter::strip_str;

const LONGEST_LINE: usize = 1024;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Decodes as the byte-order mark says, or else as UTF-8.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Decodes, and undoes what terminals, Windows and web pages add to text.
pub fn normalize(bytes: &[u8]) -> String {
    let text = decode(bytes);
    // A run reads hundreds of the kernel's files, and nearly all are plain ASCII.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t' | b'\n')) {
        return text.into_owned();
    }
    let plain: String = without_escapes(&text).collect();
    plain.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

/// One line of bounded length that a terminal only displays.
pub fn clean(text: &str) -> String {
    clean_up_to(text, LONGEST_LINE)
}

/// The same, cut only after `length` characters.
pub fn clean_up_to(text: &str, length: usize) -> String {
    // Nearly all text is clean already, and looking for escapes is slow.
    if text.len() <= length && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let characters = without_escapes(text).flat_map(str::chars).map(|c| if c.is_ascii_whitespace() { ' ' } else { c });
    characters.filter(|&c| !acts_on_a_terminal(c)).take(length).collect()
}

/// The same JSON, which a terminal only displays. A serialiser escapes no control character above the space.
pub fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && acts_on_a_terminal(c) {
            inert += &format!("\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
}

fn acts_on_a_terminal(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || reorders
}

/// Line by line, so that an escape string without its terminator ends with its line.
fn without_escapes(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(LINE_ENDS).flat_map(|line| {
        let (content, end) = line.split_at(line.trim_end_matches(LINE_ENDS).len());
        strip_str(content).chain([end])
    })
}

pub(crate) fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Aligns rows of cells, none of which holds a tab.
pub fn columns<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> String {
    use std::io::Write;

    let mut writer = tabwriter::TabWriter::new(Vec::new());
    for row in rows {
        writeln!(writer, "{}", row.as_ref().join("\t")).expect("writing to memory cannot fail");
    }
    let aligned = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8_lossy(&aligned).lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// `1 GPU`, `2 GPUs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, c, d, e and 7 more`
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let named: Vec<&str> = names.iter().take(5).map(AsRef::as_ref).collect();
    match names.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_fares_alike_in_plain_text_and_in_coloured_text() {
        for character in '\0'..='\u{ff}' {
            let text = format!("one{character}two\n");
            assert_eq!(normalize(text.as_bytes()), normalize(format!("\x1b[0m{text}").as_bytes()), "{character:?}");
        }
    }

    #[test]
    fn an_escape_that_never_ends_ends_with_its_line() {
        for start in ["\x1b]", "\x1bP", "\x1b_", "\x1b^", "\x1bX", "\x1b[1;", "\x1b"] {
            let text = format!("one{start}\r\ntwo{start}\nthree");
            assert_eq!(normalize(text.as_bytes()), "one\ntwo\nthree", "{start:?}");
            assert_eq!(clean(&text), "one  two three", "{start:?}");
        }
        assert_eq!(normalize(b"\x1b]0;title\x07one\r\x1b[0m\n"), "one\n");
    }
}
