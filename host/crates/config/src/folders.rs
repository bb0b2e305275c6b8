//! Where drop-ins are, and which of them to believe.

use std::cell::RefCell;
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
use crate::trust;

const SYSTEM_CACHE: &str = "/var/cache/whichgpu";
const DROP_IN_EXTENSION: &str = "toml";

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
                    // Editors and archivers leave hidden files beside the real ones.
                    let visible =
                        entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
                    let mut paths: Vec<PathBuf> = visible
                        .map(|entry| entry.path())
                        .filter(|path| path.extension().is_some_and(|own| own == extension))
                        .collect();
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
