//! The project's own files, from which a new crate is copied.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};

static FILES: LazyLock<BTreeMap<&str, Vec<u8>>> =
    LazyLock::new(|| whichgpu_sandbox::builtin_sources().expect("the build has packed them"));

pub fn file(path: &str) -> Result<&'static [u8]> {
    Ok(FILES.get(path).with_context(|| format!("{path} is not built in"))?)
}

/// The files below `folder`, each with its path in the folder `to`.
pub fn copy(folder: &str, to: &str) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (path, content) in FILES.iter() {
        if let Some(inside) = path.strip_prefix(folder) {
            files.push((format!("{to}{inside}"), content.clone()));
        }
    }
    files
}
