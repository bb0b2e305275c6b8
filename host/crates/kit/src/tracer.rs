//! Runs one or two instrumented plugins on an input, and collects their traces.

use anyhow::{Context, Result};

use crate::fuzz_target::{FuzzTarget, Outcome};
use crate::instrument::{self, TraceMap};
use crate::loaded_plugin::LoadedPlugin;

/// A copy of a plugin that leaves a trace.
pub struct Instrumented<T> {
    pub target: T,
    pub map: TraceMap,
}

/// One plugin that is being fuzzed. All threads share it.
pub struct Runner<'a, T> {
    pub original: &'a T,
    /// None if it cannot be instrumented, and so is fuzzed without guidance.
    pub copy: Option<Instrumented<T>>,
    /// An instance costs more than most parses, so one serves many inputs if it remembers none of them.
    is_stateless: bool,
}

/// One thread's instances, one for each runner. What they answer counts only once the original plugin repeats it.
pub struct Tracer<'a, T: FuzzTarget> {
    instances: Vec<(&'a Runner<'a, T>, Option<T::Instance>)>,
    /// The counters of the last run. They are empty if it crashed.
    pub counters: Vec<u8>,
    /// The first input on which exactly one plugin crashed.
    pub crashing_input: Option<T::Input>,
}

impl<T: FuzzTarget> Instrumented<T> {
    pub fn of(loaded: &LoadedPlugin) -> Result<Self> {
        let (wasm, map) = instrument::instrument(&loaded.wasm()?).context("it cannot be instrumented")?;
        let target = T::from_plugin(loaded.load_instrumented(wasm)?).context("instrumenting has changed its kind")?;
        Ok(Self { target, map })
    }
}

impl<'a, T: FuzzTarget> Runner<'a, T> {
    pub fn new(original: &'a T, copy: Option<Instrumented<T>>, seeds: &[T::Input]) -> Self {
        Self { original, copy, is_stateless: is_stateless(original, seeds) }
    }

    /// Whether the copy fails where the original does not, as when it runs out of memory.
    pub fn only_copy_fails_on(&self, input: &T::Input) -> bool {
        self.run(&mut None, input, &mut Vec::new()).is_err() && self.original.run(input).is_ok()
    }

    /// Leaves the instance in `slot` for the next run, unless it crashed.
    fn run(&self, slot: &mut Option<T::Instance>, input: &T::Input, counters: &mut Vec<u8>) -> Outcome<T> {
        let mut instance = match (slot.take(), &self.copy) {
            (Some(used), _) if self.is_stateless && !T::has_overdrawn(&used) => used,
            (_, Some(copy)) => copy.target.start()?,
            (_, None) => self.original.start()?,
        };
        let answer = T::run_in(&mut instance, input)?;
        // The copy's extra fuel must not hide that the original runs out.
        if T::has_overdrawn(&instance) {
            self.original.run(input)?;
        }
        if let Some(copy) = &self.copy {
            counters.extend(T::trace(&mut instance, &copy.map.counters_at)?);
        }
        *slot = Some(instance);
        Ok(answer)
    }
}

/// Whether one instance answers all seeds, twice over, as fresh instances do.
fn is_stateless<T: FuzzTarget>(target: &T, seeds: &[T::Input]) -> bool {
    let Ok(mut instance) = target.start() else { return false };
    seeds.iter().chain(seeds).all(|seed| match (T::run_in(&mut instance, seed), target.run(seed)) {
        (Ok(reused), Ok(fresh)) => T::golden_json(&reused) == T::golden_json(&fresh),
        (reused, fresh) => reused.is_err() && fresh.is_err(),
    })
}

impl<'a, T: FuzzTarget> Tracer<'a, T> {
    pub fn new(runners: &'a [Runner<'a, T>]) -> Self {
        let instances = runners.iter().map(|runner| (runner, None)).collect();
        Self { instances, counters: Vec::new(), crashing_input: None }
    }

    pub fn run(&mut self, input: &T::Input) -> Vec<Outcome<T>> {
        self.counters.clear();
        let mut outcomes = Vec::new();
        for (runner, slot) in &mut self.instances {
            outcomes.push(runner.run(slot, input, &mut self.counters));
        }
        let crashes = outcomes.iter().filter(|outcome| outcome.is_err()).count();
        if crashes > 0 {
            self.counters.clear();
        }
        if crashes == 1 && self.crashing_input.is_none() {
            self.crashing_input = Some(input.clone());
        }
        outcomes
    }

    /// Runs `input`, and returns the operands that each comparison had last.
    pub fn operands(&mut self, input: &T::Input) -> Vec<(i64, i64)> {
        self.run(input);
        let mut operands = Vec::new();
        for (runner, slot) in &mut self.instances {
            let (Some(copy), Some(instance)) = (&runner.copy, slot) else { continue };
            let bytes = T::trace(instance, &copy.map.operands_at).unwrap_or_default();
            for &[left, right] in bytes.as_chunks().0.as_chunks().0 {
                operands.push((i64::from_le_bytes(left), i64::from_le_bytes(right)));
            }
        }
        operands
    }
}
