//! Records what every step would read and run, needed or not, so that another policy can replay it.

mod homes;
mod numbers;
mod redact;
mod rule;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use whichgpu_core::model::evidence::Access;
use whichgpu_core::model::step::Step;
use whichgpu_core::vendors::{Vendors, rules_read};
use whichgpu_core::{limits, text};

use self::redact::Redactor;
pub use self::rule::Redaction;
use self::words::Finder;
use crate::files::Gatherer;
use crate::invocation::{Invocation, Run};
use crate::recording::{self, Content, RecordedCommand, Recording};
use crate::tools::Tools;
use crate::{Machine, Recorded};

/// The recording as JSON, and warnings about what it lacks or still reveals.
/// `reading` is all that probes make of a machine, which no redaction may change.
pub fn capture<Reading: PartialEq>(
    machine: &dyn Machine,
    steps: &[Step],
    vendors: &Vendors,
    rules: &[Redaction],
    reading: impl Fn(&dyn Machine) -> Result<Reading>,
) -> Result<(String, Vec<String>)> {
    let mut redactor = Redactor::new(rules)?;
    let steps: Vec<&Step> = steps.iter().filter(|step| step.runs_on(machine.os())).collect();
    let mut warnings = Vec::new();
    let mut recording = record(&steps, vendors, machine, &mut warnings)?;
    let answer = |recording: &Recording| reading(&Recorded::new(recording.clone(), &BTreeMap::new(), false));
    let mut known = words::of_machine(rules, machine);

    // Before the patterns, which would change a part of the path and leave the rest.
    for home in homes::of_machine(rules, machine)? {
        if let Some(disguised) = home.left_out_of(&recording) {
            if answer(&disguised)? == answer(&recording)? {
                recording = disguised;
            } else {
                let warning = format!("the folder `{}` stays in the recording: probes read that path", home.path);
                warnings.push(text::clean(&warning));
            }
        }
        known.push(home.user);
    }
    recording.texts().for_each(|text| redactor.replace_patterns(text));

    // A user called `nvidia` or a host called `gfx942` is also a word that probes read.
    known.extend(redactor.learnt_words());
    let mut known = redactor.with_changed_spellings(known);
    known.extend(words::full_names_of_hosts(&known, &mut recording)?);
    let mut original = None;
    for word in words::with_parts(known) {
        let mut why_it_stays = None;
        for reach in word.reaches() {
            let Some(disguised) = redactor.without_word(&recording, &word, &Finder::new(&word, reach)?) else {
                break;
            };
            if original.is_none() {
                original = Some(answer(&recording)?);
            }
            if Some(answer(&disguised)?) == original {
                recording = disguised;
                break;
            }
            why_it_stays = Some("probes read that word");
        }
        if why_it_stays.is_none() && recording.texts().any(|text| numbers::is_left_in(text, &word.text)) {
            why_it_stays = Some("it is also the value of a field");
        }
        if let Some(reason) = why_it_stays {
            let warning =
                format!("the name `{}` stays in the recording, in some or all of its spellings: {reason}", word.text);
            warnings.push(text::clean(&warning));
        }
    }
    let json = serde_json::to_string_pretty(&recording)? + "\n";
    drop(recording);
    let json = text::inert_json(&json);
    check_size(json.len())?;
    Ok((json, warnings))
}

fn check_size(size: usize) -> Result<()> {
    limits::RECORDING.check(size).context("cannot write the recording")
}

fn record(steps: &[&Step], vendors: &Vendors, machine: &dyn Machine, warnings: &mut Vec<String>) -> Result<Recording> {
    let named_by_a_step =
        |name: &str| steps.iter().any(|step| step.env.iter().chain(step.if_env.keys()).any(|own| own == name));
    let matters = |name: &str| vendors.is_mask(name) || rules_read(name) || named_by_a_step(name);
    let mut recording = Recording {
        format: recording::FORMAT,
        os: machine.os(),
        env: machine.variables().matching(matters),
        folders: BTreeMap::new(),
        files: BTreeMap::new(),
        links: BTreeMap::new(),
        devices: machine.has_devices().then(BTreeMap::new),
        device_numbers: BTreeMap::new(),
        commands: Vec::new(),
    };
    let mut tools = Tools::new(machine);
    for step in steps {
        let mut gatherer = Gatherer::new(machine);
        if step.if_device.as_ref().is_some_and(|device| machine.access(device) == Access::Missing) {
            continue;
        }
        let mut everything = step.without_skipping();
        everything.devices.extend(step.if_device.clone());
        everything.files.extend(step.skip_folders.keys().filter(|file| !step.files.contains(file)).cloned());
        match gatherer.read(&everything) {
            Ok(evidence) => {
                recording.files.extend(
                    evidence
                        .files
                        .into_iter()
                        .map(|(path, text)| (path, text.map_or_else(Content::Unreadable, Content::Text))),
                );
                recording.links.extend(evidence.links);
            }
            Err(error) => {
                warnings.push(text::clean(&format!("{}: {error}", step.name)));
                gatherer.fail_top_folders(&error);
            }
        }
        if let Some(devices) = &mut recording.devices {
            for (path, access) in gatherer.devices(&everything) {
                if access != Access::Missing {
                    recording.device_numbers.extend(machine.device_number(&path).map(|number| (path.clone(), number)));
                    devices.insert(path, access);
                }
            }
        }
        for (folder, error) in gatherer.top_folders {
            let known = recording.folders.entry(folder).or_default();
            *known = known.take().or(error);
        }

        let Some(invocation) = Invocation::of(step, machine.variables(), vendors) else { continue };
        let command = invocation.portable_command();
        if !recording.commands.iter().any(|earlier| earlier.command == command && earlier.env == invocation.set) {
            match tools.run(&invocation, step) {
                Run::NotFound => {}
                result => recording.commands.push(RecordedCommand { command, env: invocation.set, result }),
            }
        }
        check_size(recording.texts().map(|text| text.len()).sum())?;
    }
    Ok(recording)
}
