//! Gathers a started tool's output until it ends or passes a limit. Only the reading of pipes differs by system.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use whichgpu_core::limits;

use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
/// How soon an exit is noticed while a child of the tool holds its pipes open.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How long the pipes may stay open after the exit: long enough for a wrapper's `tee`, and no daemon is waited for.
const LINGER: Duration = Duration::from_millis(500);

/// A tool's standard output and standard error, in that order.
pub trait Pipes {
    fn are_closed(&self) -> bool;
    /// Waits up to `pause` for more output, and says whether anything happened.
    fn read(&mut self, output: &mut [Vec<u8>; 2], pause: Duration) -> io::Result<bool>;
}

pub fn until_done(
    child: &mut Child,
    pipes: &mut impl Pipes,
    watch: &mut Stopwatch,
    is_interrupted: impl Fn() -> bool,
) -> io::Result<Run> {
    drop(child.stdin.take());
    let mut output = [Vec::new(), Vec::new()];
    let mut pause = SHORTEST_PAUSE;
    let (mut exit, mut exited_at) = (None, Duration::ZERO);
    loop {
        if exit.is_none() {
            (exit, exited_at) = (exit_status(child)?, watch.spent());
        }
        let is_closed = pipes.are_closed();
        let progressed = !is_closed && pipes.read(&mut output, pause)?;
        let [stdout, stderr] = &output;
        if stdout.len() + stderr.len() > limits::TOOL_OUTPUT.bytes() {
            return Ok(Run::too_much_output());
        }
        let must_end = watch.has_run_out() || is_interrupted();
        match exit {
            Some(status) if is_closed || must_end || (!progressed && watch.spent() >= exited_at + LINGER) => {
                return Ok(Run::finished(stdout, stderr, status.code()));
            }
            None if must_end => return Ok(Run::hung(stdout, stderr, watch.limit.as_secs_f64())),
            None if is_closed => std::thread::sleep(pause),
            _ => {}
        }
        pause = if progressed { SHORTEST_PAUSE } else { (pause + pause / 2).min(LONGEST_PAUSE) };
    }
}

/// Waits while a killed process is still there, but not for long: one that is stuck in a driver outlives even SIGKILL.
#[cfg(unix)]
pub fn after_kill(mut is_running: impl FnMut() -> bool) {
    let killed = std::time::Instant::now();
    while is_running() && killed.elapsed() < 5 * LONGEST_PAUSE {
        std::thread::sleep(10 * SHORTEST_PAUSE);
    }
}

fn exit_status(child: &mut Child) -> io::Result<Option<ExitStatus>> {
    match child.try_wait() {
        // A program that embeds us may ignore SIGCHLD or reap every child. The status is lost, and the output decides.
        #[cfg(unix)]
        Err(error) if error.raw_os_error() == Some(libc::ECHILD) => Ok(Some(ExitStatus::default())),
        other => other,
    }
}
