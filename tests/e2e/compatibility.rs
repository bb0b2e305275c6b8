//! `check`, `pick` and `env --select` on lists of targets. The rules themselves are tested in the core.

use crate::support::*;

#[test]
fn a_gate_is_not_passed_where_the_driver_could_not_be_tested() {
    on("nvidia-driver-470", &["check", "--targets=compute_70"]).succeeds();
    let ran = on("nvidia-driver-470", &["check", "--strict", "--targets=compute_70"]);
    assert_eq!(ran.status, Some(1));
    assert_in_order(&ran.stderr, &["may not start on sm_70", "toolkit is not known"]);
    on("nvidia-driver-470", &["check", "--strict", "--targets=compute_70", "--toolkit=cuda-11.4"]).succeeds();
}

#[test]
fn a_default_is_silent_only_where_no_gpu_shows() {
    on("build-box-with-rocm", &["arch", "--default=gfx942"]).prints("gfx942\n");
    on("gpu-in-no-table", &["arch", "--default=gfx942"])
        .prints_and_warns("gfx942\n", &["is the default: could not tell"]);
    let doubts = &on("gpu-in-no-table", &["arch", "--default=gfx942", "--json"]).json()["doubts"];
    assert_eq!(doubts.as_array().unwrap().last().unwrap()["code"], "default-used");
}

#[test]
fn a_drop_in_adds_a_release() {
    let scratch = Scratch::new();
    let words = ["check", "--gpu=sm_90", "--targets=compute_80", "--toolkit=cuda-19.0", "--driver=990.1.1"];
    assert_eq!(scratch.whichgpu(&words).run().status, Some(3));
    scratch.write(
        "config/catalog.d/cuda.toml",
        "[[cuda_release]]\nversion = '19.0'\nbranch = 990\nmin_driver_linux = '990'",
    );
    scratch.whichgpu(&words).run().succeeds();
}

#[test]
fn a_list_of_builds_reads_as_people_save_it_and_names_its_faults() {
    let scratch = Scratch::new();
    let pick = || scratch.whichgpu(&["pick", "--builds=builds", "--gpu=sm_86"]).run();
    scratch.write("builds", "\u{feff}# ours\r\n\r\n old = 7.5 \r\nnew = 8.0 9.0 @ cuda-12.8\t# current\r\n");
    pick().prints("new\n");
    scratch.write("builds", "'new=8.0 9.0@cuda-12.8'\n");
    pick().prints("new\n");
    scratch.write("builds", "first=8.6\nsecond=8.6@cuda12\n");
    pick().fails(2, &["builds:2", "second", "cuda12"]);
    scratch.whichgpu(&["pick", "first=8.6", "missing.so", "--gpu=sm_86"]).run().fails(2, &["missing.so"]);
}

#[test]
fn under_the_selected_masks_the_primary_gpu_is_device_0() {
    for name in ["ryzen-igpu-before-radeon", "windows-ryzen-igpu-before-radeon", "small-geforce-before-large"] {
        let selected = on(name, &["env", "--select"]).succeeds();
        assert_eq!(selected.stderr, "", "{name}");
        assert!(!selected.stdout.contains("gfx1036"), "{selected:?}");
        let masks = selected.stdout.lines().filter(|line| line.contains("_DEVICE"));
        let masks: Vec<String> = masks.map(|line| format!("--env={line}")).collect();
        assert!(!masks.is_empty(), "{name}");
        let report = Scratch::new().whichgpu(&["--json", "--from", &machine(name)]).args(masks).run().json();
        assert_eq!(report["primary"], on(name, &["--json"]).json()["primary"], "{name}");
        assert_eq!(report["gpus"][report["primary"].as_u64().unwrap() as usize]["index"], 0, "{name}");
    }
}

#[test]
fn the_library_checks_and_picks() {
    let mut options = options();
    options.from = vec![machine("amd-igpu-beside-nvidia").into()];
    let [hopper, ampere] = ["9.0", "8.0"].map(|list| whichgpu::Build::from_list(list).unwrap());
    assert_eq!(whichgpu::check(&hopper, &options).unwrap().runs, Some(false));
    let pick = whichgpu::pick(&[("hopper", &hopper), ("ampere", &ampere)], &options).unwrap();
    assert_eq!(pick.pick.as_deref(), Some("ampere"));
}

#[test]
fn the_library_selects_and_unites() {
    let mut options = options();
    let value = |options: &whichgpu::Options, wanted: &str| {
        whichgpu::env(options).unwrap().variables.into_iter().find(|(name, _)| name == wanted).unwrap().1
    };
    (options.from, options.select) = (vec![machine("ryzen-igpu-before-radeon").into()], true);
    assert_eq!(value(&options, "HIP_VISIBLE_DEVICES"), "1");
    options.from.push(machine("eight-mi300x").into());
    options.select = false;
    assert_eq!(value(&options, "GPU_TARGETS"), "gfx942;gfx1036;gfx1100");
}

#[test]
fn a_stated_driver_must_drive_the_machines_gpu() {
    let under = |machine, driver| on(machine, &["check", "--targets=7.0 10.0", "--toolkit=cuda-12.8", driver]);
    for (machine, driver, why) in [
        ("b200", "--driver=535.104.05", "too old for sm_100"),
        ("nvidia-driver-470", "--driver=590.44.01", "no longer drives sm_70"),
    ] {
        let ran = under(machine, driver);
        assert_eq!(ran.status, Some(1));
        assert_in_order(&ran.stdout, &[why]);
        under(machine, "--driver=580.65.06").succeeds();
    }
}
