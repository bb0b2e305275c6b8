//! The time stamps, numbers, quotation marks and markup that logs and messages put around a line.

const LEVELS: [&str; 4] = ["DEBUG", "INFO", "WARNING", "ERROR"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// On one line. Looking for a mark can read the whole line, so without a limit a line of marks would take hours.
const MOST_MARKS: usize = 16;

/// `text` without its marks, or None if it has none. No tool's own line starts like these, so one quoted passage in
/// a long message is found too.
pub fn remove(text: &str) -> Option<String> {
    let mut unmarked = String::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        unmarked += without_backticks(after_marks(line.strip_suffix("<br>").unwrap_or(line)));
        unmarked.push('\n');
    }
    unmarked.pop();
    if unmarked.len() == text.len() { None } else { Some(unmarked) }
}

/// Markdown's, around a line or stuck to it. A fence on a line of its own hides nothing, and stays.
fn without_backticks(line: &str) -> &str {
    let trimmed = line.trim_ascii();
    match trimmed.strip_prefix("```") {
        Some(language) if language.bytes().all(|byte| byte.is_ascii_alphabetic()) => line,
        _ if trimmed.starts_with('`') => trimmed.trim_matches('`'),
        _ if trimmed.ends_with('`') => line.trim_ascii_end().trim_end_matches('`'),
        _ => line,
    }
}

pub fn after_marks(mut line: &str) -> &str {
    for _ in 0..MOST_MARKS {
        let Some(rest) = after_mark(line) else { break };
        line = rest;
    }
    line
}

fn after_mark(line: &str) -> Option<&str> {
    let (word, rest) = split_word(line);
    let is_quotation = !word.is_empty() && word.bytes().all(|byte| byte == b'>');
    if is_quotation {
        return Some(rest);
    }
    after_time_stamp(line)
        .or(after_workflow_step(line))
        .or(after_log_level(line))
        .or(after_build_step(line))
        .or(after_journal_entry(line))
        .or(after_line_number(line))
}

/// `cat -n` pads the number to six places, and Kaggle's logs put the seconds before it. A table's own index has neither.
fn after_line_number(line: &str) -> Option<&str> {
    let (first, rest) = line.split_once('\t')?;
    if first.len() == 6 && is_number(first.trim_start_matches(' ')) {
        return Some(rest);
    }
    let (whole, fraction) = first.strip_suffix('s')?.split_once('.')?;
    let (number, rest) = rest.split_once('\t')?;
    [whole, fraction, number].into_iter().all(is_number).then_some(rest)
}

/// `gh run view --log` puts the job and the step before the time.
fn after_workflow_step(line: &str) -> Option<&str> {
    after_time_stamp(line.splitn(3, '\t').nth(2)?)
}

/// `INFO 03-01 10:20:30`.
fn after_log_level(line: &str) -> Option<&str> {
    let (level, rest) = split_word(line);
    let (_date, rest) = split_word(rest);
    if LEVELS.contains(&level) { after_time_stamp(rest) } else { None }
}

/// The first word, and what follows the one space after it. The line's end stays with the latter.
pub fn split_word(line: &str) -> (&str, &str) {
    let line = line.trim_start_matches(' ');
    let (word, rest) = line.split_at(line.bytes().position(|byte| matches!(byte, b' ' | b'\n')).unwrap_or(line.len()));
    (word, rest.strip_prefix(' ').unwrap_or(rest))
}

/// `2026-03-01T10:20:30.1234567Z`, `[2026-03-01 10:20:30]` or `10:20:30`.
fn after_time_stamp(line: &str) -> Option<&str> {
    let (word, rest) = split_word(line);
    let word = word.strip_prefix('[').unwrap_or(word);
    if !starts_like(word, "0000-00-00") && !starts_like(word, "0000/00/00") {
        return is_time(word).then_some(rest);
    }
    let (time, rest) = match &word["0000-00-00".len()..] {
        "" => split_word(rest),
        joined => (joined.strip_prefix('T')?, rest),
    };
    is_time(time).then_some(rest)
}

fn is_time(word: &str) -> bool {
    let is_all_time = word.bytes().all(|byte| b"0123456789:.,+-Z]".contains(&byte));
    // A comma at its end makes it the first cell of a CSV row.
    starts_like(word, "00:00:00") && is_all_time && !word.ends_with(',')
}

/// In `shape`, 0 stands for any digit.
fn starts_like(word: &str, shape: &str) -> bool {
    let mut bytes = word.bytes();
    for wanted in shape.bytes() {
        match (wanted, bytes.next()) {
            (b'0', Some(b'0'..=b'9')) => {}
            (_, byte) if byte == Some(wanted) => {}
            _ => return false,
        }
    }
    true
}

/// `docker build`'s step and its seconds: `#12 0.345`.
fn after_build_step(line: &str) -> Option<&str> {
    let (step, rest) = split_word(line);
    let step = step.strip_prefix('#')?;
    let (seconds, rest) = split_word(rest);
    let (whole, fraction) = seconds.split_once('.')?;
    [step, whole, fraction].into_iter().all(is_number).then_some(rest)
}

/// `Mar 01 10:20:30 node17 job[812]:`.
fn after_journal_entry(line: &str) -> Option<&str> {
    let (month, rest) = split_word(line);
    if !MONTHS.contains(&month) {
        return None;
    }
    let (day, rest) = split_word(rest);
    let (time, rest) = split_word(rest);
    let (program, rest) = split_word(split_word(rest).1);
    (is_number(day) && is_time(time) && program.ends_with(':')).then_some(rest)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_go_and_indentation_stays() {
        let marks = [
            ">",
            "> >",
            ">>",
            "#12 0.345",
            "2026-03-01T10:20:30.1234567Z",
            "[2026-03-01T10:20:30.123+01:00]",
            "2026-03-01 10:20:30,123",
            "[10:20:30]",
            "Mar  1 10:20:30 node17 job[812]:",
            "2026-03-01T10:20:30Z #7 12.5",
            "build\tRun the tool\t2026-03-01T10:20:30.1234567Z",
            "INFO 03-01 10:20:30",
        ];
        for mark in marks {
            assert_eq!(remove(&format!("{mark}   a: b\n{mark}\nc")).as_deref(), Some("  a: b\n\nc"), "{mark}");
        }
    }

    #[test]
    fn a_line_of_nothing_but_marks_loses_only_the_first() {
        let line = "#1 0.1 ".repeat(100_000);
        assert_eq!(remove(&line).unwrap().len(), line.len() - MOST_MARKS * "#1 0.1 ".len());
    }

    #[test]
    fn a_tools_own_numbers_are_no_marks() {
        let lines =
            ["0000:01:00.0 3D controller", "01:00.0 0300: 10de:2684", "2026/03/01 10:20:30.123, 8.6", "#PLATFORMS 1"];
        for line in lines {
            assert_eq!(remove(line), None, "{line}");
        }
    }
}
