//! Which of a plugin's functions its cases reach.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use whichgpu_core::text;
use whichgpu_sandbox::Plugin;

use crate::fuzz_target::FuzzTarget;
use crate::instrument::TraceMap;
use crate::loaded_plugin::LoadedPlugin;
use crate::tracer::Instrumented;
use crate::{case, source_map};

#[derive(Serialize)]
pub struct Coverage {
    pub functions: usize,
    pub unreached: Vec<Function>,
    /// What the list cannot show.
    pub caveat: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    /// A file and a line.
    pub place: Option<String>,
}

const ONLY_NAMES: &str = "a function that the compiler merged into its caller is not listed; `whichgpu probe build` on a crate keeps track of those";
const NO_NAMES: &str = "the module has no names, so its functions and its libraries' are listed by their indices";

pub fn measure(loaded: &LoadedPlugin, folder: &Path) -> Result<Coverage> {
    let (map, reached) = match &loaded.plugin {
        Plugin::Probe(probe) => run(probe, loaded, folder),
        Plugin::Scanner(scanner) => run(scanner, loaded, folder),
    }
    .with_context(|| format!("cannot measure the coverage of {}", loaded.reference))?;
    let from_source_map = from_source_map(&map, &reached);
    let (functions, caveat) = match from_source_map.is_empty() {
        false => (from_source_map, None),
        true if map.names.is_empty() => (named(&map, &reached, ""), Some(NO_NAMES)),
        true => (named(&map, &reached, &loaded.plugin.describe()?.name.replace('-', "_")), Some(ONLY_NAMES)),
    };
    let count = functions.len();
    let unreached = functions.into_iter().filter_map(|(function, is_reached)| (!is_reached).then_some(function));
    Ok(Coverage { functions: count, unreached: unreached.collect(), caveat })
}

/// For each counter, whether a case reaches it. A case that cannot be read, or that crashes the plugin itself, has failed already.
fn run<T: FuzzTarget>(original: &T, loaded: &LoadedPlugin, folder: &Path) -> Result<(TraceMap, Vec<bool>)> {
    let Instrumented { target, map } = Instrumented::<T>::of(loaded)?;
    let mut reached = vec![false; map.offsets.len()];
    for input in case::find(folder)?
        .iter()
        .filter_map(|case| T::read_case(case).ok())
        .filter(|input| original.run(input).is_ok())
    {
        let counters = target.start().and_then(|mut instance| {
            T::describe(&mut instance)?;
            T::run_in(&mut instance, &input)?;
            T::trace(&mut instance, &map.counters_at)
        });
        let counters = counters.context("its instrumented copy fails on a case that it passes")?;
        reached.iter_mut().zip(counters).for_each(|(reached, count)| *reached |= count > 0);
    }
    Ok((map, reached))
}

fn from_source_map(map: &TraceMap, reached: &[bool]) -> Vec<(Function, bool)> {
    let extract = map.source_map.as_deref().and_then(|json| serde_json::from_slice(json).ok());
    let judge = |source_map::Function { name, file, line, code }| {
        let is_reached =
            code.iter().flat_map(|&(start, end)| map.counters_in(start..end)).any(|counter| reached[counter]);
        (Function { name: text::clean(&name), place: Some(text::clean(&format!("{file}:{line}"))) }, is_reached)
    };
    extract.into_iter().flat_map(Vec::into_iter).map(judge).collect()
}

/// Those of `own_crate`, or all if the module is not in Rust.
fn named(map: &TraceMap, reached: &[bool], own_crate: &str) -> Vec<(Function, bool)> {
    let mut functions = Vec::new();
    for function in &map.functions {
        let name = match map.names.get(&function.index) {
            Some(symbol) => text::clean(&format!("{:#}", rustc_demangle::demangle(symbol))),
            None => format!("function {}", function.index),
        };
        functions.push((Function { name, place: None }, reached[function.counter]));
    }
    let prefix = format!("{own_crate}::");
    let is_own = |(function, _): &(Function, bool)| function.name.trim_start_matches('<').starts_with(&prefix);
    if functions.iter().any(is_own) {
        functions.retain(is_own);
    }
    functions
}
