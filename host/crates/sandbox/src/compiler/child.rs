//! A copy of this process that does one piece of work under the kernel's limits on time and memory.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, getpid, getrlimit, kill_process, setrlimit, waitpid,
};
use whichgpu_core::limits;

/// After what it sends. A child that is killed leaves neither, and its exit status may not be ours to see.
const ENDS_CODE: &[u8] = b"\0whichgpu: this was the code";
const ENDS_ERROR: &[u8] = b"\0whichgpu: this was an error";
/// On the clock, as a multiple of the processor time.
const PATIENCE: u64 = 4;
const ONE_SECOND: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

pub struct Child {
    pid: Option<Pid>,
    pipe: PipeReader,
    time: Duration,
    /// Whether the caller's own limit on memory is lower than ours.
    is_cramped: bool,
}

impl Child {
    #[expect(unsafe_code)]
    pub fn start(work: impl FnOnce() -> Result<Vec<u8>>, time: Duration) -> io::Result<Self> {
        let (pipe, writer) = io::pipe()?;
        let most_memory = address_space() + limits::COMPILING_MEMORY.bytes() as u64;
        let is_cramped = getrlimit(Resource::As).current.is_some_and(|limit| limit < most_memory);
        let parent = getpid();
        // SAFETY: the child shares no memory with us and never returns. It allocates, which the C library keeps
        // sound across a fork. If it waits for a lock of a thread that it has not inherited, `result` kills it.
        unsafe {
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    drop(pipe);
                    if !end_with(parent) {
                        libc::_exit(0)
                    }
                    // The parent says what went wrong.
                    libc::close(libc::STDERR_FILENO);
                    let _ = catch_unwind(AssertUnwindSafe(|| serve(work, writer, time, most_memory)));
                    libc::_exit(0)
                }
                pid => Ok(Self { pid: Pid::from_raw(pid), pipe, time, is_cramped }),
            }
        }
    }

    pub fn result(mut self) -> Result<Vec<u8>> {
        let mut sent = Vec::new();
        if self.speaks_in_time() {
            self.pipe.read_to_end(&mut sent)?;
        } else if let Some(pid) = self.pid {
            kill_process(pid, Signal::KILL)?;
        }
        // Only so that it leaves no zombie.
        let _ = retry_on_intr(|| waitpid(self.pid, WaitOptions::empty()));
        if let Some(code) = sent.strip_suffix(ENDS_CODE) {
            return Ok(code.into());
        }
        if let Some(message) = sent.strip_suffix(ENDS_ERROR) {
            bail!("{}", String::from_utf8_lossy(message));
        }
        let memory = if self.is_cramped { "`ulimit -v`".into() } else { limits::COMPILING_MEMORY.to_string() };
        bail!("compiling it needs more than the limit of {} s or {memory}", self.time.as_secs())
    }

    /// It counts waits and not the clock, so that a suspension costs a second at most.
    fn speaks_in_time(&self) -> bool {
        let wait = || retry_on_intr(|| poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&ONE_SECOND)));
        (0..self.time.as_secs() * PATIENCE).any(|_| wait() != Ok(0))
    }
}

/// Has the kernel kill this process when `parent` ends, where it can. False if that has already happened.
fn end_with(parent: Pid) -> bool {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    // There is none for a parent outside our namespace of process ids.
    rustix::process::getppid().is_none_or(|own| own == parent)
}

fn serve(work: impl FnOnce() -> Result<Vec<u8>>, mut pipe: PipeWriter, time: Duration, memory: u64) -> io::Result<()> {
    for (resource, most) in [(Resource::Core, 0), (Resource::Cpu, time.as_secs()), (Resource::As, memory)] {
        let most = getrlimit(resource).current.map_or(most, |current| current.min(most));
        // macOS refuses a limit on memory, and the one on time still holds.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
    let (body, end) = match work() {
        Ok(code) => (code, ENDS_CODE),
        Err(error) => (format!("{error:#}").into(), ENDS_ERROR),
    };
    pipe.write_all(&body)?;
    pipe.write_all(end)
}

/// What a program that embeds us has already mapped counts against the limit too. It is 0 without `/proc`.
fn address_space() -> u64 {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages: u64 = sizes.split(' ').next().and_then(|pages| pages.parse().ok()).unwrap_or(0);
    pages * rustix::param::page_size() as u64
}
