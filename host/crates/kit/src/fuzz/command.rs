//! `probe fuzz`: checks that a plugin keeps the laws, and then looks for a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use whichgpu_sandbox::{Crash, Plugin, Probe};

use super::campaign::{FindingKind, FuzzFinding, FuzzOptions, FuzzReport, run_campaign, save};
use crate::case::{self, Law};
use crate::fuzz_input::FuzzInput;
use crate::fuzz_target::FuzzTarget;
use crate::laws::{self, Violation};
use crate::loaded_plugin::LoadedPlugin;
use crate::shrink::Budget;

pub fn fuzz(loaded: &LoadedPlugin, folder: &Path, options: &FuzzOptions, with_laws: bool) -> Result<FuzzReport> {
    let cases = case::find(folder)?;
    // A case that is saved inside another case would never be found.
    let save_in = if cases == [folder] { folder.join("..") } else { folder.into() };
    options.make_corpus_outside(folder)?;
    let (folder, files) = (folder.display(), case::case_files(&loaded.plugin));
    ensure!(!cases.is_empty(), "there are no cases in {folder} to start from: a case is a folder with {files}");
    match &loaded.plugin {
        Plugin::Scanner(scanner) => find_crash(scanner, loaded, &cases, &save_in, options),
        Plugin::Probe(probe) if !with_laws => find_crash(probe, loaded, &cases, &save_in, options),
        Plugin::Probe(probe) => {
            let mut law_checks = BTreeMap::from([(Law::Order, 0), (Law::Surroundings, 0), (Law::Cut, 0)]);
            match check_laws(probe, &cases, &save_in, &mut law_checks)? {
                None => Ok(FuzzReport { law_checks, ..find_crash(probe, loaded, &cases, &save_in, options)? }),
                finding => Ok(FuzzReport { seed: options.seed, law_checks, finding, ..FuzzReport::default() }),
            }
        }
    }
}

fn check_laws(
    probe: &Probe,
    paths: &[PathBuf],
    save_in: &Path,
    checks: &mut BTreeMap<Law, usize>,
) -> Result<Option<FuzzFinding>> {
    let cases: Vec<_> = paths.iter().map(|path| case::read_probe_case(path)).collect::<Result<_>>()?;
    for (path, case) in paths.iter().zip(&cases) {
        if let Some((law, message)) = laws::recheck(probe, case) {
            return Ok(Some(broken_law(law, message, path)));
        }
        match laws::check(probe, case, checks) {
            None => {}
            Some(Violation::Crash(input)) => return save_crash(probe, *input, save_in).map(Some),
            Some(Violation::Silent { law, original, changed, message }) => {
                let message = format!("{message} (from {})", path.display());
                let saved = save::<Probe>(save_in, "fuzz", &changed, &message)?;
                case::add_original(&saved, law, &original)?;
                return Ok(Some(broken_law(law, message, &saved)));
            }
        }
    }
    Ok(None)
}

fn broken_law(law: Law, message: String, case: &Path) -> FuzzFinding {
    FuzzFinding { kind: FindingKind::Law, law: Some(law), message, case: case.display().to_string() }
}

fn find_crash<T: FuzzTarget>(
    target: &T,
    loaded: &LoadedPlugin,
    cases: &[PathBuf],
    save_in: &Path,
    options: &FuzzOptions,
) -> Result<FuzzReport> {
    let seeds = cases.iter().map(|case| T::read_case(case)).collect::<Result<_>>()?;
    let (mut report, found) = run_campaign(&[(target, loaded)], seeds, |outcomes| outcomes[0].is_err(), options)?;
    if let Some(input) = found {
        report.finding = Some(save_crash(target, input, save_in)?);
    }
    Ok(report)
}

/// Shrinks the input for as long as it crashes in the same way, and saves it.
fn save_crash<T: FuzzTarget>(target: &T, input: T::Input, folder: &Path) -> Result<FuzzFinding> {
    let first = target.run(&input).err();
    // Each try at an endless loop burns a whole allowance of fuel.
    let budget = Budget { tries: if let Some(Crash::OutOfFuel(_)) = first { 400 } else { 4000 }, within_lines: true };
    let input = input.shrink(budget, |smaller| match (&first, target.run(smaller)) {
        (Some(first), Err(crash)) => first.is_like(&crash),
        _ => false,
    });
    let message = target.run(&input).err().or(first).as_ref().map(T::describe_crash).unwrap_or_default();
    let case = save::<T>(folder, "fuzz", &input, &message)?.display().to_string();
    Ok(FuzzFinding { kind: FindingKind::Crash, law: None, message, case })
}
