//! A job object for the tool and its children, and a thread for each pipe.

use std::io::{self, Read};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use whichgpu_core::limits;
use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::suspended;
use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

const PAUSE: Duration = Duration::from_millis(2);
/// How long the pipes may stay open after the exit: long enough for a wrapper's `tee`, and no daemon is waited for.
const LINGER: Duration = Duration::from_millis(500);

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Failed(io::Error),
}

pub fn run(command: &mut Command, watch: &mut Stopwatch) -> io::Result<Run> {
    // Closing the job, or our own end, kills everything in it: a wheel's launcher starts a child.
    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    // Suspended, so that it can start nothing before it is in the job.
    let mut child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).spawn()?;
    if let Err(error) = job.assign_process(child.as_raw_handle() as isize) {
        child.kill()?;
        return Err(error.into());
    }
    suspended::resume(&child)?;
    collect(&mut child, watch)
}

/// The threads are never waited for, since a process that is stuck in a driver keeps its pipes.
fn collect(child: &mut Child, watch: &mut Stopwatch) -> io::Result<Run> {
    drop(child.stdin.take());
    let (sender, chunks) = mpsc::sync_channel(1);
    forward(child.stdout.take(), Chunk::Stdout, sender.clone())?;
    forward(child.stderr.take(), Chunk::Stderr, sender)?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    // With the time on the watch when it was seen.
    let mut exit: Option<(ExitStatus, Duration)> = None;
    loop {
        if exit.is_none() {
            exit = child.try_wait()?.map(|status| (status, watch.spent()));
        }
        let (mut is_closed, mut is_silent) = (false, false);
        match chunks.recv_timeout(PAUSE) {
            Ok(Chunk::Stdout(bytes)) => stdout.extend(bytes),
            Ok(Chunk::Stderr(bytes)) => stderr.extend(bytes),
            Ok(Chunk::Failed(error)) => return Err(error),
            Err(RecvTimeoutError::Timeout) => is_silent = true,
            Err(RecvTimeoutError::Disconnected) => is_closed = true,
        }
        if stdout.len() + stderr.len() > limits::TOOL_OUTPUT.bytes() {
            return Ok(Run::too_much_output());
        }
        let must_end = watch.has_run_out();
        match exit {
            Some((status, at)) if is_closed || must_end || (is_silent && watch.spent() >= at + LINGER) => {
                return Ok(Run::finished(&stdout, &stderr, status.code()));
            }
            None if must_end => return Ok(Run::hung(&stdout, &stderr, watch.limit.as_secs_f64())),
            None if is_closed => thread::sleep(PAUSE),
            _ => {}
        }
    }
}

/// Sends what the pipe gives, until it ends or nobody listens.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Chunk,
    sender: SyncSender<Chunk>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; 16 << 10];
        loop {
            let chunk = match pipe.read(&mut buffer) {
                Ok(0) => return,
                Ok(count) => wrap(buffer[..count].to_vec()),
                Err(error) => Chunk::Failed(error),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    })?;
    Ok(())
}
