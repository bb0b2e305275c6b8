//! Pasted text as the machine, and the build that it names.

use crate::support::*;

const WARNING: &str = "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch \
                       installation.\nThe current PyTorch install supports CUDA capabilities sm_70 sm_80 sm_90.\n";

fn collect_env(version: &str, cuda: &str, gpu: &str, driver: &str) -> String {
    format!(
        "PyTorch version: {version}\nCUDA used to build PyTorch: {cuda}\nROCM used to build PyTorch: N/A\n\
         Python platform: Linux-6.8.0-x86_64-with-glibc2.39\nIs CUDA available: True\n\
         GPU models and configuration: GPU 0: {gpu}\nNvidia driver version: {driver}\nIs XNNPACK available: True\n"
    )
}

fn from(text: impl AsRef<[u8]>, args: &[&str]) -> Ran {
    let scratch = Scratch::new();
    scratch.whichgpu(args).args(["--from", &scratch.write("report.txt", text)]).run()
}

/// The status, and then the code of each problem.
fn verdict(text: impl AsRef<[u8]>) -> String {
    let ran = from(text, &["check", "--json"]);
    let codes = ran.json()["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| format!(" {}", problem["code"].as_str().unwrap()))
        .collect::<String>();
    format!("{}{codes}", ran.status.unwrap())
}

#[test]
fn a_bare_check_tells_the_cause_and_never_guesses_a_yes() {
    let cases = [
        ("2.8.0+cu128", "12.8", "NVIDIA GeForce GTX 1080", "580.65.06", "1 no-code"),
        ("2.8.0+cu126", "12.6", "NVIDIA GeForce GTX 1080", "580.65.06", "0"),
        ("2.11.0+cu130", "13.0", "NVIDIA L4", "550.54.15", "1 old-driver"),
        ("2.8.0+cpu", "None", "NVIDIA L4", "550.54.15", "0 cpu-only"),
        // Nothing says which targets these have, but a toolkit can rule out a GPU or a driver.
        ("2.8.0", "12.8", "NVIDIA GeForce GTX 1080", "580.65.06", "3"),
        ("99.0.0+cu130", "13.0", "NVIDIA L4", "580.65.06", "3"),
        ("2.9.0a0+git1234567", "13.0", "NVIDIA GeForce GTX 1080", "580.65.06", "1 no-code"),
        ("2.9.0a0+git1234567", "13.0", "NVIDIA L4", "550.54.15", "1 old-driver"),
    ];
    for (version, cuda, gpu, driver, expected) in cases {
        assert_eq!(verdict(collect_env(version, cuda, gpu, driver)), expected, "{version} on {gpu}");
    }
    let sound = collect_env("2.8.0+cu128", "12.8", "NVIDIA L4", "580.65.06");
    assert_eq!(verdict(sound.replace("available: True\nGPU", "available: False\nGPU")), "3");
}

#[test]
fn pytorchs_own_list_is_judged_and_its_ptx_is_no_yes() {
    assert_eq!(verdict(WARNING), "1 no-code");
    assert_eq!(
        verdict(collect_env("2.8.0+cu126", "12.6", "NVIDIA GeForce RTX 5090", "580.65.06") + WARNING),
        "1 no-code"
    );
    assert_eq!(verdict(WARNING.replace("sm_90.", "sm_90 compute_90.")), "3");
    assert_eq!(verdict(WARNING.replace("sm_90.\n", "sm_90")), "1 no-code");
    let build = &from(WARNING, &["--json"]).json()["build"];
    assert_eq!(build["targets"], serde_json::json!(["sm_70", "sm_80", "sm_90"]));
}

#[test]
fn a_build_is_never_pieced_together_from_several() {
    let [sound, broken] = [("2.8.0+cu126", "12.6"), ("2.8.0+cu128", "12.8")]
        .map(|(version, cuda)| collect_env(version, cuda, "NVIDIA GeForce GTX 1080", "580.65.06"));
    assert_eq!(verdict(format!("It worked with PyTorch version: 2.6.0+cu126\n{broken}")), "1 no-code");
    assert_eq!(verdict(format!("{sound}{broken}")), "3");
    assert!(!from(format!("{sound}{broken}"), &["check"]).stdout.contains("pip install"));
    assert_eq!(verdict(format!("{sound}{sound}")), "0");
    assert_eq!(
        verdict(format!("{sound}In short:\nPyTorch version: 2.8.0+cu126\nCUDA used to build PyTorch: 12.6\n")),
        "0"
    );
    assert_eq!(verdict(sound.repeat(20) + &broken), "3");
    assert_eq!(
        verdict(WARNING.to_owned() + &collect_env("2.8.0+cu128", "12.8", "NVIDIA GeForce RTX 5090", "580.65.06")),
        "3"
    );
}

#[test]
fn the_machine_that_works_does_not_hide_the_one_that_fails() {
    let elsewhere = collect_env("2.6.0+cu124", "12.4", "NVIDIA GeForce RTX 4090", "570.86.16");
    for text in [format!("{WARNING}{elsewhere}"), format!("{elsewhere}{WARNING}")] {
        assert_eq!(verdict(&text), "1 no-code");
        assert_in_order(&from(&text, &["check"]).stderr, &["several"]);
    }
    let [works, fails] =
        ["580.65.06", "550.54.14"].map(|driver| collect_env("2.11.0+cu130", "13.0", "NVIDIA L4", driver));
    let table = "| NVIDIA-SMI 580.65.06   Driver Version: 580.65.06   CUDA Version: 13.0 |\n";
    for text in [format!("{works}{fails}"), format!("{fails}{works}"), format!("{fails}{table}")] {
        assert_eq!(verdict(&text), "1 old-driver");
        assert_in_order(&from(&text, &["check"]).stderr, &["550.54.14 to 580.65.06"]);
    }
}

#[test]
fn a_second_report_counts_in_either_order() {
    let report = |gpu, driver| collect_env("2.8.0+cu128", "12.8", gpu, driver);
    let works = report("NVIDIA L4", "580.65.06");
    let others = [
        (works.replace("available: True", "available: False"), "3"),
        ("RuntimeError: The NVIDIA driver on your system is too old (found version 11040).\n".into(), "3"),
        (works.replace("PyTorch: 12.8", "PyTorch: 13.0"), "3"),
        (report("NVIDIA GeForce GTX 1080", "580.65.06"), "1 no-code"),
        (report("NVIDIA L4", "570.86.16"), "0"),
        // That driver does not know this GPU, though it may be the other's.
        (report("NVIDIA GeForce RTX 5090", "550.54.14"), "3"),
    ];
    for (other, expected) in others {
        assert_eq!([verdict(format!("{works}{other}")), verdict(format!("{other}{works}"))], [expected; 2], "{other}");
    }
}

#[test]
fn an_older_driver_counts_in_any_format() {
    let works = collect_env("2.11.0+cu130", "13.0", "NVIDIA L4", "580.65.06");
    let tables = [
        "name, driver_version, compute_cap\nNVIDIA L4, 550.54.14, 8.9\n",
        "name, driver_version\nNVIDIA L4, 550.54.14\n",
        "index, name, driver_version, compute_cap\n0, NVIDIA L4, 580.65.06, 8.9\n0, NVIDIA L4, 550.54.14, 8.9\n",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build\n",
        "Nvidia driver version 550.54.14\n",
    ];
    for table in tables {
        assert_eq!(verdict(format!("{works}{table}")), "1 old-driver", "{table}");
    }
    let ran = from(tables[2], &["check", "--targets", "sm_89", "--toolkit", "cuda-13.0"]);
    assert_eq!(ran.status, Some(1));
    assert_in_order(&ran.stderr, &["550.54.14 to 580.65.06"]);
}

#[test]
fn what_only_looks_like_another_driver_changes_nothing() {
    let report = collect_env("2.11.0+cu130", "13.0", "NVIDIA L4", "580.88");
    let clean = from(&report, &["check"]).succeeds().stdout;
    for rest in [" 450.80 or later is required.", ": 32.0.15.8088", ": 12.4", ": 580.88.01"] {
        from(format!("{report}Nvidia driver version{rest}\n"), &["check"]).prints(&clean);
    }
    let with_cudas_number = format!("{report}name, driver_version, compute_cap\nNVIDIA L4, 12.4, 8.9\n");
    assert_eq!(verdict(with_cudas_number), "0");
}

#[test]
fn a_driver_that_cannot_be_this_gpus_is_not_blamed() {
    let cards = "name, driver_version\nNVIDIA GeForce RTX 4090, 560.94\nNVIDIA GeForce GTX 1080, 475.14\n";
    let ran = from(cards, &["check", "--targets=6.1;8.9", "--toolkit=cuda-12.4", "--json"]).json();
    let runs = Vec::from_iter(ran["gpus"].as_array().unwrap().iter().map(|gpu| gpu["runs"].as_bool()));
    assert_eq!(runs, [None, Some(false)]);
}

fn rocm_report(gpu: &str) -> String {
    format!(
        "PyTorch version: 2.8.0+rocm6.4\nCUDA used to build PyTorch: N/A\nROCM used to build PyTorch: 6.4.43482\n\
         Python platform: Linux-6.8.0-x86_64-with-glibc2.39\nGPU models and configuration: {gpu}\n\
         Is XNNPACK available: True\n"
    )
}

#[test]
fn tools_whose_gpus_get_different_verdicts_get_none() {
    let table = "index, name, compute_cap\n0, NVIDIA L4, 8.9\n";
    let report = |gpu| collect_env("2.8.0+cu126", "12.6", gpu, "580.65.06");
    // One is integrated, and one has the name of several chips.
    for gpu in ["NVIDIA GeForce RTX 5090", "NVIDIA GB10", "GeForce GT 730"] {
        let report = report(gpu);
        assert_eq!([verdict(format!("{table}{report}")), verdict(format!("{report}{table}"))], ["3"; 2], "{gpu}");
    }
    let mixed = report("NVIDIA GeForce RTX 5090") + table;
    assert_in_order(&from(&mixed, &["check"]).stdout, &["parse-collect-env finds sm_120"]);
    from(&mixed, &["pick", "--package=torch==2.8.0"]).prints_and_warns("cu128\n", &["further"]);
    let bus = "01:00.0 VGA compatible controller: NVIDIA Corporation GK208B [GeForce GT 710] (rev a1)\n\
               02:00.0 3D controller: NVIDIA Corporation AD104GL [L4] (rev a1)\n";
    assert_eq!(verdict(report("NVIDIA L4") + bus), "3");
    let card = "GPU[0]\t\t: Card Model: \t\t0x73df\nGPU[0]\t\t: GFX Version: \t\tgfx1031\n";
    for overridden in ["AMD Radeon RX 6700 XT (gfx1030)", "AMD Radeon Graphics (gfx1030)"] {
        assert_eq!(verdict(rocm_report(overridden) + card), "3", "{overridden}");
    }
    let of_two_vendors = report("NVIDIA L4") + card;
    assert_eq!(verdict(&of_two_vendors), "3");
    assert_eq!(from(of_two_vendors, &["pick", "--package=torch"]).status, Some(3));
}

#[test]
fn tools_whose_gpus_get_one_verdict_keep_it() {
    let table = "index, name, compute_cap\n0, NVIDIA L4, 8.9\n";
    assert_eq!(verdict(collect_env("2.8.0+cu128", "12.8", "Tesla T4", "580.65.06") + table), "0");
    let both = "GPU 0: NVIDIA GeForce RTX 5090 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n\
                GPU 1: NVIDIA GeForce RTX 3090 (UUID: GPU-11111111-2222-3333-4444-666666666666)\n";
    assert_eq!(verdict(format!("{WARNING}{both}")), "1 no-code");
}

#[test]
fn an_override_is_held_against_a_runtime_and_not_against_the_silicon() {
    let card = sample("parse-rocminfo", "card-apu-and-npu").replace("29711(0x740f)", "29663(0x73df)");
    let overridden = card.replace("gfx90a:sramecc+:xnack-", "gfx1030").replace("gfx90a", "gfx1030");
    let status = |other: &str| from(overridden.clone() + other, &["check", "--targets=gfx1030,gfx1150"]).status;
    assert_eq!(status("GPU[0]\t\t: GFX Version: \t\tgfx1031\n"), Some(0));
    assert_eq!(status(&rocm_report("AMD Radeon RX 6700 XT (gfx1031)")), Some(3));
}

#[test]
fn a_gpu_that_programs_do_not_use_changes_no_verdict() {
    let display = "01:00.0 VGA compatible controller [0300]: NVIDIA Corporation GK208B [GeForce GT 710] [10de:128b]\n";
    let table = "index, name, compute_cap\n0, NVIDIA L4, 8.9\n";
    assert_eq!(verdict(collect_env("2.8.0+cu128", "12.8", "NVIDIA L4", "580.65.06") + table + display), "0");
    let with_a_ryzen = "GPU[0]\t\t: Device ID: \t\t0x744c\nGPU[1]\t\t: Device ID: \t\t0x164e\n";
    assert_eq!(verdict(rocm_report("Radeon RX 7900 XTX (gfx1100)") + with_a_ryzen), "0");
}

#[test]
fn pytorchs_warning_is_never_answered_with_a_yes() {
    let elsewhere = collect_env("2.6.0+cu124", "12.4", "NVIDIA GeForce RTX 4090", "570.86.16");
    let (sentence, list) = WARNING.split_once('\n').unwrap();
    for (space, _) in sentence.match_indices(' ') {
        let wrapped = format!("{}\n  {}\n{list}", &sentence[..space], &sentence[space + 1..]);
        assert_eq!(verdict(format!("{wrapped}{elsewhere}")), "1 no-code", "{wrapped}");
    }
    for start in ["UserWarning: B300-SXM6", "[rank 0] (?)"] {
        assert_eq!(verdict(WARNING.replace("NVIDIA GeForce RTX 5090", start) + &elsewhere), "1 no-code", "{start}");
    }
    assert_eq!(verdict(format!("{list}{elsewhere}")), "3");
    let too_old = "Found GPU0 NVIDIA GeForce GTX 1080 Founders Edition which is of cuda capability 6.1.\n";
    let report = collect_env("2.8.0+cu128", "12.8", "NVIDIA L4", "580.65.06");
    assert_eq!(verdict(format!("{too_old}{report}")), "1 no-code");
}

#[test]
fn a_gpu_is_heard_of_however_late_the_text_names_it() {
    let late = WARNING.replace("GeForce RTX 5090", "B200").replace("sm_120", "sm_100");
    assert_eq!(from(WARNING.repeat(100) + &late, &["arch", "--all"]).succeeds().stdout.lines().count(), 2);
    let report = |gpu| collect_env("2.8.0+cu128", "12.8", gpu, "580.65.06");
    let reports = report("NVIDIA L4").repeat(200) + &report("NVIDIA B200");
    from(reports, &["arch", "--all"]).prints_and_warns("sm_100\nsm_89\n", &["several"]);
}

#[test]
fn the_reports_toolkit_and_system_count_wherever_it_states_them() {
    let report = collect_env("2.9.0a0+git1234567", "13.0", "NVIDIA L4", "550.54.15");
    assert_eq!(from(&report, &["check", "--targets=8.0"]).status, Some(1));
    let on_windows = format!("C:\\app\\Lib\\site-packages\\torch\\cuda\\__init__.py:215: UserWarning:\n{WARNING}");
    from(on_windows, &["pick", "--package=torch", "--driver=576.02"]).prints_and_warns("cu128\n", &["ends before"]);
}

#[test]
fn a_report_as_people_paste_it_gives_the_same_cure() {
    let report = collect_env("2.11.0+cu130", "13.0", "NVIDIA L4", "550.54.15");
    let clean = from(&report, &["check"]).stdout;
    assert_in_order(&clean, &["driver 550.54.15", "torch==2.11.0", "/cu128"]);
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(report.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let quoted: String = report.lines().map(|line| format!("> {line}\r\n")).collect();
    let abridged = report.replace("Python platform", "...\nPython platform");
    for pasted in [utf16, quoted.into(), abridged.into(), format!("It fails:\n```\n{report}```\nAny idea?").into()] {
        assert_eq!(from(pasted, &["check"]).stdout, clean);
    }
    let marks: [fn(usize, &str) -> String; 3] = [
        |number, line| format!("{number:6}\t{line}\n"),
        |number, line| format!("{number}.5s\t{number}\t{line}\n"),
        |_, line| format!("{line}<br>\n"),
    ];
    for mark in marks {
        let marked = String::from_iter(report.lines().enumerate().map(|(number, line)| mark(number, line)));
        assert_eq!(from(&marked, &["check"]).stdout, clean, "{marked}");
    }
}

#[test]
fn other_commands_take_text_for_the_machine_or_say_why_they_cannot() {
    let report = collect_env("2.8.0+cu128", "12.8", "NVIDIA GeForce GTX 1080", "580.65.06");
    from(&report, &["arch"]).prints("sm_61\n");
    from(&report, &["pick", "--package=torch==2.8.0"]).prints("cu126\n");
    from(&report, &["env", "--format=conda"]).prints("CONDA_OVERRIDE_CUDA=13.0\nCONDA_OVERRIDE_CUDA_ARCH=6.1\n");
    from(&report, &["check", "--targets=6.0"]).succeeds();
    from(WARNING, &["pick", "--package=torch==2.8.0"]).prints_and_warns("cu128\n", &["names no system"]);
    from(&report, &["explain"]).fails(2, &["needs a recording"]);
    from(&report, &["arch", "--env=CUDA_VISIBLE_DEVICES=1"]).fails(2, &["cannot be applied"]);
    from(&report, &["env", "--select"]).fails(3, &["masks"]);
    from(sample("parse-rocminfo", "card-apu-and-npu"), &["check"]).fails(2, &["names no build"]);
    from("Hello", &["arch"]).fails(2, &["not a recording", "nor is it text"]);
}
