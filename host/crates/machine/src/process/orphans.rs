//! A process whose parent has ended passes to init, and nothing then shows that a tool started it. So while a tool
//! runs, the command line adopts such processes. That is a setting of the whole process, so the library does without.

use rustix::io::Errno;
use rustix::process::{WaitId, WaitIdOptions, WaitOptions, getpid, set_child_subreaper, wait, waitid};

use super::signals::is_the_command_line;

/// While this lives, every child of this process is the tool or one of its descendants.
pub struct Orphans(());

impl Orphans {
    /// None where a stranger's orphan could come to us too: as a container's init, or beside a child that a shell
    /// left us by `exec`.
    pub fn adopt() -> Option<Self> {
        if !is_the_command_line() || getpid().is_init() || has_children() {
            return None;
        }
        set_child_subreaper(Some(getpid())).ok()?;
        Some(Self(()))
    }
}

pub fn has_children() -> bool {
    let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::All, without_reaping), Err(Errno::CHILD))
}

impl Drop for Orphans {
    /// Reaps those that were killed, or the next tool would find us with children.
    fn drop(&mut self) {
        super::wait::after_kill(|| {
            while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
            has_children()
        });
        let _ = set_child_subreaper(None);
    }
}
