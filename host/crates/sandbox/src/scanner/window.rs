//! The bytes that a scanner is given.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

/// How much of a longer file `recognizes` is shown.
pub const HEAD_SIZE: usize = 4096;

/// A range of a file or of memory, beyond which nothing can be read. Reading moves its start.
#[derive(Clone)]
pub struct Window {
    bytes: Arc<Bytes>,
    start: u64,
    size: u64,
}

enum Bytes {
    File(Mutex<File>),
    Memory(Vec<u8>),
}

impl Window {
    pub fn of_file(file: File) -> io::Result<Self> {
        Ok(Self { start: 0, size: file.metadata()?.len(), bytes: Arc::new(Bytes::File(file.into())) })
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { start: 0, size: bytes.len() as u64, bytes: Arc::new(Bytes::Memory(bytes)) }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// As much of that range as there is.
    pub fn part(&self, offset: u64, size: u64) -> Self {
        let offset = offset.min(self.size);
        Self { bytes: self.bytes.clone(), start: self.start + offset, size: size.min(self.size - offset) }
    }

    pub fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut part = self.part(offset, length as u64);
        let mut bytes = vec![0; part.size as usize];
        part.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Window {
    /// A file that has shrunk is an error, and not an early end. Errors have the kind `Other`, unlike an inflater's.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.size.min(buffer.len() as u64);
        let buffer = &mut buffer[..count as usize];
        match &*self.bytes {
            Bytes::Memory(bytes) => buffer.copy_from_slice(&bytes[self.start as usize..][..buffer.len()]),
            Bytes::File(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.start)).map_err(io::Error::other)?;
                file.read_exact(buffer).map_err(io::Error::other)?;
            }
        }
        self.start += count;
        self.size -= count;
        Ok(buffer.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_shows_nothing_beyond_its_end() {
        let part = Window::of_bytes(b"0123456789".into()).part(2, 4);
        let read = |offset| part.read_at(offset, 9).unwrap();
        assert_eq!([read(0), read(3), read(4), read(u64::MAX)], [&b"2345"[..], b"5", b"", b""]);
    }
}
