//! An archive's member: inflated, and held to the size and the checksum that the archive states.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use whichgpu_core::limits::MiB;
use whichgpu_core::{Error, ErrorKind};
use whichgpu_sandbox::scanner::{HEAD_SIZE, Member, Window};

const PIECE_SIZE: usize = 256 << 10;
/// A deflate stream cannot be sought in, so a larger member goes to a temporary file.
const LARGEST_IN_MEMORY: MiB = MiB(32);

/// Of its content.
pub fn size(member: &Member) -> u64 {
    member.inflated_size.unwrap_or(member.size)
}

pub fn head(archive: &Window, member: &Member) -> Result<Vec<u8>, Error> {
    let mut head = vec![0; HEAD_SIZE];
    let count = Content::new(archive, member, HEAD_SIZE).fill(&mut head)?;
    head.truncate(count);
    Ok(head)
}

/// For one that no scanner wants: damage to its first bytes may be the reason.
pub fn verify(archive: &Window, member: &Member, advance: &mut dyn FnMut(usize)) -> Result<(), Error> {
    for_each_piece(archive, member, advance, |_| Ok(()))
}

pub fn extract(archive: &Window, member: &Member, advance: &mut dyn FnMut(usize)) -> Result<Window, Error> {
    if member.inflated_size.is_none() {
        verify(archive, member, advance)?;
        return Ok(archive.part(member.offset, member.size));
    }
    if size(member) <= LARGEST_IN_MEMORY.bytes() as u64 {
        let mut bytes = Vec::with_capacity(size(member) as usize);
        for_each_piece(archive, member, advance, |piece| bytes.write_all(piece).map_err(unreadable))?;
        return Ok(Window::of_bytes(bytes));
    }
    whichgpu_config::files::check_may_write(size(member)).map_err(no_room)?;
    let mut file: File = tempfile::tempfile().map_err(no_room)?;
    for_each_piece(archive, member, advance, |piece| file.write_all(piece).map_err(no_room))?;
    Window::of_file(file).map_err(no_room)
}

fn for_each_piece(
    archive: &Window,
    member: &Member,
    advance: &mut dyn FnMut(usize),
    mut take: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let stated = size(member);
    // One byte more than is stated shows a size that lies.
    let mut piece = vec![0; stated.saturating_add(1).min(PIECE_SIZE as u64) as usize];
    let mut content = Content::new(archive, member, piece.len());
    let (mut checksum, mut done) = (crc32fast::Hasher::new(), 0);
    while let count @ 1.. = content.fill(&mut piece)? {
        done += count as u64;
        if done > stated {
            return Err(damaged(format!("it inflates to more than the {stated} bytes that the archive states")));
        }
        checksum.update(&piece[..count]);
        take(&piece[..count])?;
        advance(count);
    }
    if done < stated {
        return Err(damaged(format!("it inflates to {done} bytes, and the archive states {stated}")));
    }
    if member.crc32.is_some_and(|stated| stated != checksum.finalize()) {
        return Err(damaged("it does not have the checksum that the archive states".into()));
    }
    Ok(())
}

struct Content {
    stored: BufReader<Window>,
    /// None if it is stored as it is.
    inflater: Option<Box<InflateState>>,
    has_ended: bool,
}

impl Content {
    fn new(archive: &Window, member: &Member, buffer_size: usize) -> Self {
        Self {
            stored: BufReader::with_capacity(buffer_size.max(HEAD_SIZE), archive.part(member.offset, member.size)),
            inflater: member.inflated_size.map(|_| InflateState::new_boxed(DataFormat::Raw)),
            // Some writers give an empty member no stream at all.
            has_ended: member.size == 0,
        }
    }

    /// Returns how much of `output` it filled, which is all of it until the end.
    fn fill(&mut self, output: &mut [u8]) -> Result<usize, Error> {
        let mut filled = 0;
        while filled < output.len() && !self.has_ended {
            let (input, room) = (self.stored.fill_buf().map_err(unreadable)?, &mut output[filled..]);
            let (consumed, written) = match &mut self.inflater {
                None => {
                    let count = input.len().min(room.len());
                    room[..count].copy_from_slice(&input[..count]);
                    self.has_ended = count == 0;
                    (count, count)
                }
                Some(inflater) => {
                    let step = inflate(inflater, input, room, MZFlush::None);
                    match step.status {
                        Ok(MZStatus::StreamEnd) => self.has_ended = true,
                        Ok(_) if step.bytes_consumed + step.bytes_written > 0 => {}
                        _ => return Err(damaged("its deflate stream is cut or damaged".into())),
                    }
                    (step.bytes_consumed, step.bytes_written)
                }
            };
            self.stored.consume(consumed);
            filled += written;
        }
        Ok(filled)
    }
}

fn damaged(message: String) -> Error {
    Error::of_kind(ErrorKind::RefusedFile, message)
}

pub fn unreadable(error: io::Error) -> Error {
    Error::of_kind(ErrorKind::UnreadableFile, error.to_string())
}

fn no_room(error: io::Error) -> Error {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    let message =
        format!("it cannot be inflated into a temporary file: {error}\nhint: set {variable} to a folder with room");
    Error::of_kind(ErrorKind::UnreadableFile, message)
}
