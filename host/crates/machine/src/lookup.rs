//! Where a tool is looked for: on `PATH`, beside whichgpu, in the active Python environment, and
//! then in the step's `search` folders. Never in the working directory.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use whichgpu_core::model::Os;
use whichgpu_core::variables::{self, Variables};

/// Where virtual and conda environments keep programs.
const ENVIRONMENT_FOLDERS: [&str; 3] = ["bin", "Scripts", "Library/bin"];
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub fn find(program: &str, search: &[String], beside: Option<&Path>, variables: &Variables, os: Os) -> Option<PathBuf> {
    if Path::new(program).is_absolute() {
        return if is_program(Path::new(program)) { Some(program.into()) } else { None };
    }
    let names = match (os, program.strip_suffix(".exe")) {
        (Os::Windows, None) => vec![format!("{program}.exe")],
        (Os::Linux | Os::Macos, Some(bare)) => vec![program.into(), bare.into()],
        // Under WSL, `amd-smi.exe` on PATH is Windows's, which asks for elevation.
        _ => vec![program.into()],
    };
    let mut folders = path_list(variables::PATH, variables);
    if let Some(beside) = beside {
        folders.push(beside.into());
    }
    for name in variables::PYTHON_ENVIRONMENTS {
        let Some(root) = variables.raw(name) else { continue };
        folders.extend(ENVIRONMENT_FOLDERS.map(|folder| Path::new(root).join(folder)));
    }
    // A pattern is expanded only if the program has not been found before it.
    let searched = search.iter().flat_map(|pattern| newest_first(pattern, variables));
    for folder in folders.into_iter().chain(searched) {
        for name in &names {
            if folder.is_absolute() && is_program(&folder.join(name)) {
                return Some(folder.join(name));
            }
        }
    }
    None
}

/// The value for `LIBRARY_PATH` with those of `libraries` that exist at its end. None if there is nothing to add.
pub fn library_path(libraries: &[String], variables: &Variables) -> Option<OsString> {
    let added: Vec<PathBuf> = libraries.iter().flat_map(|pattern| newest_first(pattern, variables)).collect();
    if added.is_empty() {
        return None;
    }
    std::env::join_paths([path_list(LIBRARY_PATH, variables), added].concat()).ok()
}

/// An empty variable gives no entry. To the loader, an empty entry would be the working directory.
fn path_list(name: &str, variables: &Variables) -> Vec<PathBuf> {
    let list = variables.raw(name).unwrap_or_default();
    if list.is_empty() { Vec::new() } else { std::env::split_paths(list).collect() }
}

/// The folders that match `pattern`. There are none if it names a variable that is unset or empty.
fn newest_first(pattern: &str, variables: &Variables) -> Vec<PathBuf> {
    let expanded = shellexpand::env_with_context(pattern, |name| match variables.get(name) {
        Some(value) if !value.is_empty() => Ok(Some(glob::Pattern::escape(&value))),
        _ => Err(()),
    });
    let Ok(Ok(matches)) = expanded.as_deref().map(glob::glob) else { return Vec::new() };
    let mut folders: Vec<PathBuf> = matches.flatten().collect();
    folders.sort_by(|one, other| natord::compare(&other.to_string_lossy(), &one.to_string_lossy()));
    folders
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    path.is_file()
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn install(path: &Path) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn only(name: &str, value: impl Into<OsString>) -> Variables {
        Variables::from_iter([(name.to_owned(), value.into())])
    }

    #[test]
    fn windows_looks_in_each_place_in_turn() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |folder: &str| scratch.path().join(folder);
        let names = ["PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "HIP_PATH", "PROGRAMFILES"].map(String::from);
        let folders = ["path", "venv", "conda", "sdk [x64]", "Program Files"].map(at).map(OsString::from);
        let variables = Variables::from_iter(names.into_iter().zip(folders));
        let search = ["$UNSET/bin", "$HIP_PATH/bin", "$PROGRAMFILES/AMD/ROCm/*/bin"].map(String::from);
        let in_order = [
            "path",
            "beside",
            "venv/Scripts",
            "conda/Library/bin",
            "sdk [x64]/bin",
            "Program Files/AMD/ROCm/6.10/bin",
            "Program Files/AMD/ROCm/6.4/bin",
        ]
        .map(|folder| at(folder).join("hipInfo.exe"));
        in_order.iter().for_each(|path| install(path));
        let found = || find("hipInfo", &search, Some(&at("beside")), &variables, Os::Windows);
        for path in &in_order {
            assert_eq!(found().as_ref(), Some(path));
            fs::remove_file(path).unwrap();
        }
        assert_eq!(found(), None);
    }

    #[test]
    fn the_loader_is_given_only_folders_that_exist_and_after_its_own() {
        let scratch = tempfile::tempdir().unwrap();
        let present = scratch.path().display().to_string();
        let libraries = [format!("{present}/absent"), present.clone()];
        assert_eq!(library_path(&libraries, &only(LIBRARY_PATH, "/own")).unwrap(), *format!("/own:{present}"));
        assert_eq!(library_path(&libraries, &only(LIBRARY_PATH, "")).unwrap(), *present);
        assert_eq!(library_path(&libraries[..1], &only(LIBRARY_PATH, "/own")), None);
    }

    #[test]
    fn linux_never_takes_the_windows_program_of_the_same_name() {
        let scratch = tempfile::tempdir().unwrap();
        install(&scratch.path().join("amd-smi.exe"));
        let variables = only("PATH", scratch.path());
        assert_eq!(find("amd-smi", &[], None, &variables, Os::Linux), None);
        assert!(find("amd-smi", &[], None, &variables, Os::Windows).is_some());
    }
}
