//! Runs one tool to its end or to its limit, and leaves nothing of it behind.

#[cfg(target_os = "linux")]
mod descendants;
#[cfg(target_os = "linux")]
mod kill_on_parent_exit;
#[cfg(target_os = "linux")]
mod orphans;
#[cfg(unix)]
mod signals;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod supervise;
#[cfg(windows)]
mod suspended;
#[cfg(all(test, any(target_os = "linux", windows)))]
mod tests;
mod wait;

use std::process::{Command, Stdio};

use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

#[cfg(unix)]
pub use self::signals::act_as_the_command_line;
#[cfg(windows)]
pub use self::supervise::act_as_the_command_line;

pub fn run(mut command: Command, watch: &mut Stopwatch) -> Run {
    if watch.limit.is_zero() {
        return Run::hung(b"", b"", 0.0);
    }
    // A pipe that is closed at once, because a sandbox may have no null device.
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    supervise::run(&mut command, watch).unwrap_or_else(|error| Run::Failed(format!("could not be run: {error}")))
}
