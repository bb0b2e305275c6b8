//! Runs a tool in a job object, which also holds its children. Each of its pipes is read by a thread.

use std::io::{self, Read};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::System::Diagnostics::Debug::{GetErrorMode, SEM_FAILCRITICALERRORS, SetErrorMode};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::suspended;
use super::wait::{self, Pipes};
use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

/// The index of a pipe, and what was read from it.
type Chunk = io::Result<(usize, Vec<u8>)>;

/// A tool that lacks a DLL shows a dialog and waits for a click, unless the error mode that it inherits forbids that.
/// The mode is the whole process's, so the library leaves it alone.
#[expect(unsafe_code)]
pub fn act_as_the_command_line() {
    // SAFETY: both calls take and give plain numbers.
    unsafe { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS) };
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
    let (sender, chunks) = mpsc::sync_channel(1);
    forward(child.stdout.take(), 0, sender.clone())?;
    forward(child.stderr.take(), 1, sender)?;
    wait::until_done(&mut child, &mut Forwarded { chunks, are_closed: false }, watch, || false)
}

/// Sends what the pipe gives, until it ends or nobody listens. The thread is never waited for, since a process that is
/// stuck in a driver keeps its pipes.
fn forward(pipe: Option<impl Read + Send + 'static>, index: usize, sender: SyncSender<Chunk>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; 16 << 10];
        loop {
            let chunk = match pipe.read(&mut buffer) {
                Ok(0) => return,
                Ok(count) => Ok((index, buffer[..count].to_vec())),
                Err(error) => Err(error),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    })?;
    Ok(())
}

struct Forwarded {
    chunks: Receiver<Chunk>,
    are_closed: bool,
}

impl Pipes for Forwarded {
    fn are_closed(&self) -> bool {
        self.are_closed
    }

    fn read(&mut self, output: &mut [Vec<u8>; 2], pause: Duration) -> io::Result<bool> {
        match self.chunks.recv_timeout(pause) {
            Ok(Ok((index, bytes))) => output[index].extend(bytes),
            Ok(Err(error)) => return Err(error),
            Err(RecvTimeoutError::Disconnected) => self.are_closed = true,
            Err(RecvTimeoutError::Timeout) => return Ok(false),
        }
        Ok(true)
    }
}
