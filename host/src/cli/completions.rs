//! A shell's completions, which offer each command the flags that its help shows.

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;

use super::args::Cli;
use super::help::{self, Topics};

pub fn script(shell: Shell) -> Result<Vec<u8>> {
    let common_ids = Vec::from_iter(Cli::command().get_arguments().map(Arg::get_id).cloned());
    // A global flag would be offered everywhere, even where it is hidden.
    let mut command = Cli::command().mut_args(|argument| argument.global(false));
    command.build();
    let common = Vec::from_iter(command.get_arguments().filter(|known| common_ids.contains(known.get_id())).cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut hand_down(command, "", &common, &help::topics()?), "whichgpu", &mut script);
    Ok(script)
}

fn hand_down(command: Command, path: &str, common: &[Arg], topics: &Topics) -> Command {
    command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        let topic = topics.get(path.trim_start());
        let shown = common.iter().filter(|flag| topic.is_some_and(|topic| topic.shows(flag)));
        hand_down(inner.args(shown), &path, common, topics)
    })
}
