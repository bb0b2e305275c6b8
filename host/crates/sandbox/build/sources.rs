//! Finds and reads what the probes are built from, in a checkout or in this crate's package.
//!
//! A package holds only what is inside its own folder. So `bundled` has links to those files, which `cargo package`
//! replaces with copies. A checkout does not use the links, since on Windows they are plain files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::Table;
use walkdir::WalkDir;

/// Ends the name of each manifest in `bundled`, since cargo packages no folder that has a `Cargo.toml`.
const DISGUISE: &str = ".bundled";

pub struct Sources {
    /// Has `probes` and `wit`.
    pub root: PathBuf,
    pub is_checkout: bool,
    /// The workspace's manifest and lock file, and all of `probes`, by their paths in a checkout.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Sources {
    pub fn read(package: &Path) -> Result<Self> {
        let is_checkout = package.ends_with("host/crates/sandbox");
        let (root, manifest) = if is_checkout {
            (package.ancestors().nth(3).context("no workspace")?.into(), "Cargo.toml".into())
        } else {
            (package.join("bundled"), format!("Cargo.toml{DISGUISE}"))
        };
        let mut files = BTreeMap::new();
        for part in [manifest.as_str(), "Cargo.lock", "probes"] {
            println!("cargo::rerun-if-changed={}", root.join(part).display());
            for entry in WalkDir::new(root.join(part)).follow_links(true) {
                let entry = entry?;
                if entry.file_type().is_file() {
                    let path = entry.path().strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
                    files.insert(path.trim_end_matches(DISGUISE).into(), read(entry.path())?);
                }
            }
        }
        Ok(Self { root, is_checkout, files })
    }

    /// Writes the files as a workspace that has only the probes and their SDKs.
    pub fn write_workspace(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        for (path, content) in &self.files {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, content)?;
        }
        let mut manifest: Table = toml::from_slice(&self.files["Cargo.toml"])?;
        let workspace = manifest["workspace"].as_table_mut().context("no workspace")?;
        workspace.insert("members".into(), vec!["probes/*"].into());
        workspace.remove("default-members");
        Ok(fs::write(folder.join("Cargo.toml"), manifest.to_string())?)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
