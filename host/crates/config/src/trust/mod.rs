//! A policy names commands and a cache entry is machine code, so only root and the user may write them.

#[cfg(unix)]
mod groups;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod rule;

use std::fs::File;
use std::io;
use std::path::Path;

pub use self::rule::{check_folder, check_is_not_anothers};

/// Opens a regular file. One that breaks the rule, or whose folder does, is `PermissionDenied`.
pub fn open(path: &Path) -> io::Result<File> {
    let file = crate::files::open_regular(path)?;
    // Asking the open file leaves no moment in which to swap it.
    rule::check_file(&file)?;
    check_folder(path.parent().unwrap_or(path))?;
    Ok(file)
}
