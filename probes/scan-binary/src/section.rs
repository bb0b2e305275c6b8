//! A section, whether of ELF, PE or COFF.

use whichgpu_scanner::{Failure, File};

const MOST_SECTIONS: usize = 250_000;
/// Longer than any name that matters here. C++ gives each function a section, under its mangled name.
const LONGEST_NAME: usize = 128;
const MOST_LIBRARIES: usize = 4096;

pub struct Section<'a> {
    pub name: String,
    pub content: File<'a>,
}

impl<'a> Section<'a> {
    pub fn new(name: String, file: File<'a>, offset: u64, size: u64) -> Result<Self, Failure> {
        // An empty one may lie anywhere.
        let content = file.part(if size == 0 { 0 } else { offset }, size, "the content");
        Ok(Self { content: content.map_err(|failure| failure.within(format_args!("the section {name}")))?, name })
    }
}

pub fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_NAME)]).into()
}

pub fn check_count(count: usize) -> Result<(), Failure> {
    if count > MOST_SECTIONS {
        return Err(Failure::unsupported(format!("its {count} sections are more than the limit of {MOST_SECTIONS}")));
    }
    Ok(())
}

pub fn check_libraries(needed: usize) -> Result<(), Failure> {
    if needed > MOST_LIBRARIES {
        return Err(Failure::unsupported(format!("it needs more libraries than the limit of {MOST_LIBRARIES}")));
    }
    Ok(())
}
