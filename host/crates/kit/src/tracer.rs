//! Runs one or two plugins on an input and collects their traces.

use anyhow::{Context, Result};
use whichgpu_sandbox::Crash;

use crate::instrument::{self, Map, OPERANDS_SIZE};
use crate::specimen::Specimen;
use crate::subject::Subject;

/// A plugin's instrumented twin.
pub struct Traced<S> {
    pub subject: S,
    pub map: Map,
}

impl<S: Subject> Traced<S> {
    pub fn of(specimen: &Specimen) -> Result<Self> {
        let (wasm, map) = instrument::instrument(&specimen.wasm()?).context("it cannot be instrumented")?;
        let subject = S::of(specimen.load_twin(wasm)?).context("instrumenting has changed its kind")?;
        Ok(Self { subject, map })
    }
}

pub struct Member<'a, S> {
    original: &'a S,
    /// None if it is fuzzed blindly.
    twin: Option<Traced<S>>,
    /// An instance costs more than most parses, so one serves many inputs if it remembers none.
    is_forgetful: bool,
}

pub type Outcome<S> = Result<<S as Subject>::Answer, Crash>;

/// One thread's instances. What they answer is only a lead: [`Member::judge`] decides.
pub struct Tracer<'a, S: Subject> {
    members: &'a [Member<'a, S>],
    instances: Vec<Option<S::Instance>>,
    /// Of the last run; empty if it crashed.
    pub counters: Vec<u8>,
    /// The first input on which exactly one member crashed.
    pub lead: Option<S::Input>,
}

impl<'a, S: Subject> Member<'a, S> {
    pub fn new(original: &'a S, twin: Option<Traced<S>>, seeds: &[S::Input]) -> Self {
        let answers_alike_in_one_instance = || {
            let mut instance = original.start().ok()?;
            let golden = |outcome: Outcome<S>| S::golden_form(&outcome.ok()?).ok();
            let mut twice = seeds.iter().chain(seeds);
            Some(twice.all(|seed| golden(S::run_in(&mut instance, seed)) == golden(original.run(seed))))
        };
        Self { original, twin, is_forgetful: answers_alike_in_one_instance() == Some(true) }
    }

    pub fn map(&self) -> Option<&Map> {
        self.twin.as_ref().map(|twin| &twin.map)
    }

    /// Whether the twin fails where the original does not, as when it runs out of memory.
    pub fn loses_track_of(&self, input: &S::Input) -> bool {
        self.run(&mut None, input, &mut Vec::new()).is_err() && self.judge(input).is_ok()
    }

    /// As the host would run it.
    pub fn judge(&self, input: &S::Input) -> Outcome<S> {
        self.original.run(input)
    }

    fn run(&self, slot: &mut Option<S::Instance>, input: &S::Input, counters: &mut Vec<u8>) -> Outcome<S> {
        let subject = self.twin.as_ref().map_or(self.original, |twin| &twin.subject);
        let is_reusable = |instance: &S::Instance| self.is_forgetful && !S::has_overdrawn(instance);
        let mut instance = slot.take().filter(is_reusable).map_or_else(|| subject.start(), Ok)?;
        let answer = S::run_in(&mut instance, input)?;
        // The twin's further fuel must not hide that the original runs out.
        if S::has_overdrawn(&instance) {
            self.judge(input)?;
        }
        if let Some(map) = self.map() {
            counters.extend(S::trace(&mut instance, &map.counters_at)?);
        }
        *slot = Some(instance);
        Ok(answer)
    }
}

impl<'a, S: Subject> Tracer<'a, S> {
    pub fn new(members: &'a [Member<'a, S>]) -> Self {
        Self { members, instances: members.iter().map(|_| None).collect(), counters: Vec::new(), lead: None }
    }

    pub fn run(&mut self, input: &S::Input) -> Vec<Outcome<S>> {
        self.counters.clear();
        let runs = self.members.iter().zip(&mut self.instances);
        let outcomes: Vec<_> = runs.map(|(member, slot)| member.run(slot, input, &mut self.counters)).collect();
        if outcomes.iter().any(Result::is_err) {
            self.counters.clear();
            if outcomes.iter().filter(|outcome| outcome.is_err()).count() == 1 {
                self.lead.get_or_insert_with(|| input.clone());
            }
        }
        outcomes
    }

    /// What each comparison compared last.
    pub fn operands(&mut self) -> Vec<(i64, i64)> {
        let read = |(member, slot): (&Member<S>, &mut Option<S::Instance>)| {
            S::trace(slot.as_mut()?, &member.map()?.operands_at).ok()
        };
        let bytes: Vec<u8> = self.members.iter().zip(&mut self.instances).filter_map(read).flatten().collect();
        let pairs = bytes.as_chunks::<OPERANDS_SIZE>().0.iter().map(|pair| i128::from_le_bytes(*pair));
        pairs.map(|pair| (pair as i64, (pair >> 64) as i64)).collect()
    }
}
