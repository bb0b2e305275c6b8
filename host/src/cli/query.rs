//! The commands that ask about a machine.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::step::ProbeRef;
use whichgpu_core::resolve::Resolution;
use whichgpu_core::{Arch, Doubt, DoubtCode, Report};

use super::print::{self, Form};
use super::status::Status;
use crate::detect::{Chooser, Detector, Saved};
use crate::options::Options;
use crate::output::explain::Explanation;
use crate::output::table;
use crate::output::temperature::Sample;
use crate::output::terminal::Terminal;

pub struct Query {
    pub(super) detector: Detector,
    pub(super) form: Form,
}

impl Query {
    pub fn new(options: &Options, form: Form) -> Result<Self> {
        Ok(Self { detector: Detector::new(options)?, form })
    }

    fn detect(&self, depth: Depth) -> Result<Resolution> {
        let machine = self.detector.options.machine()?;
        match self.form {
            Form::Text => self.detector.detect(&*machine, depth),
            // The whole report is printed, whatever the command.
            Form::Json => Ok(self.detector.detect_with_software(&*machine, Depth::Details)?.0),
        }
    }

    /// Prints `text`, or under `--json` the report; then the warnings, and the failure if any.
    pub(super) fn conclude(&self, report: &Report, text: &str) -> Result<Status> {
        self.form.print(report, text)?;
        Ok(complain(report))
    }

    /// Like `conclude`, for a command that has its answer although the report has no architecture.
    fn succeed(&self, report: &Report, text: &str) -> Result<Status> {
        self.form.print(report, text)?;
        print::warnings(&report.warnings);
        Ok(Status::Success)
    }

    pub fn table(&self) -> Result<Status> {
        let report = self.detect(Depth::Details)?.report;
        self.conclude(&report, &table::render(&report, Terminal::of_stdout()))
    }

    pub fn arch(&self, all: bool, default: Option<&Arch>) -> Result<Status> {
        if all && self.detector.options.is_for_a_fleet() {
            return self.arch_of_fleet(default);
        }
        let resolution = self.detect(Depth::Architecture)?;
        let report = &resolution.report;
        match (report.arch(), default) {
            (None, Some(default)) => self.succeed(report, &format!("{default}\n")),
            (None, None) => self.conclude(report, ""),
            (Some(arch), _) if !all => self.conclude(report, &format!("{arch}\n")),
            (Some(_), _) => {
                let gpus = report.answering_gpus();
                print::warnings(resolution.doubts_about_list(&gpus));
                self.conclude(
                    report,
                    &gpus.iter().filter_map(|gpu| Some(format!("{}\n", gpu.arch.as_ref()?))).collect::<String>(),
                )
            }
        }
    }

    pub fn vendor(&self) -> Result<Status> {
        let report = self.detect(Depth::Architecture)?.report;
        match report.primary_gpu() {
            Some(gpu) => self.succeed(&report, &format!("{}\n", gpu.vendor)),
            None => self.conclude(&report, ""),
        }
    }

    pub fn temperatures(&self, interval: Option<Duration>) -> Result<Status> {
        let machine = self.detector.options.machine()?;
        let mut report = self.detector.detect_without_waking(&*machine)?;
        if report.has_no_gpu() {
            // They are about building.
            report.failure.iter_mut().for_each(|failure| failure.hints.clear());
        }
        if report.gpus.is_empty() {
            return self.conclude(&report, "");
        }
        let mut told = BTreeSet::new();
        // Every GPU is shown, so which one is primary does not matter.
        let concerns_the_list =
            |doubt: &&Doubt| !matches!(doubt.code, DoubtCode::NotDeviceZero | DoubtCode::PossibleRival);
        let mut warnings: Vec<String> = report.doubts.iter().filter(concerns_the_list).map(Doubt::to_string).collect();
        let mut take_readings = self.detector.thermometer(&*machine, &report.gpus);
        loop {
            let started = Instant::now();
            let (readings, causes) = take_readings();
            warnings.extend(self.detector.config.take_warnings().into_iter().chain(causes));
            print::warnings(warnings.drain(..).filter(|warning| told.insert(warning.clone())));
            let sample = Sample::new(&report.gpus, readings);
            let is_read = self.form.print_line(&sample, &sample.render())?;
            match interval {
                Some(interval) if is_read => std::thread::sleep(interval.saturating_sub(started.elapsed())),
                _ => return Ok(Status::Success),
            }
        }
    }

    pub fn explain(&self) -> Result<Status> {
        let machine = self.detector.options.machine()?;
        let seen = self.detector.observe(&*machine, Depth::Details, &[]);
        let software = self.detector.observe_software(&*machine);
        let mut resolution = self.detector.resolve(&seen, &*machine)?;
        self.detector.add_software(&mut resolution.report, &software);
        let explanation = Explanation::new(seen.trace().iter().chain(&software), &resolution, &self.detector.sandbox);
        self.form.print(&explanation, &explanation.render(Terminal::of_stdout()))?;
        let mut report = resolution.report.clone();
        // It has just been printed in full.
        report.failure.iter_mut().for_each(|failure| failure.tried.clear());
        Ok(complain(&report))
    }

    pub fn parse(&self, probe: Option<String>, step: Option<String>, input: &Path) -> Result<Status> {
        let chooser =
            probe.map(|probe| Chooser::Probe(ProbeRef::parse(&probe, Path::new("")))).or(step.map(Chooser::Step));
        let report = self.detector.parse(&Saved::open(input)?, &chooser.unwrap_or(Chooser::Any))?;
        self.conclude(&report, &table::render(&report, Terminal::of_stdout()))
    }

    pub fn capture(&self) -> Result<Status> {
        let (recording, warnings) = self.detector.capture(&*self.detector.options.machine()?)?;
        print::data(&recording)?;
        print::warnings(self.detector.config.take_warnings().into_iter().chain(warnings));
        Ok(Status::Success)
    }
}

fn complain(report: &Report) -> Status {
    print::warnings(&report.warnings);
    report.failure.as_ref().map_or(Status::Success, |failure| {
        print::error(&failure.to_string());
        failure.kind.into()
    })
}
