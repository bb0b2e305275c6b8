//! Instruments a core module, and gives it the trace's memory and the functions that hand it out and clear it.

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, MemArg, MemorySection, MemoryType, Module,
    RawSection, TypeSection, ValType,
};
use wasmparser::types::TypesRef;
use wasmparser::{CustomSectionReader, KnownCustom, Name, Parser, Payload, Validator, WasmFeatures};

use super::code::Rewriter;
use super::trace_map::{OPERANDS_SIZE, TraceMap};
use super::{allocator, words};
use crate::source_map;

pub const MEMORY: &str = "whichgpu-trace-memory";
pub const READ: &str = "whichgpu-trace-read";
pub const CLEAR: &str = "whichgpu-trace-clear";

/// Below this lie the start and the length of the list that `READ` returns.
const COUNTERS_START: u32 = 8;
const PAGE_SIZE: u64 = 1 << 16;

pub fn instrument(wasm: &[u8]) -> Result<(Vec<u8>, TraceMap)> {
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(wasm)?;
    let types = types.as_ref();
    let mut map = TraceMap::default();
    map.counters_at.start = COUNTERS_START;
    // No byte of code gets more than four counters. Pages that stay untouched cost nothing.
    map.operands_at.start = COUNTERS_START + 4 * wasm.len() as u32;

    let (mut code_start, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::CodeSectionStart { range, .. } => code_start = range.start,
            Payload::CodeSectionEntry(body) => bodies.push(body),
            Payload::CustomSection(section) => keep_names(&section, &mut map),
            _ => {}
        }
    }
    let words = words::find(wasm, &bodies, code_start)?;
    let first_index = types.function_count() - bodies.len() as u32;
    let mut rewriter = Rewriter { map: &mut map, module: wasm, code_start, memory: types.memory_count() };
    let mut code = CodeSection::new();
    for ((index, body), allocates) in (first_index..).zip(&bodies).zip(allocator::find(&bodies, first_index)?) {
        let parameters = types[types.core_function_at(index)].unwrap_func().params().len() as u32;
        // An allocator that was merged into the parser has labels in it, and its branches must count.
        let counts_branches =
            !allocates || words.has_label_in(body.range().start - code_start..body.range().end - code_start);
        code.function(&rewriter.rewrite(index, parameters, body, counts_branches)?);
    }
    code.function(&read_function(types.memory_count())).function(&clear_function(types.memory_count(), &map));
    map.counters_at.end = COUNTERS_START + map.offsets.len() as u32;
    map.operands_at.end = map.operands_at.start + (map.comparisons.len() * OPERANDS_SIZE) as u32;
    for (offset, word) in words.mentions {
        map.mentions.push((map.offsets.partition_point(|&own| own <= offset), word));
    }
    map.words = words.all;
    Ok((assemble(wasm, types, &code, u64::from(map.operands_at.end).div_ceil(PAGE_SIZE))?, map))
}

/// Nothing validates a custom section, so a damaged one counts as far as it reads.
fn keep_names(section: &CustomSectionReader, map: &mut TraceMap) {
    if section.name() == source_map::SECTION {
        map.source_map = section.data().into();
    }
    let KnownCustom::Name(subsections) = section.as_known() else { return };
    for subsection in subsections.into_iter().map_while(Result::ok) {
        if let Name::Function(names) = subsection {
            map.names.extend(names.into_iter().map_while(Result::ok).map(|named| (named.index, named.name.into())));
        }
    }
}

/// It takes a start and a length, and returns the address at which it has put them.
fn read_function(memory_index: u32) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.i32_const(0).local_get(0).i32_store(MemArg { offset: 0, align: 0, memory_index });
    code.i32_const(0).local_get(1).i32_store(MemArg { offset: 4, align: 0, memory_index });
    code.i32_const(0).end();
    function
}

/// It sets the counters to zero, and runs after each read.
fn clear_function(memory_index: u32, map: &TraceMap) -> Function {
    let mut function = Function::new([]);
    let (start, length) = (COUNTERS_START as i32, map.offsets.len() as i32);
    function.instructions().i32_const(start).i32_const(0).i32_const(length).memory_fill(memory_index).end();
    function
}

/// Copies the module with the new `code`. Each addition goes last in its section, so that no index changes.
fn assemble(wasm: &[u8], types: TypesRef, code: &CodeSection, pages: u64) -> Result<Vec<u8>> {
    let (first_type, first_function) = (types.core_type_count_in_module(), types.function_count());
    let trace =
        MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None };
    let (mut module, mut memories, mut has_memories) = (Module::new(), MemorySection::new(), false);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        // A module that imports its memory has no section of memories, so that is written before the next one.
        if !has_memories
            && matches!(payload, Payload::TagSection(_) | Payload::GlobalSection(_) | Payload::ExportSection(_))
        {
            module.section(memories.memory(trace));
            has_memories = true;
        }
        match payload {
            Payload::TypeSection(old) => {
                let mut section = TypeSection::new();
                RoundtripReencoder.parse_type_section(&mut section, old)?;
                section.ty().function([ValType::I32; 2], [ValType::I32]);
                section.ty().function([ValType::I32], []);
                module.section(&section);
            }
            Payload::FunctionSection(old) => {
                let mut section = FunctionSection::new();
                RoundtripReencoder.parse_function_section(&mut section, old)?;
                module.section(section.function(first_type).function(first_type + 1));
            }
            Payload::MemorySection(old) => RoundtripReencoder.parse_memory_section(&mut memories, old)?,
            Payload::ExportSection(old) => {
                let mut section = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut section, old)?;
                section.export(MEMORY, ExportKind::Memory, types.memory_count());
                section.export(READ, ExportKind::Func, first_function);
                module.section(section.export(CLEAR, ExportKind::Func, first_function + 1));
            }
            Payload::CodeSectionStart { .. } => _ = module.section(code),
            // Those that describe the code would no longer fit it.
            Payload::CustomSection(_) => {}
            other if let Some((id, range)) = other.as_section() => {
                _ = module.section(&RawSection { id, data: &wasm[range] })
            }
            _ => {}
        }
    }
    Ok(module.finish())
}
