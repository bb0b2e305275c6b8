//! A failure's first hint is one that can help.

use crate::support::*;

fn first_hint(name: &str, args: &[&str]) -> String {
    let ran = Scratch::new().whichgpu(args).args(["--from", &machine(name)]).run();
    ran.stderr.lines().find_map(|line| line.strip_prefix("hint: ")).unwrap_or_default().into()
}

#[test]
fn each_situation_has_its_own_cure() {
    for (name, args, cure) in [
        ("wsl2-nvidia", &["arch", "--no-exec"][..], "leave out `--no-exec`"),
        ("wsl2-without-tools", &["arch"], "on the Windows host"),
        ("board-with-mali", &["arch"], "written as arm/NAME"),
        ("npu-only", &["arch", "--vendor=nvidia"], "such as sm_90"),
        ("npu-only", &["check", "--targets=sm_90"], "`--gpu ARCH`"),
        ("npu-only", &["pick", "a=sm_90"], "`--gpu ARCH`"),
    ] {
        assert_in_order(&first_hint(name, args), &[cure]);
    }
    assert_eq!(first_hint("npu-only", &["temp"]), "");
}

#[test]
fn an_input_for_another_command_or_flag_is_sent_there() {
    let scratch = Scratch::new();
    scratch.whichgpu(&["parse", &machine("npu-only")]).run().fails(3, &["is a recording", "--from"]);
    scratch.whichgpu(&["check", "sm_90"]).run().fails(2, &["--targets", "cannot read sm_90"]);
}
