//! The man page and completions, from the definition in `args`.

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use serde::Deserialize;

use super::args::{Cli, GenerateCommand};
use super::help::{self, Topics};
use super::print;
use super::status::{MEANINGS, Status};

const DESCRIPTION: &str = "whichgpu tells installers, build systems and libraries which GPUs a machine has, what to \
compile for, and whether a build will run. It reads the kernel's files first, and then asks the vendors' tools. \
Data goes to standard output, and reasons to doubt it to standard error.

Without a command, it prints a table of the GPUs; * marks the one to build for.";

#[derive(Deserialize)]
struct Reference {
    environment: Vec<(String, String)>,
    files: Vec<(String, String)>,
}

pub fn generate(command: &GenerateCommand) -> Result<Status> {
    let mut text = Vec::new();
    match command {
        GenerateCommand::Man => man_page(&mut text)?,
        GenerateCommand::Completions { shell } => {
            clap_complete::generate(*shell, &mut Cli::command(), "whichgpu", &mut text)
        }
    }
    print::data(&String::from_utf8(text)?)?;
    Ok(Status::Success)
}

/// One page with a section for each command, where clap would refer to a page for each.
fn man_page(page: &mut Vec<u8>) -> Result<()> {
    let top = Man::new(Cli::command().long_about(DESCRIPTION));
    top.render_title(page)?;
    top.render_name_section(page)?;
    top.render_synopsis_section(page)?;
    top.render_description_section(page)?;
    top.render_options_section(page)?;
    page.extend(b".SH COMMANDS\n");
    let mut built = Cli::command().disable_help_subcommand(true);
    built.build();
    let topics = help::topics()?;
    for command in built.get_subcommands() {
        describe(command, command.get_name(), &topics, page)?;
    }
    let Reference { environment, files } = toml::from_str(include_str!("manual.toml"))?;
    let statuses = Vec::from(MEANINGS.map(|(status, meaning)| ((status as u8).to_string(), meaning.to_owned())));
    let examples = topics.get("").map(|topic| topic.examples.clone()).unwrap_or_default();
    for (heading, terms) in
        [("EXIT STATUS", statuses), ("ENVIRONMENT", environment), ("FILES", files), ("EXAMPLES", examples)]
    {
        page.extend(format!(".SH \"{heading}\"\n{}", definitions(&terms)).bytes());
    }
    Ok(())
}

fn definitions(terms: &[(String, String)]) -> String {
    let mut roff = Roff::new();
    for (term, meaning) in terms {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff.render()
}

fn describe(command: &clap::Command, words: &str, topics: &Topics, page: &mut Vec<u8>) -> Result<()> {
    if command.has_subcommands() {
        let mut inner = command.get_subcommands();
        return inner.try_for_each(|inner| describe(inner, &format!("{words} {}", inner.get_name()), topics, page));
    }
    let path = format!("whichgpu {words}");
    let hide_common = |argument: clap::Arg| {
        let is_common = argument.is_global_set() || argument.get_id() == "help";
        argument.hide(is_common)
    };
    let man = Man::new(command.clone().bin_name(&path).mut_args(hide_common));
    let mut section = Vec::new();
    man.render_synopsis_section(&mut section)?;
    man.render_description_section(&mut section)?;
    man.render_options_section(&mut section)?;
    // The parts' own headings would each start a top-level section.
    let body = String::from_utf8(section)?;
    let lines = body.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
    page.extend(format!(".SS \"{path}\"\n{}\n", lines.collect::<Vec<_>>().join("\n")).bytes());
    page.extend(topics.get(words).map(|topic| definitions(&topic.examples)).unwrap_or_default().bytes());
    Ok(())
}
