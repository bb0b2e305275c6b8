//! What the steps have found so far.

use std::cell::OnceCell;

use super::identify::identify;
use super::name::name;
use crate::catalog::Catalog;
use crate::installed;
use crate::model::merged_gpu::MergedGpu;
use crate::model::names::Vendor;
use crate::model::software::Software;
use crate::model::step::Role;
use crate::model::trace::Attempt;
use crate::vendors::rules_of;

pub struct Observations<'a> {
    catalog: &'a Catalog,
    only: Option<&'a Vendor>,
    trace: Vec<Attempt<'a>>,
    /// Worked out when first asked for, and kept until a step finds more.
    gpus: OnceCell<Vec<MergedGpu>>,
    /// Empty unless `depend_on_software`.
    software: Vec<Software>,
    software_is_partly_unread: bool,
}

impl<'a> Observations<'a> {
    /// With `only`, other vendors' GPUs are left out.
    pub fn new(catalog: &'a Catalog, only: Option<&'a Vendor>) -> Self {
        Self {
            catalog,
            only,
            trace: Vec::new(),
            gpus: OnceCell::new(),
            software: Vec::new(),
            software_is_partly_unread: false,
        }
    }

    pub fn add(&mut self, mut attempt: Attempt<'a>) {
        self.catalog.keep_confirmed(&mut attempt.outcome);
        if attempt.found_a_gpu() {
            self.gpus.take();
        }
        self.trace.push(attempt);
    }

    /// Whether the name or the state of some GPU depends on which release of its runtime is installed.
    pub fn depend_on_software(&self) -> bool {
        self.identify_and_name().iter().any(|gpu| rules_of(&gpu.probed.vendor).depends_on_release(gpu))
    }

    pub fn add_software(&mut self, attempts: &[Attempt]) {
        self.software = installed::settle(installed::stated_by(attempts), &[], self.catalog);
        self.software_is_partly_unread = attempts.iter().any(|attempt| {
            attempt.cause().is_some() || attempt.findings().is_some_and(|findings| !findings.warnings.is_empty())
        });
    }

    pub(super) fn software_is_partly_unread(&self) -> bool {
        self.software_is_partly_unread
    }

    pub(super) fn software(&self) -> &[Software] {
        &self.software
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
    pub(super) fn identify_and_name(&self) -> &[MergedGpu] {
        self.gpus.get_or_init(|| {
            let identified = identify(&self.trace, self.catalog, self.only);
            let declared = self.with_role(Role::Fallback).flat_map(|attempt| attempt.merged_gpus(self.only));
            name(identified, declared.collect(), self.catalog)
        })
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Attempt<'a>> {
        self.trace.iter().filter(move |attempt| attempt.step.role == role)
    }
}
