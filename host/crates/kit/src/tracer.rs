//! Runs one or two plugins on an input and collects their traces.

use anyhow::{Context, Result};
use whichgpu_sandbox::Crash;

use crate::fuzz_target::FuzzTarget;
use crate::instrument::{self, OPERANDS_SIZE, TraceMap};
use crate::loaded_plugin::LoadedPlugin;

/// A plugin's instrumented twin.
pub struct Instrumented<T> {
    pub target: T,
    pub map: TraceMap,
}

impl<T: FuzzTarget> Instrumented<T> {
    pub fn of(loaded: &LoadedPlugin) -> Result<Self> {
        let (wasm, map) = instrument::instrument(&loaded.wasm()?).context("it cannot be instrumented")?;
        let target = T::from_plugin(loaded.load_instrumented(wasm)?).context("instrumenting has changed its kind")?;
        Ok(Self { target, map })
    }
}

pub struct Runner<'a, T> {
    original: &'a T,
    /// None if it is fuzzed blindly.
    instrumented: Option<Instrumented<T>>,
    /// An instance costs more than most parses, so one serves many inputs if it remembers none.
    is_stateless: bool,
}

pub type Outcome<T> = Result<<T as FuzzTarget>::Answer, Crash>;

/// One thread's instances. What they answer is only a lead: [`Member::judge`] decides.
pub struct Tracer<'a, T: FuzzTarget> {
    runners: &'a [Runner<'a, T>],
    instances: Vec<Option<T::Instance>>,
    /// Of the last run; empty if it crashed.
    pub counters: Vec<u8>,
    /// The first input on which exactly one member crashed.
    pub crashing_input: Option<T::Input>,
}

impl<'a, T: FuzzTarget> Runner<'a, T> {
    pub fn new(original: &'a T, instrumented: Option<Instrumented<T>>, seeds: &[T::Input]) -> Self {
        let answers_alike_in_one_instance = || {
            let mut instance = original.start().ok()?;
            let golden = |outcome: Outcome<T>| T::golden_json(&outcome.ok()?).ok();
            let mut twice = seeds.iter().chain(seeds);
            Some(twice.all(|seed| golden(T::run_in(&mut instance, seed)) == golden(original.run(seed))))
        };
        Self { original, instrumented, is_stateless: answers_alike_in_one_instance() == Some(true) }
    }

    pub fn map(&self) -> Option<&TraceMap> {
        self.instrumented.as_ref().map(|instrumented| &instrumented.map)
    }

    /// Whether the twin fails where the original does not, as when it runs out of memory.
    pub fn only_copy_fails_on(&self, input: &T::Input) -> bool {
        self.run(&mut None, input, &mut Vec::new()).is_err() && self.run_original(input).is_ok()
    }

    /// As the host would run it.
    pub fn run_original(&self, input: &T::Input) -> Outcome<T> {
        self.original.run(input)
    }

    fn run(&self, slot: &mut Option<T::Instance>, input: &T::Input, counters: &mut Vec<u8>) -> Outcome<T> {
        let target = self.instrumented.as_ref().map_or(self.original, |instrumented| &instrumented.target);
        let is_reusable = |instance: &T::Instance| self.is_stateless && !T::has_overdrawn(instance);
        let mut instance = slot.take().filter(is_reusable).map_or_else(|| target.start(), Ok)?;
        let answer = T::run_in(&mut instance, input)?;
        // The twin's further fuel must not hide that the original runs out.
        if T::has_overdrawn(&instance) {
            self.run_original(input)?;
        }
        if let Some(map) = self.map() {
            counters.extend(T::trace(&mut instance, &map.counters_at)?);
        }
        *slot = Some(instance);
        Ok(answer)
    }
}

impl<'a, T: FuzzTarget> Tracer<'a, T> {
    pub fn new(runners: &'a [Runner<'a, T>]) -> Self {
        Self { runners, instances: runners.iter().map(|_| None).collect(), counters: Vec::new(), crashing_input: None }
    }

    pub fn run(&mut self, input: &T::Input) -> Vec<Outcome<T>> {
        self.counters.clear();
        let runs = self.runners.iter().zip(&mut self.instances);
        let outcomes: Vec<_> = runs.map(|(runner, slot)| runner.run(slot, input, &mut self.counters)).collect();
        if outcomes.iter().any(Result::is_err) {
            self.counters.clear();
            if outcomes.iter().filter(|outcome| outcome.is_err()).count() == 1 {
                self.crashing_input.get_or_insert_with(|| input.clone());
            }
        }
        outcomes
    }

    /// What each comparison compared last.
    pub fn operands(&mut self) -> Vec<(i64, i64)> {
        let read = |(runner, slot): (&Runner<T>, &mut Option<T::Instance>)| {
            T::trace(slot.as_mut()?, &runner.map()?.operands_at).ok()
        };
        let bytes: Vec<u8> = self.runners.iter().zip(&mut self.instances).filter_map(read).flatten().collect();
        let pairs = bytes.as_chunks::<OPERANDS_SIZE>().0.iter().map(|pair| i128::from_le_bytes(*pair));
        pairs.map(|pair| (pair as i64, (pair >> 64) as i64)).collect()
    }
}
