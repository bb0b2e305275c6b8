//! Files that belong to another user. Only root can give a file away, so for anyone else these are reported as ignored.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;

use libtest_mimic::Trial;

use crate::plugins::Plugin;
use crate::support::*;

const STRANGER: u32 = 1234;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 3] = [
        ("drop_in", a_strangers_drop_in_is_passed_over_with_a_warning),
        ("home", root_creates_nothing_in_a_strangers_home),
        ("user_namespace_with_bwrap", in_a_user_namespace_an_outside_owner_is_trusted_only_on_a_read_only_mount),
    ];
    let mut trials = Vec::new();
    for (name, test) in tests {
        let trial = Trial::test(format!("as_root::{name}"), move || {
            test();
            Ok(())
        });
        trials.push(trial.with_ignored_flag(!is_root()));
    }
    trials
}

fn a_strangers_drop_in_is_passed_over_with_a_warning() {
    for (path, contents) in [
        ("config/policy.d/off.toml", b"broken".to_vec()),
        ("config/catalog.d/off.toml", b"broken".to_vec()),
        ("config/probes/kfd-topology.wasm", Plugin::default().component()),
    ] {
        let scratch = Scratch::new();
        chown(scratch.write(path, contents), Some(STRANGER), None).unwrap();
        let ran = scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).run();
        ran.prints_and_warns("gfx90c\n", &[path, "owned by user 1234"]);
    }
}

fn root_creates_nothing_in_a_strangers_home() {
    let scratch = Scratch::new();
    scratch.write("config/probes/kfd-topology.wasm", Plugin::default().component());
    let home = scratch.path("home");
    fs::create_dir(&home).unwrap();
    chown(&home, Some(STRANGER), None).unwrap();
    let with_home = |args: &[&str]| scratch.whichgpu(args).env_remove("WHICHGPU_CACHE_DIR").env("HOME", &home).run();
    with_home(&["arch", "--from", &machine("renoir-reported-as-90002")]).prints("gfx90a\n");
    assert_in_order(&with_home(&["cache", "fill"]).stderr, &[&home, "owned by user 1234"]);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

fn in_a_user_namespace_an_outside_owner_is_trusted_only_on_a_read_only_mount() {
    let scratch = Scratch::new();
    let file = scratch.write("config/policy.d/mine.toml", "[[step]]\nname = 'fallback'\nenv = ['MINE']\n");
    let folder = scratch.path("config");
    let read_only = ["--ro-bind", &folder, &folder];
    let ask = |mounts: &[&str]| scratch.with_mounts(mounts, &["arch", "--only", "fallback", "--env", "MINE=gfx942"]);
    // For any user but root, bubblewrap makes a namespace, in which root's files belong to user 65534.
    assert_eq!(ask(&read_only).uid(STRANGER).gid(STRANGER).run().stdout, "gfx942\n");
    ask(&[]).uid(STRANGER).gid(STRANGER).run().fails(3, &["mine.toml", "owned by user 65534"]);
    // Outside a namespace that number is a user like any other.
    chown(file, Some(65534), None).unwrap();
    ask(&read_only).run().fails(3, &["mine.toml", "owned by user 65534"]);
}
