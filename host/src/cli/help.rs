//! The command line as its help shows it. Building this takes time, so a run that asks for no help never does.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory};
use serde::Deserialize;

use super::args::Cli;
use super::print;
use super::status::{MEANINGS, Status};
use crate::output::terminal::Terminal;

const TOPICS: &str = include_str!("help.toml");

/// By the words of its command.
pub type Topics = BTreeMap<String, Topic>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    flags: Option<Vec<String>>,
    /// Each a command, and what it is for.
    #[serde(default)]
    pub examples: Vec<(String, String)>,
}

pub fn topics() -> Result<Topics> {
    toml::from_str(TOPICS).context("the built-in help is damaged")
}

/// For `words` that did not parse into a command: the help, the version or the mistake.
pub fn answer(words: &[OsString], plain: clap::Error) -> Result<Status> {
    let mut command = Cli::command();
    command.build();
    add_examples(&mut command, "", &topics()?);
    let answer = command.try_get_matches_from(words).err().unwrap_or(plain);
    if answer.use_stderr() {
        // It quotes the arguments.
        print::message(&answer.render().to_string());
        return Ok(Status::Misuse);
    }
    let has_colour = Terminal::of_stdout().is_some_and(|terminal| terminal.has_colour);
    print::data(&if has_colour { answer.render().ansi().to_string() } else { answer.render().to_string() })?;
    Ok(Status::Success)
}

impl Topic {
    pub fn shows(&self, common: &Arg) -> bool {
        self.flags.as_ref().is_none_or(|flags| flags.iter().any(|flag| common.get_long() == Some(flag)))
    }
}

fn add_examples(command: &mut Command, path: &str, topics: &Topics) {
    for inner in command.get_subcommands_mut() {
        add_examples(inner, format!("{path} {}", inner.get_name()).trim_start(), topics);
    }
    let Some(topic) = topics.get(path) else { return };
    let mut sections = Vec::new();
    if !topic.examples.is_empty() {
        let lines = topic.examples.iter().map(|(example, purpose)| format!("  {example}\n      {purpose}"));
        sections.push(("Examples:", Vec::from_iter(lines)));
    }
    if path.is_empty() {
        let lines = MEANINGS.iter().map(|(status, meaning)| format!("  {}  {meaning}", *status as u8));
        sections.push(("Exit status:", lines.collect()));
    }
    let style = *command.get_styles().get_header();
    let sections = sections.iter().map(|(heading, lines)| format!("{style}{heading}{style:#}\n{}", lines.join("\n")));
    let after = Some(Vec::from_iter(sections).join("\n\n")).filter(|text| !text.is_empty()).map(StyledStr::from);
    let hide_needless = |argument: Arg| {
        let is_needless = argument.is_global_set() && !topic.shows(&argument);
        argument.hide(is_needless)
    };
    *command = std::mem::take(command).mut_args(hide_needless);
    if let Some(after) = after {
        *command = std::mem::take(command).after_help(after);
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn paths(command: &Command, path: &str) -> Vec<(String, bool)> {
        let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
        let below = inner.flat_map(|inner| paths(inner, format!("{path} {}", inner.get_name()).trim_start()));
        [(path.to_owned(), command.is_subcommand_required_set())].into_iter().chain(below).collect()
    }

    #[test]
    fn every_command_has_examples_of_its_own_that_parse() {
        let (mut command, mut topics) = (Cli::command(), topics().unwrap());
        command.build();
        for (path, is_only_a_group) in paths(&command, "") {
            let topic = topics.remove(&path).unwrap_or_else(|| panic!("`{path}` has no topic"));
            assert_eq!(topic.examples.is_empty(), is_only_a_group, "{path}");
            for (example, _) in &topic.examples {
                assert!(example.starts_with(format!("whichgpu {path}").trim_end()), "{example}");
                assert!(Cli::try_parse_from(shlex::split(example).unwrap()).is_ok(), "{example}");
            }
            for flag in topic.flags.iter().flatten() {
                assert!(command.get_arguments().any(|known| known.get_long() == Some(flag)), "{path}: {flag}");
            }
        }
        assert_eq!(topics.len(), 0);
    }
}
