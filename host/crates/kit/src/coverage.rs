//! Which of a plugin's functions its cases reach.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use whichgpu_core::text;
use whichgpu_sandbox::Plugin;

use crate::instrument::Map;
use crate::specimen::Specimen;
use crate::subject::Subject;
use crate::tracer::Traced;
use crate::{case, outline};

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

pub fn measure(specimen: &Specimen, folder: &Path) -> Result<Coverage> {
    let (map, reached) = match &specimen.plugin {
        Plugin::Probe(probe) => run(probe, specimen, folder),
        Plugin::Scanner(scanner) => run(scanner, specimen, folder),
    }
    .with_context(|| format!("cannot measure the coverage of {}", specimen.reference))?;
    let outlined = outlined(&map, &reached);
    let (functions, caveat) = match outlined.is_empty() {
        false => (outlined, None),
        true if map.names.is_empty() => (named(&map, &reached, ""), Some(NO_NAMES)),
        true => (named(&map, &reached, &specimen.plugin.describe()?.name.replace('-', "_")), Some(ONLY_NAMES)),
    };
    let count = functions.len();
    let unreached = functions.into_iter().filter_map(|(function, is_reached)| (!is_reached).then_some(function));
    Ok(Coverage { functions: count, unreached: unreached.collect(), caveat })
}

/// For each counter, whether a case reaches it. A case that cannot be read, or that crashes the plugin itself, has failed already.
fn run<S: Subject>(original: &S, specimen: &Specimen, folder: &Path) -> Result<(Map, Vec<bool>)> {
    let Traced { subject, map } = Traced::<S>::of(specimen)?;
    let mut reached = vec![false; map.offsets.len()];
    for input in
        case::find(folder)?.iter().filter_map(|case| S::read(case).ok()).filter(|input| original.run(input).is_ok())
    {
        let counters = subject.start().and_then(|mut instance| {
            S::describe(&mut instance)?;
            S::run_in(&mut instance, &input)?;
            S::trace(&mut instance, &map.counters_at)
        });
        let counters = counters.context("its instrumented copy fails on a case that it passes")?;
        reached.iter_mut().zip(counters).for_each(|(reached, count)| *reached |= count > 0);
    }
    Ok((map, reached))
}

fn outlined(map: &Map, reached: &[bool]) -> Vec<(Function, bool)> {
    let extract = map.outline.as_deref().and_then(|json| serde_json::from_slice(json).ok());
    let judge = |outline::Function { name, file, line, code }| {
        let is_reached =
            code.iter().flat_map(|&(start, end)| map.counters_in(start..end)).any(|counter| reached[counter]);
        (Function { name: text::clean(&name), place: Some(text::clean(&format!("{file}:{line}"))) }, is_reached)
    };
    extract.into_iter().flat_map(Vec::into_iter).map(judge).collect()
}

/// Those of `own_crate`, or all if the module is not in Rust.
fn named(map: &Map, reached: &[bool], own_crate: &str) -> Vec<(Function, bool)> {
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
