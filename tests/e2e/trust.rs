//! Who may have written a drop-in. The tests that need a second user are in `tests/cases/owners.rs`.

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
    }
}

fn ask_within(scratch: &Scratch, mounts: &[&str]) -> Ran {
    scratch.with_mounts(mounts, &["arch", "--only", "fallback", "--env", "MINE=gfx942"]).run()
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
    assert_eq!(ask_within(&scratch, &read_only).stdout, "gfx942\n");
    ask_within(&scratch, &[]).fails(3, &["mine.toml", "writable by others"]);
    scratch.chmod("config/policy.d/..2026/mine.toml", 0o666);
    ask_within(&scratch, &read_only).fails(3, &["mine.toml", "writable by others"]);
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
        ask_within(&scratch, &["--ro-bind", &users, "/etc/passwd", "--ro-bind", &groups, "/etc/group"])
    };
    assert_eq!(ask("").stdout, "gfx942\n");
    ask("bob").fails(3, &["mine.toml", "writable by others"]);
}
