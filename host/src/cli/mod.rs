//! The command line: data to stdout, everything else to stderr, and an exit status.

mod args;
mod cache;
mod candidates;
mod completions;
mod env;
mod help;
mod judge;
mod manual;
mod policy;
mod print;
mod probe;
mod probe_args;
mod probe_list;
mod progress;
mod query;
mod stand_in;
mod status;
mod targets;
mod union;
mod versions;
mod words;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use serde_json::json;
use whichgpu_core::Error;

use self::args::{Cli, Command, GenerateCommand, Stated};
use self::print::Form;
use self::query::Query;
use self::status::Status;
use crate::options::Options;

/// The whole `whichgpu` program. It is public only for `main`, and not part of the API.
pub fn run() -> ExitCode {
    whichgpu_sandbox::init_compiler_process();
    whichgpu_machine::act_as_the_command_line();
    let status = stand_in::run().unwrap_or_else(parse_and_dispatch).unwrap_or_else(|error| {
        print::error(&format!("{error:#}"));
        Status::Misuse
    });
    ExitCode::from(status as u8)
}

fn parse_and_dispatch() -> Result<Status> {
    let words = words::of_this_process();
    let cli = match Cli::try_parse_from(&words) {
        Ok(cli) => cli,
        Err(answer) => return help::answer(&words, answer),
    };
    let form = if cli.common.json { Form::Json } else { Form::Text };
    let has_typed_errors =
        matches!(cli.command, Some(Command::Check { .. } | Command::Pick { .. } | Command::Targets { .. }));
    dispatch(cli.command, cli.common.options(&words), form).or_else(|error| {
        let error = Error::from(error);
        if has_typed_errors {
            form.print(&json!({ "error": error }), "")?;
        }
        Err(error.into())
    })
}

fn dispatch(command: Option<Command>, options: Options, form: Form) -> Result<Status> {
    // Freeing it piece by piece just before the process ends would only cost time.
    let query = || Query::new(&options, form).map(ManuallyDrop::new);
    let judge = |stated: Stated| Query::new(&stated.add_to(&options)?, form).map(ManuallyDrop::new);
    match command {
        None => query()?.table(),
        Some(Command::Arch { all, default }) => query()?.arch(all, default.as_ref()),
        Some(Command::Vendor) => query()?.vendor(),
        Some(Command::Env { format, all, select }) => {
            Query::new(&Options { all, select, ..options.clone() }, form)?.env(format)
        }
        Some(Command::Versions { name }) => query()?.versions(name.as_deref()),
        Some(Command::Check { targets, toolkit, files, stated }) => {
            judge(stated)?.check(targets.as_deref(), &files, toolkit.as_deref())
        }
        Some(Command::Pick { candidates, builds, default, stated }) => {
            judge(stated)?.pick(&candidates, builds.as_deref(), default)
        }
        Some(Command::Temp { watch }) => query()?.temperatures(watch),
        Some(Command::Explain) => query()?.explain(),
        Some(Command::Parse { probe, step, input }) => query()?.parse(probe, step, &input),
        Some(Command::Capture) => query()?.capture(),
        Some(Command::Targets { file }) => targets::targets(&file, &options, form),
        Some(Command::Policy(command)) => policy::policy(&command, &options, form),
        Some(Command::Probe(command)) => probe::probe(command, &options, form),
        Some(Command::Cache(command)) => cache::cache(command, &options, form),
        Some(Command::Generate(command)) => generate(command),
    }
}

fn generate(command: GenerateCommand) -> Result<Status> {
    let text = match command {
        GenerateCommand::Man => manual::page()?,
        GenerateCommand::Completions { shell } => completions::script(shell)?,
    };
    print::data(&String::from_utf8(text)?)?;
    Ok(Status::Success)
}
