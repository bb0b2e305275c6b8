//! What keeps drop-ins safe when whichgpu is upgraded, and the cache's commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::plugins::Plugin;
use crate::support::*;

/// `version` has five characters.
fn plugin_of_version(version: &str) -> Vec<u8> {
    Plugin { items: format!("(data (i32.const 24) \"{version}\")").leak(), ..Plugin::default() }.component()
}

fn entries(scratch: &Scratch, folder: &str) -> usize {
    fs::read_dir(scratch.path(folder)).map_or(0, Iterator::count)
}

#[test]
fn an_older_replacement_answers_with_a_warning_and_no_other_does() {
    let scratch = Scratch::new();
    let listed = scratch.whichgpu(&["probe", "list", "--json"]).run().json();
    let kfd = listed.as_array().unwrap().iter().find(|probe| probe["name"] == "kfd-topology").unwrap();
    let built_in = kfd["version"].as_str().unwrap();
    let arch = |version| {
        scratch.write("config/probes/kfd-topology.wasm", plugin_of_version(version));
        scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).run()
    };
    arch("9.0.0").prints("gfx90a\n");
    arch("dirty").prints_and_warns("gfx90a\n", &["kfd-topology.wasm", "`dirty` may be older"]);
    arch("0.1.0")
        .prints_and_warns("gfx90a\n", &["config/probes/kfd-topology.wasm", "0.1.0", "newer built-in", built_in]);
    assert_in_order(&scratch.whichgpu(&["policy", "check"]).run().succeeds().stderr, &["warning", "newer built-in"]);
    scratch.whichgpu(&["arch", "--from", &machine("wsl2-nvidia")]).run().prints("sm_89\n");

    scratch.write("config/probes/kfd-topology.wasm", component("kfd-topology"));
    scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).run().prints("gfx90c\n");
}

#[test]
fn the_list_shows_what_shadows_what() {
    let scratch = Scratch::new();
    let [first, second] = ["first", "second"]
        .map(|folder| scratch.write(&format!("{folder}/probes/hwmon.wasm"), Plugin::default().component()));
    let folders = format!("{}:{}", scratch.path("first"), scratch.path("second"));
    let list =
        |args: &[&str]| scratch.whichgpu(&["probe", "list"]).args(args).env("WHICHGPU_CONFIG_DIRS", &folders).run();
    assert_in_order(&list(&[]).stdout, &["hwmon", &second, &format!("(shadows {first}, built-in 0.")]);
    let mut shadowing = Vec::new();
    for probe in list(&["--json"]).json().as_array().unwrap() {
        let shadowed = probe["shadows"].as_array().unwrap().len();
        if shadowed > 0 {
            shadowing.push((probe["name"].clone(), shadowed));
        }
    }
    assert_eq!(shadowing, [("hwmon".into(), 2)]);
}

#[test]
fn a_drop_in_that_builds_on_one_for_a_later_release_stops_nothing() {
    let scratch = Scratch::new();
    scratch.write("config/policy.d/1.toml", "needs_whichgpu = '99'\n[[step]]\nname = 'new'\n");
    scratch.write("config/policy.d/2.toml", "[[step]]\nname = 'rocminfo'\nafter = 'new'\n");
    let ran = scratch.whichgpu(&["arch", "--from", &machine("eight-mi300x")]).run();
    ran.prints_and_warns("gfx942\n", &["1.toml", "needs whichgpu 99", "2.toml", "`new`"]);
}

#[test]
fn a_drop_in_for_a_later_release_is_passed_over_whatever_it_holds() {
    let scratch = Scratch::new();
    let arch = || scratch.whichgpu(&["arch", "--from", &machine("eight-mi300x")]).run();
    for file in ["config/policy.d/later.toml", "config/catalog.d/later.toml"] {
        scratch.write(file, "version = 7\nneeds_whichgpu = '99.1'\n[[novelty]]\n");
        arch().prints_and_warns("gfx942\n", &[file, "passed over", "needs whichgpu 99.1", env!("CARGO_PKG_VERSION")]);
        scratch.whichgpu(&["policy", "check"]).run().succeeds();
        scratch.whichgpu(&["arch", "--policy", file]).run().fails(2, &["needs whichgpu 99.1"]);
        scratch.write(file, "needs_whichgpu = 'soon'\n");
        arch().prints_and_warns("gfx942\n", &["later.toml:1:", "`needs_whichgpu`"]);
        scratch.write(file, format!("needs_whichgpu = '{}'\n", env!("CARGO_PKG_VERSION")));
        arch().prints("gfx942\n");
    }
}

#[test]
fn a_step_that_can_never_run_is_reported() {
    let scratch = Scratch::new();
    assert_eq!(scratch.whichgpu(&["policy", "check"]).run().succeeds().stderr, "");
    let step = |name, keys| format!("[[step]]\nname = '{name}'\nprobe = 'pattern'\n{keys}\n");
    let check = |keys| {
        scratch.write(
            "config/policy.d/mine.toml",
            step("first", "command = ['x']\nos = ['linux']") + &step("second", keys),
        );
        scratch.whichgpu(&["policy", "check"]).run().succeeds().stderr
    };
    let dead = [
        ("files = ['/sys/x']\nos = ['windows']", "no system in its `os` has /sys/x"),
        ("command = ['y']\nif_env = { '$HOME' = '*' }", "not the name of a variable"),
        ("env = ['A=1']", "no variable's name"),
        ("files = ['/a/*/b']\nskip_folders = { '/a/*/b' = ['*'] }", "skips every folder"),
        ("command = ['x']\nos = ['linux']\nif_env = { A = '1' }", "step `first` has already"),
    ];
    for (keys, reason) in dead {
        assert_in_order(&check(keys), &["mine.toml", "step `second` can never", reason]);
    }
    for keys in
        ["command = ['x']", "command = ['x']\nos = ['linux']\ntimeout = 20", "files = ['/sys/x', '/x']\nos = ['macos']"]
    {
        assert_eq!(check(keys), "");
    }
}

#[test]
fn the_systems_cache_is_filled_for_every_user_and_pruned_of_its_own_entries_alone() {
    let scratch = Scratch::new();
    let with_system =
        |mut command: std::process::Command| command.env("WHICHGPU_SYSTEM_CACHE_DIR", scratch.path("system")).run();
    scratch.write("config/probes/kfd-topology.wasm", Plugin::default().component());
    let fill = scratch.system("sh", &["-c", "umask 077; exec \"$0\" cache fill --system", BINARY]);
    assert_in_order(&with_system(fill).succeeds().stdout, &["1 plugin compiled", "system"]);
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let modes = Vec::from_iter(fs::read_dir(scratch.path("system")).unwrap().map(|entry| mode(entry.unwrap().path())));
    assert_eq!((mode(scratch.path("system").into()), modes), (0o755, vec![0o644; 2]));

    for no_jit in ["0", "1"] {
        let mut arch = scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]);
        arch.env("WHICHGPU_NO_JIT", no_jit);
        with_system(arch).prints("gfx90a\n");
    }
    assert_eq!(entries(&scratch, "cache"), 0, "it compiled the plugin again");

    let prune =
        || with_system(scratch.whichgpu(&["cache", "prune", "--system", "--json"])).succeeds().json()["files"].clone();
    scratch.write("system/notes.txt", "not an entry");
    scratch.write(&format!("system/{}-pulley64-{}", "a".repeat(64), "0".repeat(16)), "of another release");
    assert_eq!((prune(), entries(&scratch, "system")), (1.into(), 3));
    scratch.write("config/probes/kfd-topology.wasm", "junk");
    assert_eq!((prune(), entries(&scratch, "system")), (2.into(), 1));
    let ran = scratch.whichgpu(&["cache", "fill"]).run();
    assert_eq!(ran.status, Some(2));
    assert_in_order(&ran.stderr, &["kfd-topology.wasm", "not a WebAssembly file"]);
}
