//! The rule in terms of owners, modes and mounts.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{StatVfs, StatVfsMountFlags};

const WRITABLE_BY_OTHERS: u32 = 0o022;
/// As `/tmp` has them.
const OPEN_TO_ALL: u32 = 0o1002;

pub fn check_file(file: &File) -> io::Result<()> {
    let metadata = file.metadata()?;
    check_owner(&metadata, "it", || is_read_only(rustix::fs::fstatvfs(file)))?;
    check_mode(&metadata, "it")
}

pub fn check_folder(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    let is_read_only = || is_read_only(rustix::fs::statvfs(folder));
    check_owner(&metadata, "its folder", is_read_only)?;
    // Kubernetes gives a ConfigMap's folder the mode 777.
    check_mode(&metadata, "its folder").or_else(|error| if is_read_only() { Ok(()) } else { Err(error) })
}

/// Whether `folder` is, or would be created in, one of another user's: root has the caller's home under `sudo -E`.
pub fn check_is_not_anothers(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let nearest = folder.ancestors().find_map(|ancestor| Some((ancestor, ancestor.metadata().ok()?)));
    let Some((path, metadata)) = nearest.filter(|(_, metadata)| metadata.mode() & OPEN_TO_ALL != OPEN_TO_ALL) else {
        return Ok(());
    };
    check_owner(&metadata, &path.to_string_lossy(), || is_read_only(rustix::fs::statvfs(path)))
}

fn check_owner(metadata: &Metadata, subject: &str, is_read_only: impl Fn() -> bool) -> io::Result<()> {
    let owner = metadata.uid();
    // Any stranger looks like that too, so whoever set up the namespace must have vouched for the mount.
    if owner == 0 || owner == rustix::process::geteuid().as_raw() || (may_be_root(owner) && is_read_only()) {
        return Ok(());
    }
    refuse(format!("{subject} is owned by user {owner}, who is neither root nor you"))
}

fn check_mode(metadata: &Metadata, subject: &str) -> io::Result<()> {
    if metadata.mode() & WRITABLE_BY_OTHERS == 0 {
        return Ok(());
    }
    refuse(format!("{subject} is writable by others (chmod go-w)"))
}

/// A user namespace shows every owner from outside as one user.
fn may_be_root(owner: u32) -> bool {
    let words = |path| Some(Vec::from_iter(fs::read_to_string(path).ok()?.split_whitespace().map(String::from)));
    let is_in_a_namespace = words("/proc/self/uid_map").is_some_and(|map| map != ["0", "0", "4294967295"]);
    is_in_a_namespace && words("/proc/sys/kernel/overflowuid") == Some(vec![owner.to_string()])
}

fn is_read_only(mount: rustix::io::Result<StatVfs>) -> bool {
    mount.is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn refuse(reason: String) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::PermissionDenied, reason))
}
