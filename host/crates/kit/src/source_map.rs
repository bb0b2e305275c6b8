//! Where a crate's own functions lie in its module, for the report of coverage. The compiler merges most of
//! them into their callers, and only debug information remembers that. It is large and holds the builder's
//! paths, so a probe carries this small map instead.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use addr2line::{Frame, Location};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

pub const SECTION: &str = "whichgpu:functions";

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub file: String,
    /// Its first line that has code.
    pub line: u32,
    /// The start and the end of each of its pieces, as offsets in the code section.
    pub code: Vec<(usize, usize)>,
}

/// Returns `module` with the map in place of its debug information and its names.
pub fn replace_debug_info(module: &[u8], own_crate: &str) -> Result<Vec<u8>> {
    let mut stripped = Module::new();
    let mut debug_sections = BTreeMap::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        if let Payload::CustomSection(section) = &payload
            && (section.name().starts_with(".debug_") || section.name() == "name")
        {
            debug_sections.insert(section.name(), section.data());
        } else if let Some((id, range)) = payload.as_section() {
            stripped.section(&RawSection { id, data: &module[range] });
        }
    }
    // A probe works without the map, and the report of coverage says what it lacks.
    let map = serde_json::to_vec(&own_functions(&debug_sections, own_crate).unwrap_or_default())?;
    stripped.section(&CustomSection { name: SECTION.into(), data: map.into() });
    Ok(stripped.finish())
}

fn own_functions(sections: &BTreeMap<&str, &[u8]>, own_crate: &str) -> Result<Vec<Function>> {
    let dwarf = Dwarf::load(|id| {
        anyhow::Ok(EndianSlice::new(sections.get(id.name()).copied().unwrap_or_default(), LittleEndian))
    })?;
    let Some((workspace, sources)) = own_folder(&dwarf, own_crate)? else { return Ok(Vec::new()) };
    let context = addr2line::Context::from_dwarf(dwarf)?;
    let mut functions: BTreeMap<(String, String), Function> = BTreeMap::new();
    for (start, length, _) in context.find_location_range(0, u32::MAX.into())? {
        let mut frames = context.find_frames(start).skip_all_loads()?;
        while let Some(Frame { function, location, .. }) = frames.next()? {
            let Some(Location { file: Some(file), line: Some(line @ 1..), .. }) = location else { continue };
            let (Some(function), Ok(file)) = (function, Path::new(file).strip_prefix(&workspace)) else { continue };
            let name = format!("{:#}", rustc_demangle::demangle(&function.raw_name()?));
            // A closure has no name to go by, so it counts with the function around it.
            if !file.starts_with(&sources) || name.contains("{closure") {
                continue;
            }
            let file = file.display().to_string();
            let entry = functions.entry((file.clone(), name.clone()));
            let function = entry.or_insert(Function { name, file, line, code: Vec::new() });
            function.line = function.line.min(line);
            let (start, end) = (start as usize, (start + length) as usize);
            match function.code.last_mut() {
                Some((_, last_end)) if *last_end == start => *last_end = end,
                _ => function.code.push((start, end)),
            }
        }
    }
    let mut functions: Vec<Function> = functions.into_values().collect();
    functions.sort_by_key(|function| (function.file.clone(), function.line));
    Ok(functions)
}

/// The folder that the compiler ran in, and the crate's sources within it.
fn own_folder(dwarf: &Dwarf<EndianSlice<LittleEndian>>, own_crate: &str) -> Result<Option<(PathBuf, PathBuf)>> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let (Some(name), Some(workspace)) = (unit.name, unit.comp_dir) else { continue };
        // Rust names a unit as in `src/lib.rs/@/my_probe.1a2b3c-cgu.0`.
        let Some((root, rest)) = name.to_string()?.split_once('@') else { continue };
        if rest.get(1..).unwrap_or_default().split('.').next() == Some(own_crate) {
            return Ok(Some((workspace.to_string()?.into(), Path::new(root).parent().unwrap_or(Path::new("")).into())));
        }
    }
    Ok(None)
}
