//! What the host does for any probe, shown on probes that have no SDK.

use crate::plugins::Plugin;
use crate::support::*;

/// It finds its GPU only in text that starts with `g`, and only in the first call of an instance.
fn strict_probe(scratch: &Scratch) -> String {
    let body = "
        (if (i32.ne (i32.load8_u (i32.load offset=24 (local.get $evidence))) (i32.const 103)) (then
          (i32.store8 (i32.const 128) (i32.const 1))
          (call $string (i32.const 132) (i32.const 512) (i32.const 12))))";
    let items = r#"(data (i32.const 512) "unrecognized")"#;
    scratch.write("strict.wasm", Plugin { body, items, ..Plugin::default() }.component())
}

#[test]
fn a_probe_without_the_sdk_gets_a_logs_prefixes_removed() {
    let scratch = Scratch::new();
    let probe = strict_probe(&scratch);
    let parse = |text: String| scratch.whichgpu(&["parse", "--probe", &probe, &scratch.write("input", text)]).run();
    for prefix in ["", "2026-03-01T10:20:30Z ", "> #12 0.345 ", "node17: ", "(Worker pid=12) "] {
        assert_in_order(&parse(format!("{prefix}gpu\n{prefix}end\n")).succeeds().stdout, &["gfx90a"]);
    }
    parse("a gpu\nthe end\n".into()).fails(3, &[]);
    parse("n1: gpu\nn2: gpu\n".into()).fails(3, &["several hosts"]);
    assert_in_order(&parse("gpu\n...\n".into()).succeeds().stderr, &["warning", "cut short"]);
}

#[test]
fn a_case_is_saved_output_unless_it_has_a_status_or_says_otherwise() {
    let scratch = Scratch::new();
    let probe = strict_probe(&scratch);
    let cases = [("", "gfx90a"), ("status = 0", "unrecognized"), ("saved_output = false", "unrecognized")];
    for (number, (details, answer)) in cases.into_iter().enumerate() {
        scratch.write(&format!("{number}/input.txt"), "(Worker pid=12) gpu\n(Worker pid=12) end\n");
        scratch.write(&format!("{number}/case.toml"), details);
        scratch.whichgpu(&["probe", "test", "--bless", &probe, &number.to_string()]).run().succeeds();
        assert_in_order(&scratch.read(&format!("{number}/expected.json")), &[answer]);
    }
    scratch.whichgpu(&["probe", "test", "--coverage", &probe, "0"]).run().succeeds();
    let built_in = ["probe", "diff", &probe, "built-in:fallback", "0/input.txt"];
    assert_in_order(&scratch.whichgpu(&built_in).run().stdout, &["gfx90a"]);
}

#[test]
fn a_tools_crash_does_not_make_its_output_saved_output() {
    let scratch = Scratch::without_sysfs();
    let probe = strict_probe(&scratch);
    scratch
        .write("config/policy.d/own.toml", format!("[[step]]\nname = 'own'\nprobe = '{probe}'\ncommand = ['own']\n"));
    scratch.script("bin/own", "echo '> gpu'; kill -SEGV $$");
    scratch.whichgpu(&["arch", "--only", "own"]).run().fails(3, &["crashed"]);
    scratch.script("bin/own", "echo gpu; kill -SEGV $$");
    scratch.whichgpu(&["arch", "--only", "own"]).run().prints_and_warns("gfx90a\n", &["crashed"]);
}

#[test]
fn a_probes_own_doubt_is_heard_from_a_step_of_any_role_and_leaves_its_list_whole() {
    // The findings' `extra` is at 156, and gets one pair at 640.
    let body = "
        (call $string (i32.const 156) (i32.const 640) (i32.const 1))
        (call $string (i32.const 640) (i32.const 512) (i32.const 17))
        (call $string (i32.const 648) (i32.const 529) (i32.const 10))";
    let items = r#"(data (i32.const 512) "host:doubt:00:eccbad memory")"#;
    for (role, command) in [("detect", "arch"), ("software", "versions"), ("temperature", "temp"), ("power", "temp")] {
        let scratch = Scratch::new();
        let probe = scratch.write("own.wasm", Plugin { body, items, ..Plugin::default() }.component());
        let step = format!("name = 'own'\nprobe = '{probe}'\nrole = '{role}'\nenv = ['OWN']\nbefore = 'kfd'");
        scratch.write("config/policy.d/own.toml", format!("[[step]]\n{step}\n"));
        let ask =
            |more| scratch.whichgpu(&[command, "--env=OWN=1", "--from", &machine("eight-mi300x")]).args(more).run();
        assert_in_order(&ask(None).stderr, &["warning: own: bad memory"]);
        let doubts = ask(Some("--json")).json()["doubts"].clone();
        let own = doubts.as_array().unwrap().iter().find(|doubt| doubt["subject"]["name"] == "own").unwrap();
        assert_eq!(own["code"], "probe:ecc", "{role}");
        assert!(!doubts.to_string().contains("partial-list"), "{doubts}");
    }
}
