//! `skip_folders`, by which the bus scan reads one file for each function.

use crate::support::*;

const BUS: &str = "sys/bus/pci/devices";

fn function(scratch: &Scratch, bus: u8, class: &str) -> String {
    let folder = format!("root/{BUS}/0000:{bus:02x}:00.0");
    for (name, text) in [("class", class), ("vendor", "0x1002"), ("device", "0x74a1")] {
        scratch.write(&format!("{folder}/{name}"), format!("{text}\n"));
    }
    folder
}

#[test]
fn only_a_gpu_has_more_than_one_file_read_with_bwrap_and_with_strace() {
    let scratch = Scratch::new();
    scratch.unpack("ryzen-igpu-before-radeon");
    let classes = ["0x060400", "0x010802", "0x0c0330", "0x130000", "0xff0000"];
    for (bus, class) in (0x80..).zip(classes) {
        function(&scratch, bus, class);
    }
    let ran = scratch.on_unpacked(&[], &["strace", "-e", "trace=%file", BINARY, "arch"]).run().succeeds();
    assert_eq!(ran.stdout, "gfx1100\n");
    assert_eq!(ran.stderr.matches("/0000:8").count(), classes.len(), "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("/0000:03:00.0/class").count(), 1, "{}", ran.stderr);
}

#[test]
fn no_class_that_can_be_a_gpus_is_passed_over() {
    let scratch = Scratch::new();
    scratch.write("config/catalog.d/acme.toml", "[[vendor]]\nname = 'acme'\npci_ids = [0xac3e]\n");
    let classes = ["0x030000", "0x030200", "0x038000", "0x0b4000", "0x120000", "0x0B4000", "196608"];
    for (bus, class) in (0..).zip(classes) {
        scratch.write(&format!("{}/vendor", function(&scratch, bus, class)), "0xac3e\n");
    }
    let report = scratch.whichgpu(&["--json", "--root", "root"]).run().json();
    assert_eq!(report["gpus"].as_array().unwrap().len(), classes.len());
}

#[test]
fn a_bus_of_skipped_functions_is_no_gpu_but_a_class_that_cannot_be_read_is_a_doubt() {
    let scratch = Scratch::new();
    let class = format!("{}/class", function(&scratch, 0, "0x060400"));
    let ask = || scratch.whichgpu(&["arch", "--root", "root"]).run();
    ask().fails(1, &["found no GPU"]);
    scratch.whichgpu(&["parse", "--step", "pci", "root"]).run().fails(1, &["found no GPU"]);
    assert_in_order(
        &scratch.whichgpu(&["explain", "--root", "root"]).run().stdout,
        &["0 files, with 1 folder skipped"],
    );
    scratch.write("config/policy.d/detect.toml", "[[step]]\nname = 'pci'\nrole = 'detect'\n");
    ask().fails(1, &["found no GPU"]);
    scratch.write(&class, "");
    ask().fails(3, &["cannot read the class"]);
    std::fs::remove_file(scratch.path(&class)).unwrap();
    ask().fails(3, &["cannot read the class"]);
}

#[test]
fn any_step_can_skip_folders_and_a_recording_keeps_them() {
    let scratch = Scratch::new();
    for (slot, state, arch) in [("a", "retired 2024", "gfx906"), ("b", "in use", "gfx942")] {
        scratch.write(&format!("root/site/{slot}/state"), state);
        scratch.write(&format!("root/site/{slot}/gpu/arch"), arch);
    }
    let step =
        "[[step]]\nname = 'site'\nprobe = 'pattern'\nfiles = ['/site/*/gpu/arch']\nsettings.regex = '(?<arch>gfx.*)'\n";
    scratch.write("all.toml", step);
    scratch.write("some.toml", format!("{step}skip_folders = {{ '/site/*/state' = ['retired*'] }}\n"));
    let ask = |policy, source: &[&str]| scratch.whichgpu(&["arch", "--all", "--policy", policy]).args(source).run();
    ask("some.toml", &["--root", "root"]).prints("gfx942\n");
    scratch.write("r.json", scratch.whichgpu(&["capture", "--policy", "some.toml", "--root", "root"]).run().stdout);
    ask("some.toml", &["--from", "r.json"]).prints("gfx942\n");
    ask("all.toml", &["--from", "r.json"]).prints("gfx906\ngfx942\n");
}

#[test]
fn a_step_that_is_given_another_probe_skips_nothing_unless_it_says_so() {
    let scratch = Scratch::new();
    let skips = |keys: &str| {
        scratch.write("config/policy.d/pci.toml", format!("[[step]]\nname = 'pci'\n{keys}"));
        scratch.whichgpu(&["policy", "show", "--json"]).run().json()["step"][0]["skip_folders"]
            .as_object()
            .unwrap()
            .len()
    };
    assert_eq!(skips("probe = 'pci-sysfs'"), 1);
    assert_eq!(skips("probe = 'mine'"), 0);
    assert_eq!(skips("probe = 'mine'\nskip_folders = { '/a/*/b' = ['c'] }"), 1);
}

#[test]
fn a_plugin_in_a_built_in_probes_place_sees_every_folder_under_a_saved_policy_too() {
    let scratch = Scratch::new();
    let released = |path: &str| repository(&format!("tests/released/dcec1c8/{path}"));
    scratch.write("saved.toml", scratch.whichgpu(&["policy", "show"]).run().stdout);
    let plugin = std::fs::read(released("replaced-probe/probes/pci-sysfs.wasm")).unwrap();
    scratch.write("config/probes/pci-sysfs.wasm", plugin);
    let ask = ["arch", "--vendor", "acme", "--policy", "saved.toml", "--from"];
    scratch
        .whichgpu(&ask)
        .arg(released("recording.json"))
        .run()
        .prints_and_warns("acme1\n", &["newer built-in pci-sysfs"]);
}

#[test]
fn a_mounted_board_is_read_although_its_device_tree_is_an_absolute_link() {
    let scratch = Scratch::new();
    function(&scratch, 0, "0x060400");
    scratch.link("root/proc/device-tree", "/sys/firmware/devicetree/base");
    let ask = |compatible: &str| {
        scratch.write("root/sys/firmware/devicetree/base/compatible", compatible);
        scratch.whichgpu(&["arch", "--root", "root"]).run()
    };
    ask("acme,board\0").fails(1, &["found no GPU"]);
    ask("nvidia,p3767-0000\0nvidia,tegra234\0").prints_and_warns("sm_87\n", &["no driver"]);
}
