use crate::support::*;

fn node(scratch: &Scratch, number: u32, properties: &str) {
    scratch.write(&format!("root/{NODES}/{number}/properties"), properties);
}

fn gpu(version: u32, more: &str) -> String {
    format!("cpu_cores_count 0\nsimd_count 128\ngfx_target_version {version}\n{more}")
}

#[test]
fn nodes_come_in_numeric_order_without_cpus() {
    let scratch = Scratch::new();
    node(&scratch, 0, "cpu_cores_count 8\nsimd_count 0\ngfx_target_version 0\n");
    for (number, version) in [(10, 110000), (2, 90010), (9, 90402)] {
        node(&scratch, number, &gpu(version, ""));
    }
    scratch.whichgpu(&["arch", "--all", "--root", "root"]).run().prints("gfx90a\ngfx942\ngfx1100\n");
}

#[test]
fn only_the_first_stepping_of_gfx1250_is_strict() {
    let (first, second) = (0xF837A280_u32, 0xF877A280_u32);
    let table = [
        (120500, format!("capability {first}\n"), ["gfx1250-strict", "gfx1250-strict", "gfx1250"]),
        (
            120500,
            format!("capability2 {second}\ncapability {first}\n"),
            ["gfx1250-strict", "gfx1250-strict", "gfx1250"],
        ),
        (120500, format!("capability2 {first}\ncapability {second}\n"), ["gfx1250"; 3]),
        (120001, format!("capability {first}\n"), ["gfx1201"; 3]),
    ];
    for (version, capability, names) in table {
        let scratch = Scratch::new();
        node(&scratch, 1, &gpu(version, &capability));
        for (value, name) in [None, Some("0"), Some("1")].into_iter().zip(names) {
            let variable = value.map(|value| ("HSA_DISABLE_GFX12_STRICT", value));
            let ran = scratch.whichgpu(&["arch", "--root", "root"]).envs(variable).run();
            match (value, name) {
                (None, "gfx1250-strict") => ran.prints_and_warns("gfx1250-strict\n", &["may ask for gfx1250 "]),
                _ => ran.prints(&format!("{name}\n")),
            }
        }
    }
}

#[test]
fn a_gfx1250_without_its_stepping_is_not_named() {
    let scratch = Scratch::new();
    node(&scratch, 1, &gpu(120500, "capability2 0\n"));
    scratch.whichgpu(&["arch", "--root", "root"]).run().fails(3, &["before its stepping"]);
}

#[test]
fn a_topology_that_cannot_be_opened_is_not_no_gpu() {
    let scratch = Scratch::new();
    scratch.unpack("npu-only");
    node(&scratch, 1, &gpu(90010, ""));
    scratch.chmod(&format!("root/{NODES}"), 0);
    let ran = scratch.unprivileged(&["arch", "--root", "root"]).run();
    scratch.chmod(&format!("root/{NODES}"), 0o755);
    ran.fails(3, &["kfd: failed: cannot open the folder", "Permission denied"]);
}

#[test]
fn a_denied_node_is_skipped_and_mentioned() {
    let scratch = Scratch::new();
    node(&scratch, 1, &gpu(90010, ""));
    node(&scratch, 2, &gpu(90402, ""));
    scratch.chmod(&format!("root/{NODES}/1/properties"), 0);
    scratch.unprivileged(&["arch", "--all", "--root", "root"]).run().prints("gfx942\n");
    assert_in_order(&scratch.unprivileged(&["explain", "--root", "root"]).run().stdout, &["denied to this process: 1"]);
}

#[test]
fn no_process_starts_where_kfd_answers_with_bwrap_and_with_strace() {
    let scratch = Scratch::new();
    scratch.unpack("ryzen-igpu-before-radeon");
    for tool in ["amd-smi", "rocm-smi", "rocminfo", "nvidia-smi", "clinfo"] {
        scratch.tool(tool, "");
    }
    let ran =
        scratch.on_unpacked(&[], &["strace", "-f", "-e", "trace=%process,openat", BINARY, "arch"]).run().succeeds();
    assert_eq!(ran.stdout, "gfx1100\n");
    assert_eq!(ran.stderr.matches("execve(").count(), 1, "{}", ran.stderr);
    for sign in ["clone(", "clone3(", "fork(", "temp1_input", "\"/dev/kfd"] {
        assert!(!ran.stderr.contains(sign), "{sign} in {}", ran.stderr);
    }
}

#[test]
fn an_empty_bus_is_no_gpu_unless_something_else_shows_one() {
    let scratch = Scratch::new();
    scratch.write("root/dev/null", "");
    let ask = || scratch.whichgpu(&["arch", "--root", "root"]).run();
    ask().fails(3, &["could not tell"]);
    std::fs::create_dir_all(scratch.path("root/sys/bus/pci/devices")).unwrap();
    ask().fails(1, &["found no GPU"]);
    scratch.write("root/dev/dxg", "");
    ask().fails(3, &["/dev/dxg"]);
    node(&scratch, 1, &gpu(90010, ""));
    ask().prints_and_warns("gfx90a\n", &["/dev/kfd is missing"]);
}
