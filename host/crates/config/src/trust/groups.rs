//! Whether a user is alone in a group. Many systems give each user such a group, and with it the umask 002.
//!
//! Only the local files are read. The C library's lookups can block on the network, and a directory service need not
//! list all its users, so its answer would prove nothing.

use std::fs;

/// The sources in `nsswitch.conf` that add no people to a local group.
const LOCAL_SOURCES: [&str; 2] = ["files", "systemd"];

pub fn is_only_member(user: u32, group: u32) -> bool {
    let has_directory = names_a_directory(&read("/etc/nsswitch.conf"));
    is_only_member_in(&read("/etc/passwd"), &read("/etc/group"), has_directory, user, group)
}

/// A file that cannot be read lists nobody, and then nobody is taken to be alone in a group.
fn read(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn is_only_member_in(users: &str, groups: &str, has_directory: bool, user: u32, group: u32) -> bool {
    let mut own_names = Vec::new();
    // A group's line leaves out those whose primary group it is.
    let mut members = Vec::new();
    for line in users.lines() {
        let [name, _, id, primary_group, ..] = fields(line)[..] else { continue };
        if id.parse() == Ok(user) {
            own_names.push(name);
        }
        if primary_group.parse() == Ok(group) {
            members.push(name);
        }
    }
    let mut group_names = Vec::new();
    for line in groups.lines() {
        let [name, _, id, listed, ..] = fields(line)[..] else { continue };
        if id.parse() == Ok(group) {
            group_names.push(name);
            members.extend(listed.split(',').map(str::trim).filter(|member| !member.is_empty()));
        }
    }
    if members.is_empty() || group_names.is_empty() {
        return false;
    }
    // A directory's users may well be in a local group such as `users`, but not in one that is named after a person.
    let is_named_after_user = group_names.iter().all(|name| own_names.contains(name));
    members.iter().all(|name| own_names.contains(name)) && (is_named_after_user || !has_directory)
}

fn fields(line: &str) -> Vec<&str> {
    line.split(':').collect()
}

fn names_a_directory(nsswitch: &str) -> bool {
    for line in nsswitch.lines() {
        let setting = line.split('#').next().unwrap_or_default();
        let Some((database, sources)) = setting.split_once(':') else { continue };
        // An action in brackets is no source.
        let mut sources = sources.split_whitespace();
        let has_remote = sources.any(|source| !source.starts_with('[') && !LOCAL_SOURCES.contains(&source));
        if has_remote && matches!(database.trim(), "passwd" | "group" | "initgroups") {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const USERS: &str = "alice:x:1000:1000::/home/alice:/bin/sh\nbob:x:1001:100::/home/bob:/bin/sh\ndamaged\n\n";

    #[test]
    fn a_member_counts_whether_the_group_lists_it_or_is_its_primary_one() {
        for (groups, group, is_alone) in [
            ("alice:x:1000:", 1000, true),
            ("alice:x:1000:alice", 1000, true),
            ("lab:x:50:alice", 50, true),
            ("alice:x:1000:bob", 1000, false),
            ("alice:x:1000:alice,unknown", 1000, false),
            ("alice:x:1000:\nalias:x:1000:bob", 1000, false),
            ("users:x:100:alice", 100, false),
            ("users:x:100:", 100, false),
            // Programs that are setgid use a group without members.
            ("mail:x:8:", 8, false),
            ("", 1000, false),
        ] {
            assert_eq!(is_only_member_in(USERS, groups, false, 1000, group), is_alone, "{groups}");
        }
        assert!(!is_only_member_in(USERS, "alice:x:1000:", false, 4242, 1000));
    }

    #[test]
    fn beside_a_directory_only_the_group_with_the_users_name_counts() {
        assert!(is_only_member_in(USERS, "alice:x:1000:", true, 1000, 1000));
        assert!(!is_only_member_in(USERS, "users:x:100:", true, 1001, 100));
        assert!(names_a_directory("passwd: files sss\n"));
        assert!(!names_a_directory("passwd: files # ldap\ngroup: files [SUCCESS=merge] systemd\nhosts: dns\n"));
    }
}
