use std::fs;
use std::process::Command;

use super::{eventually, in_own_process, run};
use crate::invocation::Run;
use crate::process::act_as_the_command_line;
use crate::process::orphans::has_children;

/// Passing the limit on output gets a tool killed as the limit on time does, and at a moment that the tool chooses.
const GET_KILLED: &str = "yes";
const EXIT: &str = "exit";

/// Runs a tool that starts a sleeper by `start` and then does `end`. Gives the sleeper's id.
fn sleeper_of(start: &str, end: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sleeper"), "echo $$ > draft; mv draft pid; exec sleep 100").unwrap();
    let mut tool = Command::new("sh");
    tool.current_dir(&folder).arg("-c").arg(format!("{start}\nuntil [ -e pid ]; do sleep 0.01; done; {end}"));
    let ran = run(tool);
    assert_eq!(matches!(ran, Run::Finished { .. }), end == EXIT, "{ran:?}");
    fs::read_to_string(folder.path().join("pid")).unwrap().trim().into()
}

fn has_ended(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn a_child_that_left_the_group_is_killed_with_the_tool() {
    for start in ["timeout 100 sh sleeper &", "setsid sh sleeper &", "setsid timeout 100 setsid sh sleeper &"] {
        let sleeper = sleeper_of(start, GET_KILLED);
        eventually(|| has_ended(&sleeper));
    }
    let sleeper = sleeper_of("(timeout 100 sh sleeper; true) >&- 2>&- &", EXIT);
    eventually(|| has_ended(&sleeper));
    assert_eq!(rustix::process::child_subreaper().unwrap(), None);
}

#[test]
fn the_command_line_also_ends_a_child_whose_parent_is_gone() {
    in_own_process(|| {
        act_as_the_command_line();
        for start in
            ["(setsid sh sleeper &)", "(env -i setsid sh sleeper >/dev/null 2>&1 &)", "timeout 100 sh sleeper &"]
        {
            for end in [GET_KILLED, EXIT] {
                let sleeper = sleeper_of(start, end);
                eventually(|| has_ended(&sleeper));
                // On a busy machine the killed may end too late to be reaped by the run.
                while has_children() {
                    rustix::process::wait(rustix::process::WaitOptions::empty()).unwrap();
                }
            }
        }
    });
}

#[test]
fn a_child_that_is_not_the_tools_is_left_alone() {
    in_own_process(|| {
        act_as_the_command_line();
        let mut other = Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
        let sleeper = sleeper_of("setsid sh sleeper &", GET_KILLED);
        eventually(|| has_ended(&sleeper));
        // Waiting closes its input, at which it ends by itself.
        assert!(other.wait().unwrap().success());
    });
}
