//! A folder that stands for `/`. No link leads out of it, and nothing in it is run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use cap_std::fs::{Dir, OpenOptions};
use whichgpu_config::files;
use whichgpu_core::limits;
use whichgpu_core::model::{Access, Os};
use whichgpu_core::variables::Variables;

use crate::device_number::DeviceNumber;
use crate::interface::{Machine, expand_variable, folder_names};
use crate::invocation::{Invocation, Run};
use crate::stopwatch::Stopwatch;
use crate::{limited_read, live};

const MOST_ABSOLUTE_LINKS: usize = 16;

#[derive(Clone)]
pub struct Rooted {
    path: PathBuf,
    root: Arc<Dir>,
    variables: Variables,
}

impl Rooted {
    pub fn open(path: &Path, variables: Variables) -> Result<Self> {
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority())
            .with_context(|| format!("cannot open the folder {}", path.display()))?;
        Ok(Self { path: path.into(), root: root.into(), variables })
    }

    fn relative(&self, path: &str) -> io::Result<PathBuf> {
        let path = expand_variable(path, &self.variables)?;
        Ok(if path == "/" { "." } else { path.trim_start_matches('/') }.into())
    }

    fn real_path(&self, path: &str) -> io::Result<PathBuf> {
        Ok(self.path.join(self.root.canonicalize(self.relative(path)?)?))
    }

    /// cap-std refuses every absolute link, but `/opt/rocm` and `/usr/local/cuda` usually are such. One that leads
    /// to something below the folder is followed there, and cap-std still judges the path that results.
    fn following_links<T>(&self, path: &str, act: impl Fn(&Dir, &Path) -> io::Result<T>) -> io::Result<T> {
        let mut path = self.relative(path)?;
        for _ in 0..=MOST_ABSOLUTE_LINKS {
            let outcome = act(&self.root, &path);
            if !is_escape(&outcome) {
                return outcome;
            }
            let Some(rebased) = self.rebased(&path) else { break };
            path = rebased;
        }
        // cap-std calls an escape "permission denied", which a probe would take for another job's GPU.
        Err(io::Error::other("a link leads outside the root folder"))
    }

    /// `path` with its first link that escapes replaced by that link's target, if this exists below the folder.
    fn rebased(&self, path: &Path) -> Option<PathBuf> {
        let link = path.ancestors().filter(|start| is_escape(&self.root.metadata(start))).last()?;
        let target = link.parent()?.join(self.root.read_link_contents(link).ok()?);
        let target = target.strip_prefix("/").unwrap_or(&target);
        let found = self.root.symlink_metadata(target);
        if found.is_err() && !is_escape(&found) {
            return None;
        }
        Some(target.components().chain(path.components().skip(link.components().count())).collect())
    }
}

fn is_escape<T>(outcome: &io::Result<T>) -> bool {
    matches!(outcome, Err(error) if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none())
}

fn open_regular(root: &Dir, path: &Path) -> io::Result<cap_std::fs::File> {
    // Asked before opening: a link can lead to a device inside the folder, and opening that has effects.
    if !root.metadata(path)?.is_file() {
        return Err(files::not_a_regular_file());
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, files::WITHOUT_BLOCKING);
    root.open_with(path, options.read(true))
}

impl Machine for Rooted {
    /// Only Linux describes its GPUs in files.
    fn os(&self) -> Os {
        Os::Linux
    }

    fn variables(&self) -> &Variables {
        &self.variables
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let entries = self.following_links(folder, |root, folder| root.read_dir(folder))?;
        folder_names(entries.map(|entry| Ok(entry?.file_name())))
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        limits::STEP_FILE.read(self.following_links(path, open_regular)?)
    }

    /// The folder may be that of a running machine, whose driver can block.
    fn read_within(&self, paths: &[String], limit: Duration) -> Vec<io::Result<Vec<u8>>> {
        let machine = self.clone();
        limited_read::read_all(paths, limit, move |path| machine.read(path))
    }

    fn read_link(&self, path: &str) -> Option<String> {
        let target = self.following_links(path, |root, path| root.read_link_contents(path));
        target.ok()?.into_os_string().into_string().ok()
    }

    fn exists(&self, path: &str) -> bool {
        self.following_links(path, |root, path| root.symlink_metadata(path)).is_ok()
    }

    fn has_devices(&self) -> bool {
        self.root.is_dir("dev")
    }

    fn access(&self, device: &str) -> Access {
        self.real_path(device).as_deref().map_or(Access::Missing, live::access)
    }

    fn device_number(&self, device: &str) -> Option<DeviceNumber> {
        DeviceNumber::of(&self.real_path(device).ok()?)
    }

    fn run(&self, _: &Invocation, _: &mut Stopwatch) -> Run {
        Run::Forbidden
    }
}
