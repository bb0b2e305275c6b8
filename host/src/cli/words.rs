//! What clap alone would get wrong about the command line.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::fleet::is_json;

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

/// Clap checks each value of a common flag, but forgets those before the command if one also follows it.
pub fn values_of(flag: &str, words: &[OsString]) -> Vec<OsString> {
    let mut words = words.iter().take_while(|word| *word != "--");
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        if word == flag {
            values.extend(words.next().cloned());
        } else {
            values
                .extend(word.to_str().and_then(|word| word.strip_prefix(flag)?.strip_prefix('=')).map(OsString::from));
        }
    }
    values
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
