//! Tells an ordinary plugin from one that may be costly to compile, for when no child process bounds the cost.
//!
//! Each value that is alive at a branch has to be carried across it. These *crossings* make a function costly.

use wasmparser::Operator::*;
use wasmparser::{FuncValidator, FunctionBody, Parser, Payload, ValidPayload, Validator, ValidatorResources};

const LARGEST_CODE: usize = 768 << 10;
const LARGEST_FUNCTION: usize = 64 << 10;
/// Types, imports, the list of functions and the like. The compiler makes code for many of them.
const LARGEST_DECLARATIONS: usize = 16 << 10;
/// The compiler lays each table out.
const MOST_TABLE_ENTRIES: u64 = 1 << 16;
/// Components that instantiate each other multiply, and each pair of them can need an adapter.
const MOST_INNER_COMPONENTS: u32 = 2;
const MOST_CANONICAL_FUNCTIONS: u32 = 256;
const MOST_CROSSINGS_IN_A_FUNCTION: u64 = 300_000;
const MOST_CROSSINGS: u64 = 1_500_000;
const USUAL_STACK: u64 = 16;
/// What an instruction counts for, in crossings, if the compiler writes a small routine for it.
const ROUTINE: u64 = 100;

pub fn looks_low(wasm: &[u8]) -> wasmparser::Result<bool> {
    // The size is checked first, since counting crossings also takes time.
    Ok(is_small(wasm)? && has_few_crossings(wasm)?)
}

fn is_small(wasm: &[u8]) -> wasmparser::Result<bool> {
    let (mut code, mut largest_function, mut declarations) = (0, 0, 0);
    let (mut inner_components, mut canonical_functions, mut table_entries) = (0, 0, 0_u64);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        match &payload {
            Payload::CodeSectionStart { range, .. } => code += range.len(),
            Payload::CodeSectionEntry(body) => largest_function = body.range().len().max(largest_function),
            Payload::ComponentInstanceSection(section) => inner_components += section.count().min(u16::MAX.into()),
            Payload::ComponentCanonicalSection(section) => canonical_functions += section.count().min(u16::MAX.into()),
            Payload::TableSection(section) => {
                declarations += section.range().len();
                for table in section.clone() {
                    table_entries = table_entries.saturating_add(table?.ty.initial);
                }
            }
            Payload::CustomSection(_) | Payload::DataSection(_) => {}
            Payload::ModuleSection { .. } | Payload::ComponentSection { .. } => declarations += 1,
            other => declarations += other.as_section().map_or(0, |(_, range)| range.len()),
        }
        if code > LARGEST_CODE
            || largest_function > LARGEST_FUNCTION
            || declarations > LARGEST_DECLARATIONS
            || table_entries > MOST_TABLE_ENTRIES
            || inner_components > MOST_INNER_COMPONENTS
            || canonical_functions > MOST_CANONICAL_FUNCTIONS
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_few_crossings(wasm: &[u8]) -> wasmparser::Result<bool> {
    let mut validator = Validator::new_with_features(wasmparser::WasmFeatures::all());
    let mut in_all = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            let Some(crossings) = crossings(function.into_validator(Default::default()), &body)? else {
                return Ok(false);
            };
            in_all += crossings;
        }
    }
    Ok(in_all <= MOST_CROSSINGS)
}

/// An upper bound, or None as soon as there are too many.
fn crossings(mut validator: FuncValidator<ValidatorResources>, body: &FunctionBody) -> wasmparser::Result<Option<u64>> {
    validator.read_locals(&mut body.get_binary_reader())?;
    let mut crossings = u64::from(validator.len_locals());
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        let stack = u64::from(validator.operand_stack_height());
        let alive = u64::from(validator.len_locals()) + stack;
        crossings += match &operator {
            BrTable { targets } => alive * (u64::from(targets.len()) + 1),
            Block { .. } | Loop { .. } | If { .. } => alive,
            Br { .. } | BrIf { .. } | BrOnNull { .. } | BrOnNonNull { .. } => alive,
            MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | MemoryGrow { .. } => alive + ROUTINE,
            TableGet { .. } | TableCopy { .. } | TableFill { .. } | TableInit { .. } => alive + ROUTINE,
            TableGrow { .. } | CallIndirect { .. } | ReturnCallIndirect { .. } => alive + ROUTINE,
            // What is on the stack may be a call's arguments, or a block's.
            _ => stack.saturating_sub(USUAL_STACK),
        };
        if crossings > MOST_CROSSINGS_IN_A_FUNCTION {
            return Ok(None);
        }
        validator.op(offset, &operator)?;
    }
    Ok(Some(crossings))
}
