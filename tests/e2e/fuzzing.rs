//! `probe fuzz` in search of a crash.

use serde_json::Value;

use crate::kit::{plant, with_planted_probe};
use crate::plugins::Plugin;
use crate::support::*;

fn fuzz(scratch: &Scratch, probe: &str, args: &[&str]) -> Value {
    let mut result = scratch.whichgpu(&["probe", "fuzz", probe, "cases", "--json"]).args(args).run().json();
    result["seconds"].take();
    result
}

/// A probe that runs the WebAssembly text `action` if its input has a `{`.
fn on_a_brace(action: &str) -> Vec<u8> {
    let body = format!("(if (call $stdout_has (local.get $evidence) (i32.const 0x7b)) (then {action}))");
    Plugin::running(body.leak()).component()
}

#[test]
fn every_built_in_probe_keeps_the_laws_and_survives_a_short_fuzzing() {
    for (name, cases) in built_in_probes() {
        let scratch = Scratch::new();
        scratch.system("cp", &["-r", &cases, "cases"]).run().succeeds();
        let ran = scratch.whichgpu(&["probe", "fuzz", &name, "cases", "--seed", "1", "--runs", "200"]).run();
        assert!(!ran.stderr.contains("without guidance"), "{ran:?}");
        assert_in_order(&ran.succeeds().stdout, &["seed 1: 200 runs", "edges", "no crash"]);
    }
}

#[test]
fn the_fuzzer_finds_shrinks_and_saves_planted_faults() {
    let planted = [
        ("unreachable", "panicked"),
        ("(loop $again (br $again))", "out of fuel"),
        ("(i32.store8 (i32.const 32) (i32.const 0x24))", "invalid answer"),
    ];
    for (action, cause) in planted {
        let scratch = Scratch::new();
        scratch.write("planted.wasm", on_a_brace(action));
        scratch.write("cases/seed/input.txt", sample("parse-rocm-smi", "text"));
        let ran = scratch.whichgpu(&["probe", "fuzz", "planted.wasm", "cases", "--seed", "7", "--runs", "5000"]).run();
        assert_eq!(ran.status, Some(1), "{ran:?}");
        assert_in_order(&ran.stdout, &[cause, "saved as cases/fuzz-"]);
        assert_eq!(ran.stderr, "");
        let saved = ran.stdout.split_whitespace().last().unwrap();
        assert_eq!(scratch.read(&format!("{saved}/input.txt")), "{");
        let blessing = scratch.whichgpu(&["probe", "test", "--bless", "planted.wasm", saved]).run();
        assert_in_order(&blessing.stdout, &["FAILED", cause]);
    }
}

#[test]
fn a_field_that_only_the_module_knows_is_found_and_the_panic_has_its_place() {
    let scratch = with_planted_probe();
    plant(&scratch, "division");
    let result = fuzz(&scratch, "planted.wasm", &["--seed", "1", "--runs", "50000"]);
    let (finding, words) = (&result["finding"], ["panicked at src/lib.rs:", "attempt to divide by zero"]);
    assert_eq!((&result["seed"], &finding["kind"]), (&1.into(), &"crash".into()));
    assert_in_order(finding["message"].as_str().unwrap(), &words);
    let saved = finding["case"].as_str().unwrap();
    let input = scratch.read(&format!("{saved}/input.txt"));
    assert!(input.to_lowercase().contains("memory partitions") && input.len() < 40, "{input}");
    assert_in_order(&scratch.whichgpu(&["probe", "test", "planted.wasm", saved]).run().stdout, &words);

    scratch.write(
        "policy.toml",
        "[[step]]\nname = 'x'\nprobe = 'planted.wasm'\ncommand = ['x']\nsettings = { bug = 'division' }\n",
    );
    scratch.tool("x", &input);
    for no_jit in ["0", "1"] {
        let explained = scratch.whichgpu(&["explain", "--policy", "policy.toml"]).env("WHICHGPU_NO_JIT", no_jit).run();
        assert_in_order(&explained.stdout, &words);
    }
}

#[test]
fn the_status_and_stderr_are_mutated_and_saved() {
    let scratch = with_planted_probe();
    plant(&scratch, "status-and-stderr");
    let result = fuzz(&scratch, "planted.wasm", &["--seed", "1", "--runs", "200000", "--jobs", "2"]);
    let details = scratch.read(&format!("{}/case.toml", result["finding"]["case"].as_str().unwrap()));
    assert_in_order(&details, &["stderr = \"library mismatch\"", "status = 18"]);
}

#[test]
fn a_seed_repeats_a_run_on_any_number_of_cores_and_a_corpus_carries_it_on() {
    let scratch = Scratch::new();
    scratch.system("cp", &["-r", repository("probes/pci-sysfs/cases").to_str().unwrap(), "cases"]).run().succeeds();
    let run = |seed, runs, jobs, corpus| {
        let result = fuzz(&scratch, "pci-sysfs", &["--seed", seed, "--runs", runs, "--jobs", jobs, "--corpus", corpus]);
        (result, scratch.system("ls", &[corpus]).run().stdout)
    };
    let (first, kept) = run("5", "2200", "1", "one");
    assert_eq!((&first, &kept), (&run("5", "2200", "2", "two").0, &scratch.system("ls", &["two"]).run().stdout));
    assert_ne!(run("6", "100", "1", "three").1, run("7", "100", "1", "four").1);

    let only_reading = (kept.lines().count() + 5).to_string();
    let edges = |result: &Value| result["edges_reached"].as_u64().unwrap();
    let (resumed, afresh) = (run("5", &only_reading, "1", "one").0, run("5", &only_reading, "1", "five").0);
    assert!(
        edges(&resumed) > edges(&afresh) && edges(&resumed) * 100 > edges(&first) * 95,
        "{first} {resumed} {afresh}"
    );
    scratch
        .whichgpu(&["probe", "fuzz", "pci-sysfs", "cases", "--corpus", "one/../cases/kept"])
        .run()
        .fails(2, &["outside"]);
}

#[test]
fn a_released_module_and_one_in_a_nested_component_are_guided() {
    let scratch = Scratch::new();
    scratch.write("cases/one/input.txt", "Card 0\n  Target: gfx90a\n");
    let released = std::fs::read(repository("tests/released/dcec1c8/added-probe/probes/my-smi.wasm")).unwrap();
    scratch.write("released.wasm", &released);
    let mut outer = wasm_encoder::ComponentBuilder::default();
    let inner = outer.component_raw(None, &released);
    let instance = outer.instantiate(None, inner, [("", wasm_encoder::ComponentExportKind::Func, 0); 0]);
    let (name, kind) = ("whichgpu:probe/parser@1.0.0", wasm_encoder::ComponentExportKind::Instance);
    let parser = outer.alias_export(instance, name, kind);
    outer.export(name, kind, parser, None);
    scratch.write("nested.wasm", outer.finish());

    let [plain, nested] =
        ["released.wasm", "nested.wasm"].map(|file| fuzz(&scratch, file, &["--seed", "1", "--runs", "100"]));
    assert!(plain["corpus"].as_u64() > Some(5), "{plain}");
    assert_eq!(plain, nested);
}

#[test]
fn a_probe_that_remembers_its_last_input_gets_a_fresh_instance_and_no_false_finding() {
    let scratch = Scratch::new();
    let body = "(if (global.get $calls) (then unreachable)) (global.set $calls (i32.const 1))";
    scratch.write(
        "once.wasm",
        Plugin { body, items: "(global $calls (mut i32) (i32.const 0))", ..Plugin::default() }.component(),
    );
    scratch.write("cases/one/input.txt", "anything\n");
    assert_eq!(fuzz(&scratch, "once.wasm", &["--runs", "300"])["finding"], Value::Null);
}

#[test]
fn a_bug_is_found_that_only_a_fresh_instance_has() {
    let scratch = Scratch::new();
    let body = "(if (global.get $calls)
        (then (i32.store8 (i32.const 37) (i32.const 0x38)))
        (else (if (call $stdout_has (local.get $evidence) (i32.const 0x7b)) (then unreachable))))
        (global.set $calls (i32.const 1))";
    let plugin = Plugin { body, items: "(global $calls (mut i32) (i32.const 0))", ..Plugin::default() };
    scratch.write("first.wasm", plugin.component());
    scratch.write("cases/one/input.txt", "a\n");
    assert_eq!(fuzz(&scratch, "first.wasm", &["--seed", "1", "--runs", "5000"])["finding"]["kind"], "crash");
}

#[test]
fn the_whole_corpus_is_run_however_few_runs_are_asked_for() {
    let scratch = Scratch::new();
    scratch.write("brace.wasm", on_a_brace("unreachable"));
    scratch.write("cases/one/input.txt", "a\n");
    for (name, text) in [("a", "b"), ("b", "c"), ("c", "{")] {
        scratch.write(&format!("kept/{name}/input.txt"), text);
    }
    assert_eq!(fuzz(&scratch, "brace.wasm", &["--runs", "1", "--corpus", "kept"])["finding"]["kind"], "crash");
}

#[test]
fn cases_that_the_probe_does_not_read_get_a_warning() {
    let scratch = Scratch::new();
    scratch.write("cases/one/input.txt", "another tool's words\n");
    let ran = scratch.whichgpu(&["probe", "fuzz", "parse-hipinfo", "cases", "--runs", "1"]).run().succeeds();
    assert_in_order(&ran.stderr, &["parse-hipinfo reads none of the cases"]);
}

#[test]
fn a_case_with_a_very_long_number_is_fuzzed() {
    let scratch = Scratch::new();
    scratch.write("sound.wasm", Plugin::default().component());
    scratch.write("cases/one/input.txt", "0".repeat(70_000));
    assert_eq!(fuzz(&scratch, "sound.wasm", &["--seed", "1", "--runs", "200"])["runs"], 200);
}

#[test]
fn a_crash_on_a_byte_order_mark_is_saved_so_that_it_repeats() {
    let scratch = Scratch::new();
    scratch.write(
        "bom.wasm",
        Plugin::running("(if (call $stdout_has (local.get $evidence) (i32.const 0xbb)) (then unreachable))")
            .component(),
    );
    scratch.write("cases/one/input.txt", "a\u{feff}b\n");
    let result = fuzz(&scratch, "bom.wasm", &["--runs", "1"]);
    let saved = result["finding"]["case"].as_str().unwrap();
    assert_in_order(
        &scratch.whichgpu(&["probe", "test", "--bless", "bom.wasm", saved]).run().stdout,
        &["FAILED", "panicked"],
    );
}

#[test]
fn a_case_that_takes_half_its_fuel_still_leaves_a_trace() {
    let scratch = Scratch::new();
    let body = "(loop $again (br_if $again (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 1))) (i32.const 7000000))))";
    scratch.write("slow.wasm", Plugin::running(body).component());
    scratch.write("cases/one/input.txt", "anything\n");
    let result = fuzz(&scratch, "slow.wasm", &["--runs", "1", "--no-laws"]);
    assert!(result["edges_reached"].as_u64() > Some(0) && result["warnings"] == serde_json::json!([]), "{result}");
}

#[test]
fn an_input_that_needs_only_a_little_too_much_fuel_is_found() {
    let scratch = Scratch::new();
    let body = "(loop $again (br_if $again (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 1))) (i32.const 16000000))))";
    scratch.write("slow.wasm", on_a_brace(body));
    scratch.write("cases/one/input.txt", "a\n");
    let result = fuzz(&scratch, "slow.wasm", &["--seed", "1", "--runs", "5000"]);
    assert_in_order(result["finding"]["message"].as_str().unwrap(), &["out of fuel"]);
}
