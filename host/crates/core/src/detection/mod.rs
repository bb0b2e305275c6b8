//! Finishes one machine's report for the purpose of the request: which GPUs are listed, and which doubts matter.

mod lists;
mod reported_build;
mod select;
mod versions;

use std::collections::BTreeMap;

pub use self::versions::{Versions, versions};
use crate::error::{Error, ErrorKind};
use crate::model::{
    Abi, Doubt, DoubtCode, Doubts, Gpu, GpuModel, MergedGpu, Os, OtherReading, ProbedGpu, Purpose, Report, Request,
    Software, Subject, System, Vendor,
};
use crate::resolve::{Observations, Resolution, resolve, resolve_saved_output};
use crate::variables::Assignments;
use crate::vendors::rules_read;

/// The finished answer about one machine.
pub struct Detection {
    /// The machine's name, where there are several.
    pub(crate) name: Option<String>,
    pub report: Report,
    /// How the primary GPU was chosen.
    pub reasoning: Vec<String>,
    /// Whether there surely is none, not even one that is masked or out of reach.
    pub has_no_gpu: bool,
    pub(crate) is_saved_output: bool,
    pub(crate) other_readings: Vec<OtherReading>,
    /// The positions of the GPUs whose architectures the request lists.
    listed: Vec<usize>,
    /// The masks that the request asks for, or why none can be given.
    pub(crate) masks: Result<Assignments, String>,
    /// None where it is not known, as for most saved output.
    pub(crate) os: Option<Os>,
    /// The one that saved output states.
    pub(crate) platform: Option<Abi>,
    /// The variables that some vendor's rules read.
    pub(crate) variables: BTreeMap<String, String>,
}

impl Detection {
    /// For one of several machines.
    pub fn named(self, name: Option<String>) -> Self {
        Self { name, ..self }
    }

    /// `setup` are the doubts about the drop-ins and plugins that were loaded.
    pub fn of_machine(seen: &Observations, system: System, setup: &[Doubt]) -> Result<Self, Error> {
        let request = seen.request();
        let resolution = resolve(seen, system, request.usable_only);
        let mut masks = Ok(Vec::new());
        if request.purpose == (Purpose::Variables { select: true }) && resolution.report.failure.is_none() {
            masks = select::select(&resolution.report, seen, system);
        }
        let detection = Self::finish(resolution, seen, masks, setup)?;
        Ok(Self { os: Some(system.os), variables: system.variables.matching(rules_read), ..detection })
    }

    pub fn of_saved_output(seen: &Observations, setup: &[Doubt]) -> Result<Self, Error> {
        let mut masks = Ok(Vec::new());
        if seen.request().purpose == (Purpose::Variables { select: true }) {
            masks = Err("pasted text does not show the masks that are set".into());
        }
        let mut detection = Self::finish(resolve_saved_output(seen), seen, masks, setup)?;
        detection.report.build = reported_build::find(seen);
        for mut other in seen.trace().iter().flat_map(|reading| reading.other_readings.clone()) {
            other.gpus.retain(|gpu| seen.request().vendor.as_ref().is_none_or(|wanted| *wanted == gpu.vendor));
            if !other.gpus.is_empty() {
                detection.other_readings.push(other);
            }
        }
        detection.platform = reported_build::platform(seen);
        detection.os = detection.platform.as_ref().map(|platform| platform.os);
        Ok(detection)
    }

    /// For GPUs that the caller states, of which the first is the primary one. `seen` has only this machine's software,
    /// whose toolkits do the building and whose driver says nothing about them.
    pub fn of_models(models: &[GpuModel], seen: &Observations, mut doubts: Doubts) -> Self {
        let mut report = Report { primary: Some(0), ..Report::new(None, Doubts::default()) };
        for model in models {
            doubts.extend(seen.catalog().doubt_about_stated(model).as_slice());
            let probed = ProbedGpu { arch: Some(model.arch.clone()), ..ProbedGpu::new(model.vendor.clone()) };
            let gpu = MergedGpu { answers: true, ..MergedGpu::new(&probed, Software::STATED) };
            report.gpus.push(gpu.into_report(None, None));
        }
        versions::add_software(&mut report, seen);
        if seen.request().driver.is_none() {
            report.software.retain(|found| ![Software::NVIDIA_DRIVER, Software::CUDA].contains(&found.name.as_str()));
        }
        let listed = Vec::from_iter(0..models.len());
        (report.warnings, report.doubts) = doubts.finish();
        let (name, reasoning, has_no_gpu, is_saved_output, os, platform, variables) = Default::default();
        Self {
            name,
            report,
            reasoning,
            has_no_gpu,
            is_saved_output,
            other_readings: Vec::new(),
            listed,
            masks: Ok(Vec::new()),
            os,
            platform,
            variables,
        }
    }

    pub fn listed(&self) -> Vec<&Gpu> {
        self.report.gpus_at(&self.listed)
    }

    fn finish(
        mut resolution: Resolution,
        seen: &Observations,
        masks: Result<Assignments, String>,
        setup: &[Doubt],
    ) -> Result<Self, Error> {
        let request = seen.request();
        if let Some(vendor) = &request.vendor
            && resolution.report.gpus.is_empty()
        {
            check_vendor_is_known(vendor, seen)?;
        }
        versions::add_software(&mut resolution.report, seen);
        let has_no_gpu = resolution.report.has_no_gpu();
        let sets_masks = masks.as_ref().is_ok_and(|masks| !masks.is_empty());
        let listed = lists::listed(&resolution.report, request, sets_masks, seen.catalog());
        if let Purpose::StandIn(vendors) = &request.purpose
            && !lists::stand_in_fails(&resolution.report, &listed, vendors)
        {
            resolution.report.failure = None;
        }

        let mut doubts = Doubts::default();
        doubts.extend(setup);
        for doubt in &resolution.report.doubts {
            if matters(doubt, request, &resolution.report, masks.is_ok()) {
                doubts.push(doubt.clone());
            }
        }
        for attempt in seen.software().iter().chain(seen.power()) {
            attempt.add_own_doubts(&mut doubts);
        }
        match &request.purpose {
            Purpose::Versions(name) => versions::add_doubts(name.as_deref(), &resolution, seen, &mut doubts)?,
            Purpose::Run => {
                versions::add_unread_doubts(seen, &mut doubts);
                add_doubts_about_running(&resolution, &mut doubts);
            }
            // A machine that fails has no list to doubt, unless others have.
            _ if resolution.report.failure.is_none() || request.is_for_a_fleet => {
                lists::add_doubts(&listed, &resolution, &mut doubts)
            }
            _ => {}
        }
        let Resolution { mut report, reasoning, .. } = resolution;
        (report.warnings, report.doubts) = doubts.finish();
        let (is_saved_output, (name, other_readings, os, platform, variables)) =
            (request.is_saved_output, Default::default());
        Ok(Self {
            name,
            report,
            reasoning,
            has_no_gpu,
            is_saved_output,
            other_readings,
            listed,
            masks,
            os,
            platform,
            variables,
        })
    }
}

/// "No GPU" would be a wrong answer to a misspelt vendor.
fn check_vendor_is_known(vendor: &Vendor, seen: &Observations) -> Result<(), Error> {
    let names: Vec<&str> = seen.catalog().vendors().names().map(Vendor::as_str).collect();
    if names.contains(&vendor.as_str()) || seen.policy().iter().any(|step| step.vendors.contains(vendor)) {
        return Ok(());
    }
    let message =
        format!("the vendor `{vendor}` is unknown: expected {}, or one that the policy names", names.join(", "));
    Err(Error::of_kind(ErrorKind::Usage, message))
}

/// The resolver doubts the choice of the primary GPU, which not every purpose depends on.
fn matters(doubt: &Doubt, request: &Request, report: &Report, could_select: bool) -> bool {
    match request.purpose {
        // Every GPU is shown, so it does not matter which is the primary one.
        Purpose::Temperatures => !matches!(doubt.code, DoubtCode::NotDeviceZero | DoubtCode::PossibleRival),
        // Every GPU that answers is judged or served, so their order matters only to which ones a mask hides.
        Purpose::Run | Purpose::Install { .. } => doubt.code != DoubtCode::OrderGuessed || report.has_masked_gpu(),
        // Our own masks settle the order.
        Purpose::Variables { select: true } if could_select && report.failure.is_none() => {
            !matches!(doubt.code, DoubtCode::NotDeviceZero | DoubtCode::OrderGuessed)
        }
        Purpose::Versions(_) => request.whole_report || doubt.code == DoubtCode::BadSetup,
        _ => true,
    }
}

/// A verdict is for every GPU that answers, and says that a program would start on it.
fn add_doubts_about_running(resolution: &Resolution, doubts: &mut Doubts) {
    for doubt in resolution.unreachable_vendors.values() {
        doubts.push(doubt.clone());
    }
    for gpu in &resolution.report.gpus {
        if let Some(arch) = &gpu.arch
            && gpu.standing.is_from_fallback
            && gpu.answers
        {
            let finding = if gpu.is_absent() { "this machine has no such GPU" } else { "no GPU was detected" };
            let message = format!("{finding}: the verdict is for the {arch} that the fallback variable names");
            doubts.add(DoubtCode::FallbackUsed, Subject::Gpu(arch.to_string()), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::model::Role;
    use crate::resolve::fixtures::{found, on_linux, step, variables};

    /// The codes of the doubts about a machine with `gpus`.
    fn codes(purpose: Purpose, gpus: &[&str]) -> Vec<DoubtCode> {
        let (catalog, source) = (Catalog::built_in(), step("source", Role::Detect, &[]));
        let mut seen = Observations::new(&catalog, &[], &Request { purpose, ..Request::default() });
        seen.add(found(&source, gpus));
        let report = Detection::of_machine(&seen, on_linux(&variables(&[])), &[]).unwrap().report;
        assert_eq!(report.warnings, Vec::from_iter(report.doubts.iter().map(Doubt::to_string)));
        report.doubts.iter().map(|doubt| doubt.code).collect()
    }

    #[test]
    fn a_guessed_order_matters_only_where_one_gpu_is_chosen() {
        let unlike = ["nvidia sm_61 01:00.0 GPU-a", "nvidia sm_89 02:00.0 GPU-b"];
        assert_eq!(codes(Purpose::Arch, &unlike), [DoubtCode::OrderGuessed]);
        assert_eq!(codes(Purpose::Run, &unlike), []);
        assert_eq!(codes(Purpose::Variables { select: true }, &unlike), []);
    }

    #[test]
    fn another_vendors_gpus_are_doubted_only_where_they_are_listed_or_judged() {
        let out_of_reach = ["amd gfx1100", "nvidia sm_61 denied"];
        assert_eq!(codes(Purpose::Arch, &out_of_reach), []);
        assert_eq!(codes(Purpose::StandIn(vec![Vendor::AMD]), &out_of_reach), []);
        for purpose in [Purpose::AllArchs, Purpose::Labels, Purpose::Run] {
            assert_eq!(codes(purpose, &out_of_reach), [DoubtCode::NoneReachable]);
        }
        assert_eq!(codes(Purpose::AllArchs, &["amd gfx1100", "intel 0xfff0 integrated"]), [DoubtCode::LeftOut]);
    }
}
