//! `probe fuzz`: holds a plugin to the laws, and then looks for a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use whichgpu_sandbox::scanner::Scanner;
use whichgpu_sandbox::{Crash, Plugin, Probe};

use super::campaign::{FindingKind, FuzzFinding, FuzzOptions, FuzzReport, run_campaign, save};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::FuzzTarget;
use crate::laws::{self, Law, Violation};
use crate::loaded_plugin::LoadedPlugin;
use crate::shrink::Budget;
use crate::{case, tracer};

pub fn fuzz(loaded: &LoadedPlugin, folder: &Path, options: &FuzzOptions, with_laws: bool) -> Result<FuzzReport> {
    let cases = case::find(folder)?;
    // A case inside a case would never be found.
    let save_in = if cases == [folder] { folder.join("..") } else { folder.into() };
    options.keep_corpus_outside(folder)?;
    match &loaded.plugin {
        Plugin::Scanner(scanner) => find_crash(scanner, loaded, read::<Scanner>(&cases, folder)?, &save_in, options),
        Plugin::Probe(probe) => {
            let inputs = read::<Probe>(&cases, folder)?;
            let (law_checks, finding) =
                if with_laws { check_laws(probe, &cases, &save_in)? } else { Default::default() };
            let campaign = match finding {
                Some(_) => FuzzReport { seed: options.seed, finding, ..FuzzReport::default() },
                None => find_crash(probe, loaded, inputs, &save_in, options)?,
            };
            Ok(FuzzReport { law_checks, ..campaign })
        }
    }
}

fn read<T: FuzzTarget>(cases: &[PathBuf], folder: &Path) -> Result<Vec<T::Input>> {
    let folder = folder.display();
    ensure!(
        !cases.is_empty(),
        "there are no cases in {folder} to start from: a case is a folder with {}",
        T::CASE_FILES
    );
    cases.iter().map(|case| T::read_case(case)).collect()
}

/// Returns the number of checks too.
fn check_laws(probe: &Probe, cases: &[PathBuf], save_in: &Path) -> Result<(BTreeMap<Law, usize>, Option<FuzzFinding>)> {
    let mut checks = [Law::Order, Law::Surroundings, Law::Cut].map(|law| (law, 0)).into();
    for path in cases {
        let case = case::read_probe_case(path)?;
        if let Some((law, message)) = laws::recheck(probe, &case) {
            let case = path.display().to_string();
            return Ok((checks, Some(FuzzFinding { kind: FindingKind::Law, law: Some(law), message, case })));
        }
        let finding = match laws::check(probe, &case, &mut checks) {
            None => continue,
            Some(Violation::Crash(input)) => report_crash(probe, *input, save_in)?,
            Some(Violation::Silent { law, original, changed, message }) => {
                let message = format!("{message} (from {})", path.display());
                let saved = save::<Probe>(save_in, "fuzz", &changed, &message)?;
                case::add_original(&saved, law, &original)?;
                FuzzFinding { kind: FindingKind::Law, law: Some(law), message, case: saved.display().to_string() }
            }
        };
        return Ok((checks, Some(finding)));
    }
    Ok((checks, None))
}

fn find_crash<T: FuzzTarget>(
    target: &T,
    loaded: &LoadedPlugin,
    cases: Vec<T::Input>,
    save_in: &Path,
    options: &FuzzOptions,
) -> Result<FuzzReport> {
    let crashes = |outcomes: &[tracer::Outcome<T>]| outcomes.iter().any(Result::is_err);
    let (campaign, found) = run_campaign(&[(target, loaded)], cases, &crashes, options)?;
    Ok(FuzzReport { finding: found.map(|input| report_crash(target, input, save_in)).transpose()?, ..campaign })
}

fn report_crash<T: FuzzTarget>(target: &T, input: T::Input, folder: &Path) -> Result<FuzzFinding> {
    let first = target.run(&input).err();
    // Each try at an endless loop burns a whole allowance of fuel.
    let budget = Budget { tries: if let Some(Crash::OutOfFuel(_)) = first { 400 } else { 4000 }, is_thorough: true };
    let input = input.shrink(budget, |smaller| {
        target.run(smaller).is_err_and(|crash| first.as_ref().is_some_and(|first| first.is_like(&crash)))
    });
    let message = target.run(&input).err().or(first).as_ref().map(T::describe_crash).unwrap_or_default();
    let case = save::<T>(folder, "fuzz", &input, &message)?.display().to_string();
    Ok(FuzzFinding { kind: FindingKind::Crash, law: None, message, case })
}
