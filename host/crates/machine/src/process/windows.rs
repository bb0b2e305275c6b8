//! A job object for the tool and its children, and a thread for each pipe.

use std::io::{self, Read};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use whichgpu_core::limits;
use win32job::{ExtendedLimitInfo, Job};

use crate::invocation::Run;
use crate::stopwatch::Stopwatch;

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const LINGER: Duration = Duration::from_millis(500);

pub fn run(command: &mut Command, watch: &mut Stopwatch) -> io::Result<Run> {
    // Closing the job, or our own end, kills everything in it: a wheel's launcher starts a child.
    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    let mut child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
    if let Err(error) = job.assign_process(child.as_raw_handle() as isize) {
        child.kill()?;
        return Err(error.into());
    }
    drop(child.stdin.take());
    let readers = [reader(child.stdout.take())?, reader(child.stderr.take())?];
    let exit = loop {
        match child.try_wait()? {
            None if !watch.has_run_out() => thread::sleep(Duration::from_millis(2)),
            exit => break exit,
        }
    };
    drop(job);
    // A process that is stuck in a driver keeps its pipes.
    let mut linger = Stopwatch::start(LINGER);
    while exit.is_none() && !readers.iter().all(JoinHandle::is_finished) {
        if linger.has_run_out() {
            return Ok(Run::TimedOut(watch.limit.as_secs_f64()));
        }
        thread::sleep(Duration::from_millis(2));
    }
    match readers.map(|reader| reader.join().unwrap_or_else(|_| Err(io::Error::other("a reader failed")))) {
        [Ok(stdout), Ok(stderr)] => Ok(match exit {
            Some(exit) => Run::finished(&stdout, &stderr, exit.code()),
            None => Run::hung(&stdout, &stderr, watch.limit.as_secs_f64()),
        }),
        [Err(error), _] | [_, Err(error)] if error.kind() == io::ErrorKind::FileTooLarge => Ok(Run::too_much_output()),
        [Err(error), _] | [_, Err(error)] => Err(error),
    }
}

fn reader(pipe: Option<impl Read + Send + 'static>) -> io::Result<JoinHandle<io::Result<Vec<u8>>>> {
    thread::Builder::new().spawn(move || pipe.map_or(Ok(Vec::new()), |pipe| limits::TOOL_OUTPUT.read(pipe)))
}
