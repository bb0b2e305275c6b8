//! Instruments a component's main module, and exports its trace from the component. Everything is added at the
//! component's end, so that no index changes.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection, ComponentExportKind,
    ComponentExportSection, ComponentSectionId, ComponentTypeSection, ComponentValType, ExportKind, PrimitiveValType,
    RawSection,
};
use wasmparser::types::TypesRef;
use wasmparser::{ComponentInstance, Instance, Parser, Payload, ValidPayload, Validator, WasmFeatures};
use whichgpu_sandbox::TRACE_EXPORT;

use super::module;
use super::trace_map::TraceMap;

/// A module or a component within a component.
struct Part {
    is_module: bool,
    index: u32,
    bytes: Range<usize>,
    /// The index of its first instance.
    instance: Option<u32>,
}

pub fn instrument(wasm: &[u8]) -> Result<(Vec<u8>, TraceMap)> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut sections, mut parts) = (Vec::new(), Vec::new());
    let mut outermost = None;
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if let (Some(types), None) = (validator.types(0), validator.types(1)) {
            if let Some((id, range)) = payload.as_section()
                && id != ComponentSectionId::CoreCustom as u8
            {
                sections.push((id, range));
            }
            note_parts(&payload, types, &mut parts)?;
        }
        if let ValidPayload::End(types) = validator.payload(&payload)? {
            outermost = Some(types);
        }
    }
    let types = outermost.context("it has no end")?;
    // The largest is the main one: the other modules are adapters, and some components only rename exports.
    parts.retain(|part| part.instance.is_some());
    let Some(main @ &Part { instance: Some(instance), .. }) = parts.iter().max_by_key(|part| part.code_size(wasm))
    else {
        bail!("it has no module of its own");
    };
    let original = &wasm[main.bytes.clone()];
    let (rewritten, map) = if main.is_module { module::instrument(original)? } else { instrument(original)? };

    let mut component = Component::new();
    for (id, range) in sections {
        component.section(&RawSection { id, data: if range == main.bytes { &rewritten } else { &wasm[range] } });
    }
    if main.is_module {
        lift_trace(&mut component, instance, types.as_ref());
    } else {
        let inner = Alias::InstanceExport { instance, kind: ComponentExportKind::Func, name: TRACE_EXPORT };
        component.section(ComponentAliasSection::new().alias(inner));
    }
    let function = types.as_ref().component_function_count();
    component.section(ComponentExportSection::new().export(TRACE_EXPORT, ComponentExportKind::Func, function, None));
    Ok((component.finish(), map))
}

impl Part {
    /// Its own size if it is a module, and otherwise that of its largest module.
    fn code_size(&self, wasm: &[u8]) -> usize {
        let mut largest = if self.is_module { self.bytes.len() } else { 0 };
        for payload in Parser::new(0).parse_all(&wasm[self.bytes.clone()]).map_while(Result::ok) {
            if let Payload::ModuleSection { unchecked_range, .. } = payload {
                largest = largest.max(unchecked_range.len());
            }
        }
        largest
    }
}

/// `types` are those before `payload`, so their counts are its first indices.
fn note_parts(payload: &Payload, types: TypesRef, parts: &mut Vec<Part>) -> Result<()> {
    match payload {
        Payload::ModuleSection { unchecked_range: bytes, .. } => {
            parts.push(Part { is_module: true, index: types.module_count(), bytes: bytes.clone(), instance: None });
        }
        Payload::ComponentSection { unchecked_range: bytes, .. } => {
            parts.push(Part { is_module: false, index: types.component_count(), bytes: bytes.clone(), instance: None });
        }
        Payload::InstanceSection(section) => {
            for (instance, number) in section.clone().into_iter().zip(types.core_instance_count()..) {
                if let Instance::Instantiate { module_index, .. } = instance? {
                    note_instance(parts, true, module_index, number);
                }
            }
        }
        Payload::ComponentInstanceSection(section) => {
            for (instance, number) in section.clone().into_iter().zip(types.component_instance_count()..) {
                if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                    note_instance(parts, false, component_index, number);
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn note_instance(parts: &mut [Part], is_module: bool, index: u32, instance: u32) {
    if let Some(part) = parts.iter_mut().find(|part| part.is_module == is_module && part.index == index) {
        part.instance.get_or_insert(instance);
    }
}

/// Adds a `func(start: u32, length: u32) -> list<u8>` that reads the trace of the core `instance`.
fn lift_trace(component: &mut Component, instance: u32, types: TypesRef) {
    let mut aliases = ComponentAliasSection::new();
    aliases.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Memory, name: module::MEMORY });
    aliases.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Func, name: module::READ });
    aliases.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Func, name: module::CLEAR });
    let (read, clear) = (types.function_count(), types.function_count() + 1);

    let (bytes, signature) = (types.component_type_count(), types.component_type_count() + 1);
    let mut new_types = ComponentTypeSection::new();
    new_types.defined_type().list(PrimitiveValType::U8);
    let parameters = [("start", PrimitiveValType::U32), ("length", PrimitiveValType::U32)];
    new_types.function().params(parameters).result(Some(ComponentValType::Type(bytes)));

    let options = [CanonicalOption::Memory(types.memory_count()), CanonicalOption::PostReturn(clear)];
    component.section(&aliases).section(&new_types);
    component.section(CanonicalFunctionSection::new().lift(read, signature, options));
}
