//! The names that parallel shells and job launchers put before the lines of each host.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::marks::{after_marks, split_word};
use super::variant::Variant;

/// Each costs a call of the probe, and two that it recognises are enough to refuse the text.
const HOSTS_TO_TRY: usize = 8;

/// Empty unless most lines name a host.
#[derive(Default)]
pub struct Hosts {
    /// Those with the most text, and of hosts that say the same only the first.
    pub longest: Vec<Host>,
    /// Whether further hosts say something else.
    pub has_more: bool,
    pub one_has_several_lines: bool,
}

pub struct Host {
    pub name: String,
    pub lines: Variant,
    /// Whether another host says exactly the same, as many do that lack the tool.
    pub has_twin: bool,
}

impl Hosts {
    pub fn of(text: &str) -> Self {
        let mut all = lines_by_host(text);
        all.sort_by_key(|(_, lines)| Reverse(lines.len()));
        let mut hosts = Self::default();
        for (name, lines) in all {
            hosts.one_has_several_lines |= lines.lines().nth(1).is_some();
            if let Some(twin) = hosts.longest.iter_mut().find(|host| host.lines.text == lines) {
                twin.has_twin = true;
            } else if hosts.longest.len() < HOSTS_TO_TRY {
                hosts.longest.push(Host { name: name.into(), lines: Variant::new(lines), has_twin: false });
            } else {
                hosts.has_more = true;
            }
        }
        hosts
    }
}

/// In order of appearance.
fn lines_by_host(text: &str) -> Vec<(&str, String)> {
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

/// `node17: ` from pdsh, `0: ` from srun, `[node17] `, `[rank0]: ` from torch, or `web-1  | ` from Docker Compose.
fn split_host(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = split_word(line);
    let bracketed = word.strip_prefix('[').unwrap_or_default().trim_end_matches(':').strip_suffix(']');
    let (host, rest) = match (bracketed.or(word.strip_suffix(':')), split_word(rest)) {
        (Some(host), _) => (host, rest),
        (None, ("|", rest)) => (word, rest),
        _ => return None,
    };
    let is_name = !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_@".contains(&byte));
    // Tools' own labels have capitals, and no number at their end.
    let is_label = host.bytes().any(|byte| byte.is_ascii_uppercase()) && !host.ends_with(|c: char| c.is_ascii_digit());
    if is_name && !is_label { Some((host, rest)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_hosts_are_told_apart() {
        let expected = [("n2", "a\n\n".to_owned()), ("n1", " b\n".to_owned())];
        assert_eq!(lines_by_host("$ pdsh tool\nn2: a\nn1:  b\nn2:\n"), expected);
        assert_eq!(lines_by_host("n2  | a\n[n1]  b\nn2  |\n"), expected);
        assert_eq!(lines_by_host("Slot: 01:00.0\nClass: 0300\nmajor: 9\n"), []);
    }
}
