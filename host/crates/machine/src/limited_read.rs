//! Reads files in a thread that can be given up, since a driver's file blocks for as long as the driver is stuck.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::stopwatch::Stopwatch;

/// Short enough for the stopwatch to tell a wait from a suspension.
const PAUSE: Duration = Duration::from_millis(100);
const STACK_BYTES: usize = 256 << 10;

type Contents = io::Result<Vec<u8>>;

/// The result of `read` for each of `paths`. If they take longer than `limit` together, each is an error.
pub fn read_all(
    paths: &[String],
    limit: Duration,
    read: impl Fn(&str) -> Contents + Send + Sync + 'static,
) -> Vec<Contents> {
    let owned_paths = paths.to_vec();
    let work = Arc::new(move || Vec::from_iter(owned_paths.iter().map(String::as_str).map(&read)));
    let (sender, receiver) = mpsc::channel();
    let shared = work.clone();
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(shared())).is_err() {
        // Where a sandbox refuses threads, detection is still worth more than the limit.
        return work();
    }
    let mut watch = Stopwatch::start(limit);
    loop {
        match receiver.recv_timeout(PAUSE.min(limit)) {
            Ok(contents) => return contents,
            Err(RecvTimeoutError::Timeout) if !watch.has_run_out() => {}
            Err(_) => break,
        }
    }
    let message = format!("the driver did not answer within the limit of {} s", limit.as_secs_f64());
    paths.iter().map(|_| Err(io::Error::new(io::ErrorKind::TimedOut, message.clone()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_that_never_ends_fails_every_file() {
        let read = |path: &str| {
            if path == "stuck" {
                thread::sleep(Duration::MAX);
            }
            Ok(path.into())
        };
        let sound = read_all(&["a".into(), "b".into()], Duration::MAX, read);
        assert_eq!(Vec::from_iter(sound.into_iter().map(Result::unwrap)), [b"a", b"b"]);
        let stuck = read_all(&["a".into(), "stuck".into()], Duration::from_millis(1), read);
        let kinds = Vec::from_iter(stuck.into_iter().map(|file| file.unwrap_err().kind()));
        assert_eq!(kinds, [io::ErrorKind::TimedOut; 2]);
    }
}
