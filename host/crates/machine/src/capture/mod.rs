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
use whichgpu_core::model::{Access, ReadError, Step};
use whichgpu_core::vendors::{Vendors, rules_read};
use whichgpu_core::{DoubtCode, Doubts, Subject, limits, text};

use self::redact::Redactor;
pub use self::rule::Redaction;
use self::words::Finder;
use crate::files::Gatherer;
use crate::invocation::{Invocation, Run};
use crate::recording::{self, Content, RecordedCommand, Recording};
use crate::tools::Tools;
use crate::{Machine, Recorded};

/// The recording as JSON, and doubts about what it lacks or still reveals.
/// `answer_of` gives all that the probes make of a machine, which no redaction may change.
pub fn capture<Answer: PartialEq>(
    machine: &dyn Machine,
    steps: &[Step],
    vendors: &Vendors,
    rules: &[Redaction],
    answer_of: impl Fn(&dyn Machine) -> Result<Answer>,
) -> Result<(String, Doubts)> {
    let mut redactor = Redactor::new(rules)?;
    let steps: Vec<&Step> = steps.iter().filter(|step| step.runs_on(machine.os())).collect();
    let mut doubts = Doubts::default();
    let mut recording = record(&steps, vendors, machine, &mut doubts)?;
    let mut known = words::of_machine(rules, machine);

    // Homes go before the patterns, which would change a part of the path and leave the rest.
    for home in homes::of_machine(rules, machine)? {
        if let Some(disguised) = home.left_out_of(&recording) {
            if answer_of(&replay(&disguised))? == answer_of(&replay(&recording))? {
                recording = disguised;
            } else {
                let message = format!("the folder `{}` stays in the recording: probes read that path", home.path);
                doubts.add(DoubtCode::NotRedacted, Subject::File(home.path.clone()), message);
            }
        }
        known.push(home.user);
    }
    for text in recording.texts() {
        redactor.replace_patterns(text);
    }

    // A user called `nvidia` or a host called `gfx942` is also a word that probes read.
    known.extend(redactor.learnt_words()?);
    let mut known = redactor.with_changed_spellings(known);
    known.extend(words::full_names_of_hosts(&known, &mut recording)?);
    let mut original = None;
    for word in words::with_parts(known) {
        let (name, mut why_it_stays) = (&word.text, None);
        for reach in word.reaches() {
            let finder = Finder::new(&word, reach)?;
            let Some(disguised) = redactor.without_word(&recording, &word, &finder) else { break };
            if original.is_none() {
                original = Some(answer_of(&replay(&recording))?);
            }
            if Some(answer_of(&replay(&disguised))?) == original {
                recording = disguised;
                break;
            }
            why_it_stays = Some("probes read that word");
        }
        if why_it_stays.is_none() && recording.texts().iter().any(|text| numbers::is_left_in(text, name)) {
            why_it_stays = Some("it is also the value of a field");
        }
        if let Some(why) = why_it_stays {
            let message = format!("the name `{name}` stays in the recording, in some or all of its spellings: {why}");
            doubts.add(DoubtCode::NotRedacted, Subject::Name(name.to_string()), message);
        }
    }
    let json = serde_json::to_string_pretty(&recording)? + "\n";
    drop(recording);
    let json = text::inert_json(&json);
    check_size(json.len())?;
    Ok((json, doubts))
}

fn replay(recording: &Recording) -> Recorded {
    Recorded::new(recording.clone(), &BTreeMap::new(), false)
}

fn check_size(size: usize) -> Result<()> {
    limits::RECORDING.check(size).context("cannot write the recording")
}

fn record(steps: &[&Step], vendors: &Vendors, machine: &dyn Machine, doubts: &mut Doubts) -> Result<Recording> {
    let of_steps = Vec::from_iter(steps.iter().flat_map(|step| step.env.iter().chain(step.if_env.keys()).cloned()));
    let env = machine
        .variables()
        .matching(|name| vendors.is_mask(name) || rules_read(name) || of_steps.contains(&name.into()));
    let mut recording = Recording {
        format: recording::FORMAT,
        os: machine.os(),
        env,
        folders: BTreeMap::new(),
        files: BTreeMap::new(),
        links: BTreeMap::new(),
        devices: if machine.has_devices() { Some(BTreeMap::new()) } else { None },
        device_numbers: BTreeMap::new(),
        commands: Vec::new(),
    };
    let mut tools = Tools::new(machine);
    for step in steps {
        if step.if_device.as_ref().is_some_and(|device| machine.access(device) == Access::Missing) {
            continue;
        }
        if let Err(error) = record_files(step, machine, &mut recording) {
            doubts.add(DoubtCode::StepFailed, Subject::Step(step.name.clone()), format!("{}: {error}", step.name));
        }
        let Some(invocation) = Invocation::of(step, machine.variables(), vendors) else { continue };
        let command = invocation.portable_command();
        if !recording.commands.iter().any(|earlier| earlier.command == command && earlier.env == invocation.set) {
            match tools.run(&invocation, step) {
                Run::NotFound => {}
                result => recording.commands.push(RecordedCommand { command, env: invocation.set, result }),
            }
        }
        check_size(recording.texts().iter().map(|text| text.len()).sum())?;
    }
    Ok(recording)
}

/// Adds the step's files, links, devices and folders, also those that it would skip. An error says what is lacking.
fn record_files(step: &Step, machine: &dyn Machine, recording: &mut Recording) -> Result<(), String> {
    let mut everything = step.without_skipping();
    if let Some(device) = &step.if_device {
        everything.devices.push(device.clone());
    }
    everything.files.extend(step.skip_folders.keys().filter(|file| !step.files.contains(file)).cloned());
    let mut gatherer = Gatherer::new(machine);
    let evidence = gatherer.read(&everything);
    for (path, access) in gatherer.devices(&everything) {
        if access == Access::Missing {
            continue;
        }
        if let Some(number) = machine.device_number(&path) {
            recording.device_numbers.insert(path.clone(), number);
        }
        recording.devices.get_or_insert_default().insert(path, access);
    }
    // A step that failed must fail on replay too, and not find an empty folder.
    let failure = evidence.as_ref().err().map(|error| ReadError { error: error.clone(), denied: false });
    for (folder, error) in gatherer.top_folders {
        let known = recording.folders.entry(folder).or_default();
        *known = known.take().or(error).or(failure.clone());
    }
    let evidence = evidence?;
    for (path, text) in evidence.files {
        recording.files.insert(path, text.map_or_else(Content::Unreadable, Content::Text));
    }
    recording.links.extend(evidence.links);
    Ok(())
}
