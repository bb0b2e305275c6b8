//! Gives a core module the trace's memory, and the functions that hand it out and clear it.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, MemArg, MemorySection, MemoryType, Module,
    SectionId, TypeSection, ValType,
};
use wasmparser::{KnownCustom, Name, Parser, Payload, Validator, WasmFeatures};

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

type Outcome = Result<(), reencode::Error>;

/// The indices are those that the next type, function and memory get.
struct Additions<'a> {
    map: &'a TraceMap,
    bodies: Vec<Function>,
    first_type: u32,
    first_function: u32,
    memory: u32,
    has_memory: bool,
}

pub fn instrument(wasm: &[u8]) -> Result<(Vec<u8>, TraceMap)> {
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(wasm)?;
    let types = types.as_ref();
    // No byte of code gets more than four counters. Pages that stay untouched cost nothing.
    let operands_start = COUNTERS_START + 4 * wasm.len() as u32;
    let mut map = TraceMap {
        counters_at: COUNTERS_START..COUNTERS_START,
        operands_at: operands_start..operands_start,
        ..TraceMap::default()
    };

    let (mut code_start, mut originals) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::CodeSectionStart { range, .. } => code_start = range.start,
            Payload::CodeSectionEntry(body) => originals.push(body),
            Payload::CustomSection(section) => keep_names(&section, &mut map),
            _ => {}
        }
    }
    let found = words::find(wasm)?;
    let first_defined = types.function_count() - originals.len() as u32;
    let mut bodies = Vec::new();
    for ((index, body), allocates) in (first_defined..).zip(&originals).zip(allocator::find(&originals, first_defined)?)
    {
        let parameters = types[types.core_function_at(index)].unwrap_func().params().len() as u32;
        let code = body.range().start - code_start..body.range().end - code_start;
        let parses =
            || found.mentions.iter().any(|(offset, word)| code.contains(offset) && words::looks_like_label(word));
        let mut rewriter = Rewriter { map: &mut map, module: wasm, code_start, memory: types.memory_count() };
        bodies.push(rewriter.rewrite(index, parameters, body, !allocates || parses())?);
    }
    map.counters_at.end = COUNTERS_START + map.offsets.len() as u32;
    map.operands_at.end = operands_start + (map.comparisons.len() * OPERANDS_SIZE) as u32;
    map.mentions = Vec::from_iter(found.mentions.into_iter().map(|(offset, word)| (map.counter_after(offset), word)));
    map.words = found.all;

    let mut additions = Additions {
        map: &map,
        bodies,
        first_type: types.core_type_count_in_module(),
        first_function: types.function_count(),
        memory: types.memory_count(),
        has_memory: false,
    };
    let mut module = Module::new();
    additions.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok((module.finish(), map))
}

/// Nothing checks a custom section, so a damaged one counts as far as it reads.
fn keep_names(section: &wasmparser::CustomSectionReader, map: &mut TraceMap) {
    if section.name() == source_map::SECTION {
        map.source_map = Some(section.data().into());
    }
    let KnownCustom::Name(subsections) = section.as_known() else { return };
    for subsection in subsections.into_iter().map_while(Result::ok) {
        if let Name::Function(names) = subsection {
            map.names.extend(names.into_iter().map_while(Result::ok).map(|named| (named.index, named.name.into())));
        }
    }
}

impl Additions<'_> {
    fn add_memory(&mut self, memories: &mut MemorySection) {
        let pages = u64::from(self.map.operands_at.end).div_ceil(PAGE_SIZE);
        let fixed =
            MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None };
        memories.memory(fixed);
        self.has_memory = true;
    }

    /// Takes a start and a length, and returns where it has put them.
    fn read_function(&self) -> Function {
        let at = |offset| MemArg { offset, align: 0, memory_index: self.memory };
        let mut function = Function::new([]);
        let mut code = function.instructions();
        code.i32_const(0).local_get(0).i32_store(at(0));
        code.i32_const(0).local_get(1).i32_store(at(4));
        code.i32_const(0).end();
        function
    }

    /// Runs after each read.
    fn clear_function(&self) -> Function {
        let mut function = Function::new([]);
        let (start, length) = (COUNTERS_START as i32, self.map.offsets.len() as i32);
        function.instructions().i32_const(start).i32_const(0).i32_const(length).memory_fill(self.memory).end();
        function
    }
}

impl Reencode for Additions<'_> {
    type Error = Infallible;

    fn parse_type_section(&mut self, types: &mut TypeSection, section: wasmparser::TypeSectionReader) -> Outcome {
        utils::parse_type_section(self, types, section)?;
        types.ty().function([ValType::I32; 2], [ValType::I32]);
        types.ty().function([ValType::I32], []);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Outcome {
        utils::parse_function_section(self, functions, section)?;
        functions.function(self.first_type).function(self.first_type + 1);
        Ok(())
    }

    fn parse_memory_section(
        &mut self,
        memories: &mut MemorySection,
        section: wasmparser::MemorySectionReader,
    ) -> Outcome {
        utils::parse_memory_section(self, memories, section)?;
        self.add_memory(memories);
        Ok(())
    }

    /// For a module that imports its memory.
    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _: Option<SectionId>,
        next: Option<SectionId>,
    ) -> Outcome {
        if !self.has_memory && matches!(next, Some(SectionId::Tag | SectionId::Global | SectionId::Export)) {
            let mut memories = MemorySection::new();
            self.add_memory(&mut memories);
            module.section(&memories);
        }
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader,
    ) -> Outcome {
        utils::parse_export_section(self, exports, section)?;
        exports.export(MEMORY, ExportKind::Memory, self.memory);
        exports.export(READ, ExportKind::Func, self.first_function);
        exports.export(CLEAR, ExportKind::Func, self.first_function + 1);
        Ok(())
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, _: wasmparser::CodeSectionReader) -> Outcome {
        for body in self.bodies.iter().chain(&[self.read_function(), self.clear_function()]) {
            code.function(body);
        }
        Ok(())
    }

    /// Those that describe the code would no longer fit it.
    fn parse_custom_section(&mut self, _: &mut Module, _: wasmparser::CustomSectionReader) -> Outcome {
        Ok(())
    }
}
