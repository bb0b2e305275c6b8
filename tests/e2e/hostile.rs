use crate::plugins::{self, Plugin};
use crate::support::*;

/// The plugin's step comes first, and rocminfo's next.
fn with_plugin(plugin: &[u8]) -> Scratch {
    let scratch = Scratch::without_sysfs();
    scratch.write("config/probes/guest.wasm", plugin);
    scratch.write(
        "config/policy.d/guest.toml",
        "[[step]]\nname = 'guest'\nprobe = 'guest'\nvendors = ['amd']\ncommand = ['rocminfo']\nbefore = 'rocminfo'\n",
    );
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu").replace("gfx90a", "gfx942"));
    scratch
}

#[test]
fn each_fails_its_own_step_with_its_cause_and_the_next_step_answers() {
    for (name, cause, plugin) in plugins::hostile() {
        println!("{name}");
        let ran = with_plugin(&plugin).whichgpu(&["explain", "--json"]).run().succeeds();
        assert_in_order(ran.step("guest")["message"].as_str().unwrap(), &["failed", cause]);
        assert_eq!([&ran.json()["gpus"][0]["arch"], &ran.json()["gpus"][0]["source"]], ["gfx942", "rocminfo"]);
    }
}

#[test]
fn the_interpreter_has_the_same_limits() {
    // An unoptimised interpreter takes minutes to burn the fuel of the endless ones.
    let quick = ["endless-copying", "second-memory", "deep-recursion", "aliased-answer", "import-call"];
    for (_, cause, plugin) in plugins::hostile().into_iter().filter(|(name, ..)| quick.contains(name)) {
        let step = with_plugin(&plugin)
            .whichgpu(&["explain", "--json"])
            .env("WHICHGPU_NO_JIT", "1")
            .run()
            .succeeds()
            .step("guest");
        assert_eq!(step["probe"]["engine"], "pulley");
        assert_in_order(step["message"].as_str().unwrap(), &[cause]);
    }
}

#[test]
fn escape_codes_in_a_name_are_removed() {
    let report = with_plugin(&plugins::with_escape_codes()).whichgpu(&["--json"]).run().succeeds().json();
    assert_eq!(report["gpus"][0]["name"], "Red Card");
}

#[test]
fn an_import_that_is_never_called_and_a_newer_minor_version_do_no_harm() {
    let importing =
        Plugin { imports_wasi: true, items: "(func (export \"unused\") (drop (call $random)))", ..Plugin::default() };
    for plugin in [importing, Plugin { rename: Some(("@1.0.0", "@1.3.0")), ..Plugin::default() }] {
        with_plugin(&plugin.component()).whichgpu(&["arch"]).run().prints("gfx90a\n");
    }
}
