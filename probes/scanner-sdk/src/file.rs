//! The scanned file, and parts of it beyond which nothing can be read.

use std::io::{self, Read, Seek, SeekFrom};

use crate::Failure;
use crate::bindings::whichgpu::scanner::file as host;

/// No header or table is longer. Believing a size above it would exhaust the sandbox's memory.
const LONGEST_READ: u64 = 32 << 20;

/// A range of bytes, of which only what is asked for is fetched. Offsets count from its own start.
#[derive(Clone, Copy)]
pub struct File<'a> {
    /// None for the host's file.
    memory: Option<&'a [u8]>,
    start: u64,
    size: u64,
}

impl<'a> File<'a> {
    /// For what was decompressed, and for tests.
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { memory: Some(bytes), start: 0, size: bytes.len() as u64 }
    }

    #[doc(hidden)]
    pub fn from_host(size: u64) -> Self {
        Self { memory: None, start: 0, size }
    }

    pub fn size(self) -> u64 {
        self.size
    }

    /// `what` names the part in the failure, if it does not lie within this one.
    pub fn part(self, offset: u64, size: u64, what: &str) -> Result<Self, Failure> {
        if offset.checked_add(size).is_none_or(|end| end > self.size) {
            let message = format!("{what} needs {size} bytes at offset {offset}, but the end is at {}", self.size);
            return Err(Failure::damaged(message));
        }
        Ok(Self { start: self.start + offset, size, ..self })
    }

    /// What follows the first `count` bytes, which may be nothing.
    pub fn after(self, count: u64) -> Self {
        let count = count.min(self.size);
        Self { start: self.start + count, size: self.size - count, ..self }
    }

    /// The first `count` bytes, or all if there are fewer.
    pub fn head(self, count: usize) -> Vec<u8> {
        let count = self.size.min(count as u64);
        match self.memory {
            Some(bytes) => bytes[self.start as usize..][..count as usize].to_vec(),
            None => host::read(self.start, count as u32),
        }
    }

    /// Exactly `size` bytes.
    pub fn read(self, offset: u64, size: u64, what: &str) -> Result<Vec<u8>, Failure> {
        let part = self.part(offset, size, what)?;
        if size > LONGEST_READ {
            return Err(Failure::unsupported(format!("{what} is larger than the limit of {} MiB", LONGEST_READ >> 20)));
        }
        Ok(part.head(size as usize))
    }

    /// For libraries that take `Read` and `Seek`.
    pub fn reader(self) -> Reader<'a> {
        Reader { file: self, position: 0 }
    }
}

pub struct Reader<'a> {
    file: File<'a>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.after(self.position).head(buffer.len().min(LONGEST_READ as usize));
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(distance) => self.file.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_shows_nothing_beyond_its_end() {
        let part = File::of(b"0123456789").part(2, 4, "a part").unwrap();
        assert_eq!(
            (part.head(9), part.after(3).head(9), part.after(99).head(9)),
            (b"2345".into(), b"5".into(), vec![])
        );
        assert_eq!(part.read(1, 4, "a field").unwrap_err().kind, "damaged");
        assert!(part.part(u64::MAX, 2, "a part").is_err());
        let (mut reader, mut rest) = (part.reader(), String::new());
        reader.seek(SeekFrom::End(-2)).and_then(|_| reader.read_to_string(&mut rest)).unwrap();
        assert_eq!(rest, "45");
    }
}
