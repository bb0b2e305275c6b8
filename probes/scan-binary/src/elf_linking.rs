//! What Linux's loader reads of a library or a program. GPU runtimes exist only for 64 bits.

use object::elf::{self, FileHeader64};
use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader, SectionTable, Sym, VersionTable};
use object::{Endianness, ReadRef};
use whichgpu_scanner::details::{Binary, Symbol};
use whichgpu_scanner::{Failure, File};

use crate::section::check_libraries;

type Header = FileHeader64<Endianness>;

/// None for an object, and for a file of 32 bits.
pub fn binary(file: File) -> Result<Option<Binary>, Failure> {
    let data = &ReadCache::new(file.reader());
    let Ok((header, endian, sections)) = open(data) else { return Ok(None) };
    if !matches!(header.e_type(endian), elf::ET_DYN | elf::ET_EXEC) {
        return Ok(None);
    }
    // Some tools move the section table to the front, where a cut spares it. The loader then dies of a bus error.
    for segment in header.program_headers(endian, data).map_err(Failure::damaged)? {
        let (offset, size) = segment.file_range(endian);
        if segment.p_type(endian) == elf::PT_LOAD && size > 0 {
            file.part(offset, size, "a segment")?;
        }
    }
    let processor = match header.e_machine(endian) {
        elf::EM_X86_64 => "x86_64".into(),
        elf::EM_AARCH64 => "aarch64".into(),
        elf::EM_PPC64 => "powerpc64".into(),
        elf::EM_RISCV => "riscv64".into(),
        elf::EM_LOONGARCH => "loongarch64".into(),
        elf::EM_S390 => "s390x".into(),
        other => format!("machine-{other}"),
    };
    let (soname, needed, rpath, runpath, kpack) = Default::default();
    let mut binary = Binary { os: "linux".into(), processor, soname, needed, rpath, runpath, kpack };
    // A file of debugging data has the section without its content.
    let Ok(dynamic) = sections.dynamic_table(endian, data) else { return Ok(Some(binary)) };
    for entry in dynamic.iter() {
        let slot = match entry.tag {
            elf::DT_SONAME => &mut binary.soname,
            elf::DT_RPATH => &mut binary.rpath,
            elf::DT_RUNPATH => &mut binary.runpath,
            elf::DT_NEEDED => {
                binary.needed.extend(dynamic.string(entry).map(text));
                check_libraries(binary.needed.len())?;
                continue;
            }
            _ => continue,
        };
        *slot = dynamic.string(entry).ok().map(text);
    }
    Ok(Some(binary))
}

pub fn imports(file: File) -> Result<Vec<Symbol>, Failure> {
    read_imports(&ReadCache::new(file.reader())).map_err(Failure::damaged)
}

pub fn defines(file: File, names: &[String]) -> Result<Vec<bool>, Failure> {
    look_up(&ReadCache::new(file.reader()), names).map_err(Failure::damaged)
}

fn open<'a, Data: ReadRef<'a>>(data: Data) -> object::Result<(&'a Header, Endianness, SectionTable<'a, Header, Data>)> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    Ok((header, endian, header.sections(endian, data)?))
}

fn read_imports<'a>(data: impl ReadRef<'a>) -> object::Result<Vec<Symbol>> {
    let (_, endian, sections) = open(data)?;
    let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
    let versions = sections.versions(endian, data)?.unwrap_or_default();
    let mut imports = Vec::new();
    for (index, symbol) in symbols.enumerate() {
        if !symbol.is_undefined(endian) || symbol.st_bind() != elf::STB_GLOBAL {
            continue;
        }
        // A name of more than 4 KiB cannot be read, here or in the library that defines it.
        let Ok(name) = symbols.symbol_name(endian, symbol) else { continue };
        let version = versions.version(versions.version_index(endian, index))?;
        imports.push(Symbol { name: text(name), library: version.and_then(|version| version.file()).map(text) });
    }
    if let Some((mut libraries, link)) = sections.gnu_verneed(endian, data)? {
        let strings = sections.strings(endian, data, link)?;
        while let Some((library, mut versions)) = libraries.next()? {
            while let Some(version) = versions.next()? {
                if version.vna_flags.get(endian) & elf::VER_FLG_WEAK == 0 {
                    let name = format!("@{}", text(version.name(endian, strings)?));
                    imports.push(Symbol { name, library: Some(text(library.file(endian, strings)?)) });
                }
            }
        }
    }
    Ok(imports)
}

/// Through the loader's own hash table, so that the megabytes of other names are never read.
fn look_up<'a>(data: impl ReadRef<'a>, names: &[String]) -> object::Result<Vec<bool>> {
    let (_, endian, sections) = open(data)?;
    let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
    let (gnu_table, old_table) = (sections.gnu_hash(endian, data)?, sections.hash(endian, data)?);
    let any_version = VersionTable::default();
    let mut versions = Vec::new();
    if let Some((mut defined, link)) = sections.gnu_verdef(endian, data)? {
        let strings = sections.strings(endian, data, link)?;
        while let Some((_, mut own_names)) = defined.next()? {
            versions.extend(own_names.next()?.map(|own| own.name(endian, strings)).transpose()?);
        }
    }
    let mut answers = Vec::new();
    for name in names.iter().map(String::as_bytes) {
        if let Some(version) = name.strip_prefix(b"@") {
            // The loader only warns of a library that has no versions at all.
            answers.push(versions.is_empty() || versions.contains(&version));
            continue;
        }
        let found = match (&gnu_table, &old_table) {
            (Some((table, _)), _) => table.find(endian, name, elf::gnu_hash(name), None, &symbols, &any_version),
            (_, Some((table, _))) => table.find(endian, name, elf::hash(name), None, &symbols, &any_version),
            // Without a section table nothing is known, so nothing is called missing.
            (None, None) => return Ok(vec![true; names.len()]),
        };
        answers.push(found.is_some_and(|(_, symbol)| !symbol.is_undefined(endian)));
    }
    Ok(answers)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}
