//! The fields of a header.

use crate::Failure;

/// Little-endian numbers at an offset.
pub trait Numbers {
    fn array_at<const SIZE: usize>(&self, offset: usize) -> Result<[u8; SIZE], Failure>;

    fn u16_at(&self, offset: usize) -> Result<u16, Failure> {
        self.array_at(offset).map(u16::from_le_bytes)
    }

    fn u32_at(&self, offset: usize) -> Result<u32, Failure> {
        self.array_at(offset).map(u32::from_le_bytes)
    }

    fn u64_at(&self, offset: usize) -> Result<u64, Failure> {
        self.array_at(offset).map(u64::from_le_bytes)
    }
}

impl Numbers for [u8] {
    fn array_at<const SIZE: usize>(&self, offset: usize) -> Result<[u8; SIZE], Failure> {
        match self.get(offset..).unwrap_or_default().first_chunk() {
            Some(field) => Ok(*field),
            None => Err(Failure::damaged("a header ends before its last field")),
        }
    }
}
