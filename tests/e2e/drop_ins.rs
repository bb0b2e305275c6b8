//! `policy.d`, `probes` and `catalog.d`.

use crate::plugins::Plugin;
use crate::support::*;

fn step_names(ran: &Ran) -> Vec<String> {
    ran.json()["step"].as_array().unwrap().iter().map(|step| step["name"].as_str().unwrap().into()).collect()
}

/// A machine whose gfx90c a plugin that replaces `kfd-topology` takes for gfx90a.
pub fn with_replaced_probe() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("config/probes/kfd-topology.wasm", Plugin::default().component());
    (scratch, machine("renoir-reported-as-90002"))
}

#[test]
fn drop_ins_place_move_change_and_remove_steps_in_order_of_folder_and_name() {
    let scratch = Scratch::new();
    scratch.write("first/policy.d/20.toml", "[[step]]\nname = 'rocminfo'\nbefore = 'kfd'\ntimeout = 2\n");
    scratch.write(
        "first/policy.d/10.toml",
        "[[step]]\nname = 'rocminfo'\ntimeout = 1\n[[step]]\nname = 'amd-smi'\nenabled = false\n",
    );
    scratch.write("first/policy.d/30.toml.dpkg-old", "not read");
    let last = scratch.write("second/policy.d/00.toml", "[[step]]\nname = 'mine'\nprobe = 'pattern'\ncommand = ['x']\nafter = 'amd-smi'\n[[step]]\nname = 'rocminfo'\nhint = 'ask'\n");
    let folders = format!("{}:{}", scratch.path("first"), scratch.path("second"));
    let show =
        |args: &[&str]| scratch.whichgpu(&["policy", "show"]).args(args).env("WHICHGPU_CONFIG_DIRS", &folders).run();
    let shown = show(&["--json"]);
    let position = step_names(&shown).iter().position(|name| name == "rocminfo").unwrap();
    assert_eq!(step_names(&shown)[position..][..4], ["rocminfo", "kfd", "mine", "rocm-smi"]);
    let rocminfo = &shown.json()["step"][position];
    assert_eq!(
        (rocminfo["timeout"].as_f64(), rocminfo["hint"].as_str(), rocminfo["command"][0].as_str()),
        (Some(2.0), Some("ask"), Some("rocminfo"))
    );
    assert_in_order(&show(&[]).stdout, &["built-in, then", "10.toml, then", "20.toml, then", &last]);
}

#[test]
fn a_later_drop_in_changes_nothing_but_its_own_keys() {
    let scratch = Scratch::new();
    let first = "[template.site]\ntimeout = 1\nsearch = ['/site']\n\
        [[step]]\nname = 'mine'\ntemplate = 'site'\ntimeout = 2\nprobe = 'mine.wasm'\ncommand = ['bin/x']\nbefore = 'pci'\n\
        settings = { since = 2020-01-01, rows = [{ 'a.b' = 1.5 }] }\n[[step]]\nname = 'kfd'\nenabled = false\n";
    scratch.write("config/policy.d/1.toml", first);
    let mut expected = scratch.whichgpu(&["policy", "show", "--json"]).run().json()["step"][0].clone();
    assert_eq!((expected["timeout"].as_f64(), expected["search"][0].as_str()), (Some(2.0), Some("/site")));

    let second = "[[step]]\nname = 'mine'\nhint = 'ask'\n[[step]]\nname = 'kfd'\nhint = 'ask'\n";
    expected["origins"].as_array_mut().unwrap().push(scratch.write("config/policy.d/2.toml", second).into());
    expected["hint"] = "ask".into();
    let shown = scratch.whichgpu(&["policy", "show", "--json"]).run();
    assert_eq!(shown.json()["step"][0], expected);
    assert!(!step_names(&shown).contains(&"kfd".into()));
}

#[test]
fn the_standard_folders_are_beside_the_binary_and_in_the_home() {
    let scratch = Scratch::new();
    let binary = scratch.install(BINARY, "prefix/bin/whichgpu");
    scratch.write(
        "prefix/share/whichgpu/policy.d/z.toml",
        "[[step]]\nname = 'shipped'\nprobe = 'fallback'\nenv = ['A']\nbefore = 'pci'\n",
    );
    scratch.write(
        "home/.config/whichgpu/policy.d/a.toml",
        "[[step]]\nname = 'own'\nprobe = 'fallback'\nenv = ['A']\nafter = 'shipped'\n",
    );
    let mut show = scratch.command(&binary, &["policy", "show", "--json"]);
    show.env("HOME", scratch.path("home"));
    assert_eq!(step_names(&show.env_remove("WHICHGPU_CONFIG_DIRS").run())[..2], ["shipped", "own"]);
    assert_eq!(step_names(&show.env("WHICHGPU_CONFIG_DIRS", "").run())[0], "pci");
}

#[test]
fn a_root_folder_supplies_no_policy() {
    let scratch = Scratch::new();
    scratch.unpack("renoir-reported-as-90002");
    scratch.write("root/etc/whichgpu/policy.d/off.toml", "broken");
    let mut arch = scratch.whichgpu(&["arch", "--root", "root"]);
    arch.env_remove("WHICHGPU_CONFIG_DIRS").env("HOME", scratch.path("")).run().prints("gfx90c\n");
}

#[test]
fn a_plugin_with_a_built_in_name_replaces_it_and_shows_its_origin() {
    let (scratch, recording) = with_replaced_probe();
    scratch.whichgpu(&["arch", "--from", &recording]).run().prints("gfx90a\n");
    let path = scratch.path("config/probes/kfd-topology.wasm");
    let digest = scratch.system("sha256sum", &[&path]).run().stdout[..64].to_owned();
    let explained = scratch.whichgpu(&["explain", "--from", &recording]).run().stdout;
    assert_in_order(&explained, &["pci-sysfs", "built-in", "kfd-topology 1.0.0", &path, &digest]);
    let listed = scratch.whichgpu(&["probe", "list"]).run().stdout;
    assert_in_order(&listed, &["kfd-topology", "1.0.0", &path, &digest, "parse-amd-smi", "built-in"]);
}

#[test]
fn a_broken_plugin_fails_only_its_own_step_and_only_when_needed() {
    let scratch = Scratch::new();
    scratch.write("config/probes/kfd-topology.wasm", "junk");
    let ran = scratch.whichgpu(&["arch", "--from", &machine("eight-mi300x")]).run();
    ran.prints_and_warns("gfx942\n", &["kfd:", "kfd-topology.wasm", "not a WebAssembly file"]);
    scratch.whichgpu(&["arch", "--from", &machine("wsl2-nvidia")]).run().prints("sm_89\n");
    let listed = scratch.whichgpu(&["probe", "list"]).run().succeeds().stdout;
    assert_in_order(&listed, &["kfd-topology", "broken", "parse-amd-smi"]);
}

#[test]
fn catalog_rows_add_and_override() {
    let scratch = Scratch::new();
    let rows = "version = 1\n[[device]]\nvendor = 'amd'\nid = 0xfff0\nchip = 'gfx1400'\n[[device]]\nvendor = 'amd'\nid = 0x7550\nchip = 'gfx1200'\n[[chip]]\nname = 'gfx1400'\nfamily = 'Next'\n";
    scratch.write("config/catalog.d/new.toml", rows);
    let gpu = &scratch.whichgpu(&["--json", "--from", &machine("gpu-in-no-table")]).run().succeeds().json()["gpus"][0];
    assert_eq!(
        (gpu["arch"].as_str(), gpu["family"].as_str(), gpu["inferred"].as_bool()),
        (Some("gfx1400"), Some("Next"), Some(true))
    );
    assert_eq!(scratch.whichgpu(&["arch", "--from", &machine("radeon-without-driver")]).run().stdout, "gfx1200\n");
}

#[test]
fn a_bad_drop_in_is_passed_over_whole_and_fails_only_what_depends_on_it() {
    let no_kfd = "[[step]]\nname = 'kfd'\nenabled = false\n";
    let vendor = "[[vendor]]\nname = 'amd'\nmasks = []\n";
    let faults = [
        ("policy.d", Some("[[step]".to_owned()), "x.toml:1:"),
        ("policy.d", Some(format!("{no_kfd}[[step]]\nname = 'new'\n")), "needs the key `probe`"),
        ("policy.d", Some(format!("{no_kfd}novelty = 1\n")), "novelty"),
        ("policy.d", Some(format!("{no_kfd}files = ['x']\n")), "x.toml:4: `files`"),
        ("policy.d", Some("#".repeat(2 << 20)), "limit of 1 MiB"),
        ("policy.d", None, "No such file"),
        ("catalog.d", Some(format!("{vendor}[[device]]\nvendor = 'amd'\nid = 1\nchip = 'gfx12 00'\n")), "x.toml:"),
    ];
    for (folder, text, cause) in faults {
        let (scratch, recording) = (Scratch::new(), machine("renoir-reported-as-90002"));
        scratch.write(&format!("config/{folder}/sound.toml"), "version = 1\n");
        let path = format!("config/{folder}/x.toml");
        let path = text.map_or_else(|| scratch.link(&path, "gone"), |text| scratch.write(&path, text));
        let ran = scratch.whichgpu(&["arch", "--from", &recording]).run();
        ran.prints_and_warns("gfx90c\n", &[cause, "passed over"]);
        assert!(ran.stderr.contains(&path), "{ran:?}");
        let explained = scratch.whichgpu(&["explain", "--json", "--from", &recording]).run();
        assert_eq!(explained.step("kfd")["name"], "kfd");
        scratch.whichgpu(&["policy", "check"]).run().fails(2, &[cause]);
        scratch.whichgpu(&["capture", "--from", &recording]).run().fails(2, &[cause, "hint"]);
    }
}

#[test]
fn only_policy_check_names_a_file_that_is_not_read() {
    let scratch = Scratch::new();
    for name in ["new.toml.txt", "old.toml~", "README"] {
        scratch.write(&format!("config/catalog.d/{name}"), "broken");
    }
    scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).run().prints("gfx90c\n");
    let ran = scratch.whichgpu(&["policy", "check"]).run().succeeds();
    assert!(ran.stdout.contains("leaves 1 file unread") && ran.stderr.contains("new.toml.txt is not read"), "{ran:?}");
}
