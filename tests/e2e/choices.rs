//! `check` and `pick` never choose in silence, and `pick` prints what it was given.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::gpu_files::*;
use crate::support::*;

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
fn a_builds_file_may_have_other_languages_comments_and_requirements_as_names() {
    let scratch = Scratch::new();
    let pick = |lines: &str| {
        scratch.write("builds", lines);
        scratch.whichgpu(&["pick", "--gpu=sm_86", "--driver=580.65.06", "--builds=builds"]).run()
    };
    for mark in [";", "//", "--", "REM", "@rem\t", "::"] {
        pick(&format!("{mark} old = 8.0\nnew = 8.0\n")).prints("new\n");
    }
    for line in ["//old = 8.0", "'old = 8.0", "<#old = 8.0", "a = 9.0 // was: b = 8.0", "a=9.0 b=8.0", "a == 8.0"] {
        pick(&format!("{line}\nnew = 8.0\n")).fails(2, &["builds:1"]);
    }
    pick("--index-url https://example.org/cu128 = 8.0\n").prints("--index-url https://example.org/cu128\n");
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
    assert_eq!(status(3, &["--gpu=gfx1100"]), 0);
    assert_in_order(&scratch.whichgpu(&["check", "code", "--gpu=gfx1100"]).run().stdout, &["compression needs ROCm 7"]);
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
fn variables_can_be_given_under_a_prefix() {
    let scratch = Scratch::new();
    let mut arch = scratch.whichgpu(&["arch", "--from", &machine("one-radeon"), "--env-prefix", "AS_"]);
    arch.env("AS_HSA_OVERRIDE_GFX_VERSION", "11.0.2").run().prints("gfx1102\n");
}

/// The recording of this name, changed.
fn changed(scratch: &Scratch, name: &str, change: impl Fn(&mut serde_json::Value)) -> String {
    let mut recording = serde_json::from_str(&std::fs::read_to_string(machine(name)).unwrap()).unwrap();
    change(&mut recording);
    scratch.write("changed.json", recording.to_string())
}

#[test]
fn a_denied_device_stops_a_gpu_that_only_a_tool_lists() {
    let scratch = Scratch::new();
    for (name, device) in
        [("wsl2-arc-before-its-runtime", "/dev/dxg"), ("wsl2-nvidia-without-driver-version", "/dev/nvidia-uvm")]
    {
        let recording = changed(&scratch, name, |machine| machine["devices"][device] = "denied".into());
        scratch.whichgpu(&["--from", &recording, "arch", "--usable"]).run().fails(1, &[device, "denied"]);
    }
}

#[test]
fn a_fleet_hears_of_a_card_that_a_mask_hid_beside_another() {
    let scratch = Scratch::new();
    let recording = changed(&scratch, "small-geforce-before-large", |machine| {
        machine["env"]["CUDA_VISIBLE_DEVICES"] = "GPU-11111111".into();
    });
    on("b200", &["arch", "--all", "--from", &recording])
        .prints_and_warns("sm_89\nsm_100\n", &["its sm_61 is left out"]);
}

#[test]
fn env_lists_the_other_gpus_that_the_installed_release_wants_code_for() {
    let scratch = Scratch::new();
    let list = |release: &str, mask: &str| {
        let recording = changed(&scratch, "igpu-first-under-rocm-7", |machine| {
            machine["files"]["/opt/rocm/.info/version"] = release.into();
            machine["env"]["HIP_VISIBLE_DEVICES"] = mask.into();
        });
        let printed = scratch.whichgpu(&["--from", &recording, "env", "--json"]).run().succeeds().stdout;
        printed.contains("gfx1036")
    };
    let lists = [list("7.2.0", "0,1"), list("7.2.0", "1,0"), list("5.7.1", "1,0"), list("5.0.2", "0,1")];
    assert_eq!(lists, [true, false, true, false]);
}

#[test]
fn the_default_is_printed_as_given() {
    on("server-with-aspeed-bmc", &["pick", "a=8.0", "--default=a\u{200e}b"]).prints("a\u{200e}b\n");
}
