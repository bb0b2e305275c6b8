//! GPU code in the files that compilers and linkers write. Only headers are read.

mod archive;
mod bitcode;
mod bundle;
mod code_object;
mod coff;
mod compressed_bundle;
mod cubin;
mod elf;
mod fatbin;
mod format;
mod found;
mod host_code;
mod offload_binary;
mod padding;
mod ptx;
mod section;
mod toolkit;
mod triple;
mod zstd;

use whichgpu_scanner::{Contents, Failure, File, HEAD_SIZE, MODULE};

use crate::format::Format;
use crate::found::Found;

whichgpu_scanner::export!(recognizes, scan);

pub fn recognizes(head: &[u8]) -> bool {
    archive::recognizes(head) || Format::of(head).is_some()
}

pub fn scan(file: File) -> Result<Contents, Failure> {
    let (head, mut found) = (file.head(HEAD_SIZE), Found::default());
    if archive::recognizes(&head) {
        archive::read(file, &mut found)?;
    } else {
        let format = Format::of(&head).ok_or_else(Failure::unrecognized)?;
        format.read(file, &mut found)?;
        if format.is_hip_module(&head) {
            found.toolkits.insert(MODULE.into());
        }
    }
    Ok(found.into_contents())
}
