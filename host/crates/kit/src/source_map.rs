//! Where a crate's own functions lie in its module. The compiler merges most of them into their
//! callers, and only debug information remembers it. That is large and holds the builder's paths, so
//! a probe carries this extract instead.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

pub const SECTION: &str = "whichgpu:functions";

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub file: String,
    /// The first that has code.
    pub line: u32,
    /// Offsets in the code section.
    pub code: Vec<(usize, usize)>,
}

/// `module` with the extract in place of its debug information and its names.
pub fn replace_debug_info(module: &[u8], own_crate: &str) -> Result<Vec<u8>> {
    let mut condensed = Module::new();
    let mut debug_sections = BTreeMap::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(section) if section.name().starts_with(".debug_") || section.name() == "name" => {
                debug_sections.insert(section.name(), section.data());
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    condensed.section(&RawSection { id, data: &module[range] });
                }
            }
        }
    }
    // A probe is sound without it, and the report of coverage says what it lacks.
    let extract = serde_json::to_vec(&own_functions(&debug_sections, own_crate).unwrap_or_default())?;
    condensed.section(&CustomSection { name: SECTION.into(), data: extract.into() });
    Ok(condensed.finish())
}

fn own_functions(sections: &BTreeMap<&str, &[u8]>, own_crate: &str) -> Result<Vec<Function>> {
    let section = |name| EndianSlice::new(sections.get(name).copied().unwrap_or_default(), LittleEndian);
    let dwarf = Dwarf::load(|id| anyhow::Ok(section(id.name())))?;
    let Some((workspace, sources)) = own_folder(&dwarf, own_crate)? else { return Ok(Vec::new()) };
    let context = addr2line::Context::from_dwarf(dwarf)?;
    let mut functions: BTreeMap<(String, String), Function> = BTreeMap::new();
    for (start, length, _) in context.find_location_range(0, u32::MAX.into())? {
        let mut frames = context.find_frames(start).skip_all_loads()?;
        while let Some(addr2line::Frame { function, location, .. }) = frames.next()? {
            let (Some(function), Some(location)) = (function, location) else { continue };
            let file = location.file.and_then(|file| Path::new(file).strip_prefix(&workspace).ok());
            let file = file.filter(|file| file.starts_with(&sources)).and_then(Path::to_str);
            let (Some(file), Some(line @ 1..)) = (file, location.line) else { continue };
            let name = format!("{:#}", rustc_demangle::demangle(&function.raw_name()?));
            // They have no name to go by, and count with the function around them.
            if name.contains("{closure") {
                continue;
            }
            let new = || Function { name: name.clone(), file: file.into(), line, code: Vec::new() };
            let function = functions.entry((file.into(), name.clone())).or_insert_with(new);
            function.line = function.line.min(line);
            function.add(start as usize..(start + length) as usize);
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
        if rest.get(1..).and_then(|rest| rest.split('.').next()) == Some(own_crate) {
            return Ok(Some((workspace.to_string()?.into(), Path::new(root).parent().unwrap_or(Path::new("")).into())));
        }
    }
    Ok(None)
}

impl Function {
    fn add(&mut self, code: Range<usize>) {
        match self.code.last_mut() {
            Some((_, end)) if *end == code.start => *end = code.end,
            _ => self.code.push((code.start, code.end)),
        }
    }
}
