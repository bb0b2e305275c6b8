//! The project's own files, from which a new crate is copied.

use anyhow::{Context, Result};

/// The workspace's manifest and lock file, and `probes/`, by their paths.
static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

pub fn file(wanted: &str) -> Result<&'static [u8]> {
    let (_, bytes) =
        SOURCES.iter().find(|(path, _)| *path == wanted).with_context(|| format!("{wanted} is not built in"))?;
    Ok(bytes)
}

/// The files below `folder`, each with its path in the folder `to`.
pub fn copy(folder: &str, to: &str) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (path, bytes) in SOURCES {
        if let Some(inside) = path.strip_prefix(folder) {
            files.push((format!("{to}{inside}"), bytes.to_vec()));
        }
    }
    files
}
