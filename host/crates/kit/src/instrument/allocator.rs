//! Tells a module's memory allocator from its other functions. The allocator's branches follow the sizes
//! of everything that came before, so a fuzzer that counted them would keep hundreds of worthless inputs.

use std::collections::BTreeSet;

use anyhow::Result;
use wasmparser::{FunctionBody, Operator};

/// An allocator with fewer variables has too few branches to matter, and may be merged into the parser.
const FEWEST_VARIABLES: usize = 8;

#[derive(Default)]
struct Summary {
    grows_memory: bool,
    callees: BTreeSet<u32>,
    /// The fixed addresses that it writes to.
    variables: BTreeSet<u64>,
}

/// For each of `bodies`, whether it writes the variables of the function that gets more memory.
/// `first_index` is the first one's index.
pub fn find(bodies: &[FunctionBody], first_index: u32) -> Result<Vec<bool>> {
    let summaries: Vec<Summary> = bodies.iter().map(summarize).collect::<Result<_>>()?;
    let grows = |index: &u32| {
        let defined = index.checked_sub(first_index).and_then(|position| summaries.get(position as usize));
        defined.is_some_and(|summary| summary.grows_memory)
    };
    let allocates = |summary: &&Summary| {
        (summary.grows_memory || summary.callees.iter().any(grows)) && summary.variables.len() >= FEWEST_VARIABLES
    };
    let state = BTreeSet::from_iter(summaries.iter().filter(allocates).flat_map(|summary| &summary.variables));
    Ok(summaries.iter().map(|summary| summary.variables.iter().any(|variable| state.contains(variable))).collect())
}

fn summarize(body: &FunctionBody) -> Result<Summary> {
    /// The fields of a record lie nearer to its pointer than this, and variables lie higher.
    const LOWEST_ADDRESS: u64 = 1024;

    let mut summary = Summary::default();
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::MemoryGrow { .. } => summary.grows_memory = true,
            Operator::Call { function_index } => summary.callees.extend([function_index]),
            Operator::I32Store { memarg } if memarg.offset >= LOWEST_ADDRESS => {
                summary.variables.extend([memarg.offset])
            }
            _ => {}
        }
    }
    Ok(summary)
}
