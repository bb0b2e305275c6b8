//! `check` and `pick` never choose in silence, and `pick` prints what it was given.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::gpu_files::*;
use crate::support::*;

fn on(name: &str, words: &[&str]) -> Ran {
    Scratch::new().whichgpu(&["--from", &machine(name)]).args(words).run()
}

#[test]
fn the_targets_show_that_a_driver_is_too_old_and_an_untested_one_is_warned_of() {
    let ran = on("nvidia-driver-470", &["check", "--targets=7.0 8.0 12.0+PTX"]);
    assert_eq!(ran.status, Some(1));
    assert_in_order(&ran.stdout, &["Only CUDA 12.8 and later build sm_120", "470.256.02 is too old"]);
    on("nvidia-driver-470", &["pick", "cu128=7.0 12.0", "cu118=7.0@cuda-11.8"]).prints("cu118\n");
    on("jetson-xavier", &["pick", "a=7.2@cuda-12.6"]).prints_and_warns("a\n", &["a has the code", "not tested"]);
    let ran = on("b200", &["check", "--targets=10.0", "--no-exec"]).succeeds();
    assert_in_order(&ran.stderr, &["no source states the version of NVIDIA's driver"]);
}

#[test]
fn a_broken_driver_is_heard_of_although_files_state_its_version() {
    let scratch = Scratch::new();
    let mut recording: serde_json::Value =
        serde_json::from_str(&scratch.read(&machine("geforce-before-its-first-cuda-program"))).unwrap();
    recording["commands"][0]["result"] = serde_json::json!({"timed-out": 10.0});
    scratch.write("wedged.json", recording.to_string());
    for words in [["check", "--targets=8.6"], ["pick", "a=8.6"]] {
        let ran = scratch.whichgpu(&["--from", "wedged.json"]).args(words).run();
        assert_in_order(&ran.stderr, &["no nvidia GPU is reachable", "timed out"]);
    }
}

#[test]
fn the_default_is_silent_only_where_there_is_no_gpu() {
    let pick = |name, more: &[&str]| on(name, &[&["pick", "a=8.6;gfx1100", "--default=cpu"], more].concat());
    pick("server-with-aspeed-bmc", &[]).prints("cpu\n");
    pick("empty-mask", &[]).prints_and_warns("cpu\n", &["is hidden by", "unset the variable"]);
    let broken = pick("nvidia-version-mismatch", &["--usable"]).succeeds();
    assert_in_order(&broken.stderr, &["cannot be used", "version mismatch", "reboot"]);
}

#[test]
fn the_fallback_names_a_gpu_to_build_for_and_never_one_to_use() {
    let ask =
        |words: &[&str]| on("server-with-aspeed-bmc", &[words, &["--env=WHICHGPU_FALLBACK_ARCH=gfx942"]].concat());
    ask(&["arch"]).prints("gfx942\n");
    assert_in_order(&ask(&["env"]).succeeds().stdout, &["GPU_COUNT=0", "GPU_TARGETS=gfx942"]);
    assert_eq!(ask(&["env", "--format=nfd"]).stdout, on("server-with-aspeed-bmc", &["env", "--format=nfd"]).stdout);
    assert_eq!(ask(&["--json"]).json()["gpus"][0]["state"], "unreachable");
    ask(&["pick", "rocm=gfx942"]).prints_and_warns("rocm\n", &["this machine has no such GPU"]);
    assert_in_order(&ask(&["check", "--targets=gfx942"]).stderr, &["this machine has no such GPU"]);
    ask(&["arch", "--usable"]).fails(1, &["found no GPU"]);
    ask(&["env", "--select"]).fails(3, &["cannot select", "found no GPU"]);
}

#[test]
fn a_fleet_does_not_pass_over_a_node_whose_gpus_are_masked() {
    let fleet = |words: &[&str]| on("b200", &[words, &["--from", &machine("empty-mask")]].concat());
    fleet(&["arch", "--all"]).fails(3, &["empty-mask", "is hidden by"]);
    let ran = fleet(&["check", "--targets=10.0"]);
    assert!(ran.status == Some(3) && ran.stdout.contains("It has a GPU"), "{ran:?}");
}

#[test]
fn a_builds_file_may_have_other_languages_comments_and_requirements_as_names() {
    let scratch = Scratch::new();
    let pick = |lines: &str| {
        scratch.write("builds", lines);
        scratch.whichgpu(&["pick", "--gpu=sm_86", "--driver=580.65.06", "--builds=builds"]).run()
    };
    for mark in [";", "//", "--", "REM", "::"] {
        pick(&format!("{mark} old = 8.0\nnew = 8.0\n")).prints("new\n");
    }
    pick("/*\nold = 8.0\n*/\nnew = 8.0\n").fails(2, &["builds:1", "`#`"]);
    pick("torch==2.7.0+cu118 = 8.0 @ cuda-11.8\n").prints("torch==2.7.0+cu118\n");
    pick("a = 8.0 @ rocm-6.4\n").prints_and_warns("a\n", &["a: the toolkit rocm-6.4 is passed over"]);
}

#[test]
fn a_picked_files_name_is_printed_byte_for_byte_or_refused() {
    let scratch = Scratch::new();
    for (name, is_text) in [(&b"caf\xe9.so"[..], false), ("a\tb\u{200e}.so".as_bytes(), true)] {
        let file = OsStr::from_bytes(name);
        std::fs::write(std::path::Path::new(&scratch.path("")).join(file), cuda_library(&[80])).unwrap();
        let pick = |more: &[&str]| scratch.whichgpu(&["pick", "--gpu=sm_80"]).args(more).arg(file).output().unwrap();
        assert_eq!(pick(&[]).stdout, [name, b"\n"].concat());
        assert_eq!(pick(&["--json"]).status.success(), is_text);
    }
}

#[test]
fn a_compressed_bundle_needs_a_runtime_that_reads_its_version() {
    let scratch = Scratch::new();
    let status = |version, words: &[&str]| {
        scratch.write("code", elf(X86_64, &[(".hip_fatbin", &compressed_bundle(version, &bundle(&["gfx1100"])))]));
        scratch.whichgpu(&["check", "code"]).args(words).run().status.unwrap()
    };
    let under = |version, toolkit| status(version, &["--gpu=gfx1100", "--toolkit", toolkit]);
    assert_eq!([under(2, "rocm-6.3"), under(3, "rocm-6.3"), under(3, "rocm-6.4"), under(3, "rocm-7.0")], [0, 1, 3, 0]);
    let behind_an_igpu = |toolkit| status(2, &["--from", &machine("igpu-first-under-rocm-7"), "--toolkit", toolkit]);
    assert_eq!(["rocm-6.3", "rocm-6.4", "rocm-7.2"].map(behind_an_igpu), [0, 3, 1]);
}

#[test]
fn a_module_is_loaded_for_one_gpu_whatever_comes_before_it() {
    let scratch = Scratch::new();
    let status = |bytes: Vec<u8>| {
        scratch.write("code", bytes);
        scratch.whichgpu(&["check", "code", "--from", &machine("igpu-first-under-rocm-7")]).run().status.unwrap()
    };
    let library = elf(X86_64, &[(".hip_fatbin", &bundle(&["gfx1100"]))]);
    assert_eq!([bundle(&["gfx1100"]), device_elf(AMDGPU, [64, 4], 0x41, &[]), library].map(status), [0, 0, 1]);
}

#[test]
fn rocm_5_may_want_code_for_later_gpus_too() {
    let status = |toolkit| {
        let words = ["check", "--targets=gfx1100", "--env=HIP_VISIBLE_DEVICES=1,0", "--toolkit", toolkit];
        Scratch::new().whichgpu(&["--from", &machine("igpu-first-under-rocm-7")]).args(words).run().status.unwrap()
    };
    assert_eq!(["rocm-5.7", "rocm-6.4"].map(status), [3, 0]);
}

#[test]
fn a_bare_name_takes_its_value_from_the_environment() {
    let scratch = Scratch::new();
    let arch = || scratch.whichgpu(&["arch", "--from", &machine("one-radeon"), "--env", "HSA_OVERRIDE_GFX_VERSION"]);
    arch().env("HSA_OVERRIDE_GFX_VERSION", "11.0.2").run().prints("gfx1102\n");
    arch().run().fails(2, &["KEY=VALUE", "a variable that is set"]);
}
