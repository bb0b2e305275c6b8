//! Opening and reading files on the machine that we run on.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use whichgpu_core::limits::{self, MiB};
use whichgpu_core::toml_file::TomlFile;

use crate::streams::Blocking;

/// Reads a file that the user named; `-` is standard input.
pub fn read_named(path: &Path, limit: MiB) -> Result<Vec<u8>> {
    let bytes = if path == "-" {
        limit.read(Blocking(io::stdin()))
    } else {
        File::open(path).and_then(|file| limit.read(file))
    };
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_toml(path: &Path) -> Result<TomlFile> {
    Ok(TomlFile::new(path, &read_named(path, limits::CONFIG_FILE)?))
}

/// Opens without blocking, which a FIFO would do.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, WITHOUT_BLOCKING);
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(not_a_regular_file()) }
}

#[cfg(unix)]
pub const WITHOUT_BLOCKING: i32 = rustix::fs::OFlags::NONBLOCK.union(rustix::fs::OFlags::NOCTTY).bits() as i32;

pub fn not_a_regular_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// Writing past `ulimit -f` would end the process with a signal, which a library must not handle.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn check_may_write(size: u64) -> io::Result<()> {
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::Fsize).current.is_some_and(|limit| size > limit) {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it would be larger than `ulimit -f` allows"));
    }
    Ok(())
}
