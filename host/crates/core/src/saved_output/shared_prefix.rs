//! A prefix of an unknown form, which shows only in that nine in ten lines begin with it.

use super::variant::Variant;

/// A prefix that is longer, or has more parts, is not looked for.
const LONGEST_PREFIX: usize = 120;
const MOST_PARTS: usize = 6;
/// Each try parses the whole text, so a long text gets fewer tries.
const MOST_BYTES_TRIED: usize = 96 << 10;
const FEWEST_TRIES: usize = 2;

pub struct Unprefixed {
    pub prefix: String,
    pub text: Variant,
    /// The lines under prefixes like it: `[1,2]<stdout>:` beside `[1,0]<stdout>:`.
    pub of_other_hosts: Option<Variant>,
}

/// `text` without each prefix that it may have, the shortest first.
pub fn remove(text: &str) -> Vec<Unprefixed> {
    let tries = (MOST_BYTES_TRIED / text.len().max(1)).max(FEWEST_TRIES);
    let mut variants = Vec::new();
    for prefix in likeliest(&shared_prefixes(text), tries) {
        let mut unprefixed = String::with_capacity(text.len() + 1);
        for line in text.split('\n') {
            unprefixed += after(prefix, line).unwrap_or(line);
            unprefixed.push('\n');
        }
        unprefixed.pop();
        let others = under_like_prefixes(prefix, text);
        variants.push(Unprefixed {
            prefix: prefix.into(),
            text: Variant::new(unprefixed),
            of_other_hosts: if others.trim().is_empty() { None } else { Some(Variant::new(others)) },
        });
    }
    variants
}

/// Ever longer prefixes, each with the number of lines that have it.
fn shared_prefixes(text: &str) -> Vec<(&str, usize)> {
    let lines = text.lines().filter(|line| !line.trim_ascii().is_empty());
    let total = lines.clone().count();
    if total < 2 {
        return Vec::new(); // One line would share all of itself.
    }
    // A line in the middle is no prompt, and the longest of three is more than a bare prefix.
    let middle = lines.clone().skip((total - 2) / 2).take(3);
    let model = middle.max_by_key(|line| line.len()).unwrap_or_default();

    let mut shared = Vec::new();
    for (separator, _) in model.match_indices([' ', '\t', ':', '>']) {
        let (prefix, rest) = model.split_at(separator + 1);
        if prefix.len() > LONGEST_PREFIX || shared.len() == MOST_PARTS {
            break;
        }
        // In `a: b` the prefix is `a: `, and not `a:`.
        let lacks_its_space = !prefix.ends_with([' ', '\t']) && rest.starts_with(' ');
        if lacks_its_space || prefix.ends_with("  ") || prefix.trim_ascii().is_empty() {
            continue;
        }
        let count = lines.clone().filter(|line| after(prefix, line).is_some()).count();
        if count * 10 < total * 9 {
            break;
        }
        shared.push((prefix, count));
    }
    shared
}

/// A prefix most likely ends where the lines part ways.
fn likeliest<'a>(shared: &[(&'a str, usize)], tries: usize) -> Vec<&'a str> {
    let (mut chosen, mut unlikely) = (Vec::new(), Vec::new());
    for (position, &(prefix, count)) in shared.iter().enumerate() {
        match shared.get(position + 1) {
            Some(&(_, next_count)) if next_count == count => unlikely.push(prefix),
            _ => chosen.push(prefix),
        }
    }
    chosen.append(&mut unlikely);
    chosen.truncate(tries);
    // Each is the start of the next, so this puts the shortest first.
    chosen.sort_unstable();
    chosen
}

/// An empty line may have lost the space at its prefix's end.
fn after<'a>(prefix: &str, line: &'a str) -> Option<&'a str> {
    if line == prefix.trim_ascii_end() { Some("") } else { line.strip_prefix(prefix) }
}

fn under_like_prefixes(prefix: &str, text: &str) -> String {
    let mut others = String::new();
    for line in text.split_inclusive('\n') {
        if !line.starts_with(prefix) {
            others += after_like_prefix(prefix, line).unwrap_or_default();
        }
    }
    others
}

/// The rest of a line that begins with the punctuation of `prefix`, and with any names in between.
fn after_like_prefix<'a>(prefix: &str, mut line: &'a str) -> Option<&'a str> {
    for character in prefix.chars() {
        if !is_part_of_a_name(character) {
            line = line.trim_start_matches(is_part_of_a_name).strip_prefix(character)?;
        }
    }
    Some(line)
}

fn is_part_of_a_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || ".-_".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_tried_only_where_its_lines_part_ways() {
        let firsts = |steps: usize| -> Vec<String> {
            let text = "(Worker pid=12) chip\n".to_owned() + &"(Worker pid=12) INFO step 1\n".repeat(steps);
            remove(&text).iter().map(|tried| tried.text.text.lines().next().unwrap().into()).collect()
        };
        assert_eq!(firsts(20)[..2], ["pid=12) chip", "chip"]);
        assert_eq!(firsts(10_000), ["chip", "(Worker pid=12) chip"]);
    }
}
