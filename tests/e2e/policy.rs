use crate::plugins::Plugin;
use crate::support::*;

const STEP: &str = "version = 1\n\n[[step]]\nname = 'mine'\nprobe = 'parse-rocminfo'\ncommand = ['rocminfo']\n";

#[test]
fn a_fault_is_given_by_file_line_and_key() {
    let faults: [(&str, &[&str]); 22] = [
        ("comand = ['x']", &[":7:", "unknown field `comand`"]),
        ("timeout = 'ten'", &[":7:", "`timeout`"]),
        ("timeout = -1", &[":7:", "`timeout`", "above 0"]),
        ("timeout = nan", &[":7:", "`timeout`"]),
        ("os = [\n  'linux',\n  'beos',\n]", &[":9:", "`os`", "beos"]),
        ("role = 'detct'", &[":7:", "`role`", "`detect`"]),
        ("vendors = ['AMD']", &[":7:", "`vendors`", "not a vendor"]),
        ("files = ['../x']", &[":7:", "`files`", "absolute"]),
        ("files = ['/x/[a']", &[":7:", "`files`"]),
        ("skip_folders = { '/x/class' = ['0'] }", &[":7:", "`skip_folders`", "several folders"]),
        ("skip_folders = { '/x/*/class' = ['[0'] }", &[":7:", "`skip_folders`", "`[0`"]),
        ("after = 'nowhere'", &[":7:", "`after`", "nowhere"]),
        ("hint = 'unclosed", &[":7:", "`hint`"]),
        ("[[step]]\nname = 'mine'", &[":8:", "two steps named `mine`"]),
        ("[[step]]\nname = 'next'", &[":8:", "needs the key `probe`"]),
        ("[[step]]\nname = 'b'\nprobe = 'pattern'\ncommand = ['amd-smi list']", &[":10:", "`command`", "no shell"]),
        ("before = 'a'\nafter = 'b'", &[":8:", "`after`", "not both"]),
        ("[[step]]\nprobe = 'pattern'", &[":7:", "needs a `name`"]),
        ("template = 'none'", &[":7:", "`template`", "no [template.none]"]),
        ("template = 'mine'\n[template.mine]\ntimeout = 0", &[":9:", "`timeout`", "above 0"]),
        ("[template.unused]\nserch = []", &[":8:", "unknown field `serch`"]),
        ("[[steps]]", &[":7:", "unknown field `steps`"]),
    ];
    let scratch = Scratch::new();
    for (addition, words) in faults {
        scratch.write("broken.toml", format!("{STEP}{addition}\n"));
        for command in [&["arch"][..], &["policy", "check"]] {
            let ran = scratch.whichgpu(command).args(["--policy", "broken.toml"]).run();
            ran.fails(2, &[&["broken.toml"], words].concat());
        }
    }
}

#[test]
fn a_policy_without_steps_is_a_fault() {
    let scratch = Scratch::new();
    scratch.whichgpu(&["arch", "--policy", &scratch.write("empty.toml", "")]).run().fails(2, &["empty.toml has no"]);
}

#[test]
fn a_newer_policy_says_so_rather_than_naming_its_new_keys() {
    let scratch = Scratch::new();
    scratch.write("new.toml", STEP.replace("version = 1", "version = 2") + "novelty = true\n");
    let ran = scratch.whichgpu(&["arch"]).env("WHICHGPU_POLICY", "new.toml").run();
    ran.fails(2, &["new.toml:1:", "needs a newer whichgpu"]);
}

#[test]
fn check_finds_what_shows_only_in_use() {
    let scratch = Scratch::new();
    assert_in_order(&scratch.whichgpu(&["policy", "check"]).run().succeeds().stdout, &["sound"]);
    let redaction = "[[redact]]\nregex = '('\nas = 'serial'\n";
    scratch.write("p.toml", STEP.replace("parse-rocminfo", "parse-rocmifno") + redaction);
    let ran = scratch.whichgpu(&["policy", "check", "--policy", "p.toml"]).run();
    ran.fails(2, &["p.toml:5:", "`probe`", "parse-rocmifno", "p.toml:8:", "`regex`"]);
}

#[test]
fn what_show_prints_is_the_same_policy() {
    let scratch = Scratch::new();
    let shown = scratch.whichgpu(&["policy", "show"]).run().succeeds().stdout;
    let copy = scratch.write("copy.toml", &shown);
    assert_in_order(&shown, &["[[step]]", "[[redact]]"]);
    let shown_again = scratch.whichgpu(&["policy", "show", "--policy", &copy]).run();
    shown_again.prints(&shown.replace("# from built-in", &format!("# from {copy}")));
    scratch.whichgpu(&["arch", "--policy", &copy, "--from", &machine("b200")]).run().prints("sm_100\n");
}

#[test]
fn paths_are_relative_to_the_policy_file() {
    let scratch = Scratch::new();
    scratch.write("site/mine.wasm", Plugin::default().component());
    scratch.script("site/tools/lister", "true");
    scratch.write("site/policy.toml", "[[step]]\nname = 'mine'\nprobe = 'mine.wasm'\ncommand = ['tools/lister']\n");
    scratch.whichgpu(&["--policy", "site/policy.toml", "arch"]).run().prints("gfx90a\n");
}

#[test]
fn a_simple_format_needs_only_toml() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("lister", "unit 0000:43:00.0 is gfx90a, MI210\nunit 0000:44:00.0 is gfx942, MI300X\n");
    let step = "[[step]]\nname = 'lister'\nprobe = 'pattern'\ncommand = ['lister']\nsettings.regex = '^unit (?P<pci>\\S+) is (?P<arch>\\w+), (?P<name>.*)'\n";
    scratch.write("config/policy.d/lister.toml", step);
    scratch.whichgpu(&["arch", "--all"]).env("WHICHGPU_FALLBACK_ARCH", "gfx906").run().prints("gfx90a\ngfx942\n");
    let report = scratch.whichgpu(&["parse", "--step", "lister", "--json", "output/lister"]).run().json();
    assert_eq!([&report["gpus"][1]["name"], &report["gpus"][1]["pci"]], ["MI300X", "0000:44:00.0"]);
}
