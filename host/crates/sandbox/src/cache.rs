//! Compiled plugins, one file each: the code, then a checksum. Whatever goes wrong is a miss.

use std::fs::{self, DirBuilder};
use std::io::{self, Read, Write};
use std::path::Path;

use whichgpu_config::{Config, files, open_trusted, trust};
use whichgpu_core::Doubts;

const CHECKSUM_SIZE: usize = 4;
/// Of wasmtime and our settings. It is the same with and without the compiler, so the two share a cache.
const ENGINE_FINGERPRINT: &str = env!("WHICHGPU_ENGINE_FINGERPRINT");

pub struct Cache<'a> {
    pub folder: &'a Path,
    /// Whether every user may read it.
    #[cfg_attr(not(unix), expect(dead_code))]
    is_shared: bool,
}

pub fn key(sha256: &str, target: &str) -> String {
    format!("{sha256}-{target}-{ENGINE_FINGERPRINT}")
}

/// The plugin's SHA-256 and the engine's fingerprint, if `name` is an entry's.
fn parts_of_key(name: &str) -> Option<(&str, &str)> {
    let (sha256, fingerprint) = (name.split_once('-')?.0, name.rsplit_once('-')?.1);
    let is_hex = |text: &str, length| text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hex(sha256, 64) && is_hex(fingerprint, ENGINE_FINGERPRINT.len())).then_some((sha256, fingerprint))
}

/// Covers the key too, so that an entry under another's name is a miss.
fn checksum(key: &str, code: &[u8]) -> [u8; CHECKSUM_SIZE] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(code);
    hasher.finalize().to_le_bytes()
}

impl<'a> Cache<'a> {
    pub fn of_user(config: &'a Config) -> Option<Self> {
        Some(Self { folder: config.cache.as_deref()?, is_shared: false })
    }

    /// Only `whichgpu cache` writes to it.
    pub fn of_system(config: &'a Config) -> Option<Self> {
        Some(Self { folder: config.system_cache.as_deref()?, is_shared: true })
    }

    /// A copy of the code, since a mapped entry could change while it runs.
    pub(crate) fn get(&self, key: &str, doubts: &mut Doubts) -> Option<Vec<u8>> {
        let path = self.folder.join(key);
        if !path.exists() {
            return None;
        }
        // Under `sudo -E` it is the caller's, and nothing is wrong with that.
        trust::check_is_not_anothers(self.folder).ok()?;
        let mut code = Vec::new();
        open_trusted(&path, doubts).ok()??.read_to_end(&mut code).ok()?;
        let stored = code.split_off(code.len().checked_sub(CHECKSUM_SIZE)?);
        if stored == checksum(key, &code) { Some(code) } else { None }
    }

    pub(crate) fn put(&self, key: &str, code: &[u8]) -> io::Result<()> {
        trust::check_is_not_anothers(self.folder)?;
        files::check_may_write((code.len() + CHECKSUM_SIZE) as u64)?;
        if !self.folder.exists() {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, if self.is_shared { 0o755 } else { 0o700 });
            builder.recursive(true).create(self.folder)?;
            self.share(self.folder, 0o755)?;
        }
        trust::check_folder(self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(self.folder)?;
        draft.write_all(code)?;
        draft.write_all(&checksum(key, code))?;
        self.share(draft.path(), 0o644)?;
        draft.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Whatever the umask.
    #[cfg_attr(not(unix), expect(unused_variables))]
    fn share(&self, path: &Path, mode: u32) -> io::Result<()> {
        #[cfg(unix)]
        if self.is_shared {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        }
        Ok(())
    }

    /// Removes the entries of other plugins and other engines, and no other file. Returns their number and size.
    pub(crate) fn keep_only(&self, sha256s: &[String]) -> io::Result<(usize, u64)> {
        let (mut files, mut bytes) = (0, 0);
        if !self.folder.exists() {
            return Ok((files, bytes));
        }
        for entry in fs::read_dir(self.folder)? {
            let entry = entry?;
            let name = entry.file_name();
            let Some((sha256, fingerprint)) = name.to_str().and_then(parts_of_key) else { continue };
            if fingerprint != ENGINE_FINGERPRINT || !sha256s.iter().any(|kept| kept == sha256) {
                (files, bytes) = (files + 1, bytes + entry.metadata()?.len());
                fs::remove_file(entry.path())?;
            }
        }
        Ok((files, bytes))
    }
}
