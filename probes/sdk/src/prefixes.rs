//! What logs, quotations and parallel shells put before each line of a tool's output.

use std::collections::BTreeMap;

const LEVELS: [&str; 4] = ["DEBUG", "INFO", "WARNING", "ERROR"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// A prefix that is longer, or has more parts, is not looked for.
const LONGEST_SHARED: usize = 120;
const MOST_SHARED_PARTS: usize = 6;
/// Each try parses the whole text, and the fuel that every call gets lasts for about this much.
const MOST_BYTES_TRIED: usize = 96 << 10;
const FEWEST_TRIES: usize = 2;

/// `text` without time stamps, quotation marks and backticks, or None if it has none. No tool's own
/// line starts like these, so one quoted passage in a long message is found too.
pub fn without_marks(text: &str) -> Option<String> {
    let is_marked = text.lines().any(|line| after_mark(line).is_some() || without_backticks(line) != line);
    is_marked.then(|| text.split('\n').map(|line| without_backticks(after_marks(line))).collect::<Vec<_>>().join("\n"))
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

/// `text` without more and more of what nine in ten of its lines begin with, each after that prefix.
/// A long text gets fewer tries.
pub fn without_shared(text: &str) -> impl Iterator<Item = (&str, String)> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim_ascii().is_empty()).collect();
    // One line would share all of itself. A line in the middle is no prompt, and a long one is not empty.
    let middle = lines.iter().skip(lines.len().saturating_sub(2) / 2).take(3).filter(|_| lines.len() > 1);
    let model = middle.max_by_key(|line| line.len()).copied().unwrap_or_default();
    let ends =
        model.match_indices([' ', '\t', ':', '>']).map(|(at, _)| at + 1).take_while(|&end| end <= LONGEST_SHARED);
    let prefixes = ends.map(|end| &model[..end]).filter(|prefix| !prefix.trim_ascii().is_empty());
    let with_count = |prefix| (prefix, lines.iter().filter(|line| after(prefix, line).is_some()).count());
    // In `a: b` the prefix is `a: `, and not `a:`.
    let is_whole = |prefix: &&str| prefix.ends_with([' ', '\t']) || !model[prefix.len()..].starts_with(' ');
    let prefixes = prefixes.filter(is_whole).filter(|prefix| !prefix.ends_with("  "));
    let shared = prefixes.map(with_count).take_while(|(_, count)| count * 10 >= lines.len() * 9);
    let tries = (MOST_BYTES_TRIED / text.len().max(1)).max(FEWEST_TRIES);
    likeliest(shared.take(MOST_SHARED_PARTS).collect(), tries).into_iter().map(|prefix| {
        (prefix, text.split('\n').map(|line| after(prefix, line).unwrap_or(line)).collect::<Vec<_>>().join("\n"))
    })
}

/// The rest of each line that begins like `prefix`, but with other names in it: `[1,2]<stdout>:` beside `[1,0]<stdout>:`.
pub fn under_like_prefixes(prefix: &str, text: &str) -> String {
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    let others = text.split_inclusive('\n').filter(|line| !line.starts_with(prefix));
    let punctuation = || prefix.chars().filter(|&c| !is_in_a_name(c));
    others
        .filter_map(|line| {
            punctuation().try_fold(line, |rest, mark| rest.trim_start_matches(is_in_a_name).strip_prefix(mark))
        })
        .collect()
}

/// A prefix most likely ends where the lines part ways. Each comes with the number of lines that have it.
fn likeliest(shared: Vec<(&str, usize)>, tries: usize) -> Vec<&str> {
    let all_go_on = |&position: &usize| shared.get(position + 1).is_some_and(|next| next.1 == shared[position].1);
    // No sorting here or in `reading`: each use would add 6 kB of code to every probe.
    let (unlikely, likely): (Vec<usize>, Vec<usize>) = (0..shared.len()).partition(all_go_on);
    let chosen = Vec::from_iter(likely.into_iter().chain(unlikely).take(tries));
    (0..shared.len()).filter(|position| chosen.contains(position)).map(|position| shared[position].0).collect()
}

/// An empty line may have lost the space at its prefix's end.
fn after<'a>(prefix: &str, line: &'a str) -> Option<&'a str> {
    line.strip_prefix(prefix).or((line == prefix.trim_ascii_end()).then_some(""))
}

/// Each host's own lines, in order of appearance; nothing unless most lines name a host.
pub fn by_host(text: &str) -> Vec<(&str, String)> {
    let mut hosts: Vec<(&str, String)> = Vec::new();
    let mut positions = BTreeMap::new();
    let (mut labelled, mut others) = (0, 0);
    for line in text.split_inclusive('\n') {
        let Some((host, rest)) = split_host(line) else {
            others += usize::from(!line.trim_ascii().is_empty());
            continue;
        };
        labelled += 1;
        let position = *positions.entry(host).or_insert(hosts.len());
        if position == hosts.len() {
            hosts.push((host, String::new()));
        }
        hosts[position].1 += after_marks(rest);
    }
    if labelled > others { hosts } else { Vec::new() }
}

fn after_marks(mut line: &str) -> &str {
    while let Some(rest) = after_mark(line) {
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
    // `gh run view --log` puts the job and the step before the time.
    let after_step = || after_time_stamp(line.splitn(3, '\t').nth(2)?);
    let after_level = || after_time_stamp(split_word(rest).1).filter(|_| LEVELS.contains(&word));
    after_time_stamp(line)
        .or_else(after_step)
        .or_else(after_level)
        .or_else(|| after_build_step(line))
        .or_else(|| after_journal_entry(line))
}

/// The first word, and what follows the one space after it. The line's end stays with the latter.
fn split_word(line: &str) -> (&str, &str) {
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
    let is_fraction_or_zone = |byte: u8| byte.is_ascii_digit() || b":.,+-Z]".contains(&byte);
    // A comma at its end makes it the first cell of a CSV row.
    starts_like(word, "00:00:00") && word.bytes().all(is_fraction_or_zone) && !word.ends_with(',')
}

/// In `shape`, 0 stands for any digit.
fn starts_like(word: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    word.len() >= shape.len() && word.bytes().zip(shape.bytes()).all(fits)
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
    let (_, rest) = Some(split_word(line)).filter(|(month, _)| MONTHS.contains(month))?;
    let (day, rest) = split_word(rest);
    let (time, rest) = split_word(rest);
    let (program, rest) = split_word(split_word(rest).1);
    (is_number(day) && is_time(time) && program.ends_with(':')).then_some(rest)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// `node17: ` from pdsh, `0: ` from srun, `[node17] `, `[rank0]: ` from torch, or `web-1  | ` from Docker Compose.
fn split_host(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = split_word(line);
    let bracketed = word.strip_prefix('[').and_then(|rest| rest.trim_end_matches(':').strip_suffix(']'));
    let labelled = bracketed.or(word.strip_suffix(':'));
    let (host, rest) = match (labelled, split_word(rest)) {
        (Some(host), _) => (host, rest),
        (None, ("|", rest)) => (word, rest),
        _ => return None,
    };
    let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_@".contains(&byte));
    // Tools' own labels have capitals, and no number at their end.
    let is_label = host.bytes().any(|byte| byte.is_ascii_uppercase()) && !host.ends_with(|c: char| c.is_ascii_digit());
    (!host.is_empty() && is_name && !is_label).then_some((host, rest))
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
            assert_eq!(without_marks(&format!("{mark}   a: b\n{mark}\nc")).as_deref(), Some("  a: b\n\nc"), "{mark}");
        }
    }

    #[test]
    fn a_tools_own_numbers_are_no_marks() {
        let lines =
            ["0000:01:00.0 3D controller", "01:00.0 0300: 10de:2684", "2026/03/01 10:20:30.123, 8.6", "#PLATFORMS 1"];
        for line in lines {
            assert_eq!(without_marks(line), None, "{line}");
        }
    }

    #[test]
    fn a_long_text_is_tried_only_where_its_lines_part_ways() {
        let firsts = |steps: usize| -> Vec<String> {
            let text = "(Worker pid=12) chip\n".to_owned() + &"(Worker pid=12) INFO step 1\n".repeat(steps);
            without_shared(&text).map(|(_, text)| text.lines().next().unwrap().into()).collect()
        };
        assert_eq!(firsts(20)[..2], ["pid=12) chip", "chip"]);
        assert_eq!(firsts(10_000), ["chip", "(Worker pid=12) chip"]);
    }

    #[test]
    fn interleaved_hosts_are_told_apart() {
        let expected = [("n2", "a\n\n".to_owned()), ("n1", " b\n".to_owned())];
        assert_eq!(by_host("$ pdsh tool\nn2: a\nn1:  b\nn2:\n"), expected);
        assert_eq!(by_host("n2  | a\n[n1]  b\nn2  |\n"), expected);
        assert_eq!(by_host("Slot: 01:00.0\nClass: 0300\nmajor: 9\n"), []);
    }
}
