//! The man page, from the definition in `args`.

use anyhow::Result;
use clap::{Arg, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use serde::Deserialize;

use super::args::Cli;
use super::common_flags::{ALL, flags};
use super::help::{self, Examples};
use super::status::MEANINGS;

const DESCRIPTION: &str = "whichgpu tells installers, build systems and libraries which GPUs a machine has, what to \
compile for, and whether a build will run. It reads the kernel's files first, and then asks the vendors' tools. \
Data goes to standard output, and reasons to doubt it to standard error.

Without a command, it prints a table of the GPUs; * marks the one to build for.";

#[derive(Deserialize)]
struct Reference {
    environment: Vec<(String, String)>,
    files: Vec<(String, String)>,
}

/// One page with a section for each command, where clap would refer to a page for each.
pub fn page() -> Result<Vec<u8>> {
    let mut page = Vec::new();
    let top = Man::new(Cli::command().long_about(DESCRIPTION));
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    page.extend(b".SH SYNOPSIS\n\\fBwhichgpu\\fR [\\fIOPTIONS\\fR] [\\fICOMMAND\\fR]\n");
    top.render_description_section(&mut page)?;
    top.render_options_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    let mut built = Cli::command().disable_help_subcommand(true);
    built.build();
    let examples = help::examples()?;
    for command in built.get_subcommands() {
        describe(command, command.get_name(), &examples, &mut page)?;
    }
    let Reference { environment, files } = toml::from_str(include_str!("manual.toml"))?;
    let statuses = Vec::from(MEANINGS.map(|(status, meaning)| ((status as u8).to_string(), meaning.to_owned())));
    let examples = examples.get("").cloned().unwrap_or_default();
    for (heading, terms) in
        [("EXIT STATUS", statuses), ("ENVIRONMENT", environment), ("FILES", files), ("EXAMPLES", examples)]
    {
        page.extend(format!(".SH \"{heading}\"\n{}", definitions(&terms)).bytes());
    }
    Ok(page)
}

fn definitions(terms: &[(String, String)]) -> String {
    let mut roff = Roff::new();
    for (term, meaning) in terms {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff.render()
}

fn describe(command: &clap::Command, words: &str, examples: &Examples, page: &mut Vec<u8>) -> Result<()> {
    if command.has_subcommands() {
        for inner in command.get_subcommands() {
            describe(inner, &format!("{words} {}", inner.get_name()), examples, page)?;
        }
        return Ok(());
    }
    let path = format!("whichgpu {words}");
    let man = Man::new(command.clone().mut_args(|argument| {
        let is_hidden = is_common(&argument);
        argument.hide(is_hidden)
    }));
    let mut section = synopsis(&path, command).into_bytes();
    man.render_description_section(&mut section)?;
    man.render_options_section(&mut section)?;
    let mut common = Vec::new();
    for argument in command.get_arguments().filter(|argument| is_common(argument) && argument.get_id() != "help") {
        common.push(format!("--{}", argument.get_id()));
    }
    let taken = match common.len() {
        0 => "none of the common options".into(),
        count if count == flags(ALL).len() => "all common options".into(),
        _ => format!("these common options, and no others: {}", common.join(", ")),
    };
    section.extend(Roff::new().control("PP", []).text([roman(format!("It takes {taken}."))]).to_roff().bytes());
    // The parts' own headings would each start a top-level section.
    let body = String::from_utf8(section)?;
    let lines = body.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
    page.extend(format!(".SS \"{path}\"\n{}\n", lines.collect::<Vec<_>>().join("\n")).bytes());
    page.extend(definitions(examples.get(words).map_or(&[], Vec::as_slice)).bytes());
    Ok(())
}

/// The page has these once, before the commands.
fn is_common(argument: &Arg) -> bool {
    argument.get_id() == "help" || flags(ALL).iter().any(|flag| flag.get_id() == argument.get_id())
}

/// clap_mangen's own leaves out the flags' values.
fn synopsis(path: &str, command: &clap::Command) -> String {
    let mut arguments = String::new();
    for flag in command.get_arguments().filter(|argument| !argument.is_positional() && !is_common(argument)) {
        arguments += &if flag.is_required_set() { format!(" {flag}") } else { format!(" [{flag}]") };
    }
    for operand in command.get_positionals() {
        arguments += &format!(" {operand}");
    }
    Roff::new().text([bold(path), roman(arguments)]).to_roff()
}
