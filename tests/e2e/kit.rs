//! `probe new`, `build` and `test`, and the example plugins.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

/// With the caller's toolchain, and one target folder so that the SDK's dependencies compile once.
pub fn build(scratch: &Scratch, args: &[&str]) -> Ran {
    let mut command = Command::new(BINARY);
    command.args(["probe", "build"]).args(args).current_dir(scratch.path(""));
    command
        .env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins"))
        .env("WHICHGPU_CACHE_DIR", scratch.path("cache"))
        .run()
}

/// A folder with `planted.wasm`, built from `tests/planted`.
pub fn with_planted_probe() -> Scratch {
    static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let scratch = Scratch::new();
        build(&scratch, &[repository("tests/planted").to_str().unwrap(), "--output", "planted.wasm"]).succeeds();
        fs::read(scratch.path("planted.wasm")).unwrap()
    });
    let scratch = Scratch::new();
    scratch.write("planted.wasm", &*BUILT);
    scratch
}

/// Copies one of the planted probe's cases to `cases/`.
pub fn plant(scratch: &Scratch, bug: &str) {
    for file in ["input.txt", "case.toml"] {
        scratch.write(
            &format!("cases/{bug}/{file}"),
            fs::read(repository(&format!("tests/planted/cases/{bug}/{file}"))).unwrap(),
        );
    }
}

/// Installs a plugin's two files.
fn ship(scratch: &Scratch, name: &str, component: &str, drop_in: impl AsRef<std::path::Path>) {
    scratch.write(&format!("config/probes/{name}.wasm"), fs::read(scratch.path(component)).unwrap());
    scratch.write(&format!("config/policy.d/50-{name}.toml"), fs::read(drop_in).unwrap());
}

#[test]
fn a_mismatch_gets_a_diff_until_it_is_blessed_and_no_cases_is_a_failure() {
    let scratch = Scratch::new();
    let test = |args: &[&str]| scratch.whichgpu(&["probe", "test", "parse-rocm-smi", "cases"]).args(args).run();
    test(&[]).fails(2, &["cannot read the cases in cases"]);
    scratch.write("cases/README", "");
    assert_eq!((test(&[]).status, test(&["--bless"]).status), (Some(1), Some(1)));
    assert_in_order(&test(&[]).stdout, &["no cases"]);

    scratch.write("cases/one/input.txt", sample("parse-rocm-smi", "csv"));
    assert_in_order(&test(&[]).stdout, &["FAILED cases/one", "--bless", "0 passed, 1 failed"]);
    test(&["--bless"]).prints("blessed cases/one\n1 passed, 0 failed\n");
    test(&[]).prints("ok cases/one\n1 passed, 0 failed\n");
    scratch.write("cases/one/input.txt", sample("parse-rocm-smi", "csv").replace("gfx11002", "gfx1101"));
    let ran = test(&[]);
    assert_eq!(ran.status, Some(1));
    assert_in_order(&ran.stdout, &["FAILED cases/one", "-      \"arch\": \"gfx1102\"", "+      \"arch\": \"gfx1101\""]);
}

#[test]
fn a_released_case_without_its_host_keys_names_the_command_that_adds_them() {
    let scratch = Scratch::new();
    let released = repository("tests/released/dcec1c8/cases/kfd-topology/denied-and-missing");
    scratch.system("cp", &["-r", released.to_str().unwrap(), "case"]).run().succeeds();
    let test = |args: &[&str]| scratch.whichgpu(&["probe", "test", "kfd-topology", "case"]).args(args).run();
    let before: serde_json::Value = scratch.read("case/expected.json").parse().unwrap();
    assert_in_order(&test(&[]).stdout, &["FAILED", "+    \"host:unjudged\"", "hint: ", "`probe test --bless`"]);

    test(&["--bless"]).succeeds();
    test(&[]).prints("ok case\n1 passed, 0 failed\n");
    let mut after: serde_json::Value = scratch.read("case/expected.json").parse().unwrap();
    let added = after.as_object_mut().unwrap().remove("extra").unwrap();
    assert!(added.as_object().unwrap().keys().all(|key| key.starts_with("host:")), "{added}");
    assert_eq!(after, before);
}

#[test]
fn a_new_probe_builds_passes_and_ships_as_two_files() {
    let scratch = Scratch::without_sysfs();
    scratch.whichgpu(&["probe", "new", "my-smi"]).run().succeeds();
    scratch.whichgpu(&["probe", "new", "my-smi"]).run().fails(2, &["already exists"]);
    assert_eq!(build(&scratch, &["my-smi"]).succeeds().stdout, "my-smi/my-smi.wasm\n");
    scratch.whichgpu(&["probe", "test", "my-smi/my-smi.wasm", "my-smi/cases"]).run().succeeds();
    ship(&scratch, "my-smi", "my-smi/my-smi.wasm", scratch.path("my-smi/policy.d/50-my-smi.toml"));
    scratch.tool("my-smi", &scratch.read("my-smi/cases/two-cards/input.txt"));
    scratch.whichgpu(&["arch", "--all"]).run().prints("gfx90a\ngfx1102\n");

    let careless =
        scratch.read("my-smi/src/lib.rs").replace("card.number(\"Device\")", "Some(card.number(\"Device\").unwrap())");
    scratch.write("my-smi/src/lib.rs", careless);
    build(&scratch, &["my-smi"]).succeeds();
    let ran = scratch
        .whichgpu(&["probe", "fuzz", "my-smi/my-smi.wasm", "my-smi/cases", "--seed", "1", "--runs", "1000"])
        .run();
    assert_in_order(&ran.stdout, &["panicked at src/lib.rs:", "on a `None` value", "saved as"]);
}

#[test]
fn a_packager_fixes_a_built_in_from_its_own_source() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("amd-smi", &sample("parse-amd-smi", "json-gpu-data-after-advice").replace("gpu_data", "accelerators"));
    assert_eq!(scratch.whichgpu(&["arch"]).run().status, Some(3));

    scratch.whichgpu(&["probe", "new", "amd-smi-next", "--like", "parse-amd-smi"]).run().succeeds();
    let fixed = scratch
        .read("amd-smi-next/src/lib.rs")
        .replace("get(\"gpu_data\")", "get(\"gpu_data\").or(document.get(\"accelerators\"))");
    scratch.write("amd-smi-next/src/lib.rs", fixed);
    build(&scratch, &["amd-smi-next", "--output", "next.wasm"]).succeeds();
    scratch.whichgpu(&["probe", "test", "next.wasm", "amd-smi-next/cases"]).run().succeeds();
    ship(&scratch, "amd-smi-next", "next.wasm", scratch.path("amd-smi-next/policy.d/50-amd-smi-next.toml"));
    scratch.whichgpu(&["arch"]).run().prints("gfx950\n");
}

#[test]
fn a_probe_written_for_the_released_sdk_builds_with_todays() {
    let scratch = Scratch::new();
    let released = |path: &str| repository(&format!("tests/released/dcec1c8/{path}")).display().to_string();
    scratch.whichgpu(&["probe", "new", "old"]).run().succeeds();
    scratch.system("cp", &["-r", &released("sources/pci-sysfs/."), "old/src"]).run().succeeds();
    build(&scratch, &["old"]).succeeds();
    scratch.whichgpu(&["probe", "test", "old/old.wasm", &released("cases/pci-sysfs")]).run().succeeds();
}

#[test]
fn the_vulkaninfo_example_works() {
    let scratch = Scratch::without_sysfs();
    let example = repository("examples/vulkaninfo").display().to_string();
    build(&scratch, &[&example, "--output", "built.wasm"]).succeeds();
    scratch.whichgpu(&["probe", "test", "built.wasm", &format!("{example}/cases")]).run().succeeds();
    ship(&scratch, "parse-vulkaninfo", "built.wasm", format!("{example}/policy.d/50-vulkaninfo.toml"));
    scratch.tool("vulkaninfo", &fs::read_to_string(format!("{example}/cases/radv-and-llvmpipe/input.txt")).unwrap());
    scratch.whichgpu(&["arch", "--all"]).run().prints("gfx1151\n");
}

#[test]
fn the_c_example_works_with_clang() {
    let scratch = Scratch::without_sysfs();
    scratch.system("cp", &["-r", repository("examples/c-probe").to_str().unwrap(), "c"]).run().succeeds();
    scratch
        .system("make", &["-C", "c", "--always-make", "CLANG=clang-22", &format!("WHICHGPU='{BINARY}'")])
        .run()
        .succeeds();
    scratch.whichgpu(&["probe", "test", "c/gfx-lines.wasm", "c/cases"]).run().succeeds();
    ship(&scratch, "gfx-lines", "c/gfx-lines.wasm", scratch.path("c/50-gfx-lines.toml"));
    scratch.tool("list-gfx", "gfx000\ngfx1201\n");
    scratch.whichgpu(&["arch", "--all"]).run().prints("gfx1201\n");
}

#[test]
fn the_intel_examples_keep_the_laws_and_install_as_packages() {
    for (tool, case, archs) in
        [("sycl-ls", "verbose-two-vendors", "sm_89\nacm-g10\n"), ("xpu-smi", "table-two-cards", "acm-g10\nbmg-g21\n")]
    {
        let scratch = Scratch::without_sysfs();
        let (example, wasm) =
            (repository(&format!("examples/{tool}")).display().to_string(), format!("parse-{tool}.wasm"));
        build(&scratch, &[&example, "--output", &wasm]).succeeds();
        scratch
            .system("cp", &["-r", &format!("{example}/cases"), &format!("{example}/policy.d"), "."])
            .run()
            .succeeds();
        scratch.whichgpu(&["probe", "test", &wasm, "cases"]).run().succeeds();
        scratch.whichgpu(&["probe", "fuzz", &wasm, "cases", "--seed", "1", "--runs", "100"]).run().succeeds();
        let makefile = format!("{example}/Makefile");
        scratch.system("make", &["-f", &makefile, "--old-file", &wasm, "install", "DESTDIR=package"]).run().succeeds();
        scratch.system("cp", &["-r", "package/usr/share/whichgpu/.", "config"]).run().succeeds();
        scratch.tool(tool, &scratch.read(&format!("cases/{case}/input.txt")));
        assert_eq!(scratch.whichgpu(&["arch", "--all"]).run().succeeds().stdout, archs);
    }
}

#[test]
fn blessing_shows_what_it_replaces_and_refuses_the_wrong_probe() {
    let scratch = Scratch::new();
    scratch.write("case/input.txt", "GPU 0: NVIDIA L4 (UUID: GPU-1)\n");
    let by_hand = r#"{"gpus": [{"vendor": "nvidia", "name": "corrected"}]}"#;
    scratch.write("case/expected.json", by_hand);
    let bless = |probe| scratch.whichgpu(&["probe", "test", "--bless", probe, "case"]).run();
    assert_in_order(&bless("parse-lspci").stdout, &["FAILED", "probably the wrong one"]);
    assert_eq!(scratch.read("case/expected.json"), by_hand);
    assert_in_order(
        &bless("parse-nvidia-smi").succeeds().stdout,
        &["blessed", "--- replaced", "corrected", "NVIDIA L4"],
    );
}

#[test]
fn blessing_writes_nothing_if_any_case_would_lose_its_gpus() {
    let scratch = Scratch::new();
    let listed = "GPU 0: NVIDIA L4 (UUID: GPU-1a2b3c40-0000-4000-8000-000000000000)\n";
    scratch.write("cases/read/input.txt", listed);
    scratch.write("cases/read/expected.json", "{}");
    scratch.write("cases/cut/input.txt", "index, compute_cap\n");
    for old in [r#"{"gpus": [{"vendor": "amd"}]}"#, r#"{"gpus": [{"vendor": "amd"}]"#] {
        scratch.write("cases/cut/expected.json", old);
        let ran = scratch.whichgpu(&["probe", "test", "--bless", "parse-nvidia-smi", "cases"]).run();
        assert_in_order(&ran.stdout, &["0 passed, 2 failed"]);
        assert_eq!([scratch.read("cases/cut/expected.json"), scratch.read("cases/read/expected.json")], [old, "{}"]);
    }
}

#[test]
fn blessing_that_cannot_be_written_keeps_the_old_expectation() {
    let scratch = Scratch::new();
    scratch.write(
        "case/input.txt",
        String::from_iter((0..99).map(|number| format!("GPU {number}: L4 (UUID: GPU-{number})\n"))),
    );
    scratch.write("case/expected.json", "{}");
    let script = format!("ulimit -f 1; '{BINARY}' probe test --bless parse-nvidia-smi case");
    assert_in_order(&scratch.system("sh", &["-c", &script]).run().stdout, &["FAILED", "cannot write"]);
    assert_eq!(scratch.read("case/expected.json"), "{}");
    assert_eq!(std::fs::read_dir(scratch.path("case")).unwrap().count(), 2);
}
