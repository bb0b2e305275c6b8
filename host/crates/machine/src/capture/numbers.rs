//! A user's name without a letter, such as a student's number. A recording is full of sizes and ids that may be the
//! same number, so the text around each occurrence decides which it is.

/// A shorter number is too likely to be a count, a year or a device's id.
const FEWEST_DIGITS: usize = 5;
/// A field whose label ends in one of these holds a name.
const LABELS_OF_NAMES: [&str; 8] = ["user", "name", "uid", "owner", "login", "account", "group", "for"];
/// Looking further back for a label would take quadratic time on one long line.
const LONGEST_LABEL: usize = 80;

pub fn is_number(name: &str) -> bool {
    name.contains(char::is_numeric) && !name.contains(char::is_alphabetic)
}

/// Whether `name` is a number that seldom occurs by chance.
pub fn is_long(name: &str) -> bool {
    is_number(name) && name.len() >= FEWEST_DIGITS
}

/// As a folder's name, or in `~name` or `name@host`.
pub fn is_name_in_path(before: &str, name: &str, after: &str) -> bool {
    if !is_whole(before, after) {
        return false;
    }
    // `512/1024` is a share of something.
    let follows_folder = before.strip_suffix(['/', '\\']).is_some_and(|parent| is_long(name) || !ends_in_digit(parent));
    follows_folder || before.ends_with('~') || after.starts_with('@')
}

/// As in a path, or after a label such as `user:`. A long number is also a name wherever it is no field's value.
pub fn is_name_in_prose(before: &str, name: &str, after: &str) -> bool {
    if is_name_in_path(before, name, after) {
        return true;
    }
    if !is_whole(before, after) {
        return false;
    }
    let line = end_of_line(before).to_lowercase();
    let label = line.trim_end_matches([' ', '\t', ':', '=', '"', '\'', '(']);
    if is_long(name) {
        return LABELS_OF_NAMES.iter().any(|own| label.ends_with(own)) || !is_value(&line, after);
    }
    label.ends_with("user")
}

/// Whether `name` is a long number that still stands in `text`.
pub fn is_left_in(text: &str, name: &str) -> bool {
    is_long(name) && text.match_indices(name).any(|(at, _)| is_whole(&text[..at], &text[at + name.len()..]))
}

/// Whether it is no piece of a longer number, a version, an address or an id in hex.
fn is_whole(before: &str, after: &str) -> bool {
    let continues_one = before.ends_with(|c: char| c.is_ascii_hexdigit())
        || before.ends_with("0x")
        || before.strip_suffix('.').is_some_and(ends_in_digit);
    let is_continued = after.starts_with(char::is_alphanumeric)
        || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_numeric));
    !continues_one && !is_continued
}

/// As in `Size: 65536`, in the kernel's `size 65536`, in a row of CSV, or alone in a file.
fn is_value(line: &str, after: &str) -> bool {
    let start = line.trim_end_matches([' ', '\t', '"']);
    let ends_line = after.is_empty() || after.starts_with('\n');
    let is_in_columns = line.ends_with("  ") || line.ends_with('\t');
    let follows_one_word = line.ends_with(' ') && !start.contains(' ');
    start.ends_with([':', '=', ',', '[']) || is_in_columns || (ends_line && (follows_one_word || start.is_empty()))
}

/// The end of the last line of `before`.
fn end_of_line(before: &str) -> &str {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_LABEL))..];
    near.rsplit('\n').next().unwrap_or(near)
}

fn ends_in_digit(text: &str) -> bool {
    text.ends_with(char::is_numeric)
}
