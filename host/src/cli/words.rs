//! The words of the command line, before clap sees them.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::machines::is_json;

const FROM: &str = "--from";

/// The arguments, with a `--from` before each further name that a shell made of `--from nodes/*.json`.
pub fn of_this_process() -> Vec<OsString> {
    let mut words: Vec<OsString> = Vec::new();
    let mut is_parsing = false;
    for word in std::env::args_os() {
        // The input of `parse` can be JSON too.
        is_parsing |= word == "parse";
        let follows_a_recording = matches!(&words[..], [.., flag, last] if flag == FROM && is_json(Path::new(last)));
        let is_a_flag = word.as_encoded_bytes().starts_with(b"-");
        if follows_a_recording && is_json(Path::new(&word)) && !is_a_flag && !is_parsing {
            words.push(FROM.into());
        }
        words.push(word);
    }
    words
}

/// Whether `flag` is among `words`, and not an operand after `--`.
pub fn has(words: &[OsString], flag: &str) -> bool {
    words.iter().take_while(|word| *word != "--").any(|word| word == flag)
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("expected a number of seconds above 0"),
    }
}
