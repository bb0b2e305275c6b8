//! Has the kernel kill a tool's process group when this process ends, even by SIGKILL.
//!
//! Closing one end of a pipe signals the owner of the other end. `PR_SET_PDEATHSIG` would reach only the
//! tool itself and not a wrapper's children, and would need a `fork` of the whole calling program.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use rustix::process::Pid;

/// Linux's on every architecture; the `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// It holds for as long as the caller keeps the two ends of the pipe.
#[expect(unsafe_code)]
pub fn arm(group: Pid) -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    let settings = [(libc::F_SETOWN, -group.as_raw_pid()), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)];
    // Either end may be the first to close.
    for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
        for (command, value) in settings {
            // SAFETY: the descriptor is ours, and each command takes a plain number.
            if unsafe { libc::fcntl(end, command, value) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
    }
    Ok((reader, writer))
}
