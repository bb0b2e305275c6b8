//! The machine that we run on.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::tools::{Invocation, Run};
use super::{Machine, lookup, process};
use crate::model::evidence::Access;
use crate::policy::Os;
use crate::variables::Variables;
use crate::{Options, limits};

pub struct Live {
    variables: Variables,
    /// From `--env`; tools inherit the rest.
    pretended: BTreeMap<String, String>,
    no_exec: bool,
}

impl Live {
    pub fn new(options: &Options) -> Self {
        Self {
            variables: Variables::of_this_process().with(&options.env),
            pretended: options.env.clone(),
            no_exec: options.no_exec,
        }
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
        super::names(fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())))
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        limits::STEP_FILE.read(open_regular(Path::new(path))?)
    }

    fn read_link(&self, path: &str) -> Option<String> {
        fs::read_link(path).ok()?.into_os_string().into_string().ok()
    }

    fn has_devices(&self) -> bool {
        true
    }

    fn access(&self, device: &str) -> Access {
        access(Path::new(device))
    }

    fn run(&self, invocation: &Invocation, timeout: Duration) -> Run {
        if self.no_exec {
            return Run::Forbidden;
        }
        let own_path = std::env::current_exe().ok();
        let beside = own_path.as_deref().and_then(Path::parent);
        let Some(program) = lookup::find(invocation.program(), invocation.search, beside, &self.variables, Os::CURRENT)
        else {
            return Run::NotFound;
        };
        let mut command = Command::new(program);
        command.args(&invocation.command[1..]).envs(&self.pretended);
        for name in &invocation.unset {
            command.env_remove(name);
        }
        command.envs(&invocation.set);
        process::run(command, timeout)
    }
}

/// Opens without blocking, which a FIFO would do.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, WITHOUT_BLOCKING);
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(super::not_a_regular_file()) }
}

#[cfg(unix)]
pub const WITHOUT_BLOCKING: i32 = rustix::fs::OFlags::NONBLOCK.union(rustix::fs::OFlags::NOCTTY).bits() as i32;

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
