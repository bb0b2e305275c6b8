//! A corpus that outlives its run: a folder of cases without expectations.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::case;
use crate::fuzz_target::FuzzTarget;

/// The name of a case that is still being written starts with this.
const DRAFT: &str = ".draft";

pub fn read<T: FuzzTarget>(folder: &Path) -> Result<Vec<T::Input>> {
    let mut cases = case::find(folder)?;
    cases.retain(|case| !case.file_name().unwrap_or_default().to_string_lossy().starts_with(DRAFT));
    cases.iter().map(|case| T::read_case(case)).collect()
}

pub fn add<T: FuzzTarget>(folder: &Path, input: &T::Input) -> Result<()> {
    write::<T>(folder, input).with_context(|| format!("cannot add to the corpus {}", folder.display()))
}

/// Writes the case whole or not at all, since a run is often ended with Ctrl-C.
fn write<T: FuzzTarget>(folder: &Path, input: &T::Input) -> Result<()> {
    let (draft, path) = (tempfile::Builder::new().prefix(DRAFT).tempdir_in(folder)?, folder.join(case::digest(input)));
    T::write_case(draft.path(), input)?;
    let renamed = fs::rename(draft.path(), &path);
    // Another run may have found the same input.
    if path.exists() { Ok(()) } else { Ok(renamed?) }
}
