//! `probe test --coverage`: finds the functions of a plugin that none of its cases reaches.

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

const ONLY_NAMES: &str = "a function that the compiler merged into its caller is not listed; `whichgpu probe build` on a crate keeps track of those";
const NO_NAMES: &str = "the module has no names, so its functions and its libraries' are listed by their indices";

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
    #[serde(skip)]
    is_reached: bool,
}

pub fn measure(loaded: &LoadedPlugin, folder: &Path) -> Result<Coverage> {
    let traced = match &loaded.plugin {
        Plugin::Probe(probe) => run_cases(probe, loaded, folder),
        Plugin::Scanner(scanner) => run_cases(scanner, loaded, folder),
    };
    let (map, reached) = traced.with_context(|| format!("cannot measure the coverage of {}", loaded.reference))?;
    let (mut functions, mut caveat) = (from_source_map(&map, &reached), None);
    if functions.is_empty() && map.names.is_empty() {
        (functions, caveat) = (from_names(&map, &reached, ""), Some(NO_NAMES));
    } else if functions.is_empty() {
        let own_crate = loaded.plugin.describe()?.name.replace('-', "_");
        (functions, caveat) = (from_names(&map, &reached, &own_crate), Some(ONLY_NAMES));
    }
    let count = functions.len();
    functions.retain(|function| !function.is_reached);
    Ok(Coverage { functions: count, unreached: functions, caveat })
}

/// Returns for each counter whether a case reaches it.
fn run_cases<T: FuzzTarget>(original: &T, loaded: &LoadedPlugin, folder: &Path) -> Result<(TraceMap, Vec<bool>)> {
    let copy = Instrumented::<T>::of(loaded)?;
    let mut reached = vec![false; copy.map.offsets.len()];
    for case in case::find(folder)? {
        // A case that cannot be read, or that crashes the plugin itself, has been reported as failed already.
        let Ok(input) = T::read_case(&case) else { continue };
        if original.run(&input).is_ok() {
            let counters = trace(&copy, &input).context("its instrumented copy fails on a case that it passes")?;
            for (is_reached, count) in reached.iter_mut().zip(counters) {
                *is_reached |= count > 0;
            }
        }
    }
    Ok((copy.map, reached))
}

fn trace<T: FuzzTarget>(copy: &Instrumented<T>, input: &T::Input) -> Result<Vec<u8>> {
    let mut instance = copy.target.start()?;
    T::describe(&mut instance)?;
    T::run_in(&mut instance, input)?;
    Ok(T::trace(&mut instance, &copy.map.counters_at)?)
}

fn from_source_map(map: &TraceMap, reached: &[bool]) -> Vec<Function> {
    let listed: Vec<source_map::Function> = serde_json::from_slice(&map.source_map).unwrap_or_default();
    let mut functions = Vec::new();
    for source_map::Function { name, file, line, code } in listed {
        let is_reached = code.iter().any(|&(start, end)| map.has_run(start..end, reached));
        let place = Some(text::clean(&format!("{file}:{line}")));
        functions.push(Function { name: text::clean(&name), place, is_reached });
    }
    functions
}

/// Lists the functions of `own_crate`, or all if the module is not written in Rust.
fn from_names(map: &TraceMap, reached: &[bool], own_crate: &str) -> Vec<Function> {
    let prefix = format!("{own_crate}::");
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for &(index, counter) in &map.functions {
        let name = match map.names.get(&index) {
            Some(symbol) => text::clean(&format!("{:#}", rustc_demangle::demangle(symbol))),
            None => format!("function {index}"),
        };
        let list = if name.trim_start_matches('<').starts_with(&prefix) { &mut own } else { &mut others };
        list.push(Function { name, place: None, is_reached: reached[counter] });
    }
    if own.is_empty() { others } else { own }
}
