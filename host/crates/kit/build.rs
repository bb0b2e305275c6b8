//! Writes the table of the sources that `probe new` copies from.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

const SOURCES: [&str; 3] = ["Cargo.toml", "Cargo.lock", "probes"];

fn main() -> Result<()> {
    let package = env::var("CARGO_MANIFEST_DIR")?;
    let workspace = Path::new(&package).ancestors().nth(3).context("no workspace")?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sources.rs"), source_table(workspace)?)?)
}

fn source_table(workspace: &Path) -> Result<String> {
    let mut table = String::from("&[\n");
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
        for entry in walkdir::WalkDir::new(workspace.join(source)).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(workspace)?.to_string_lossy().replace('\\', "/");
                writeln!(table, "({name:?}, include_bytes!({:?})),", entry.path())?;
            }
        }
    }
    Ok(table + "]")
}
