//! `check`, `pick` and `env --select` on lists of targets. The rules themselves are tested in the core.

use serde_json::json;

use crate::support::*;

fn on(name: &str, words: &[&str]) -> Ran {
    Scratch::new().whichgpu(&["--from", &machine(name)]).args(words).run()
}

fn stated(words: &[&str]) -> Ran {
    Scratch::new().whichgpu(words).run()
}

#[test]
fn the_status_is_the_verdict() {
    let check = |gpu, list| stated(&["check", "--gpu", gpu, "--targets", list]);
    check("gfx1100", "gfx1100").prints("gfx1100: yes. The build has gfx1100.\n");
    let no = check("sm_61", "7.5 9.0 12.0+PTX");
    assert!(no.status == Some(1) && no.stdout.starts_with("sm_61: no. "), "{no:?}");
    let open = check("gfx90a", "gfx90a:xnack+");
    assert!(open.status == Some(3) && open.stdout.starts_with("gfx90a: could not tell. "), "{open:?}");
    check("sm_86", "native").fails(2, &["native", "depends on"]);
}

#[test]
fn the_json_has_exactly_the_documented_keys_and_an_error_its_kind() {
    let gpu = json!({
        "arch": "gfx1101", "runs": true, "how": "compatible", "target": "gfx11-generic", "required": true, "primary": true,
        "reason": "The build has gfx11-generic, which this GPU runs too.", "machine": null, "parts": []
    });
    assert_eq!(
        stated(&["check", "--json", "--gpu=gfx1101", "--targets=gfx11-generic", "--toolkit=rocm-7.0"]).json(),
        json!({"schema": 1, "runs": true, "gpus": [gpu], "failing_machines": [], "failure": null, "warnings": []})
    );
    assert_eq!(stated(&["check", "--json", "--gpu=rtx", "--targets=86"]).json()["error"]["kind"], "bad-spelling");
}

#[test]
fn an_integrated_gpu_beside_a_card_counts_only_when_asked_for() {
    let words = ["check", "--targets=gfx1100", "--env=HIP_VISIBLE_DEVICES=1,0"];
    let ran = on("ryzen-igpu-before-radeon", &words).succeeds();
    assert_in_order(&ran.stdout, &["gfx1100: yes.", "gfx1036: no.", "--all"]);
    assert_eq!(on("ryzen-igpu-before-radeon", &[&words[..], &["--all"]].concat()).status, Some(1));
}

#[test]
fn so_does_another_vendors_gpu_that_is_out_of_reach() {
    let words = ["check", "--targets=5.0+PTX"];
    let statuses = [&words[..], &[&words[..], &["--all"]].concat()]
        .map(|words| on("pod-with-one-nvidia-on-mixed-host", words).status);
    assert_eq!(statuses, [Some(0), Some(1)]);
}

#[test]
fn a_mask_that_hides_a_guessed_card_is_doubted_and_never_replaced() {
    let masked =
        |words: &[&str]| on("small-geforce-before-large", &[words, &["--env=CUDA_VISIBLE_DEVICES=1"]].concat());
    assert!(masked(&["check", "--targets=6.1"]).stderr.contains("runtime's order"));
    masked(&["env", "--select"]).fails(3, &["cannot select", "runtime's order"]);
    assert_eq!(on("small-geforce-before-large", &["check", "--targets=5.0+PTX"]).succeeds().stderr, "");
}

#[test]
fn what_is_stated_in_vain_is_said_to_be() {
    stated(&["check", "--gpu=sm_86", "--targets=86", "--driver=12.4"]).fails(2, &["12.4", "NVIDIA driver"]);
    stated(&["check", "--gpu=sm_86", "--targets=86", "--vendor=amd"]).fails(2, &["--vendor", "--gpu"]);
    assert!(stated(&["check", "--gpu=sm_86", "--targets=86", "--toolkit=rocm-7.0"]).stderr.contains("passed over"));
    stated(&["check"]).fails(2, &["--targets", "FILE"]);
    stated(&["pick", "cuda=12/missing.so", "--gpu=sm_86"]).fails(2, &["cannot read cuda=12/missing.so"]);
}

#[test]
fn without_a_gpu_nothing_runs_and_without_knowing_nothing_is_settled() {
    on("server-with-aspeed-bmc", &["check", "--targets=86"]).fails(1, &["no GPU"]);
    assert_eq!(on("wsl2-without-tools", &["check", "--targets=86"]).status, Some(3));
    on("server-with-aspeed-bmc", &["pick", "cuda=86", "--default=cpu"]).prints("cpu\n");
    on("wsl2-without-tools", &["pick", "cuda=86", "--default=cpu"]).prints_and_warns("cpu\n", &[]);
}

#[test]
fn the_override_is_the_machines_or_the_one_that_is_stated() {
    let statuses = ["gfx1100", "gfx1102"].map(|list| on("rx7600-with-override", &["check", "--targets", list]).status);
    assert_eq!(statuses, [Some(0), Some(1)]);
    assert_eq!(on("rx7600-with-malformed-override", &["check", "--targets=gfx1100,gfx1102"]).status, Some(1));
    let words = ["check", "--gpu=gfx1032", "--targets=gfx1030"];
    assert_eq!(Scratch::new().whichgpu(&words).env("HSA_OVERRIDE_GFX_VERSION", "10.3.0").run().status, Some(1));
    Scratch::new().whichgpu(&words).arg("--env=HSA_OVERRIDE_GFX_VERSION=10.3.0").run().succeeds();
}

#[test]
fn the_machines_driver_limits_the_toolkit_until_another_is_stated() {
    let words = ["check", "--targets=5.0+PTX 7.0 7.5 8.0 8.6", "--toolkit=cuda-12.4"];
    assert_in_order(&on("nvidia-driver-470", &words).stdout, &["no. The driver 470", "too old"]);
    on("nvidia-driver-470", &[&words[..], &["--driver=550.54.15"]].concat()).succeeds();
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
fn the_example_picks_among_pytorchs_builds() {
    let builds = repository("examples/pick/pytorch-2.11-linux-x86_64.builds").display().to_string();
    let pick = |gpu, driver| stated(&["pick", "--builds", &builds, "--gpu", gpu, "--driver", driver]);
    pick("sm_120", "580.65.06").prints("cu130\n");
    pick("sm_120", "570.86.10").prints("cu128\n");
    pick("sm_61", "580.65.06").prints("cu126\n");
    pick("gfx1151", "470.57.02").prints("rocm7.2\n");
    pick("sm_35", "470.57.02").fails(1, &["no build runs", "cu130: sm_35: no.", "rocm7.2: sm_35: no."]);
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
    stated(&["pick", "first=8.6", "missing.so", "--gpu=sm_86"]).fails(2, &["missing.so"]);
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
    on("radeon-without-driver", &["env", "--select"]).fails(3, &["cannot select", "cannot be used"]);
}

#[test]
fn the_library_checks_and_picks() {
    let mut options = options();
    options.from = Some(machine("amd-igpu-beside-nvidia").into());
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
    (options.from, options.select) = (Some(machine("ryzen-igpu-before-radeon").into()), true);
    assert_eq!(value(&options, "HIP_VISIBLE_DEVICES"), "1");
    (options.fleet, options.select) = (vec![machine("eight-mi300x").into()], false);
    assert_eq!(value(&options, "GPU_TARGETS"), "gfx942;gfx1036;gfx1100");
}
