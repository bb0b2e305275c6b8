//! Tells a single file's format by its first bytes.

use whichgpu_scanner::details::Details;
use whichgpu_scanner::{Failure, File};

use crate::fatbin::Role;
use crate::found::Found;
use crate::{
    bitcode, bundle, code_object, coff, compressed_bundle, cubin, elf, elf_linking, fatbin, host_code, kpack,
    offload_binary, pe_linking, ptx,
};

#[derive(Clone, Copy)]
pub enum Format {
    Elf,
    Pe,
    Coff,
    Fatbins,
    Bundles,
    OffloadBinaries,
    Ptx,
    Kpack,
    Bitcode,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            _ if head.starts_with(&object::elf::ELFMAG) => Self::Elf,
            _ if head.starts_with(fatbin::MAGIC) => Self::Fatbins,
            _ if head.starts_with(bundle::MAGIC) || compressed_bundle::recognizes(head) => Self::Bundles,
            _ if head.starts_with(offload_binary::MAGIC) => Self::OffloadBinaries,
            _ if kpack::recognizes(head) => Self::Kpack,
            _ if head.starts_with(bitcode::MAGIC) => Self::Bitcode,
            _ if coff::is_image(head) => Self::Pe,
            _ if coff::is_object(head) => Self::Coff,
            _ if ptx::recognizes(head) => Self::Ptx,
            _ => return None,
        })
    }

    pub fn read(self, file: File, found: &mut Found) -> Result<Details, Failure> {
        match self {
            Self::Elf => return read_elf(file, found),
            Self::Pe => return host_code::read(&coff::image_sections(file)?, pe_linking::binary(file)?, found),
            Self::Coff => return host_code::read(&coff::object_sections(file)?, None, found),
            Self::Bundles => return host_code::read_bundles(file, found).map(|()| Details::Module),
            Self::Kpack => return kpack::read_archive(file, found),
            Self::Fatbins => fatbin::read_all(file, Role::Alone, found)?,
            Self::OffloadBinaries => offload_binary::read_all(file, found)?,
            Self::Ptx => ptx::read(file, found)?,
            Self::Bitcode => bitcode::refuse_gpu_code(file)?,
        }
        Ok(Details::Plain)
    }
}

fn read_elf(file: File, found: &mut Found) -> Result<Details, Failure> {
    let elf = elf::parse(file)?;
    match elf.machine {
        object::elf::EM_CUDA => cubin::read(&elf, found).map(|()| Details::Plain),
        object::elf::EM_AMDGPU => {
            found.add_alone(code_object::target(&file.head(elf::HEADER_SIZE))?)?;
            Ok(Details::Module)
        }
        _ => host_code::read(&elf.sections, elf_linking::binary(file)?, found),
    }
}
