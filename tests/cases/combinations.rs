//! No combination of a command, flags, masks and the fallback panics on any recorded machine, and the JSON always
//! has the warnings that stderr has.

use std::path::Path;

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::support::*;

const SEED: u64 = 1;
/// How often each command is tried on each machine.
const ROUNDS: usize = 2;
const COMMANDS: [&str; 17] = [
    "",
    "arch",
    "arch --all",
    "arch --default=gfx90a",
    "vendor",
    "env",
    "env --all",
    "env --select",
    "env --select --all",
    "env --format=nfd",
    "versions",
    "temp",
    "explain",
    "capture",
    "check --targets=gfx1100;gfx942;8.0+PTX",
    "check --all --targets=gfx11-generic;9.0a --toolkit=rocm-7 --driver=575.57.08",
    "pick a=gfx1036@rocm-10.2 b=12.0@cuda-13.0 c=gfx942;5.0+PTX --default=cpu",
];
/// Each is a flag and its values.
const FLAGS: [(&str, &[&str]); 16] = [
    ("--json", &[""]),
    ("--usable", &[""]),
    ("--no-exec", &[""]),
    ("--vendor=", &["amd", "nvidia", "intel", "hygon"]),
    ("--only=", &["pci", "kfd", "nvidia-smi", "fallback", "nvidia-smi-slices"]),
    ("--env=WHICHGPU_FALLBACK_ARCH=", &["gfx942", "sm_90", "gfx803", "gfx1250-strict", "intel/bmg-g21", "x"]),
    ("--env=CUDA_VISIBLE_DEVICES=", MASKS),
    ("--env=HIP_VISIBLE_DEVICES=", MASKS),
    ("--env=ROCR_VISIBLE_DEVICES=", MASKS),
    ("--env=ZE_AFFINITY_MASK=", MASKS),
    ("--env=ONEAPI_DEVICE_SELECTOR=", &["level_zero:1", "!*:gpu", "opencl:0"]),
    ("--env=CUDA_DEVICE_ORDER=", &["PCI_BUS_ID", "FASTEST_FIRST", ""]),
    ("--env=CUDA_FORCE_JIT=", &["1", "0"]),
    ("--env=CUDA_DISABLE_PTX_JIT=", &["1", ""]),
    ("--env=HSA_DISABLE_GFX12_STRICT=", &["0", "1", "x"]),
    ("--env=HSA_OVERRIDE_GFX_VERSION=", &["11.0.0", "10.3.0", "0.0.0", "", "x"]),
];
const MASKS: &[&str] = &["", "0", "1", "1,0", "0,0", "7,1", "-1", "GPU-1", "MIG-5", "all"];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for recording in recordings() {
        let name = recording.file_stem().unwrap().display().to_string();
        // By its name, so that adding a machine changes no other's combinations.
        let seed = name.bytes().fold(SEED, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
        trials.push(Trial::test(format!("combinations::{name}"), move || {
            never_panics(&recording, &mut Rng::with_seed(seed));
            Ok(())
        }));
    }
    trials
}

fn never_panics(recording: &Path, random: &mut Rng) {
    let scratch = Scratch::new();
    for command in COMMANDS.repeat(ROUNDS) {
        let mut words = Vec::from_iter(command.split_whitespace().map(String::from));
        for (flag, values) in FLAGS {
            // The fallback acts only together with the others, and the JSON has a check of its own.
            let odds = if flag.contains("FALLBACK") || flag == "--json" { 2 } else { 5 };
            if random.u8(..odds) == 0 && takes(command, flag) {
                words.push(format!("{flag}{}", random.choice(values).unwrap()));
            }
        }
        if command.starts_with("env") && words.contains(&"--json".into()) {
            words.push("--with-doubts".into());
        }
        let ran = scratch.whichgpu(&["--from", recording.to_str().unwrap()]).args(&words).run();
        assert!(matches!(ran.status, Some(0 | 1 | 3)), "{words:?} gives {ran:?}");
        // There, the doubts about versions are the lines of the error.
        let lacks_versions = command == "versions" && ran.status == Some(3);
        if words.contains(&"--json".into()) && !lacks_versions {
            let warnings =
                Vec::from_iter(ran.stderr.lines().filter_map(|line| line.strip_prefix("whichgpu: warning: ")));
            let json = ran.json();
            let doubts = json["doubts"].as_array().unwrap();
            assert_eq!(warnings.len(), doubts.len(), "{words:?} gives {ran:?}");
            for (warning, doubt) in warnings.iter().zip(doubts) {
                let first_line = doubt["message"].as_str().unwrap().lines().next().unwrap();
                assert!(warning.starts_with(first_line), "{words:?} gives {ran:?}");
            }
        }
    }
}

fn takes(command: &str, flag: &str) -> bool {
    match command {
        "capture" => flag == "--no-exec" || flag.starts_with("--env"),
        "versions" | "temp" => flag != "--usable",
        _ => true,
    }
}
