//! Compiled plugins, one file each: the code, then a checksum. Whatever goes wrong is a miss.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::path::Path;

use crate::config::{Config, trust};
use crate::limits::MiB;

/// Machine code is several times the size of its WebAssembly.
const LARGEST_ENTRY: MiB = MiB(128);

/// Covers the key too, so that an entry under another's name is a miss.
fn checksum(key: &str, code: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(code);
    hasher.finalize().to_le_bytes()
}

pub fn get(config: &Config, key: &str) -> Option<Vec<u8>> {
    let path = Some(config.cache.as_ref()?.join(key)).filter(|path| path.exists())?;
    let mut entry = config.read_trusted(&path, LARGEST_ENTRY).ok()??;
    let stored = entry.split_off(entry.len().checked_sub(4)?);
    (stored == checksum(key, &entry)).then_some(entry)
}

pub fn put(config: &Config, key: &str, code: &[u8]) {
    if let Some(folder) = &config.cache {
        // Without a writable home, each run compiles again.
        let _ = write(folder, key, code);
    }
}

fn write(folder: &Path, key: &str, code: &[u8]) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    trust::check_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(code)?;
    draft.write_all(&checksum(key, code))?;
    draft.persist(folder.join(key))?;
    Ok(())
}
