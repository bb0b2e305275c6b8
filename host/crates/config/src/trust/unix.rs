//! The rule in terms of owners, modes and mounts.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{StatVfs, StatVfsMountFlags};
use rustix::io::Errno;

const WRITABLE_BY_GROUP: u32 = 0o020;
const WRITABLE_BY_ALL: u32 = 0o002;
/// As `/tmp` has them.
const OPEN_TO_ALL: u32 = 0o1002;
const ACCESS_LIST: &str = "system.posix_acl_access";

pub fn check_file(file: &File) -> io::Result<()> {
    let metadata = file.metadata()?;
    check_owner(&metadata, "it", || is_read_only(rustix::fs::fstatvfs(file)))?;
    check_mode(&metadata, "it", || may_have_list(rustix::fs::fgetxattr(file, ACCESS_LIST, &mut [0_u8; 0])))
}

pub fn check_folder(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    let is_read_only = || is_read_only(rustix::fs::statvfs(folder));
    check_owner(&metadata, "its folder", is_read_only)?;
    let may_have_list = || may_have_list(rustix::fs::getxattr(folder, ACCESS_LIST, &mut [0_u8; 0]));
    // Kubernetes gives a ConfigMap's folder the mode 777.
    check_mode(&metadata, "its folder", may_have_list).or_else(|error| if is_read_only() { Ok(()) } else { Err(error) })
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

fn check_mode(metadata: &Metadata, subject: &str, may_have_list: impl Fn() -> bool) -> io::Result<()> {
    let is_private = match metadata.mode() & (WRITABLE_BY_GROUP | WRITABLE_BY_ALL) {
        0 => true,
        // With an access list, the group's bits stand for every user and group in that list.
        WRITABLE_BY_GROUP => !may_have_list() && is_alone_in_group(metadata),
        _ => false,
    };
    if is_private {
        return Ok(());
    }
    refuse(format!("{subject} is writable by others (chmod go-w)"))
}

fn may_have_list(size: rustix::io::Result<usize>) -> bool {
    !matches!(size, Err(Errno::NODATA | Errno::NOTSUP))
}

#[cfg(target_os = "linux")]
fn is_alone_in_group(metadata: &Metadata) -> bool {
    // A namespace also shows every group from outside as one.
    !may_be_root(metadata.uid()) && super::groups::is_only_member(metadata.uid(), metadata.gid())
}

/// macOS keeps its users in a directory service, and gives them no groups of their own.
#[cfg(not(target_os = "linux"))]
fn is_alone_in_group(_: &Metadata) -> bool {
    false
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn file_with_mode(mode: u32) -> File {
        let file = tempfile::tempfile().unwrap();
        file.set_permissions(fs::Permissions::from_mode(mode)).unwrap();
        file
    }

    #[test]
    fn the_group_may_write_only_if_the_owner_is_alone_in_it() {
        let file = file_with_mode(0o664);
        assert_eq!(check_file(&file).is_ok(), is_alone_in_group(&file.metadata().unwrap()));
        assert!(check_file(&file_with_mode(0o644)).is_ok());
        assert!(check_file(&file_with_mode(0o666)).is_err());
        assert!(check_mode(&file.metadata().unwrap(), "it", || true).is_err());
    }

    #[test]
    fn an_access_list_that_lets_another_user_write_is_refused() {
        // After the version: the owner, user 1234, the group, the mask and the rest, each with its permissions.
        let mut list = 2_u32.to_le_bytes().to_vec();
        for (tag, permissions) in [(1_u16, 6_u16), (2, 6), (4, 4), (16, 6), (32, 4)] {
            list.extend([tag.to_le_bytes(), permissions.to_le_bytes()].concat());
            list.extend(1234_u32.to_le_bytes());
        }
        let file = file_with_mode(0o644);
        // Where the file system has no such lists, the file stays private.
        let has_list = rustix::fs::fsetxattr(&file, ACCESS_LIST, &list, rustix::fs::XattrFlags::empty()).is_ok();
        assert_eq!(check_file(&file).is_err(), has_list);
    }
}
