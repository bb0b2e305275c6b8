//! Who may have written a drop-in.

use std::os::unix::process::CommandExt;

use crate::plugins::Plugin;
use crate::support::*;

const FALLBACK: &str = "[[step]]\nname = 'fallback'\nenv = ['MINE']\n";

#[test]
fn what_others_can_write_is_passed_over_with_a_warning() {
    let drop_ins = [
        ("config/policy.d/off.toml", b"broken".to_vec()),
        ("config/catalog.d/off.toml", b"broken".to_vec()),
        ("config/probes/kfd-topology.wasm", Plugin::default().component()),
    ];
    for (path, contents) in drop_ins {
        let scratch = Scratch::new();
        let ask = || scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).run();
        let folder = path.rsplit_once('/').unwrap().0;
        for (loosened, mode) in [(path, 0o646), (path, 0o666), (folder, 0o777)] {
            scratch.write(path, &contents);
            scratch.chmod(loosened, mode);
            ask().prints_and_warns("gfx90c\n", &[path, "passed over", "writable by others"]);
        }
        // Only root can give a file away.
        if is_root() {
            std::os::unix::fs::chown(scratch.write(path, &contents), Some(1234), None).unwrap();
            ask().prints_and_warns("gfx90c\n", &[path, "owned by user 1234"]);
        }
    }
}

/// Under bubblewrap, with `options` after the whole system is bound.
fn ask_within(scratch: &Scratch, options: &[&str], user: Option<u32>) -> Ran {
    let binary = scratch.install(BINARY, "installed/whichgpu");
    let command = [&binary, "arch", "--only", "fallback", "--env", "MINE=gfx942"];
    let mut bwrap = scratch.system("bwrap", &[&["--dev-bind", "/", "/"], options, &command].concat());
    if let Some(user) = user {
        bwrap.uid(user).gid(user);
    }
    bwrap.run()
}

#[test]
fn a_config_maps_open_folder_is_trusted_on_a_read_only_mount_with_bwrap() {
    let scratch = Scratch::new();
    scratch.write("config/policy.d/..2026/mine.toml", FALLBACK);
    scratch.link("config/policy.d/..data", "..2026");
    scratch.link("config/policy.d/mine.toml", "..data/mine.toml");
    scratch.chmod("config/policy.d", 0o777);
    let folder = scratch.path("config/policy.d");
    let read_only = ["--ro-bind", &folder, &folder];
    assert_eq!(ask_within(&scratch, &read_only, None).stdout, "gfx942\n");
    ask_within(&scratch, &[], None).fails(3, &["mine.toml", "writable by others"]);
    scratch.chmod("config/policy.d/..2026/mine.toml", 0o666);
    ask_within(&scratch, &read_only, None).fails(3, &["mine.toml", "writable by others"]);
}

#[test]
fn in_a_user_namespace_an_outside_owner_is_trusted_only_on_a_read_only_mount_with_bwrap() {
    // Only root can make a file that is not the caller's.
    if !is_root() {
        return;
    }
    let scratch = Scratch::new();
    let (file, folder) = (scratch.write("config/policy.d/mine.toml", FALLBACK), scratch.path("config"));
    let read_only = ["--ro-bind", &folder, &folder];
    assert_eq!(ask_within(&scratch, &read_only, Some(4242)).stdout, "gfx942\n");
    ask_within(&scratch, &[], Some(4242)).fails(3, &["mine.toml", "owned by user 65534"]);
    // Outside a namespace that number is a user like any other.
    std::os::unix::fs::chown(file, Some(65534), None).unwrap();
    ask_within(&scratch, &read_only, None).fails(3, &["mine.toml", "owned by user 65534"]);
}

#[test]
fn a_group_may_write_if_the_owner_is_its_only_member_with_bwrap() {
    let scratch = Scratch::new();
    scratch.write("config/policy.d/mine.toml", FALLBACK);
    scratch.chmod("config/policy.d/mine.toml", 0o664);
    scratch.chmod("config/policy.d", 0o775);
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let users = scratch.write("passwd", format!("alice:x:{user}:{group}::/:/bin/sh\n"));
    let ask = |members: &str| {
        let groups = scratch.write("group", format!("alice:x:{group}:{members}\n"));
        ask_within(&scratch, &["--ro-bind", &users, "/etc/passwd", "--ro-bind", &groups, "/etc/group"], None)
    };
    assert_eq!(ask("").stdout, "gfx942\n");
    ask("bob").fails(3, &["mine.toml", "writable by others"]);
}
