//! `probe fuzz`: holds a plugin to the laws, and then looks for a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use whichgpu_sandbox::scanner::Scanner;
use whichgpu_sandbox::{Crash, Plugin, Probe};

use super::campaign::{Campaign, Finding, FindingKind, Plan, save, seek};
use crate::laws::{self, Breach, Law};
use crate::mutable::Mutable;
use crate::shrink::Effort;
use crate::specimen::Specimen;
use crate::subject::Subject;
use crate::{case, tracer};

pub fn fuzz(specimen: &Specimen, folder: &Path, plan: &Plan, with_laws: bool) -> Result<Campaign> {
    let cases = case::find(folder)?;
    // A case inside a case would never be found.
    let save_in = if cases == [folder] { folder.join("..") } else { folder.into() };
    plan.keep_corpus_outside(folder)?;
    match &specimen.plugin {
        Plugin::Scanner(scanner) => seek_a_crash(scanner, specimen, read::<Scanner>(&cases, folder)?, &save_in, plan),
        Plugin::Probe(probe) => {
            let inputs = read::<Probe>(&cases, folder)?;
            let (law_checks, finding) =
                if with_laws { check_laws(probe, &cases, &save_in)? } else { Default::default() };
            let campaign = match finding {
                Some(_) => Campaign { seed: plan.seed, finding, ..Campaign::default() },
                None => seek_a_crash(probe, specimen, inputs, &save_in, plan)?,
            };
            Ok(Campaign { law_checks, ..campaign })
        }
    }
}

fn read<S: Subject>(cases: &[PathBuf], folder: &Path) -> Result<Vec<S::Input>> {
    let folder = folder.display();
    ensure!(
        !cases.is_empty(),
        "there are no cases in {folder} to start from: a case is a folder with {}",
        S::CASE_FILES
    );
    cases.iter().map(|case| S::read(case)).collect()
}

/// Returns the number of checks too.
fn check_laws(probe: &Probe, cases: &[PathBuf], save_in: &Path) -> Result<(BTreeMap<Law, usize>, Option<Finding>)> {
    let mut checks = [Law::Order, Law::Surroundings, Law::Cut].map(|law| (law, 0)).into();
    for path in cases {
        let case = case::read_whole(path)?;
        if let Some((law, message)) = laws::recheck(probe, &case) {
            let case = path.display().to_string();
            return Ok((checks, Some(Finding { kind: FindingKind::Law, law: Some(law), message, case })));
        }
        let finding = match laws::check(probe, &case, &mut checks) {
            None => continue,
            Some(Breach::Crash(input)) => report_crash(probe, *input, save_in)?,
            Some(Breach::Silent { law, original, changed, message }) => {
                let message = format!("{message} (from {})", path.display());
                let saved = save::<Probe>(save_in, "fuzz", &changed, &message)?;
                case::add_original(&saved, law, &original)?;
                Finding { kind: FindingKind::Law, law: Some(law), message, case: saved.display().to_string() }
            }
        };
        return Ok((checks, Some(finding)));
    }
    Ok((checks, None))
}

fn seek_a_crash<S: Subject>(
    subject: &S,
    specimen: &Specimen,
    cases: Vec<S::Input>,
    save_in: &Path,
    plan: &Plan,
) -> Result<Campaign> {
    let crashes = |outcomes: &[tracer::Outcome<S>]| outcomes.iter().any(Result::is_err);
    let (campaign, found) = seek(&[(subject, specimen)], cases, &crashes, plan)?;
    Ok(Campaign { finding: found.map(|input| report_crash(subject, input, save_in)).transpose()?, ..campaign })
}

fn report_crash<S: Subject>(subject: &S, input: S::Input, folder: &Path) -> Result<Finding> {
    let first = subject.run(&input).err();
    // Each try at an endless loop burns a whole allowance of fuel.
    let effort = Effort { tries: if let Some(Crash::OutOfFuel(_)) = first { 400 } else { 4000 }, is_thorough: true };
    let input = input.shrink(effort, |smaller| {
        subject.run(smaller).is_err_and(|crash| first.as_ref().is_some_and(|first| first.is_like(&crash)))
    });
    let message = subject.run(&input).err().or(first).as_ref().map(S::blame).unwrap_or_default();
    let case = save::<S>(folder, "fuzz", &input, &message)?.display().to_string();
    Ok(Finding { kind: FindingKind::Crash, law: None, message, case })
}
