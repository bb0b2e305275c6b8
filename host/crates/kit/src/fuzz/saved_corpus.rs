//! A corpus that outlives its run: a folder of cases without expectations.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::case;
use crate::fuzz_target::FuzzTarget;

/// Starts the name of a case that is still being written.
const DRAFT: &str = ".draft";

pub fn read<T: FuzzTarget>(folder: &Path) -> Result<Vec<T::Input>> {
    let is_a_draft = |case: &Path| case.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT));
    case::find(folder)?.iter().filter(|case| !is_a_draft(case)).map(|case| T::read_case(case)).collect()
}

/// Whole or not at all, since a run is often ended with Ctrl-C.
pub fn add<T: FuzzTarget>(folder: &Path, input: &T::Input) -> Result<()> {
    let path = folder.join(case::digest(input));
    let write = || -> Result<()> {
        let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(folder)?;
        T::write_case(draft.path(), input)?;
        // Another run may have found the same input.
        fs::rename(draft.path(), &path).or_else(|error| if path.exists() { Ok(()) } else { Err(error.into()) })
    };
    write().with_context(|| format!("cannot add to the corpus {}", folder.display()))
}
