//! Runs the commands of each `tests/snapshots/NAME.txt` as `snapshot::NAME`, and compares all that they print.
//!
//! `tests/snapshots/README.md` describes the format.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use regex::Regex;
use snapbox::assert::Action;
use snapbox::{Assert, Data, Redactions};

use crate::gpu_files::*;
use crate::support::*;

const REFRESH: &str = "WHICHGPU_REGENERATE=1 cargo test --test cases snapshot::";

/// What differs between runs or builds. Where a pattern has a group, only that is replaced.
const VARYING: [(&str, &str); 4] = [
    ("[TIME]", r"\((?<redacted>\d+\.\d) ms\)"),
    ("[SHA]", r"[0-9a-f]{64}"),
    ("[VERSION]", r"(?<redacted>\d+\.\d+\.\d+) \(built-in"),
    // In a column, a longer version takes some of the padding.
    ("[VERSION]", r"(?<redacted>\d+\.\d+\.\d+ *)  built-in"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for file in files_matching("tests/snapshots/*.txt") {
        trials.push(Trial::test(format!("snapshot::{}", file.file_stem().unwrap().display()), move || compare(&file)));
    }
    trials
}

fn compare(file: &Path) -> Result<(), Failed> {
    let scratch = scratch_with_inputs();
    let mut redactions = Redactions::new();
    redactions.insert("[SCRATCH]", scratch.path("").trim_end_matches('/').to_owned())?;
    for (placeholder, pattern) in VARYING {
        redactions.insert(placeholder, Regex::new(pattern)?)?;
    }

    let mut transcript = String::new();
    for line in fs::read_to_string(file)?.lines() {
        if line.starts_with(' ') {
            continue; // The output of the last run.
        }
        transcript += &format!("{line}\n");
        if !line.is_empty() && !line.starts_with('#') {
            transcript += &redactions.redact(&describe(&run(&scratch, line)));
        }
    }

    let action = if std::env::var_os("WHICHGPU_REGENERATE").is_some() { Action::Overwrite } else { Action::Verify };
    // Raw, so that nothing in the file is a wildcard.
    let expected = Data::read_from(file, None).raw();
    match Assert::new().action(action).try_eq(Some(&"now"), transcript.into(), expected) {
        Ok(()) => Ok(()),
        Err(difference) => Err(format!("{difference}\nIf this change is intended, run `{REFRESH}`").into()),
    }
}

fn scratch_with_inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.link("bin/whichgpu", BINARY);
    for folder in ["tests/machines", "probes", "examples"] {
        scratch.link(folder.trim_start_matches("tests/"), repository(folder).to_str().unwrap());
    }
    let hip_library = elf(X86_64, &[(".hip_fatbin", &bundle(&["gfx90a:xnack-", "gfx942", "gfx1100"]))]);
    let members = [
        deflated("kernels/ampere.so", &cuda_library(&[80])),
        deflated("kernels/hopper.so", &cuda_library(&[90])),
        deflated("kernels/hip.so", &hip_library),
    ];
    scratch.write("kernels.whl", zip(&members));
    scratch.write("libcuda-kernels.so", cuda_library(&[80, 90]));
    scratch.write("libhip-kernels.so", hip_library);
    scratch.write("libhost.so", elf(X86_64, &[]));
    scratch
}

fn run(scratch: &Scratch, line: &str) -> Ran {
    let Some((columns, script)) = line.split_once("$ ") else { panic!("neither a command nor a comment: {line}") };
    // Under another umask, a drop-in that the command writes would not be trusted.
    let mut shell = scratch.system("sh", &["-c", &format!("umask 022; {script}")]);
    if columns.is_empty() {
        return shell.run();
    }
    shell.env("TERM", "xterm").env("NO_COLOR", "1");
    run_on_terminal(shell, columns.parse().unwrap())
}

fn describe(ran: &Ran) -> String {
    let mut text = String::new();
    for (mark, stream) in [('|', &ran.stdout), ('!', &ran.stderr)] {
        for line in stream.split_terminator('\n') {
            let gap = if line.is_empty() { "" } else { " " };
            text += &format!("  {mark}{gap}{}\n", line.replace('\x1b', "␛"));
        }
        if !stream.is_empty() && !stream.ends_with('\n') {
            text += "  \\ no line end\n";
        }
    }
    text + &format!("  status {}\n", ran.status.expect("a signal ended the shell"))
}
