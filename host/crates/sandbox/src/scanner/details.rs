//! Converts the types of the optional interface `details` into the host's own.

use whichgpu_core::model::Abi;
use whichgpu_core::model::Os;
use whichgpu_core::model::scanned::{
    Archive, Binary, Details, Image, KpackReference, Link, PackageRecord, RecordedFile, Requirement, Symbol,
};
use whichgpu_core::text::clean;

use super::bindings::details as wit;
use super::contract::{Refusal, RefusalKind, member_name};

pub fn details(answer: wit::FileDetails, file_size: u64) -> Result<Details, Refusal> {
    Ok(match answer {
        wit::FileDetails::Plain => Details::Plain,
        wit::FileDetails::Module => Details::Module,
        wit::FileDetails::Binary(found) => binary(found).map_or(Details::Plain, Details::Binary),
        wit::FileDetails::Kpack(keys) => Details::Kpack(keys),
        wit::FileDetails::Compressed(method) => Details::Compressed(clean(&method)),
        wit::FileDetails::Archive(found) => Details::Archive(archive(found, file_size)?),
        wit::FileDetails::PackageRecord(found) => Details::PackageRecord(package_record(found)),
        wit::FileDetails::Image(wit::Image { documents, layers, variables }) => {
            Details::Image(Image { documents, layers, variables })
        }
        wit::FileDetails::LibraryCache(libraries) => Details::LibraryCache(libraries),
        wit::FileDetails::BaseInterpreter(folder) => Details::BaseInterpreter(folder),
    })
}

pub fn symbol(wit::Symbol { name, library }: wit::Symbol) -> Symbol {
    Symbol { name, library }
}

/// None for a system whose loader is not known.
fn binary(wit::Binary { os, processor, soname, needed, rpath, runpath, kpack }: wit::Binary) -> Option<Binary> {
    let os = match os.as_str() {
        "linux" => Os::Linux,
        "windows" => Os::Windows,
        _ => return None,
    };
    let kpack = kpack.map(|wit::KpackReference { name, paths, bundles }| KpackReference { name, paths, bundles });
    Some(Binary { abi: Abi { os, processor: clean(&processor) }, soname, needed, rpath, runpath, kpack })
}

fn archive(found: wit::Archive, file_size: u64) -> Result<Archive, Refusal> {
    let (mut archive, mut end) = (Archive::default(), 0);
    for wit::Range { offset, size } in found.payloads {
        if offset < end || offset.saturating_add(size) > file_size {
            return Err(Refusal::new(RefusalKind::Damaged, "a payload overlaps another, or reaches past the end"));
        }
        end = offset + size;
        archive.payloads.push((offset, size));
    }
    for wit::Link { name, target, hard } in found.links {
        archive.links.push(Link { name: member_name(&name)?, target: member_name(&target)?, is_hard: hard });
    }
    Ok(archive)
}

fn package_record(found: wit::PackageRecord) -> PackageRecord {
    let (name, version, source_folder) = (clean(&found.name), clean(&found.version), found.source_folder);
    let mut record = PackageRecord { name, version, source_folder, ..PackageRecord::default() };
    for wit::Requirement { name, pinned, optional } in found.requirements {
        record.requirements.push(Requirement { name, pinned, is_optional: optional });
    }
    for wit::RecordedFile { path, size, digest } in found.files {
        record.files.push(RecordedFile { path, size, digest });
    }
    record
}
