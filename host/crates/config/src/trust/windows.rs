//! Windows searches only the user's profile and the installation, whose access lists are left to it.

use std::fs::File;
use std::io;
use std::path::Path;

pub fn check_file(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn check_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn check_is_not_anothers(_: &Path) -> io::Result<()> {
    Ok(())
}
