//! The machine that we run on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use whichgpu_config::files::open_regular;
use whichgpu_config::variables_of_this_process;
use whichgpu_core::limits;
use whichgpu_core::model::{Access, Os};
use whichgpu_core::variables::Variables;

use crate::device_number::DeviceNumber;
use crate::interface::{Machine, expand_variable, folder_names};
use crate::invocation::{Invocation, Run};
use crate::stopwatch::Stopwatch;
use crate::{limited_read, lookup, process, system};

#[derive(Clone)]
pub struct Live {
    variables: Arc<Variables>,
    /// The variables from `--env`. Tools inherit all others from this process.
    pretended: BTreeMap<String, String>,
    no_exec: bool,
}

impl Live {
    pub fn new(pretended: &BTreeMap<String, String>, no_exec: bool) -> Self {
        Self { variables: variables_of_this_process().with(pretended).into(), pretended: pretended.clone(), no_exec }
    }

    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        Ok(expand_variable(path, &self.variables)?.into())
    }
}

impl Machine for Live {
    fn os(&self) -> Os {
        Os::CURRENT
    }

    fn variables(&self) -> &Variables {
        &self.variables
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        folder_names(fs::read_dir(self.locate(folder)?)?.map(|entry| Ok(entry?.file_name())))
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match system::read(path) {
            Some(text) => limits::STEP_FILE.read(text?.as_bytes()),
            None => limits::STEP_FILE.read(open_regular(&self.locate(path)?)?),
        }
    }

    fn read_within(&self, paths: &[String], limit: Duration) -> Vec<io::Result<Vec<u8>>> {
        let machine = self.clone();
        limited_read::read_all(paths, limit, move |path| machine.read(path))
    }

    fn read_link(&self, path: &str) -> Option<String> {
        fs::read_link(self.locate(path).ok()?).ok()?.into_os_string().into_string().ok()
    }

    fn exists(&self, path: &str) -> bool {
        self.locate(path).and_then(fs::symlink_metadata).is_ok()
    }

    fn has_devices(&self) -> bool {
        true
    }

    fn access(&self, device: &str) -> Access {
        self.locate(device).as_deref().map_or(Access::Missing, access)
    }

    fn device_number(&self, device: &str) -> Option<DeviceNumber> {
        DeviceNumber::of(&self.locate(device).ok()?)
    }

    fn run(&self, invocation: &Invocation, watch: &mut Stopwatch) -> Run {
        if self.no_exec {
            return Run::Forbidden;
        }
        let own_path = std::env::current_exe().ok();
        let beside = own_path.as_deref().and_then(Path::parent);
        let step = invocation.step;
        let Some(program) = lookup::find(invocation.program(), &step.search, beside, &self.variables, Os::CURRENT)
        else {
            return Run::NotFound;
        };
        let mut command = Command::new(program);
        command.args(&step.command[1..]).envs(&self.pretended);
        for name in &invocation.unset {
            command.env_remove(name);
        }
        if let Some(folders) = lookup::library_path(&step.libraries, &self.variables) {
            command.env(lookup::LIBRARY_PATH, folders);
        }
        command.envs(&invocation.set);
        process::run(command, watch)
    }
}

/// Opening a GPU's device can wake it or hang on a wedged driver; asking does neither.
#[cfg(unix)]
pub fn access(device: &Path) -> Access {
    use rustix::io::Errno;

    match rustix::fs::access(device, rustix::fs::Access::READ_OK | rustix::fs::Access::WRITE_OK) {
        // A read-only mount does not stop writes to a device.
        Ok(()) | Err(Errno::ROFS) => Access::Present,
        Err(Errno::ACCESS | Errno::PERM) => Access::Denied,
        Err(_) => Access::Missing,
    }
}

#[cfg(not(unix))]
pub fn access(device: &Path) -> Access {
    if device.exists() { Access::Present } else { Access::Missing }
}
