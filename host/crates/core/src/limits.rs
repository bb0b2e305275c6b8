//! The limits on outside input that users are told of. The table in `docs/reference.md` is generated from the doc comments.

use std::fmt;
use std::io::{self, Read};
use std::time::Duration;

/// A tool's time, unless its step has a `timeout`.
pub const TOOL_TIME: Duration = Duration::from_secs(10);
/// All tools together.
pub const ALL_TOOLS_TIME: Duration = Duration::from_secs(30);
/// A tool's output, or saved output.
pub const TOOL_OUTPUT: MiB = MiB(16);

/// A file that a step reads.
pub const STEP_FILE: MiB = MiB(1);
/// A step's files together.
pub const STEP_FILES_TOGETHER: MiB = MiB(16);
/// The number of a step's files.
pub const STEP_FILE_COUNT: usize = 16_384;

/// A plugin's file.
pub const PROBE_FILE: MiB = MiB(16);
/// Processor time to compile a plugin.
pub const COMPILING_TIME: Duration = Duration::from_secs(15);
// Compiling was asked for there, and no detection waits for it.
/// The same for `cache fill` and the fuzzer.
pub const PATIENT_COMPILING_TIME: Duration = Duration::from_secs(300);
/// Memory to compile a plugin.
pub const COMPILING_MEMORY: MiB = MiB(768);
/// A probe's answer.
pub const ANSWER: MiB = MiB(4);
/// GPUs in a probe's answer.
pub const ANSWER_GPUS: usize = 4096;
/// Features, temperatures or extra pairs in one list of that answer.
pub const ANSWER_LIST: usize = 4096;
/// Doubts in that answer. Its notes and warnings beyond this number are only counted.
pub const ANSWER_MESSAGES: usize = 64;
/// Fuel for a probe or a scanner, at about one unit for each instruction.
pub const BASE_FUEL: u64 = 100_000_000;
/// Further fuel for each byte of input.
pub const FUEL_PER_BYTE: u64 = 1000;
// A probe that was built with the SDK of 0.1 reads saved output once for each prefix that it suspects.
/// The same for saved output.
pub const FUEL_PER_SAVED_BYTE: u64 = 4000;

/// The most fuel for one scan.
pub const MOST_SCAN_FUEL: u64 = 10_000_000_000;
/// Fuel beyond that for all of an archive's members, for each byte of the archive.
pub const ARCHIVE_FUEL_PER_BYTE: u64 = 100;
// This is about what the system call costs.
/// Fuel that a scanner's read costs, plus one for each byte.
pub const FUEL_PER_READ: u64 = 2000;
/// A scanner's read.
pub const SCAN_READ: MiB = MiB(32);
/// A scanner's answer.
pub const SCAN_ANSWER: MiB = MiB(64);
/// Entries of GPU code in a file, with all archives in it.
pub const SCAN_ENTRIES: usize = 1_000_000;
/// Members, counted in the same way.
pub const SCAN_MEMBERS: usize = 1_000_000;
// Linux opens no longer path.
/// Bytes in a member's name, or in a link's target.
pub const MEMBER_NAME: usize = 4096;
/// Archives within archives.
pub const ARCHIVE_DEPTH: usize = 3;
// An rpm is a payload, a compressed stream and a cpio archive, one within the other.
/// Layers of packing around one archive.
pub const PACKING_DEPTH: usize = 4;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 128;
/// Folders in an archive.
pub const BASE_FOLDERS: u64 = 10_000;
/// Bytes of the archive for each further folder.
pub const BYTES_PER_FOLDER: u64 = 32;
/// Links in a path.
pub const LINKS_IN_A_PATH: usize = 40;
/// Layers of an image.
pub const IMAGE_LAYERS: usize = 256;
/// A decompressor's window.
pub const DECOMPRESSION_MEMORY: MiB = MiB(256);
// A stream states no size, so it is given up once it has grown by this, and by `INFLATION_RATIO` of what was read.
/// A compressed stream's output so far, before the allowance for each byte read.
pub const STREAM_HEAD_START: MiB = MiB(512);
/// A file's unpacked members together.
pub const BASE_INFLATION: MiB = MiB(64);
/// Further unpacked bytes for each packed byte.
pub const INFLATION_RATIO: u64 = 100;
/// The most that a file unpacks to, in GiB.
pub const MOST_INFLATION_GIB: u64 = 64;
// The time would otherwise grow with the square of a long chain of requirements.
/// Packages, the nearest first, whose libraries count as loaded before those of a package that imports them.
pub const IMPORTS_FOLLOWED: usize = 24;

/// A policy, catalog or case file.
pub const CONFIG_FILE: MiB = MiB(1);
/// A recording.
pub const RECORDING: MiB = MiB(64);
// Each costs a search of the whole recording.
/// Users, or hosts, whose names `capture` finds and must hide.
pub const NAMES_HIDDEN: usize = 64;

#[derive(Clone, Copy)]
pub struct MiB(pub usize);

impl MiB {
    pub const fn bytes(self) -> usize {
        self.0 << 20
    }

    pub fn check(self, size: usize) -> io::Result<()> {
        if size > self.bytes() {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {self}")));
        }
        Ok(())
    }

    /// Reads to the end, because the size that sysfs or a pipe states means nothing.
    pub fn read(self, source: impl Read) -> io::Result<Vec<u8>> {
        // A page takes any sysfs file in one call.
        let mut bytes = Vec::with_capacity(4096);
        source.take(self.bytes() as u64 + 1).read_to_end(&mut bytes)?;
        self.check(bytes.len()).map(|()| bytes)
    }
}

impl fmt::Display for MiB {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} MiB", self.0)
    }
}
