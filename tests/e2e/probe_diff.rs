//! `probe diff`, and `probe case`.

use crate::plugins::Plugin;
use crate::support::*;

#[test]
fn cases_saved_output_and_recordings_are_compared() {
    let scratch = Scratch::new();
    scratch.write("config/probes/parse-nvidia-smi.wasm", Plugin::default().component());
    scratch.write("saved.txt", sample("parse-nvidia-smi", "csv"));
    let (case, recording) =
        (repository("probes/parse-nvidia-smi/cases/csv").display().to_string(), machine("wsl2-nvidia"));
    let diff = |new, flags: &[&str]| {
        scratch
            .whichgpu(&["probe", "diff", "built-in:parse-nvidia-smi", new, &case, "saved.txt", &recording])
            .args(flags)
            .run()
    };
    assert_in_order(&diff("built-in:parse-nvidia-smi", &[]).succeeds().stdout, &["0 of ", "read differently"]);

    let ran = diff("parse-nvidia-smi", &[]);
    assert_eq!(ran.status, Some(1));
    let of_recording = format!("DIFFERS {recording}, step nvidia-smi");
    assert_in_order(
        &ran.stdout,
        &[&case, "DIFFERS saved.txt", &of_recording, "-      \"arch\": \"sm_89\"", "+      \"arch\": \"gfx90a\""],
    );
    let last = &diff("parse-nvidia-smi", &["--json", "--only", "nvidia-smi"]).json()["differences"][2];
    assert_eq!((&last["old"]["gpus"][0]["arch"], &last["new"]["gpus"][0]["arch"]), (&"sm_89".into(), &"gfx90a".into()));
}

#[test]
fn a_file_beside_a_case_is_an_input_too() {
    let scratch = Scratch::new();
    for file in ["all/case/input.txt", "all/case/expected.json", "all/case/more.txt", "all/loose.txt"] {
        scratch.write(file, sample("parse-nvidia-smi", "csv"));
    }
    let ran = scratch.whichgpu(&["probe", "diff", "parse-nvidia-smi", "parse-nvidia-smi", "all"]).run();
    ran.prints("0 of 3 inputs read differently\n");
}

#[test]
fn nothing_to_compare_is_no_agreement() {
    let scratch = Scratch::new();
    let diff = |old, input: &str| scratch.whichgpu(&["probe", "diff", old, "parse-hipinfo", input]).run();
    diff("parse-hipinfo", &machine("one-radeon")).fails(2, &["has nothing for a step", "no input"]);
    diff("parse-hipinfo", &scratch.write("other.json", r#"{"format": "csv", "os": "linux"}"#))
        .prints("0 of 1 input read differently; both refuse 1\n");
    diff("parse-hipinfo", "missing.txt").fails(2, &["cannot read missing.txt"]);
    diff("parse-hipinfo", &scratch.write("cut.json", "{\"format\": 1, \"os\": \"li")).fails(2, &["damaged"]);
    diff("scan-binary", "cut.json").fails(2, &["one is a probe and the other a scanner"]);
}

#[test]
fn fuzzing_finds_shrinks_and_saves_a_difference() {
    let scratch = Scratch::new();
    scratch.write("old.wasm", Plugin::default().component());
    let two_gpus = "(if (call $stdout_has (local.get $evidence) (i32.const 0x7b)) (then (call $gpus (i32.const 2))))";
    scratch.write("new.wasm", Plugin::running(two_gpus).component());
    scratch.write("saved.txt", "one GPU\n");
    let diff = |new| {
        scratch
            .whichgpu(&["probe", "diff", "old.wasm", new, "saved.txt", "--fuzz", "--seed", "1", "--runs", "3000"])
            .run()
    };
    assert_in_order(&diff("old.wasm").succeeds().stdout, &["3000 runs", "no difference"]);
    let ran = diff("new.wasm");
    assert_eq!(ran.status, Some(1));
    let saved = ran.stdout.split_whitespace().last().unwrap();
    assert_eq!(scratch.read(&format!("{saved}/input.txt")), "{");
    assert_eq!(scratch.whichgpu(&["probe", "diff", "old.wasm", "new.wasm", saved]).run().status, Some(1));
    scratch.whichgpu(&["probe", "diff", "old.wasm", "new.wasm", saved, "--runs", "5"]).run().fails(2, &["--fuzz"]);
}

#[test]
fn a_step_of_a_recording_becomes_a_case_with_the_same_gpus() {
    let scratch = Scratch::new();
    let steps = [
        ("job-with-one-of-eight-amd", "kfd", "kfd-topology"),
        ("ryzen-igpu-before-radeon", "pci", "pci-sysfs"),
        ("wsl2-nvidia", "nvidia-smi", "parse-nvidia-smi"),
    ];
    for (name, step, probe) in steps {
        let make = || scratch.whichgpu(&["probe", "case", &machine(name), step, name]).run();
        assert_eq!(make().succeeds().stdout, format!("{name}\n"));
        make().fails(2, &["already exists"]);
        scratch.whichgpu(&["probe", "test", probe, name]).run().succeeds();
        let explained = scratch.whichgpu(&["explain", "--json", "--from", &machine(name)]).run().step(step);
        let expected: serde_json::Value = scratch.read(&format!("{name}/expected.json")).parse().unwrap();
        assert_in_order(
            explained["message"].as_str().unwrap(),
            &[&format!("found {} GPU", expected["gpus"].as_array().unwrap().len())],
        );
    }
    let make = |step| scratch.whichgpu(&["probe", "case", &machine("one-radeon"), step, "none"]).run();
    make("nvidia-smi").fails(2, &["has nothing for step `nvidia-smi`", "not found"]);
    make("kdf").fails(2, &["no step `kdf`"]);
}
