//! One process group for the tool, watched with `poll`, so that no thread is needed.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};
use whichgpu_core::limits;

use super::signals::Deferred;
use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

/// How soon an exit is noticed while a child of the tool holds its pipes open.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
/// How long the pipes may stay open after the exit: long enough for a wrapper's `tee`, and no daemon is waited for.
const LINGER: Duration = Duration::from_millis(500);

struct Stream {
    /// None after its end.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

pub fn run(command: &mut Command, watch: &mut Stopwatch) -> io::Result<Run> {
    let signals = Deferred::begin();
    #[cfg(target_os = "linux")]
    let orphans = super::orphans::Orphans::adopt();
    let mut child = command.process_group(0).spawn()?;
    // Where a sandbox refuses it, detection is still worth more than the clean-up.
    #[cfg(target_os = "linux")]
    let _guard = super::kill_on_parent_exit::KillOnParentExit::group(Pid::from_child(&child));
    drop(child.stdin.take());
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    // They stay open until the kill: a tool that died of a closed pipe would leave its children without a parent.
    let mut streams = pipes.map(|pipe| Stream { pipe: pipe.map(File::from), bytes: Vec::new() });
    let run = collect(&mut child, &mut streams, watch, &signals);
    #[cfg(target_os = "linux")]
    super::descendants::kill(Pid::from_child(&child), orphans.is_some() && super::orphans::has_children());
    // The group is already gone if the tool ended cleanly.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    // A process stuck in a driver outlives even that signal, so do not wait for long.
    let killed = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && killed.elapsed() < LONGEST_PAUSE * 5 {
        std::thread::sleep(SHORTEST_PAUSE * 10);
    }
    run
}

fn collect(child: &mut Child, streams: &mut [Stream; 2], watch: &mut Stopwatch, signals: &Deferred) -> io::Result<Run> {
    let mut pause = SHORTEST_PAUSE;
    // With the time on the watch when it was seen.
    let mut exit: Option<(ExitStatus, Duration)> = None;
    loop {
        if exit.is_none() {
            exit = exit_of(child)?.map(|status| (status, watch.spent()));
        }
        let is_closed = streams.iter().all(|stream| stream.pipe.is_none());
        let progressed = !(is_closed && exit.is_some()) && read_some(streams, pause)?;
        let [stdout, stderr] = &*streams;
        if stdout.bytes.len() + stderr.bytes.len() > limits::TOOL_OUTPUT.bytes() {
            return Ok(Run::too_much_output());
        }
        let must_end = watch.has_run_out() || signals.arrived();
        match exit {
            Some((status, at)) if is_closed || must_end || (!progressed && watch.spent() >= at + LINGER) => {
                return Ok(Run::finished(&stdout.bytes, &stderr.bytes, status.code()));
            }
            None if must_end => return Ok(Run::hung(&stdout.bytes, &stderr.bytes, watch.limit.as_secs_f64())),
            _ => pause = if progressed { SHORTEST_PAUSE } else { (pause + pause / 2).min(LONGEST_PAUSE) },
        }
    }
}

/// A program that embeds us may ignore SIGCHLD or reap every child. The status is then lost, and the output decides.
fn exit_of(child: &mut Child) -> io::Result<Option<ExitStatus>> {
    match child.try_wait() {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => Ok(Some(ExitStatus::default())),
        other => other,
    }
}

/// Waits up to `pause`, and says whether anything happened.
fn read_some(streams: &mut [Stream; 2], pause: Duration) -> io::Result<bool> {
    let mut polled: Vec<PollFd> =
        streams.iter().flat_map(|stream| &stream.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    match poll(&mut polled, pause.try_into().ok().as_ref()) {
        Err(Errno::INTR) => return Ok(true),
        other => other?,
    };
    let ready: Vec<bool> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let mut buffer = [0; 16 << 10];
    for (stream, _) in
        streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(&ready).filter(|(_, ready)| **ready)
    {
        match stream.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
            0 => stream.pipe = None,
            count => stream.bytes.extend_from_slice(&buffer[..count]),
        }
    }
    Ok(ready.contains(&true))
}
