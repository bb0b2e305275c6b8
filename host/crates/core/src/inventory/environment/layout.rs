//! Where an environment keeps its packages.

use std::path::{Path, PathBuf};

use crate::inventory::files::{EntryKind, Files};
use crate::inventory::names::file_name;
use crate::inventory::scans::Scans;
use crate::model::Details;
use crate::variables::{PYTHON_ENVIRONMENTS, Variables};

pub const CONDA_RECORDS: &str = "conda-meta";
const VENV_SETTINGS: &str = "pyvenv.cfg";
/// Debian's Python takes what pip installs from the last.
const LIBRARY_FOLDERS: [&str; 3] = ["lib", "lib64", "local/lib"];
const SITE_NAMES: [&str; 2] = ["site-packages", "dist-packages"];

#[derive(Default)]
pub struct Layout {
    /// The environment's own root, and then that of the one whose packages it also imports.
    pub prefixes: Vec<PathBuf>,
    /// In the order in which Python looks.
    pub sites: Vec<PathBuf>,
    /// Those of `sites` that only `PYTHONPATH` adds.
    pub python_path: Vec<PathBuf>,
}

/// Whether it is a virtual or a conda environment.
pub fn is_marked_as_one(files: &dyn Files, folder: &Path) -> bool {
    files.file(&folder.join(VENV_SETTINGS)).is_some() || files.folder(&folder.join(CONDA_RECORDS)).is_some()
}

/// The same, from a folder's entries.
pub fn has_marks(entries: &[(PathBuf, EntryKind)]) -> bool {
    let marks = [(VENV_SETTINGS, EntryKind::File), (CONDA_RECORDS, EntryKind::Folder)];
    entries.iter().any(|(path, kind)| marks.contains(&(&*file_name(path), *kind)))
}

/// Whether a folder that the user names is an environment, or holds packages as that of `pip --target` does.
pub fn is_named_as_one(files: &dyn Files, folder: &Path) -> bool {
    is_marked_as_one(files, folder) || is_a_site(folder) || has_installed_packages(files, folder)
}

/// Whether it is laid out as `/usr` is, with Python's packages among other things.
pub fn is_a_prefix(files: &dyn Files, folder: &Path) -> bool {
    let has_packages = |site: &PathBuf| files.paths_in(site).iter().any(|path| file_name(path).ends_with("-info"));
    // A conda package that was only unpacked has that layout too.
    sites_below(files, folder).iter().any(has_packages) && files.file(&folder.join("info/index.json")).is_none()
}

pub fn is_a_site(folder: &Path) -> bool {
    SITE_NAMES.contains(&&*file_name(folder))
}

/// An unpacked wheel has no `INSTALLER`.
fn has_installed_packages(files: &dyn Files, folder: &Path) -> bool {
    let is_installed =
        |path: &PathBuf| file_name(path).ends_with(".dist-info") && files.file(&path.join("INSTALLER")).is_some();
    files.paths_in(folder).iter().any(is_installed)
}

impl Layout {
    pub fn of(scans: &Scans, folder: &Path) -> Self {
        let files = scans.files;
        // Who names an environment's site-packages means the environment.
        let mut around = folder.ancestors().take(if is_a_site(folder) { 4 } else { 1 });
        let root = around.find(|root| is_marked_as_one(files, root)).unwrap_or(folder);
        let mut layout = Self { prefixes: vec![root.into()], sites: sites_below(files, root), ..Self::default() };
        if is_a_site(root) || has_installed_packages(files, root) {
            layout.sites.insert(0, root.into());
        }
        if let Some(settings) = scans.get(&root.join(VENV_SETTINGS))
            && let Details::BaseInterpreter(home) = settings.details()
        {
            layout.add_base(files, Path::new(home));
        }
        layout
    }

    /// Python looks there first. Only installed packages count, since a project's own folder may hold anything.
    pub fn add_python_path(&mut self, files: &dyn Files, variables: &Variables) {
        // The variable is this shell's, so it says nothing of an environment that is not active in it.
        let mut active = PYTHON_ENVIRONMENTS.iter().filter_map(|name| files.folder(Path::new(variables.raw(name)?)));
        if !active.any(|folder| Some(folder) == files.folder(&self.prefixes[0])) {
            return;
        }
        for folder in std::env::split_paths(variables.raw("PYTHONPATH").unwrap_or_default()) {
            let Some(site) = files.folder(&folder) else { continue };
            if has_installed_packages(files, &site) && !self.sites.contains(&site) {
                self.sites.insert(self.python_path.len(), site.clone());
                self.python_path.push(site);
            }
        }
    }

    /// `home` is the folder of the base's interpreter: `bin`, or on Windows the prefix itself.
    fn add_base(&mut self, files: &dyn Files, home: &Path) {
        let base = if home.ends_with("bin") { home.parent().unwrap_or(home) } else { home };
        let Some(base) = files.folder(base) else { return };
        let python_of = |site: &Path| file_name(site.parent().unwrap_or(site)).into_owned();
        let own_python = self.sites.first().map(|site| python_of(site)).unwrap_or_default();
        // The base may have the packages of other versions of Python too. Debian's `python3` serves all.
        self.sites
            .extend(sites_below(files, &base).into_iter().filter(|site| own_python.starts_with(&python_of(site))));
        self.prefixes.push(base);
    }
}

fn sites_below(files: &dyn Files, prefix: &Path) -> Vec<PathBuf> {
    let mut pythons = vec![prefix.join("Lib")];
    for folder in LIBRARY_FOLDERS {
        let paths = files.paths_in(&prefix.join(folder));
        pythons.extend(
            paths.into_iter().filter(|path| ["python", "pypy"].iter().any(|start| file_name(path).starts_with(start))),
        );
    }
    let mut sites = Vec::new();
    for python in pythons {
        // `lib64` and conda's `python3.1` are links, through which the same folder shows again.
        for site in SITE_NAMES.iter().filter_map(|name| files.folder(&python.join(name))) {
            if !sites.contains(&site) {
                sites.push(site);
            }
        }
    }
    sites
}
