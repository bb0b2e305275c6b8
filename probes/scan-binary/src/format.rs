//! Tells a single file's format by its first bytes.

use whichgpu_scanner::{Failure, File};

use crate::fatbin::Role;
use crate::found::Found;
use crate::{
    bitcode, bundle, code_object, coff, compressed_bundle, cubin, elf, fatbin, host_code, offload_binary, ptx,
};

const KPACK_MAGIC: &[u8] = b"KPAK\x01\0\0\0";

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
            _ if head.starts_with(KPACK_MAGIC) => Self::Kpack,
            _ if head.starts_with(bitcode::MAGIC) => Self::Bitcode,
            _ if coff::is_image(head) => Self::Pe,
            _ if coff::is_object(head) => Self::Coff,
            _ if ptx::recognizes(head) => Self::Ptx,
            _ => return None,
        })
    }

    /// Whether it is AMD's code without a host's code around it.
    pub fn is_hip_module(self, head: &[u8]) -> bool {
        match self {
            Self::Bundles => true,
            Self::Elf => code_object::recognizes(head),
            _ => false,
        }
    }

    pub fn read(self, file: File, found: &mut Found) -> Result<(), Failure> {
        match self {
            Self::Elf => {
                let elf = elf::parse(file)?;
                match elf.machine {
                    object::elf::EM_CUDA => cubin::read(&elf, found),
                    object::elf::EM_AMDGPU => found.add_alone(code_object::target(&file.head(elf::HEADER_SIZE))?),
                    _ => host_code::read(&elf.sections, || elf::needed_libraries(file), found),
                }
            }
            Self::Pe => host_code::read(&coff::image_sections(file)?, || coff::imported_libraries(file), found),
            Self::Coff => host_code::read(&coff::object_sections(file)?, || None, found),
            Self::Fatbins => fatbin::read_all(file, Role::Alone, found),
            Self::Bundles => host_code::read_bundles(file, found),
            Self::OffloadBinaries => offload_binary::read_all(file, found),
            Self::Ptx => ptx::read(file, found),
            Self::Bitcode => bitcode::refuse_gpu_code(file),
            Self::Kpack => Err(Failure::unsupported("it is a kpack archive, whose targets whichgpu cannot read")),
        }
    }
}
