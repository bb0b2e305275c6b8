//! The rule in terms of owners, modes and mounts.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{StatVfs, StatVfsMountFlags, fgetxattr, fstatvfs, getxattr, statvfs};
use rustix::io::Errno;

use super::groups::is_only_member;

const WRITABLE_BY_GROUP: u32 = 0o020;
const WRITABLE_BY_ALL: u32 = 0o002;
/// The sticky bit and write permission for all, as `/tmp` has them.
const OPEN_TO_ALL: u32 = 0o1002;
const ACCESS_LIST: &str = "system.posix_acl_access";

pub fn check_file(file: &File) -> io::Result<()> {
    let metadata = file.metadata()?;
    check_owner(&metadata, "it", || is_read_only(fstatvfs(file)))?;
    check_mode(&metadata, "it", || may_have_list(fgetxattr(file, ACCESS_LIST, &mut [0_u8; 0])))
}

pub fn check_folder(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    check_owner(&metadata, "its folder", || is_read_only(statvfs(folder)))?;
    match check_mode(&metadata, "its folder", || may_have_list(getxattr(folder, ACCESS_LIST, &mut [0_u8; 0]))) {
        // Kubernetes gives a ConfigMap's folder the mode 777.
        Err(_) if is_read_only(statvfs(folder)) => Ok(()),
        outcome => outcome,
    }
}

/// Refuses a `folder` that is, or would be created in, another user's: root has the caller's home under `sudo -E`.
pub fn check_is_not_anothers(folder: &Path) -> io::Result<()> {
    for path in std::path::absolute(folder)?.ancestors() {
        let Ok(metadata) = path.metadata() else { continue };
        if metadata.mode() & OPEN_TO_ALL == OPEN_TO_ALL {
            break;
        }
        return check_owner(&metadata, &path.to_string_lossy(), || is_read_only(statvfs(path)));
    }
    Ok(())
}

fn check_owner(metadata: &Metadata, subject: &str, is_read_only: impl Fn() -> bool) -> io::Result<()> {
    let owner = metadata.uid();
    // In a user namespace a stranger looks as root does. A read-only mount shows that its maker has vouched for it.
    if owner == 0 || owner == rustix::process::geteuid().as_raw() || (may_be_root(owner) && is_read_only()) {
        return Ok(());
    }
    refuse(format!("{subject} is owned by user {owner}, who is neither root nor you"))
}

fn check_mode(metadata: &Metadata, subject: &str, may_have_list: impl Fn() -> bool) -> io::Result<()> {
    match metadata.mode() & (WRITABLE_BY_GROUP | WRITABLE_BY_ALL) {
        0 => Ok(()),
        // With an access list, the group's bits stand for every user and group in that list.
        WRITABLE_BY_GROUP if !may_have_list() && is_alone_in_group(metadata) => Ok(()),
        _ => refuse(format!("{subject} is writable by others (chmod go-w)")),
    }
}

fn may_have_list(size: rustix::io::Result<usize>) -> bool {
    !matches!(size, Err(Errno::NODATA | Errno::NOTSUP))
}

fn is_alone_in_group(metadata: &Metadata) -> bool {
    // macOS keeps its users in a directory service. A user namespace shows every group from outside as one.
    cfg!(target_os = "linux") && !may_be_root(metadata.uid()) && is_only_member(metadata.uid(), metadata.gid())
}

/// A user namespace shows every owner from outside as one user.
fn may_be_root(owner: u32) -> bool {
    let Ok(map) = fs::read_to_string("/proc/self/uid_map") else { return false };
    let is_in_a_namespace = map.split_whitespace().ne(["0", "0", "4294967295"]);
    let outsider = fs::read_to_string("/proc/sys/kernel/overflowuid").unwrap_or_default();
    is_in_a_namespace && outsider.trim() == owner.to_string()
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
