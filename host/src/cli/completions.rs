//! A shell's completions.

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Cli;

pub fn script(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "whichgpu", &mut script);
    script
}
