//! `CCOB`: a header, then one stream that holds a plain bundle. Only its table is decoded.

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use whichgpu_scanner::{Entry, Failure, File, Numbers};

use crate::bundle::Table;
use crate::zstd;

const MAGIC: &[u8] = b"CCOB";
const ZLIB: u16 = 0;
const ZSTD: u16 = 1;
/// Less than any code object.
const MOST_PADDING: u64 = 512;
/// Of a zlib stream, this much is inflated at a time, and is kept from its start.
const PIECE: usize = 64 << 10;

/// The version's high byte tells it from text.
pub fn recognizes(head: &[u8]) -> bool {
    head.starts_with(MAGIC) && head.get(5).is_none_or(|&byte| byte == 0)
}

/// The entries of the bundle at the start of `file`, and its size.
pub fn read(file: File) -> Result<(Vec<Entry>, u64), Failure> {
    let header = file.head(32);
    let version = header.u16_at(4)?;
    let (header_size, total_size, plain_size) = match version {
        1 => (20, None, header.u32_at(8)?.into()),
        2 => (24, Some(header.u32_at(8)?.into()), header.u32_at(12)?.into()),
        3 => (32, Some(header.u64_at(8)?), header.u64_at(16)?),
        other => {
            return Err(Failure::unsupported(format!("a compressed bundle has version {other}, which is not known")));
        }
    };
    let stream = file.part(0, total_size.unwrap_or(file.size()), "a compressed bundle")?.after(header_size);
    let (start, stream_size) = match header.u16_at(6)? {
        ZSTD => start_of_zstd(stream)?,
        ZLIB => start_of_zlib(stream, total_size.is_some())?,
        other => {
            return Err(Failure::unsupported(format!("a bundle is compressed by method {other}, which is not known")));
        }
    };
    let table = Table::parse(File::of(&start))?;
    // A table that ends early has lost entries, and a size that is too large would hide the next bundle.
    let fits = table.size <= plain_size && plain_size - table.size < MOST_PADDING;
    if !fits || total_size.is_some_and(|total| total != header_size + stream_size) {
        return Err(Failure::damaged("a compressed bundle does not have the size that it states"));
    }
    let mut entries = table.entries(File::of(&start))?;
    for entry in &mut entries {
        entry.compressed = true;
        // Some runtimes read the first two versions and not this one.
        entry.ptx_version = if version >= 3 { Some(version.to_string()) } else { None };
    }
    Ok((entries, header_size + stream_size))
}

fn start_of_zstd(stream: File) -> Result<(Vec<u8>, u64), Failure> {
    let frame = zstd::Frame::parse(stream)?;
    let mut start = frame.decode_first_blocks(1)?;
    // An encoder may end a block anywhere, even within the table.
    if Table::parse(File::of(&start)).is_err() {
        start = frame.decode_first_blocks(zstd::MOST_BLOCKS)?;
    }
    Ok((start, frame.size))
}

/// Only inflating all of it finds its end, which is not done where the header states the size.
fn start_of_zlib(stream: File, is_sized: bool) -> Result<(Vec<u8>, u64), Failure> {
    let mut state = InflateState::new_boxed(DataFormat::Zlib);
    let (mut start, mut piece, mut consumed) = (Vec::new(), vec![0; PIECE], 0);
    loop {
        let step = inflate(&mut state, &stream.after(consumed).head(PIECE / 16), &mut piece, MZFlush::None);
        consumed += step.bytes_consumed as u64;
        if start.len() < PIECE {
            start.extend(&piece[..step.bytes_written]);
        }
        match step.status {
            Ok(MZStatus::StreamEnd) => return Ok((start, consumed)),
            Ok(_) if is_sized && start.len() >= PIECE => return Ok((start, stream.size())),
            Ok(_) if step.bytes_consumed + step.bytes_written > 0 => {}
            _ => return Err(Failure::damaged("a zlib stream does not inflate")),
        }
    }
}
