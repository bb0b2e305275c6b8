//! What every kind of machine can be asked.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use whichgpu_core::model::{Access, Os};
use whichgpu_core::variables::Variables;

use crate::device_number::DeviceNumber;
use crate::invocation::{Invocation, Run};
use crate::stopwatch::Stopwatch;

/// Paths are absolute and spelt as the inspected machine spells them, or they start with a `$VARIABLE`.
pub trait Machine: Send + Sync {
    fn os(&self) -> Os;
    fn variables(&self) -> &Variables;
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
    /// Reads a regular file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// Reads files that a driver answers for. If it blocks for longer than `limit`, each is an error.
    fn read_within(&self, paths: &[String], _limit: Duration) -> Vec<io::Result<Vec<u8>>> {
        paths.iter().map(|path| self.read(path)).collect()
    }
    fn read_link(&self, path: &str) -> Option<String>;
    /// Opens nothing, since opening some of a driver's files wakes the GPU.
    fn exists(&self, path: &str) -> bool;
    fn has_devices(&self) -> bool;
    fn access(&self, device: &str) -> Access;
    /// None unless it is a character device.
    fn device_number(&self, device: &str) -> Option<DeviceNumber>;
    fn run(&self, invocation: &Invocation, watch: &mut Stopwatch) -> Run;
}

/// Collects a folder's names, giving up on one that no step could use.
pub fn folder_names(entries: impl Iterator<Item = io::Result<OsString>>) -> io::Result<Vec<String>> {
    let limit = whichgpu_core::limits::STEP_FILE_COUNT;
    let names: Vec<_> = entries.take(limit + 1).collect::<io::Result<_>>()?;
    if names.len() > limit {
        let message = format!("it holds more than the limit of {limit} files");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(names.into_iter().flat_map(OsString::into_string).collect())
}

/// Puts its value in place of a leading `$VARIABLE`. Evidence and recordings keep the name, which holds no user's home.
pub fn expand_variable(path: &str, variables: &Variables) -> io::Result<String> {
    let Some(named) = path.strip_prefix('$') else { return Ok(path.into()) };
    let (name, below) = named.split_at(named.find('/').unwrap_or(named.len()));
    // Nothing is ever read from the working directory.
    let folder = variables.get(name).filter(|folder| Path::new(folder).has_root()).ok_or(io::ErrorKind::NotFound)?;
    Ok(format!("{}{below}", folder.trim_end_matches(['/', '\\'])))
}
