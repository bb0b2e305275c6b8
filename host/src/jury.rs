//! The machines that builds are judged on: detected, replayed or stated by the caller.

use anyhow::{Result, ensure};
use whichgpu_core::compatibility::{self, CheckedMachine};
use whichgpu_core::model::question::Depth;
use whichgpu_core::variables::Variables;
use whichgpu_core::{Build, Check, Doubt, DoubtCode, GpuModel, Pick, Report, vendors};
use whichgpu_machine::Machine;

use crate::detect::Detector;
use crate::fleet::Fleet;

pub struct Jury<'a> {
    detector: &'a Detector,
    sites: Vec<CheckedMachine>,
    warnings: Vec<String>,
}

impl<'a> Jury<'a> {
    pub fn new(detector: &'a Detector) -> Result<Self> {
        let options = &detector.options;
        let driver = options.driver.as_ref().map(vendors::stated_driver).transpose()?;
        let site = |report: &Report, os, variables: &Variables| {
            CheckedMachine::of_report(report, os, variables, options.all).with_driver(driver.as_ref())
        };
        let (sites, warnings) = if !options.gpus.is_empty() {
            let names_a_machine = options.from.is_some() || options.root.is_some() || options.is_for_a_fleet();
            ensure!(!names_a_machine, "`--gpu` stands in for the machine, so it does not go with `--from` or `--root`");
            // The stated GPU is another machine's, so this process's variables say nothing about it.
            let variables = Variables::default().with(&options.env);
            let is_wanted = |gpu: &&GpuModel| options.vendor.as_ref().is_none_or(|vendor| vendor == gpu.vendor());
            let gpus: Vec<GpuModel> = options.gpus.iter().filter(is_wanted).cloned().collect();
            ensure!(!gpus.is_empty(), "`--vendor` leaves none of the GPUs that `--gpu` names");
            (vec![CheckedMachine::of_models(&gpus, driver.as_ref(), &variables)], detector.config.take_warnings())
        } else if options.is_for_a_fleet() {
            let Fleet { members, warnings } = Fleet::inspect(options, |machine| inspect(detector, machine))?;
            (members.iter().map(|one| site(&one.report, one.os, &one.variables).named(&one.name)).collect(), warnings)
        } else {
            let machine = options.machine()?;
            let (report, gaps) = inspect(detector, &*machine)?;
            (vec![site(&report, machine.os(), machine.variables())], [report.warnings, gaps].concat())
        };
        Ok(Self { detector, sites, warnings })
    }

    /// Whether all of the named `builds` run.
    pub fn check(&self, builds: &[(&str, &Build)]) -> Check {
        let mut check = compatibility::check(builds, &self.sites, &self.detector.catalog);
        check.warnings.splice(..0, self.warnings.iter().cloned());
        check.warnings.extend(builds.iter().find_map(|(_, build)| idle_toolkit(build)));
        check
    }

    /// `candidates` are asked for only until the answer is known.
    pub fn pick<Error>(&self, candidates: impl Iterator<Item = Result<(String, Build), Error>>) -> Result<Pick, Error> {
        let mut warnings = self.warnings.clone();
        let mut judge = |(name, build): (String, Build)| {
            warnings.extend(idle_toolkit(&build).map(|warning| format!("{name}: {warning}")));
            let check = compatibility::check(&[(&name, &build)], &self.sites, &self.detector.catalog);
            (name, check)
        };
        let options = &self.detector.options;
        let only_code = !options.gpus.is_empty() && options.driver.is_none();
        let mut pick = compatibility::pick(candidates.map(|candidate| candidate.map(&mut judge)), only_code)?;
        pick.warnings.splice(..0, warnings);
        Ok(pick)
    }

    /// Whether no machine has any, not even one that is masked or out of reach.
    #[cfg(feature = "cli")]
    pub fn finds_no_gpu(&self) -> bool {
        self.sites.iter().all(|site| site.has_no_gpu)
    }
}

fn idle_toolkit(build: &Build) -> Option<String> {
    let (toolkit, targets) = (build.toolkit.as_ref()?, build.targets());
    let is_idle = !targets.is_empty() && targets.iter().all(|target| target.vendor() != toolkit.vendor);
    is_idle.then(|| format!("the toolkit {toolkit} is passed over: the build has no code for {} GPUs", toolkit.vendor))
}

fn inspect(detector: &Detector, machine: &dyn Machine) -> Result<(Report, Vec<String>)> {
    let (resolution, mut gaps) = detector.detect_with_software(machine, Depth::Details)?;
    gaps.extend(resolution.doubts_about_running());
    let mut report = resolution.report;
    // Every GPU that answers is judged, so their order matters only to which ones a mask hides.
    let matters = |doubt: &&Doubt| doubt.code != DoubtCode::OrderGuessed || report.is_about_what_masks_hide(doubt);
    report.set_doubts(report.doubts.iter().filter(matters).cloned().collect());
    Ok((report, gaps))
}
