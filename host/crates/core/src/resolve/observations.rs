//! What the steps have found so far.

use std::cell::OnceCell;

use super::gaps;
use super::identify::identify;
use super::name::name;
use crate::catalog::Catalog;
use crate::model::candidate::Candidate;
use crate::model::names::Vendor;
use crate::model::step::Role;
use crate::model::trace::Attempt;

pub struct Observations<'a> {
    catalog: &'a Catalog,
    only: Option<&'a Vendor>,
    trace: Vec<Attempt<'a>>,
    /// Worked out when first asked for, and kept until a step finds more.
    gpus: OnceCell<Vec<Candidate>>,
}

impl<'a> Observations<'a> {
    /// With `only`, other vendors' GPUs are left out.
    pub fn new(catalog: &'a Catalog, only: Option<&'a Vendor>) -> Self {
        Self { catalog, only, trace: Vec::new(), gpus: OnceCell::new() }
    }

    pub fn add(&mut self, mut attempt: Attempt<'a>) {
        self.catalog.keep_confirmed(&mut attempt.outcome);
        if attempt.found_a_gpu() {
            self.gpus.take();
        }
        self.trace.push(attempt);
    }

    pub fn trace(&self) -> &[Attempt<'a>] {
        &self.trace
    }

    pub(crate) fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    pub(super) fn only(&self) -> Option<&'a Vendor> {
        self.only
    }

    /// The first two stages, which the walk needs before the resolver does.
    pub(super) fn identify_and_name(&self) -> &[Candidate] {
        self.gpus.get_or_init(|| {
            let identified = identify(&self.trace, self.catalog, self.only);
            let declared = self.with_role(Role::Fallback).flat_map(|attempt| attempt.candidates(self.only));
            name(identified, declared.collect(), self.catalog)
        })
    }

    /// Like `identify_and_name`, without the GPU that the fallback stands for on a machine that surely has none
    /// of its own.
    pub(super) fn without_absent(&self) -> Vec<Candidate> {
        let identified = identify(&self.trace, self.catalog, self.only);
        if identified.iter().all(|gpu| gpu.seen.is_passed_through()) && gaps::proves_no_gpu(&self.trace, self.only) {
            return name(identified, Vec::new(), self.catalog);
        }
        self.identify_and_name().to_vec()
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Attempt<'a>> {
        self.trace.iter().filter(move |attempt| attempt.step.role == role)
    }
}
