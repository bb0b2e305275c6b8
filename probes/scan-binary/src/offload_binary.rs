//! What clang's new offload driver leaves for the linker: an entry for each target, with its facts as strings.
//!
//! In version 1 each entry is a binary of its own. In version 2 one binary may hold all of a source file's entries.

use whichgpu_scanner::{Bundle, Entry, Failure, File, Numbers};

use crate::found::{self, Found};
use crate::{padding, triple};

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
const MOST_ENTRIES: u64 = 4096;
const MOST_STRINGS: u64 = 64;
const LONGEST_STRING: u64 = 128;

/// An entry's flag: it describes the others, and has no code.
const METADATA: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

pub fn read_all(row: File, found: &mut Found) -> Result<(), Failure> {
    // Binaries with one entry are taken for each other's alternatives, since nothing tells whose they are.
    let mut single_entries = Vec::new();
    padding::for_each_record(row, |rest| {
        let version = version(rest)?;
        let header = rest.read(0, HEADER_SIZE, "an offload binary's header")?;
        let binary = rest.part(0, header.u64_at(8)?, "an offload binary")?;
        let count = if version == Version::One { 1 } else { header.u64_at(24)? };
        let entries = entries(binary, version, header.u64_at(16)?, count)?;
        if count > 1 {
            found.add(Bundle::new(entries))?;
        } else {
            single_entries.extend(entries);
            found::check_count(single_entries.len())?;
        }
        Ok(binary.size())
    })?;
    found.add(Bundle::new(single_entries))
}

/// This is read apart from the rest of the header, which a later version may lay out in another way.
fn version(binary: File) -> Result<Version, Failure> {
    let start = binary.read(0, 8, "an offload binary's header")?;
    if !start.starts_with(MAGIC) {
        return Err(Failure::damaged("there are bytes that are no offload binary"));
    }
    match start.u32_at(4)? {
        1 => Ok(Version::One),
        2 => Ok(Version::Two),
        other => Err(Failure::unsupported(format!("an offload binary has version {other}; only 1 and 2 are known"))),
    }
}

fn entries(binary: File, version: Version, offset: u64, count: u64) -> Result<Vec<Entry>, Failure> {
    if count == 0 {
        return Err(Failure::damaged("an offload binary has no entry"));
    }
    if count > MOST_ENTRIES {
        return Err(Failure::damaged(format!("an offload binary claims {count} entries; the limit is {MOST_ENTRIES}")));
    }
    let table = binary.read(offset, count * ENTRY_SIZE, "an offload binary's table of entries")?;
    let mut entries = Vec::new();
    for fields in table.chunks(ENTRY_SIZE as usize) {
        if version == Version::Two && fields.u32_at(4)? & METADATA != 0 {
            continue;
        }
        entries.extend(target(binary, version, fields)?.map(Entry::new));
    }
    Ok(entries)
}

fn target(binary: File, version: Version, entry: &[u8]) -> Result<Option<String>, Failure> {
    let count = entry.u64_at(16)?;
    if count > MOST_STRINGS {
        let message = format!("an offload binary's entry has {count} strings; the limit is {MOST_STRINGS}");
        return Err(Failure::unsupported(message));
    }
    // A record has the offsets of a key and of its value. Version 2 adds the value's length.
    let record_size = if version == Version::One { 16 } else { 24 };
    let records = binary.read(entry.u64_at(8)?, count * record_size, "a table of strings")?;
    let (mut arch, mut triple) = (String::new(), String::new());
    for record in records.chunks(record_size as usize) {
        let length = if version == Version::One { LONGEST_STRING } else { record.u64_at(16)? };
        match string(binary, record.u64_at(0)?, LONGEST_STRING)?.as_str() {
            "arch" => arch = string(binary, record.u64_at(8)?, length)?,
            "triple" => triple = string(binary, record.u64_at(8)?, length)?,
            _ => {}
        }
    }
    if triple.is_empty() {
        return Err(Failure::damaged("an offload binary names no triple"));
    }
    let code = binary.part(entry.u64_at(24)?, entry.u64_at(32)?, "an entry's code").ok();
    triple::target_of_strings(&triple, &arch, code)
}

/// It ends at a zero byte, or after `length` bytes.
fn string(binary: File, offset: u64, length: u64) -> Result<String, Failure> {
    if offset > binary.size() {
        return Err(Failure::damaged("an offload binary has a string past its end"));
    }
    let bytes = binary.after(offset).head(length.min(LONGEST_STRING) as usize);
    Ok(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned())
}
