//! The help: clap's own, with examples and the exit statuses after it.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, CommandFactory};

use super::args::Cli;
use super::common_flags::{ALL, flags, meaningless};
use super::print::{self, Form};
use super::status::{MEANINGS, Status};
use super::words;
use crate::output::terminal::Terminal;

/// By the words of a command: its examples, each with what it is for.
pub type Examples = BTreeMap<String, Vec<(String, String)>>;

pub fn examples() -> Result<Examples> {
    toml::from_str(include_str!("examples.toml")).context("the built-in help is damaged")
}

/// What `words` are parsed by. Adding the examples takes time, so a run that asks for no help goes without.
pub fn definition(words: &[OsString]) -> Result<Command> {
    let mut command = Cli::command();
    if ["-h", "--help", "help"].iter().any(|word| words::has(words, word)) {
        command.build();
        add_examples(&mut command, "", &examples()?);
    }
    Ok(command)
}

/// Prints what clap gives in place of a command: the help, the version or a mistake.
pub fn print(answer: &clap::Error, form: Form) -> Result<Status> {
    // Clap would call it unknown, and suggest passing it as a value.
    if let Some(ContextValue::String(flag)) = answer.get(ContextKind::InvalidArg)
        && answer.kind() == ErrorKind::UnknownArgument
        && flags(ALL).iter().any(|common| flag.strip_prefix("--") == common.get_long())
    {
        return Err(meaningless(flag));
    }
    let text = answer.render();
    if answer.use_stderr() {
        let text = text.to_string();
        let mistake = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        form.print_error_as_data(anyhow!("{mistake}"), &[]);
        print::message(&text);
        return Ok(Status::Misuse);
    }
    let has_colour = Terminal::of_stdout().is_some_and(|terminal| terminal.has_colour);
    print::data(&if has_colour { text.ansi().to_string() } else { text.to_string() })?;
    Ok(Status::Success)
}

fn add_examples(command: &mut Command, path: &str, examples: &Examples) {
    for inner in command.get_subcommands_mut() {
        add_examples(inner, format!("{path} {}", inner.get_name()).trim_start(), examples);
    }
    let Some(own) = examples.get(path) else { return };
    let style = *command.get_styles().get_header();
    let mut text = format!("{style}Examples:{style:#}");
    for (example, purpose) in own {
        text += &format!("\n  {example}\n      {purpose}");
    }
    if path.is_empty() {
        text += &format!("\n\n{style}Exit status:{style:#}");
        for (status, meaning) in MEANINGS {
            text += &format!("\n  {}  {meaning}", status as u8);
        }
    }
    *command = std::mem::take(command).after_help(text);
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
        let (mut command, mut examples) = (Cli::command(), examples().unwrap());
        command.build();
        for (path, is_only_a_group) in paths(&command, "") {
            let own = examples.remove(&path).unwrap_or_default();
            assert_eq!(own.is_empty(), is_only_a_group, "{path}");
            for (example, _) in &own {
                assert!(example.starts_with(format!("whichgpu {path}").trim_end()), "{example}");
                assert!(Cli::try_parse_from(shlex::split(example).unwrap()).is_ok(), "{example}");
            }
        }
        assert_eq!(examples.len(), 0);
    }
}
