//! Where drop-ins are, and which of them to believe.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use whichgpu_core::catalog::Catalog;
use whichgpu_core::limits::{self, MiB};
use whichgpu_core::text;
use whichgpu_core::toml_file::TomlFile;
use whichgpu_core::variables::{self, Variables};

use crate::files::open_regular;
use crate::names::{DROP_IN_EXTENSION, PLUGIN_EXTENSION};
use crate::{names, trust};

const SYSTEM_CACHE: &str = "/var/cache/whichgpu";

/// Always read from the running machine: `--root` and `--from` supply no policy and no plugin.
pub struct Config {
    /// Later ones win.
    pub folders: Vec<PathBuf>,
    pub cache: Option<PathBuf>,
    pub system_cache: Option<PathBuf>,
    pub policy: Option<PathBuf>,
    pub no_jit: bool,
    pub no_exec: bool,
    unusable: RefCell<Vec<String>>,
    faults: RefCell<Vec<String>>,
    cautions: RefCell<Vec<String>>,
}

impl Config {
    pub fn new(variables: &Variables, policy: Option<&Path>, no_exec: bool) -> Self {
        let path = |name| variables.raw(name).map(PathBuf::from);
        let not_empty = |path: &PathBuf| !path.as_os_str().is_empty();
        // By variables alone: asking the user database for a home can block on the network.
        let user_folder = |(name, below_home)| {
            let candidates =
                [path(name), path(variables::HOME).filter(|_| cfg!(unix)).map(|home| home.join(below_home))];
            candidates.into_iter().flatten().find(|folder| folder.is_absolute())
        };
        let folders = match variables.raw(variables::CONFIG_DIRS) {
            Some(list) => std::env::split_paths(list).filter(not_empty).collect(),
            None => standard_folders(user_folder((variables::USER_CONFIG, ".config"))),
        };
        let cache = path(variables::CACHE_DIR)
            .or_else(|| Some(user_folder((variables::USER_CACHE, ".cache"))?.join("whichgpu")));
        Self {
            folders,
            cache: cache.filter(not_empty),
            system_cache: path(variables::SYSTEM_CACHE_DIR)
                .or(cfg!(unix).then(|| SYSTEM_CACHE.into()))
                .filter(not_empty),
            policy: policy.map(PathBuf::from).or(path(variables::POLICY).filter(not_empty)),
            no_jit: variables.get(variables::NO_JIT).as_deref() == Some("1"),
            no_exec,
            unusable: RefCell::default(),
            faults: RefCell::default(),
            cautions: RefCell::default(),
        }
    }

    /// The files that end in `.extension` in each folder's `subfolder`, by folder and then by name.
    pub fn list(&self, subfolder: &str, extension: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for parent in &self.folders {
            let folder = parent.join(subfolder);
            match std::fs::read_dir(&folder) {
                Ok(entries) => {
                    let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
                    paths.retain(|path| names::is_read(path, extension));
                    paths.sort();
                    found.extend(paths);
                }
                // Another user's home, as after `su`, is out of sight and none of our business.
                Err(error) if error.kind() == ErrorKind::NotFound || !parent.is_dir() => {}
                Err(error) => {
                    if extension == DROP_IN_EXTENSION {
                        add_once(&self.unusable, &format!("cannot list {}: {error}", folder.display()));
                    }
                    self.pass_over(&folder, &error);
                }
            }
        }
        found
    }

    /// A warning for each entry of the drop-in folders that is not read because of its name, and may be meant to be.
    /// `in_use` are the files that the policy names by their paths.
    pub fn unread_files(&self, in_use: &[&Path]) -> Vec<String> {
        let in_use = in_use.iter().copied().chain(self.policy.as_deref());
        let in_use = Vec::from_iter(in_use.filter_map(|path| path.canonicalize().ok()));
        // A folder is in use if a file in it is.
        let is_in_use =
            |path: &Path| path.canonicalize().is_ok_and(|own| in_use.iter().any(|used| used.starts_with(&own)));
        let subfolders =
            [("policy.d", DROP_IN_EXTENSION), ("catalog.d", DROP_IN_EXTENSION), ("probes", PLUGIN_EXTENSION)];
        let mut warnings = BTreeSet::new();
        for parent in &self.folders {
            for (subfolder, extension) in subfolders {
                // `list` reports a folder that cannot be listed.
                let Ok(entries) = std::fs::read_dir(parent.join(subfolder)) else { continue };
                for path in entries.flatten().map(|entry| entry.path()) {
                    if names::is_read(&path, extension) || names::is_left_over(&path, extension) || is_in_use(&path) {
                        continue;
                    }
                    let reason = names::why_unread(&path, extension);
                    warnings.insert(text::clean(&format!("{} is not read: {reason}", path.display())));
                }
            }
        }
        Vec::from_iter(warnings)
    }

    pub fn catalog(&self) -> Result<Catalog> {
        Ok(self.with_drop_ins("catalog.d", Catalog::without_drop_ins()?, Catalog::apply))
    }

    /// Applies each TOML file in `subfolder` whole or not at all, so that one package's fault stops nobody's detection.
    pub fn with_drop_ins<T: Clone>(
        &self,
        subfolder: &str,
        mut settled: T,
        apply: impl Fn(&mut T, &TomlFile) -> Result<()>,
    ) -> T {
        for path in self.list(subfolder, DROP_IN_EXTENSION) {
            let changed = self.read_drop_in(&path).and_then(|file| {
                let mut changed = settled.clone();
                file.map_or(Ok(()), |file| apply(&mut changed, &file))?;
                Ok(changed)
            });
            match changed {
                Ok(changed) => settled = changed,
                Err(error) => {
                    add_once(&self.unusable, &format!("{error:#}"));
                    add_once(&self.faults, &format!("{error:#}; the whole file is passed over"));
                }
            }
        }
        settled
    }

    fn read_drop_in(&self, path: &Path) -> Result<Option<TomlFile>> {
        let Some(bytes) = self.read_trusted(path, limits::CONFIG_FILE)? else {
            // Looking for a word trusts nothing.
            match open_regular(path).and_then(|file| limits::CONFIG_FILE.read(file)) {
                Ok(bytes) if !text::decode(&bytes).contains("redact") => {}
                Ok(_) => add_once(&self.unusable, &format!("{} is not trusted", path.display())),
                Err(error) => add_once(&self.unusable, &format!("cannot read {}: {error}", path.display())),
            }
            return Ok(None);
        };
        let file = TomlFile::new(path, &bytes);
        let Some(need) = file.unmet_need() else { return Ok(Some(file)) };
        add_once(&self.unusable, &format!("cannot use {}: {need}", file.name()));
        self.caution(format!("{} is passed over: {need}", file.name()));
        Ok(None)
    }

    /// Why each drop-in was passed over that may have rules for a recording.
    pub fn unusable_drop_ins(&self) -> Vec<String> {
        self.unusable.borrow().clone()
    }

    /// None, with a warning, for a file that someone else could have written or that we may not read.
    pub fn open_trusted(&self, path: &Path) -> std::io::Result<Option<File>> {
        match trust::open(path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.pass_over(path, &error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn read_trusted(&self, path: &Path, limit: MiB) -> Result<Option<Vec<u8>>> {
        let bytes = self.open_trusted(path).and_then(|file| file.map(|file| limit.read(file)).transpose());
        bytes.with_context(|| format!("cannot read {}", path.display()))
    }

    fn pass_over(&self, path: &Path, reason: &std::io::Error) {
        add_once(&self.faults, &format!("{} is passed over: {reason}", path.display()));
    }

    /// Warns of something that may well be meant, and so does not fail `policy check`.
    pub fn caution(&self, warning: String) {
        add_once(&self.cautions, &warning);
    }

    /// The warnings since the last call, cautions too.
    pub fn take_warnings(&self) -> Vec<String> {
        [self.faults.take(), self.take_cautions()].concat()
    }

    pub fn take_cautions(&self) -> Vec<String> {
        self.cautions.take()
    }
}

fn add_once(warnings: &RefCell<Vec<String>>, warning: &str) {
    let (mut warnings, warning) = (warnings.borrow_mut(), text::clean(warning));
    if !warnings.contains(&warning) {
        warnings.push(warning);
    }
}

fn standard_folders(user_config: Option<PathBuf>) -> Vec<PathBuf> {
    let system = |path: &str| cfg!(unix).then(|| PathBuf::from(path));
    let beside_binary = std::env::current_exe().ok().and_then(|binary| Some(binary.ancestors().nth(2)?.join("share")));
    let mut bases: Vec<PathBuf> =
        [system("/usr/share"), beside_binary, system("/etc"), user_config].into_iter().flatten().collect();
    // Installed under /usr, the first two are one folder.
    bases.dedup();
    bases.into_iter().map(|base| base.join("whichgpu")).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn config_with(folder: &Path, files: &[&str]) -> Config {
        for file in files {
            let path = folder.join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            File::create(path).unwrap();
        }
        let folders = BTreeMap::from([(variables::CONFIG_DIRS.into(), folder.to_str().unwrap().into())]);
        Config::new(&Variables::default().with(&folders), None, false)
    }

    #[test]
    fn a_drop_ins_ending_is_read_in_any_case() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["policy.d/a.TOML", "policy.d/b.toml", "policy.d/c.Toml"];
        let config = config_with(folder.path(), &files);
        assert_eq!(config.list("policy.d", "toml"), files.map(|file| folder.path().join(file)));
        assert_eq!(config.unread_files(&[]), [""; 0]);
    }

    #[test]
    fn a_file_that_is_not_read_is_named_only_on_request() {
        for (file, warning) in [
            ("catalog.d/new.toml.txt", "new.toml.txt is not read: its name does not end in .toml"),
            ("catalog.d/readme-first.toml.txt", "readme-first.toml.txt is not read: its name does not end in .toml"),
            ("policy.d/new", "new is not read: its name does not end in .toml"),
            ("policy.d/.new.toml", ".new.toml is not read: its name starts with a dot"),
            ("policy.d/site/new.toml", "site is not read: it is a folder"),
            ("probes/new.toml", "new.toml is not read: its name does not end in .wasm"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let config = config_with(folder.path(), &[file]);
            assert!(config.list("policy.d", "toml").is_empty() && config.catalog().is_ok());
            assert_eq!(config.take_warnings(), [""; 0]);
            let warnings = config.unread_files(&[]);
            assert!(warnings.len() == 1 && warnings[0].ends_with(warning), "{warnings:?}");
        }
    }

    #[test]
    fn left_overs_and_files_in_use_are_not_named() {
        let folder = tempfile::tempdir().unwrap();
        let names = "a.toml~ #a.toml# .#a.toml ._a.toml .a.toml.swp .gitkeep ..data/a.toml a.toml.dpkg-old a.toml.rpmsave \
                     README readme.md own.wasm tools/list.sh";
        let files = Vec::from_iter(names.split(' ').map(|name| format!("policy.d/{name}")));
        let config = config_with(folder.path(), &Vec::from_iter(files.iter().map(String::as_str)));
        let (probe, tool) = (folder.path().join("policy.d/./own.wasm"), folder.path().join("policy.d/tools/list.sh"));
        assert_eq!(config.unread_files(&[&probe, &tool]), [""; 0]);
        assert_eq!(config.unread_files(&[]).len(), 2);
    }
}
