//! Runs a tool in a process group of its own. Its pipes are watched with `poll`, so that no thread is needed.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};

use super::signals::Deferred;
use super::wait::{self, Pipes};
use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

pub fn run(command: &mut Command, watch: &mut Stopwatch) -> io::Result<Run> {
    let signals = Deferred::begin();
    #[cfg(target_os = "linux")]
    let orphans = super::orphans::Orphans::adopt();
    let mut child = command.process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    // Where a sandbox refuses it, detection is still worth more than the clean-up.
    #[cfg(target_os = "linux")]
    let _guard = super::kill_on_parent_exit::arm(group);
    // They stay open until the kill: a tool that died of a closed pipe would leave its children without a parent.
    let mut pipes = Polled([child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)]);
    let run = wait::until_done(&mut child, &mut pipes, watch, || signals.arrived());

    #[cfg(target_os = "linux")]
    super::descendants::kill(group, orphans.is_some() && super::orphans::has_children());
    // The group is already gone if the tool ended cleanly.
    let _ = kill_process_group(group, Signal::KILL);
    wait::after_kill(|| matches!(child.try_wait(), Ok(None)));
    run
}

/// A pipe is None after its end.
struct Polled([Option<OwnedFd>; 2]);

impl Pipes for Polled {
    fn are_closed(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    fn read(&mut self, output: &mut [Vec<u8>; 2], pause: Duration) -> io::Result<bool> {
        let mut polled = Vec::from_iter(self.0.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let ready_count = match poll(&mut polled, pause.try_into().ok().as_ref()) {
            Err(Errno::INTR) => return Ok(true),
            other => other?,
        };
        let mut events = Vec::from_iter(polled.iter().map(PollFd::revents)).into_iter();
        let mut buffer = [0; 16 << 10];
        for (slot, bytes) in self.0.iter_mut().zip(output) {
            let Some(pipe) = slot else { continue };
            if events.next() == Some(PollFlags::empty()) {
                continue;
            }
            match rustix::io::read(pipe, &mut buffer)? {
                0 => *slot = None,
                count => bytes.extend_from_slice(&buffer[..count]),
            }
        }
        Ok(ready_count > 0)
    }
}
