//! `whichgpu temp`.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use whichgpu_core::Report;
use whichgpu_core::model::{Purpose, Request, Role};
use whichgpu_core::resolve::Observations;
use whichgpu_core::temperatures::{Sample, Sampler};

use super::print::{self, Form};
use super::status::Status;
use crate::detector::Detector;
use crate::output::temperature;
use crate::runner::Runner;

pub fn temp(detector: &Detector, form: Form, interval: Option<Duration>) -> Result<Status> {
    let (machine, request) =
        (detector.machines.open_one(&detector.options)?, detector.request(Purpose::Temperatures, false));
    let report = detector.detect_on(&*machine, &request)?.report;
    if report.gpus.is_empty() {
        form.print(&report, "")?;
        return Ok(print::conclusion(&report.doubts, report.failure.as_ref()));
    }
    // One runner serves all samples, since it remembers which tools have hung.
    let (mut runner, mut told) = (detector.runner(&*machine), Vec::new());
    loop {
        let started = Instant::now();
        let sample = take_sample(detector, &mut runner, &request, &report);
        for doubt in sample.doubts.iter() {
            if !told.contains(doubt) {
                print::warnings(std::slice::from_ref(doubt));
                told.push(doubt.clone());
            }
        }
        let is_read = match form {
            Form::Text => print::data(&temperature::render(&sample))?,
            Form::Json => print::json(&serde_json::to_string(&sample)?)?,
        };
        match interval {
            Some(interval) if is_read => std::thread::sleep(interval.saturating_sub(started.elapsed())),
            _ => return Ok(Status::Success),
        }
    }
}

fn take_sample(detector: &Detector, runner: &mut Runner, request: &Request, report: &Report) -> Sample {
    runner.renew_allowance();
    let mut seen = Observations::new(&detector.catalog, &detector.policy.steps, request);
    detector.observe_power(runner, &mut seen);
    let mut sampler = Sampler::new(report, &seen);
    for step in detector.steps(Role::Temperature) {
        if sampler.needs(step) {
            sampler.add(&runner.attempt_or_skip(step, &seen));
        }
    }
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64 / 1000.0;
    sampler.finish(time, &detector.setup_doubts())
}
