//! Walks the policy and keeps the trace.

use std::rc::Rc;

use anyhow::{Result, bail};
use whichgpu_config::Config;
use whichgpu_core::catalog::Catalog;
use whichgpu_core::model::evidence::Access;
use whichgpu_core::model::question::{Depth, Question};
use whichgpu_core::model::step::{Role, Step};
use whichgpu_core::model::trace::{Attempt, Outcome};
use whichgpu_core::resolve::{self, Observations, Resolution};
use whichgpu_core::{Doubt, DoubtCode, Vendor, vendors};
use whichgpu_machine::Machine;
use whichgpu_sandbox::Sandbox;

use super::step::Runner;
use crate::options::Options;
use crate::policy::Policy;

pub struct Detector {
    pub options: Options,
    pub config: Rc<Config>,
    pub policy: Policy,
    pub sandbox: Sandbox,
    pub catalog: Catalog,
}

impl Detector {
    pub fn new(options: &Options) -> Result<Self> {
        let config = Rc::new(options.config());
        let mut policy = Policy::load(&config)?;
        if let Some(name) = &options.only {
            policy.step(name)?;
        }
        if let Some(variable) = &options.fallback_env {
            if variable.is_empty() || !variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                bail!("{variable:?} is not the name of an environment variable");
            }
            for step in policy.steps.iter_mut().filter(|step| step.role == Role::Fallback) {
                step.env = vec![variable.clone()];
            }
        }
        Ok(Self {
            options: options.clone(),
            catalog: config.catalog()?,
            sandbox: Sandbox::new(config.clone()),
            policy,
            config,
        })
    }

    pub fn detect(&self, machine: &dyn Machine, depth: Depth) -> Result<Resolution> {
        self.resolve(&self.observe(machine, depth, &[]), machine)
    }

    /// Every probe and scanner that is installed, or that the policy names.
    #[cfg(feature = "cli")]
    pub fn known_plugins(&self) -> Vec<whichgpu_core::model::step::ProbeRef> {
        let scanners = whichgpu_sandbox::builtin_scanner_names().map(String::from);
        let names = whichgpu_sandbox::installed_names(&self.config).into_iter().chain(scanners);
        let mut plugins = Vec::from_iter(names.map(whichgpu_core::model::step::ProbeRef::Name));
        plugins.extend(self.policy.steps.iter().map(|step| step.probe.clone()));
        plugins.sort();
        plugins.dedup();
        plugins
    }

    pub(super) fn runner<'a>(&'a self, machine: &'a dyn Machine) -> Runner<'a> {
        Runner::new(machine, &self.sandbox, self.catalog.vendors())
    }

    /// No step runs that might wake a GPU of the `sleeping` vendors.
    pub fn observe(&self, machine: &dyn Machine, depth: Depth, sleeping: &[Vendor]) -> Observations<'_> {
        let mut runner = self.runner(machine);
        let mut seen = Observations::new(&self.catalog, self.options.vendor.as_ref());
        // Only a tool can show that a GPU starts.
        let depth = if self.options.usable { Depth::Details } else { depth };
        for step in self.policy.steps.iter().filter(|step| step.role.finds_gpus()) {
            let reason = self
                .why_inapplicable(step, machine)
                .or_else(|| self.skip_reason(step, &seen, self.question(machine), depth))
                .or_else(|| self.why_it_would_wake(step, sleeping));
            seen.add(match reason {
                Some(reason) => Attempt::new(step, Outcome::Skipped(reason)),
                None => runner.attempt(step),
            });
        }
        if seen.depend_on_software() {
            seen.add_software(&self.observe_software(machine));
        }
        seen
    }

    pub fn resolve(&self, seen: &Observations, machine: &dyn Machine) -> Result<Resolution> {
        let mut resolution = self.answer(seen, self.question(machine))?;
        if let Some(failure) = resolution.report.failure.as_mut().filter(|_| self.options.no_exec) {
            // Installing a tool that may not run would not help.
            let tools = self.policy.steps.iter().filter(|step| step.runs_a_tool());
            let installs = Vec::from_iter(tools.filter_map(|step| step.hint.as_ref()));
            if failure.hints.extract_if(.., |hint| installs.contains(&&*hint)).count() > 0 {
                failure.hints.insert(0, "leave out `--no-exec`, so that the vendors' tools can be asked".into());
            }
        }
        Ok(resolution)
    }

    pub fn question<'a>(&self, machine: &'a dyn Machine) -> Question<'a> {
        Question {
            usable_only: self.options.usable,
            os: machine.os(),
            variables: machine.variables(),
            is_saved_output: false,
        }
    }

    pub(super) fn answer(&self, seen: &Observations, question: Question) -> Result<Resolution> {
        let mut resolution = resolve::resolve(seen, question);
        // "No GPU" would be a wrong answer to a misspelt vendor.
        if let Some(vendor) = self.options.vendor.as_ref().filter(|_| resolution.report.gpus.is_empty()) {
            self.check_is_known(vendor)?;
        }
        let of_setup = self.config.take_warnings().into_iter().map(|warning| Doubt::new(DoubtCode::BadSetup, warning));
        let doubts = of_setup.chain(std::mem::take(&mut resolution.report.doubts)).collect();
        resolution.report.set_doubts(doubts);
        Ok(resolution)
    }

    fn check_is_known(&self, vendor: &Vendor) -> Result<()> {
        let names: Vec<&str> = self.catalog.vendors().names().map(Vendor::as_str).collect();
        if !names.contains(&vendor.as_str()) && !self.policy.steps.iter().any(|step| step.vendors.contains(vendor)) {
            bail!("the vendor `{vendor}` is unknown: expected {}, or one that the policy names", names.join(", "));
        }
        Ok(())
    }

    fn is_forced(&self, step: &Step) -> bool {
        self.options.only.as_ref() == Some(&step.name)
    }

    /// Reasons that do not depend on what other steps found.
    pub(super) fn why_inapplicable(&self, step: &Step, machine: &dyn Machine) -> Option<String> {
        // Forcing a temperature step leaves detection alone, and the other way round.
        let rivals = |other: &&Step| {
            self.is_forced(other) && (other.role == step.role || (other.role.finds_gpus() && step.role.finds_gpus()))
        };
        if let Some(forced) = self.policy.steps.iter().find(rivals) {
            return (forced.name != step.name).then(|| format!("--only {} was given", forced.name));
        }
        if !step.runs_on(machine.os()) {
            return Some(format!("it is not for {}", machine.os()));
        }
        if let Some(vendor) = self.options.vendor.as_ref().filter(|vendor| !step.covers(vendor)) {
            return Some(format!("--vendor {vendor} was given"));
        }
        if let Some(device) = step.if_device.as_ref().filter(|device| machine.access(device) == Access::Missing) {
            return Some(format!("{device} is missing"));
        }
        if step.keep_override && machine.variables().matching(vendors::is_override).is_empty() {
            return Some(format!("{} is not set", vendors::OVERRIDE));
        }
        let holds = |name: &str, pattern: &str| {
            machine
                .variables()
                .get(name)
                .is_some_and(|value| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&value)))
        };
        let (name, pattern) = step.if_env.iter().find(|(name, pattern)| !holds(name, pattern))?;
        Some(format!("{name} does not match {pattern}"))
    }

    fn skip_reason<'a>(
        &self,
        step: &'a Step,
        seen: &Observations<'a>,
        question: Question,
        depth: Depth,
    ) -> Option<String> {
        if self.is_forced(step) {
            return None;
        }
        let reasons = resolve::skip_reason(step, seen, question, depth)?;
        Some(reasons.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
    }

    pub(super) fn why_it_would_wake(&self, step: &Step, sleeping: &[Vendor]) -> Option<String> {
        let vendor = sleeping.iter().find(|vendor| step.may_wake(vendor) && !self.is_forced(step))?;
        Some(format!("it would wake a sleeping {vendor} GPU"))
    }
}
