//! Real processes. A test that changes this process's settings runs in a copy of the test program.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::process::Command;
use std::time::{Duration, Instant};

use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

/// Tells a copy which part it plays.
const ROLE: &str = "WHICHGPU_TEST_ROLE";
/// No passing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Runs only the calling test, whose name its thread has.
fn copy_of_this_test(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let thread = std::thread::current();
    command.args(["--exact", thread.name().unwrap(), "--nocapture", "--test-threads=2"]).env(ROLE, role);
    command
}

fn in_own_process(test: impl FnOnce()) {
    if role().is_some() {
        return test();
    }
    let output = copy_of_this_test("alone").output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(stdout.contains(" 1 passed"), "{stdout}{stderr}");
}

fn run(command: Command) -> Run {
    super::run(command, &mut Stopwatch::start(PATIENCE))
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it did not come about");
        std::thread::sleep(Duration::from_millis(5));
    }
}
