//! Tells a module's memory allocator from its other functions. The allocator's branches follow the sizes
//! of everything that came before, so a fuzzer that counted them would keep hundreds of worthless inputs.

use std::collections::BTreeSet;

use anyhow::Result;
use wasmparser::{FunctionBody, Operator};

/// An allocator with fewer variables has too few branches to matter, and may be merged into the parser.
const FEWEST_VARIABLES: usize = 8;
/// A store with a smaller offset writes a struct's field, and one with a larger offset a static variable.
const LOWEST_ADDRESS: u64 = 1024;

/// For each of `bodies`, whether it writes the variables of the function that gets more memory.
/// `first_index` is the index of the first one.
pub fn find(bodies: &[FunctionBody], first_index: u32) -> Result<Vec<bool>> {
    let (mut growers, mut functions) = (BTreeSet::new(), Vec::new());
    for (index, body) in (first_index..).zip(bodies) {
        let (mut itself_and_callees, mut variables) = (BTreeSet::from([index]), BTreeSet::new());
        for operator in body.get_operators_reader()? {
            match operator? {
                Operator::MemoryGrow { .. } => _ = growers.insert(index),
                Operator::Call { function_index } => _ = itself_and_callees.insert(function_index),
                Operator::I32Store { memarg } if memarg.offset >= LOWEST_ADDRESS => _ = variables.insert(memarg.offset),
                _ => {}
            }
        }
        functions.push((itself_and_callees, variables));
    }
    let mut allocators_variables = BTreeSet::new();
    for (itself_and_callees, variables) in &functions {
        if !itself_and_callees.is_disjoint(&growers) && variables.len() >= FEWEST_VARIABLES {
            allocators_variables.extend(variables);
        }
    }
    Ok(functions.iter().map(|(_, variables)| !variables.is_disjoint(&allocators_variables)).collect())
}
