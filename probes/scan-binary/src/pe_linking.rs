//! What Windows's loader reads of a DLL or a program. GPU runtimes exist only for 64 bits.
//!
//! Single addresses are followed, since the section that holds them may be most of the file.

use std::collections::BTreeSet;

use object::LittleEndian;
use object::pe::{self, ImageDosHeader, ImageImportDescriptor, ImageNtHeaders64, ImageThunkData64};
use object::read::coff::SectionTable;
use object::read::pe::{DataDirectories, ExportTable, ImageNtHeaders, ImageThunkData};
use object::read::{ReadCache, ReadRef};
use whichgpu_scanner::details::{Binary, Symbol};
use whichgpu_scanner::{Failure, File, Reader};

use crate::section::check_libraries;

const MOST_SYMBOLS: usize = 200_000;
/// A symbol's name follows a hint of this size.
const HINT_SIZE: u32 = 2;

struct Image<'a, 'file> {
    file: File<'file>,
    data: &'a ReadCache<Reader<'file>>,
    machine: u16,
    directories: DataDirectories<'a>,
    sections: SectionTable<'a>,
}

/// None for an image of 32 bits. Libraries that are loaded on first use are not among those that it needs.
pub fn binary(file: File) -> Result<Option<Binary>, Failure> {
    let data = &ReadCache::new(file.reader());
    let Ok(image) = Image::parse(file, data) else { return Ok(None) };
    let processor = match image.machine {
        pe::IMAGE_FILE_MACHINE_AMD64 => "x86_64".into(),
        pe::IMAGE_FILE_MACHINE_ARM64 => "aarch64".into(),
        other => format!("machine-{other}"),
    };
    let needed = image.imported_libraries()?.into_iter().map(|(name, _)| name).collect();
    Ok(Some(Binary { os: "windows".into(), processor, soname: None, needed, rpath: None, runpath: None, kpack: None }))
}

pub fn imports(file: File) -> Result<Vec<Symbol>, Failure> {
    let data = &ReadCache::new(file.reader());
    let image = Image::parse(file, data).map_err(Failure::damaged)?;
    let (mut imports, mut count) = (Vec::new(), 0);
    for (library, descriptor) in image.imported_libraries()? {
        let Some(mut offset) = image.offset_of(descriptor.original_first_thunk.get(LittleEndian)) else { continue };
        loop {
            let thunk: &ImageThunkData64 = data.read(&mut offset).map_err(|()| Failure::damaged("its imports end"))?;
            if thunk.raw() == 0 {
                break;
            }
            count += 1;
            if count > MOST_SYMBOLS {
                return Err(Failure::unsupported(format!("its imports are more than the limit of {MOST_SYMBOLS}")));
            }
            if !thunk.is_ordinal()
                && let Some(name) = image.text_at(thunk.address() + HINT_SIZE)
            {
                imports.push(Symbol { name, library: Some(library.clone()) });
            }
        }
    }
    Ok(imports)
}

pub fn defines(file: File, names: &[String]) -> Result<Vec<bool>, Failure> {
    let data = &ReadCache::new(file.reader());
    let image = Image::parse(file, data).map_err(Failure::damaged)?;
    let Some(directory) = image.directories.get(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) else {
        return Ok(vec![false; names.len()]);
    };
    let (address, size) = directory.address_range();
    let offset = image.offset_of(address).ok_or_else(|| Failure::damaged("its exports are in no section"))?;
    let bytes = file.read(offset, size.into(), "the table of exports")?;
    let table = ExportTable::parse(&bytes, address).map_err(Failure::damaged)?;
    let mut exported = BTreeSet::new();
    for pointer in table.name_pointers() {
        exported.insert(table.name_from_pointer(pointer.get(LittleEndian)).map_err(Failure::damaged)?);
    }
    Ok(names.iter().map(|name| exported.contains(name.as_bytes())).collect())
}

impl<'a, 'file> Image<'a, 'file> {
    fn parse(file: File<'file>, data: &'a ReadCache<Reader<'file>>) -> object::Result<Self> {
        let mut offset = ImageDosHeader::parse(data)?.nt_headers_offset().into();
        let (headers, directories) = ImageNtHeaders64::parse(data, &mut offset)?;
        let machine = headers.file_header.machine.get(LittleEndian);
        Ok(Self { file, data, machine, directories, sections: headers.sections(data, offset)? })
    }

    fn imported_libraries(&self) -> Result<Vec<(String, &'a ImageImportDescriptor)>, Failure> {
        let mut libraries = Vec::new();
        let Some(directory) = self.directories.get(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else { return Ok(libraries) };
        let Some(mut offset) = self.offset_of(directory.virtual_address.get(LittleEndian)) else {
            return Ok(libraries);
        };
        while let Ok(descriptor) = self.data.read::<ImageImportDescriptor>(&mut offset)
            && let Some(name) = self.text_at(descriptor.name.get(LittleEndian))
        {
            libraries.push((name, descriptor));
            check_libraries(libraries.len())?;
        }
        Ok(libraries)
    }

    fn offset_of(&self, address: u32) -> Option<u64> {
        self.sections.pe_file_range_at(address).map(|(offset, _)| offset.into())
    }

    fn text_at(&self, address: u32) -> Option<String> {
        let bytes = self.data.read_bytes_at_until(self.offset_of(address)?..self.file.size(), 0).ok()?;
        Some(String::from_utf8_lossy(bytes).into())
    }
}
