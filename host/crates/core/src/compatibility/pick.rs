//! Which of several builds to install.

use serde::Serialize;

use super::check::{Check, GpuCheck};
use crate::model::report::SCHEMA;
use crate::model::verdict::{How, all_run, list};

/// The choice among builds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pick {
    /// The version of this layout.
    pub schema: u32,
    /// The name of the build to use; None if none surely runs.
    pub pick: Option<String>,
    /// True with a pick, false if no build runs, and None if one might.
    pub runs: Option<bool>,
    /// The candidates that were judged, in order. None is judged after one that could not be bettered.
    pub candidates: Vec<Judged>,
    /// Reasons to doubt the choice.
    pub warnings: Vec<String>,
}

/// One candidate and its verdicts.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judged {
    /// As the caller gave it.
    pub name: String,
    /// Where it runs.
    pub check: Check,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    EveryGpu,
    PrimaryGpuAndOthersByJit,
    PrimaryGpu,
    EveryGpuByJit,
    PrimaryGpuByJit,
}

/// `candidates` are in order of preference, and are not asked for more once the answer is known. With `only_code`,
/// the caller asks about no driver or runtime.
pub fn pick<Error>(
    candidates: impl Iterator<Item = Result<(String, Check), Error>>,
    only_code: bool,
) -> Result<Pick, Error> {
    let mut judged = Vec::new();
    for candidate in candidates {
        let (name, check) = candidate?;
        let is_the_best = fit(&check) == Some(Fit::EveryGpu);
        judged.push(Judged { name, check });
        if is_the_best {
            break;
        }
    }
    let fits = judged.iter().enumerate().filter_map(|(position, candidate)| Some((fit(&candidate.check)?, position)));
    let chosen = fits.min().map(|(_, position)| &judged[position]);
    let might_run =
        |candidate: &&Judged| fit(&candidate.check).is_none() && runs_on_primary(&candidate.check).is_none();
    let unsettled: Vec<&str> = judged.iter().filter(might_run).map(|candidate| candidate.name.as_str()).collect();

    let mut warnings = Vec::from_iter(chosen.and_then(shortfall));
    if !only_code {
        warnings.extend(chosen.and_then(untested));
    }
    if chosen.is_some() && !unsettled.is_empty() {
        warnings.push(format!("passed over {}, which might run too", list(&unsettled)));
    }
    let runs = if chosen.is_some() { Some(true) } else { unsettled.is_empty().then_some(false) };
    let pick = chosen.map(|candidate| candidate.name.clone());
    Ok(Pick { schema: SCHEMA, pick, runs, candidates: judged, warnings })
}

fn runs_on_primary(check: &Check) -> Option<bool> {
    let primaries = check.gpus.iter().filter(|gpu| gpu.primary).map(|gpu| gpu.verdict.runs);
    if check.gpus.is_empty() { check.runs } else { all_run(primaries) }
}

fn fit(check: &Check) -> Option<Fit> {
    runs_on_primary(check).filter(|&runs| runs)?;
    let needs_jit =
        |counts: fn(&GpuCheck) -> bool| check.gpus.iter().any(|gpu| counts(gpu) && gpu.verdict.how == Some(How::Jit));
    let runs_on_all = check.runs == Some(true);
    Some(match (runs_on_all, needs_jit(|gpu| gpu.required), needs_jit(|gpu| gpu.primary)) {
        (true, false, _) => Fit::EveryGpu,
        (true, true, false) => Fit::PrimaryGpuAndOthersByJit,
        (false, _, false) => Fit::PrimaryGpu,
        (true, _, true) => Fit::EveryGpuByJit,
        (false, _, true) => Fit::PrimaryGpuByJit,
    })
}

fn untested(Judged { name, check }: &Judged) -> Option<String> {
    let sentence = check.gpus.iter().filter(|gpu| gpu.required).find_map(|gpu| gpu.verdict.untested.as_ref())?;
    Some(format!("{name} has the code, but may not start. {sentence}"))
}

/// The GPUs that the chosen build leaves behind.
fn shortfall(Judged { name, check }: &Judged) -> Option<String> {
    let failing = check.gpus.iter().filter(|gpu| gpu.required && gpu.verdict.runs != Some(true));
    let label = |gpu: &GpuCheck| {
        let arch = gpu.arch.as_ref().map_or("an unnamed GPU".into(), ToString::to_string);
        gpu.machine.as_ref().map_or(arch.clone(), |machine| format!("{arch} of {machine}"))
    };
    let mut labels: Vec<String> = failing.map(label).collect();
    labels.dedup();
    (!labels.is_empty()).then(|| format!("{name} runs on the primary GPU, but not surely on {}", list(labels)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::compatibility::{CheckedMachine, check};
    use crate::model::build::Build;
    use crate::variables::Variables;

    fn among(gpus: &[&str], lists: &[&str]) -> Pick {
        let models: Vec<_> = gpus.iter().map(|gpu| gpu.parse().unwrap()).collect();
        let machines = [CheckedMachine::of_models(&models, None, &Variables::default())];
        let judge = |list: &&str| {
            Build::from_list(list)
                .map(|build| ((*list).to_owned(), check(&[("", &build)], &machines, &Catalog::built_in())))
        };
        pick(lists.iter().map(judge), true).unwrap()
    }

    #[test]
    fn every_gpu_comes_before_the_primary_one_and_the_jit_after_both() {
        let worst_first = ["sm_90", "compute_89", "compute_75", "sm_89", "sm_75 sm_80"];
        for end in 2..=worst_first.len() {
            assert_eq!(among(&["sm_89", "sm_75"], &worst_first[..end]).pick.unwrap(), worst_first[end - 1]);
        }
        assert_eq!(
            among(&["sm_89", "sm_75"], &["sm_89"]).warnings,
            ["sm_89 runs on the primary GPU, but not surely on sm_75"]
        );
    }

    #[test]
    fn the_first_that_fits_ends_the_search() {
        assert_eq!(among(&["sm_89"], &["sm_80", "not a list"]).pick.unwrap(), "sm_80");
    }

    #[test]
    fn what_might_run_is_never_picked_and_never_passed_over_in_silence() {
        assert_eq!(
            [among(&["gfx90a"], &["gfx90a:xnack+"]).runs, among(&["gfx90a"], &["gfx942"]).runs],
            [None, Some(false)]
        );
        let pick = among(&["gfx90a"], &["gfx90a:xnack+", "gfx90a"]);
        assert_eq!((pick.pick.unwrap().as_str(), pick.warnings.len()), ("gfx90a", 1));
    }
}
