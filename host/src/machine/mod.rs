//! The inspected machine: its files, its variables and its tools. Nothing else touches them, and
//! nothing after this module can tell a live machine from a folder or a recording.

pub mod files;
mod live;
mod lookup;
mod process;
mod recorded;
pub mod recording;
mod rooted;
pub mod tools;

use std::io;
use std::time::Duration;

use anyhow::{Result, ensure};

pub use self::live::open_regular;
pub use self::process::stop_tools_with_this_process;
pub use self::recorded::Recorded;
pub use self::rooted::Rooted;
use self::tools::{Invocation, Run};
use crate::Options;
use crate::model::evidence::Access;
use crate::policy::Os;
use crate::variables::Variables;

/// Paths are absolute and spelt as the inspected machine spells them.
pub trait Machine {
    fn os(&self) -> Os;
    fn variables(&self) -> &Variables;
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
    /// Reads a regular file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    fn read_link(&self, path: &str) -> Option<String>;
    fn has_devices(&self) -> bool;
    fn access(&self, device: &str) -> Access;
    fn run(&self, invocation: &Invocation, timeout: Duration) -> Run;
}

pub fn open(options: &Options) -> Result<Box<dyn Machine>> {
    ensure!(options.from.is_none() || options.root.is_none(), "give a recording or a root folder, not both");
    Ok(match (&options.from, &options.root) {
        (Some(path), _) => Box::new(Recorded::new(recording::Recording::read(path)?, options)),
        (_, Some(folder)) => Box::new(Rooted::open(folder, Variables::of_this_process().with(&options.env))?),
        _ => Box::new(live::Live::new(options)),
    })
}

fn not_a_regular_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// Collects a folder's names, giving up on one that no step could use.
fn names(entries: impl Iterator<Item = io::Result<std::ffi::OsString>>) -> io::Result<Vec<String>> {
    let limit = crate::limits::STEP_FILE_COUNT;
    let names: Vec<_> = entries.take(limit + 1).collect::<io::Result<_>>()?;
    if names.len() > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it holds more than the limit of {limit} files"),
        ));
    }
    Ok(names.into_iter().filter_map(|name| name.into_string().ok()).collect())
}
