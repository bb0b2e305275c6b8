//! The standard streams, which Node.js or ssh may have left non-blocking. The flag is shared with them, so it stays.

use std::io::{self, Read, Write};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(1);

/// Waits for a pipe as if it were blocking.
pub struct Blocking<Stream>(pub Stream);

fn when_ready<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(PAUSE),
            result => return result,
        }
    }
}

impl<Stream: Read> Read for Blocking<Stream> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        when_ready(|| self.0.read(buffer))
    }
}

impl<Stream: Write> Write for Blocking<Stream> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        when_ready(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        when_ready(|| self.0.flush())
    }
}
