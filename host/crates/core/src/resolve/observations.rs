//! What the steps have found so far, for one request on one machine.

use std::cell::OnceCell;

use super::identify::identify;
use super::name::name;
use crate::catalog::Catalog;
use crate::installed;
use crate::model::{Attempt, MergedGpu, Os, ProbedGpu, Purpose, Request, Role, Software, Step, System, Vendor};
use crate::vendors::{Mask, rules_of};

pub struct Observations<'a> {
    catalog: &'a Catalog,
    policy: &'a [Step],
    request: Request,
    /// The attempts of the steps that find GPUs.
    trace: Vec<Attempt<'a>>,
    /// The attempts of the steps that state versions.
    software: Vec<Attempt<'a>>,
    /// The attempts of the steps that say which GPUs are asleep.
    power: Vec<Attempt<'a>>,
    /// Worked out when first asked for, and kept until a step finds more.
    gpus: OnceCell<Vec<MergedGpu>>,
}

impl<'a> Observations<'a> {
    pub fn new(catalog: &'a Catalog, policy: &'a [Step], request: &Request) -> Self {
        let (trace, software, power, gpus) = Default::default();
        Self { catalog, policy, request: request.clone(), trace, software, power, gpus }
    }

    /// For a step that finds GPUs.
    pub fn add(&mut self, mut attempt: Attempt<'a>) {
        self.catalog.keep_confirmed(&mut attempt.outcome);
        if attempt.found_a_gpu() {
            self.gpus.take();
        }
        self.trace.push(attempt);
    }

    pub fn add_software(&mut self, attempt: Attempt<'a>) {
        self.software.push(attempt);
    }

    pub fn add_power(&mut self, attempt: Attempt<'a>) {
        self.power.push(attempt);
    }

    /// Whether the `software` steps have yet to run, and the request or the GPUs that were found so far need them.
    pub fn needs_software_steps(&self) -> bool {
        if !self.software.is_empty() {
            return false;
        }
        let rests_on_versions = matches!(
            self.request.purpose,
            Purpose::Run | Purpose::Versions(_) | Purpose::Variables { .. } | Purpose::Install { .. }
        );
        self.request.whole_report
            || rests_on_versions
            || self.identify_and_name().iter().any(|gpu| rules_of(&gpu.probed.vendor).depends_on_release(gpu))
    }

    /// Whether the request needs what only tools know, such as memory or a wedged driver.
    pub(super) fn needs_details(&self, os: Os) -> bool {
        // Only a tool can show that a GPU starts.
        if self.request.whole_report || self.request.usable_only {
            return true;
        }
        match self.request.purpose {
            Purpose::Arch | Purpose::AllArchs | Purpose::StandIn(_) | Purpose::Temperatures => false,
            // WSL and some sandboxes show the GPU and none of its driver's files.
            Purpose::Versions(_) => os == Os::Linux && !self.has_nvidias_driver_version(),
            _ => true,
        }
    }

    fn has_nvidias_driver_version(&self) -> bool {
        installed::stated_by(&self.software).iter().any(Software::is_installed_nvidia_driver)
    }

    pub fn trace(&self) -> &[Attempt<'a>] {
        &self.trace
    }

    pub fn software(&self) -> &[Attempt<'a>] {
        &self.software
    }

    pub(crate) fn power(&self) -> &[Attempt<'a>] {
        &self.power
    }

    pub(crate) fn sleeping(&self) -> impl Iterator<Item = &ProbedGpu> {
        self.power.iter().flat_map(Attempt::gpus).filter(|gpu| gpu.is_asleep())
    }

    pub(crate) fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    pub(super) fn masks_in_force<'s>(&self, vendor: &Vendor, system: System<'s>) -> Vec<Mask<'s>>
    where
        'a: 's,
    {
        if self.request.ignore_masks { Vec::new() } else { self.catalog.vendors().masks_in_force(vendor, system) }
    }

    pub(crate) fn policy(&self) -> &'a [Step] {
        self.policy
    }

    pub(crate) fn request(&self) -> &Request {
        &self.request
    }

    /// The one vendor that the request is for, if it is for one.
    pub(super) fn only(&self) -> Option<&Vendor> {
        self.request.vendor.as_ref()
    }

    /// The first two stages, which the walk over the policy needs before the resolver does.
    pub(super) fn identify_and_name(&self) -> &[MergedGpu] {
        self.gpus.get_or_init(|| {
            if self.request.is_saved_output {
                return name(self.listed_in_saved_output(), Vec::new(), self.catalog);
            }
            let mut declared = Vec::new();
            for attempt in self.with_role(Role::Fallback) {
                declared.extend(attempt.merged_gpus(self.only()));
            }
            name(identify(&self.trace, self.catalog, self.only()), declared, self.catalog)
        })
    }

    /// There is one reading and nothing to merge, so the role that its step has on a machine does not matter.
    fn listed_in_saved_output(&self) -> Vec<MergedGpu> {
        let mut gpus = Vec::new();
        for attempt in &self.trace {
            for gpu in attempt.gpus() {
                if self.only().is_none_or(|vendor| gpu.vendor == *vendor) {
                    gpus.push(MergedGpu::new(gpu, &attempt.step.name));
                }
            }
        }
        gpus
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Attempt<'a>> {
        self.trace.iter().filter(move |attempt| attempt.step.role == role)
    }
}
