//! Finds a component's main module, and leads its trace out to an export. Everything is added at the
//! component's end, so that no index changes.

use std::ops::Range;

use anyhow::{Context, Result};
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
    /// The first that is made of it.
    instance: Option<u32>,
}

pub fn instrument(wasm: &[u8]) -> Result<(Vec<u8>, TraceMap)> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut sections, mut parts) = (Vec::new(), Vec::new());
    let mut outermost = None;
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if let (Some(types), None) = (validator.types(0), validator.types(1)) {
            sections.extend(payload.as_section());
            note_parts(&payload, types, &mut parts)?;
        }
        if let ValidPayload::End(types) = validator.payload(&payload)? {
            outermost = Some(types);
        }
    }
    let types = outermost.context("it has no end")?;
    // The other modules are adapters, and some components only rename exports.
    let largest = parts
        .iter()
        .filter_map(|part| Some((part, part.instance?)))
        .max_by_key(|(part, _)| size_of_largest_module(&wasm[part.bytes.clone()], part.is_module));
    let (main, instance) = largest.context("it has no module of its own")?;
    let original = &wasm[main.bytes.clone()];
    let (rewritten, map) = if main.is_module { module::instrument(original)? } else { instrument(original)? };

    let mut component = Component::new();
    for (id, range) in sections.into_iter().filter(|(id, _)| *id != ComponentSectionId::CoreCustom as u8) {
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

fn size_of_largest_module(part: &[u8], is_module: bool) -> Option<usize> {
    let inner = Parser::new(0).parse_all(part).map_while(Result::ok).filter_map(|payload| match payload {
        Payload::ModuleSection { unchecked_range, .. } => Some(unchecked_range.len()),
        _ => None,
    });
    if is_module { Some(part.len()) } else { inner.max() }
}

/// `types` are those before `payload`, so their counts are its first indices.
fn note_parts(payload: &Payload, types: TypesRef, parts: &mut Vec<Part>) -> Result<()> {
    let mut instantiate = |is_module: bool, index: u32, instance: u32| {
        let made_of = parts.iter_mut().find(|part| (part.is_module, part.index) == (is_module, index));
        made_of.map(|part| *part.instance.get_or_insert(instance))
    };
    match payload {
        Payload::InstanceSection(section) => {
            for (instance, number) in section.clone().into_iter().zip(types.core_instance_count()..) {
                if let Instance::Instantiate { module_index, .. } = instance? {
                    instantiate(true, module_index, number);
                }
            }
        }
        Payload::ComponentInstanceSection(section) => {
            for (instance, number) in section.clone().into_iter().zip(types.component_instance_count()..) {
                if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                    instantiate(false, component_index, number);
                }
            }
        }
        Payload::ModuleSection { unchecked_range, .. } => {
            parts.push(Part {
                is_module: true,
                index: types.module_count(),
                bytes: unchecked_range.clone(),
                instance: None,
            });
        }
        Payload::ComponentSection { unchecked_range, .. } => {
            let (index, bytes) = (types.component_count(), unchecked_range.clone());
            parts.push(Part { is_module: false, index, bytes, instance: None });
        }
        _ => {}
    }
    Ok(())
}

/// Adds a `func(start: u32, length: u32) -> list<u8>` that reads the trace of the core `instance`.
fn lift_trace(component: &mut Component, instance: u32, types: TypesRef) {
    let mut aliases = ComponentAliasSection::new();
    for (name, kind) in
        [(module::MEMORY, ExportKind::Memory), (module::READ, ExportKind::Func), (module::CLEAR, ExportKind::Func)]
    {
        aliases.alias(Alias::CoreInstanceExport { instance, kind, name });
    }
    let (read, clear) = (types.function_count(), types.function_count() + 1);

    let (bytes, signature) = (types.component_type_count(), types.component_type_count() + 1);
    let mut new_types = ComponentTypeSection::new();
    new_types.defined_type().list(PrimitiveValType::U8);
    let parameters = ["start", "length"].map(|name| (name, PrimitiveValType::U32));
    new_types.function().params(parameters).result(Some(ComponentValType::Type(bytes)));

    let options = [CanonicalOption::Memory(types.memory_count()), CanonicalOption::PostReturn(clear)];
    component
        .section(&aliases)
        .section(&new_types)
        .section(CanonicalFunctionSection::new().lift(read, signature, options));
}
