//! Writes the table of the sources that `probe new` copies from.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

const SOURCES: [&str; 3] = ["Cargo.toml", "Cargo.lock", "probes"];
/// Where a packaged crate has its copy of them.
const BUNDLE: &str = "bundled/sources";
/// Ends the name of each manifest there, since cargo packages no folder that has a `Cargo.toml`.
const DISGUISE: &str = ".bundled";

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let bundle = package.join(BUNDLE);
    let table = if bundle.is_dir() {
        source_table(&bundle, &[""])?
    } else {
        source_table(package.ancestors().nth(3).context("no workspace")?, &SOURCES)?
    };
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sources.rs"), table)?)
}

fn source_table(workspace: &Path, sources: &[&str]) -> Result<String> {
    let mut table = String::from("&[\n");
    for source in sources {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
        for entry in walkdir::WalkDir::new(workspace.join(source)).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(workspace)?.to_string_lossy().replace('\\', "/");
                let name = name.strip_suffix(DISGUISE).unwrap_or(&name);
                writeln!(table, "({name:?}, include_bytes!({:?})),", entry.path())?;
            }
        }
    }
    Ok(table + "]")
}
