//! `capture` and `--from`.

use crate::support::*;

const AMD_UUID: &str = "0123456789abcdef";

fn capture(scratch: &Scratch, command: &mut std::process::Command) -> String {
    let recording = command.run().succeeds().stdout;
    scratch.write("recording.json", &recording);
    recording
}

#[test]
fn replay_gives_the_live_answer_and_starts_nothing() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu").replace(AMD_UUID, "XX"));
    scratch.tool("amd-smi", &sample("parse-amd-smi", "json-array-after-cpu-records"));
    scratch.script("bin/nvidia-smi", "echo >> started; echo 'No devices were found'; exit 6");
    let variables = [("HIP_VISIBLE_DEVICES", "0"), ("SECRET_TOKEN", "hunter2")];
    let live = scratch.whichgpu(&["--json"]).envs(variables).run();
    let recording = capture(&scratch, scratch.whichgpu(&["capture"]).envs(variables));
    assert!(!recording.contains("hunter2") && !recording.contains(&scratch.path("")), "{recording}");

    let starts = scratch.read("started");
    // The caller's own mask is not the recorded machine's.
    let replay =
        |args: &[&str]| scratch.whichgpu(args).args(["--from", "recording.json"]).env("HIP_VISIBLE_DEVICES", "").run();
    let replayed = replay(&["--json"]);
    assert_eq!((replayed.stdout, replayed.stderr), (live.stdout, live.stderr));
    // The live run never needed rocminfo, and another policy can read it all the same.
    scratch.write("other.toml", "[[step]]\nname = 'other'\nprobe = 'parse-rocminfo'\ncommand = ['rocminfo']\n");
    replay(&["arch", "--policy", "other.toml", "--env", "HIP_VISIBLE_DEVICES=1"]).prints("gfx1150\n");
    assert_eq!(scratch.read("started"), starts);
}

#[test]
fn one_id_gets_one_disguise_in_every_spelling_and_a_uuid_mask_still_works_with_bwrap() {
    let scratch = Scratch::new();
    scratch.unpack("eight-mi300x");
    let (digits, decimal) = ("0606060606060606", 0x0606060606060606_u64.to_string());
    let node = format!("root/{NODES}/3/properties");
    scratch.write(&node, scratch.read(&node).replace(&0x4646464646464646_u64.to_string(), &decimal));
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu").replace(AMD_UUID, digits));
    scratch.tool("rocm-smi", &sample("parse-rocm-smi", "json-numeric-order").replace("abcdef", &digits[1..]));
    scratch.tool("amd-smi", &format!("GPU: 0\n  ASIC_SERIAL: 0x{digits}\n  PRODUCT_SERIAL: PCB9876-01\n"));
    let recording =
        capture(&scratch, scratch.on_unpacked(&[], &[BINARY, "capture"]).env("ROCR_VISIBLE_DEVICES", "GPU-0606060606"));
    for secret in [&digits[1..10], &decimal, "PCB9876"] {
        assert!(!recording.contains(secret), "{secret} is in {recording}");
    }
    let primary = |step: &str| {
        let report = scratch.whichgpu(&["--json", "--from", "recording.json", "--only", step]).run().succeeds().json();
        report["gpus"][report["primary"].as_u64().unwrap() as usize].clone()
    };
    assert_eq!(primary("kfd")["pci"], "0000:46:00.0");
    assert_eq!([&primary("rocminfo")["uuid"], &primary("rocm-smi")["uuid"]], [&primary("kfd")["uuid"]; 2]);
}

#[test]
fn an_nvidia_uuid_mask_still_works() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("nvidia-smi", &sample("parse-nvidia-smi", "csv"));
    let recording = capture(&scratch, scratch.whichgpu(&["capture"]).env("CUDA_VISIBLE_DEVICES", "GPU-2a2b3c4d-00"));
    assert!(!recording.contains("a2b3c4d"), "{recording}");
    scratch.whichgpu(&["arch", "--all", "--from", "recording.json"]).run().prints("sm_121\n");
}

#[test]
fn user_and_host_names_are_replaced_under_any_policy() {
    let scratch = Scratch::new();
    scratch.tool("rocminfo", "Unable to open /dev/kfd read-write\nalice is member of video group\nsee /home/bob/log on node17, says carol\nticket T-4711\n");
    scratch.write("own.toml", "[[step]]\nname = 'a'\nprobe = 'parse-rocminfo'\ncommand = ['rocminfo']\n[[redact]]\nregex = 'ticket (\\S+)'\nas = 'serial'\n");
    let recording = capture(
        &scratch,
        scratch
            .whichgpu(&["capture", "--policy", "own.toml"])
            .envs([("USER", "carol"), ("HOSTNAME", "node17.example.org")]),
    );
    assert_in_order(&recording, &["user1 is member", "/home/user2/log on host1, says user3", "ticket serial1"]);
}

#[test]
fn a_name_that_is_also_part_of_the_answer_stays_with_a_warning() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu"));
    let ran = scratch.whichgpu(&["capture"]).env("HOSTNAME", "Agent").run().succeeds();
    assert_in_order(&ran.stderr, &["warning", "`Agent` stays"]);
    scratch.write("recording.json", ran.stdout);
    scratch.whichgpu(&["arch", "--from", "recording.json"]).run().prints("gfx90a\n");
}

#[test]
fn a_damaged_or_newer_recording_gets_a_clear_error() {
    let scratch = Scratch::new();
    let sound = std::fs::read_to_string(machine("b200")).unwrap();
    let faults = [
        (sound[..sound.len() / 2].to_owned(), "damaged"),
        (String::new(), "damaged"),
        ("{\"schema\": 1}".into(), "not a recording"),
        (sound.replace("\"commands\"", "\"comands\""), "comands"),
        (sound.replace("\"format\": 1", "\"format\": 2, \"novelty\": 0"), "format 2, which needs a newer whichgpu"),
    ];
    for (text, cause) in faults {
        scratch.write("r.json", text);
        scratch.whichgpu(&["arch", "--from", "r.json"]).run().fails(2, &["r.json", cause]);
    }
}

#[test]
fn no_spelling_of_a_name_stays_and_no_control_character_is_raw() {
    let scratch = Scratch::without_sysfs();
    let lines = [
        "/scratch/mkowalski_builds MKOWALSKI2",
        r"C:\Users\Maria Nowak\x, says Maria Nowak",
        "zebra17.physics.example.org ZEBRA17 zebra170",
        "/home/bob/x and bob_tmp /scratch/mkowalskiBuilds",
        r"D:\Users\Jan Wrobel",
        "zebra17-ib0.3rdfloor.example.net other.physics.example.org",
        "hive_id 123456789\nhive_id 123456789",
        "\u{202e}\u{9b}",
    ];
    scratch.tool("rocminfo", &lines.join("\n"));
    let variables = [("USER", "mkowalski"), ("HOSTNAME", "zebra17"), ("HIP_VISIBLE_DEVICES", "0\x7f")];
    let recording = capture(&scratch, scratch.whichgpu(&["capture"]).envs(variables));
    for secret in ["kowalski", "maria", "nowak", "physics", "zebra17 ", "bob", "wrobel", "floor", "123456789"] {
        assert!(!recording.to_lowercase().contains(secret), "{secret} is in {recording}");
    }
    assert!(recording.is_ascii() && !recording.contains('\x7f') && recording.contains("zebra170"), "{recording}");
    let parsed: serde_json::Value = recording.parse().unwrap();
    assert_eq!(parsed["env"]["HIP_VISIBLE_DEVICES"], "0\x7f");
    let printed = parsed["commands"][0]["result"]["finished"]["stdout"].as_str().unwrap();
    let hives = Vec::from_iter(printed.lines().filter(|line| line.starts_with("hive_id")));
    assert_eq!(hives, [hives[0]; 2]);
}

#[test]
fn a_name_that_any_step_reads_stays() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("amd-smi", &sample("parse-amd-smi", "json-array-after-cpu-records"));
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu").replace(AMD_UUID, "XX"));
    let gpus =
        |args: &[&str]| scratch.whichgpu(&["--json", "--only", "rocminfo"]).args(args).run().json()["gpus"].clone();
    for user in ["amd", "instinct"] {
        let ran = scratch.whichgpu(&["capture"]).env("USER", user).run().succeeds();
        assert_in_order(&ran.stderr, &[&format!("`{user}` stays")]);
        assert_eq!(gpus(&["--from", &scratch.write("r.json", ran.stdout)]), gpus(&[]), "{user}");
    }
}

#[test]
fn nothing_is_recorded_without_the_rules_of_an_untrusted_drop_in() {
    let scratch = Scratch::without_sysfs();
    for (text, status) in [("version = 1\n", 0), ("[[redact]]\nregex = 'tag (.*)'\nas = 'serial'\n", 2)] {
        scratch.write("config/policy.d/loose.toml", text);
        scratch.chmod("config/policy.d/loose.toml", 0o666);
        let ran = scratch.whichgpu(&["capture"]).run();
        assert!(ran.status == Some(status) && ran.stderr.contains("loose.toml"), "{ran:?}");
    }
}

#[test]
fn nothing_is_recorded_without_the_rules_of_an_unreadable_drop_in() {
    for closed in ["config/policy.d/rules.toml", "config/policy.d", "config"] {
        let scratch = Scratch::new();
        scratch.write("config/policy.d/rules.toml", "[[redact]]\nregex = 'tag (.*)'\nas = 'serial'\n");
        scratch.write("root/etc/hostname", "");
        scratch.chmod(closed, 0);
        let ran = scratch.unprivileged(&["capture", "--root", "root"]).run();
        scratch.chmod(closed, 0o755);
        ran.fails(2, &["policy.d", "denied", "reveal too much"]);
    }
}

#[test]
fn a_name_goes_though_it_looks_like_an_id_or_comes_from_a_directory() {
    for (variable, name, printed, secrets) in [
        ("HOSTNAME", "ostlab-gpu-01", "ostlab-gpu-01.physics.example.org OSTLAB-GPU-01", ["ostlab", "physics"]),
        ("HOSTNAME", "gpu-a100-prod", "gpu-a100-prod-ib0.physics.example.org", ["prod", "physics"]),
        ("USER", "mnowak@ostlab.example", "/scratch/mnowak on ostlab.example", ["mnowak", "ostlab"]),
        ("USER", r"OSTLAB\mnowak", "/home/OSTLAB/mnowak", ["mnowak", "ostlab"]),
        ("USER", "maria.nowak", "/data/nowak maria_nowak", ["maria", "nowak"]),
    ] {
        let scratch = Scratch::without_sysfs();
        scratch.tool("rocminfo", printed);
        let recording = capture(&scratch, scratch.whichgpu(&["capture"]).env(variable, name)).to_lowercase();
        assert!(secrets.iter().all(|secret| !recording.contains(secret)), "{recording}");
    }
}

#[test]
fn a_recording_has_the_number_of_each_device() {
    let scratch = Scratch::new();
    scratch
        .write("policy.toml", "[[step]]\nname = 'a'\nprobe = 'pci-sysfs'\nfiles = ['/none']\ndevices = ['/dev/null']");
    let recording = scratch.whichgpu(&["capture", "--policy=policy.toml"]).run().succeeds().json();
    assert_eq!(recording["device_numbers"], serde_json::json!({"/dev/null": "1:3"}));
}
