//! Which builds a release of CUDA or ROCm serves, and which of those it serves best.
//!
//! A library is linked against one major release. Of those, the best is from the same release, then the nearest
//! before it, and then the nearest after it, which may call what the runtime does not have yet.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::build::NamedBuild;
use super::checker::Checker;
use crate::catalog::libraries::LibraryKind;
use crate::model::verdict::list;
use crate::model::{
    Build, Code, Counts, DoubtCode, Doubts, Fault, Origin, Problem, ProblemCode, Subject, Target, Toolkit,
};
use crate::toolkit_signs;
use crate::vendors::rules_of;

pub enum RuntimeFit {
    /// No runtime has a say, or none serves it.
    Unranked,
    /// It needs one like this, and the machine shows none.
    NotFound(Toolkit),
    Served(Distance),
}

/// The less, the better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// The position of the runtime that serves the build.
    runtime: usize,
    build_is_newer: bool,
    releases: u32,
}

/// For a build whose minor release is not known.
const FARTHEST: Distance = Distance { runtime: 0, build_is_newer: true, releases: u32::MAX };

impl RuntimeFit {
    /// Unless a runtime serves both, the caller's order stands.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Served(own), Self::Served(others)) => own.cmp(others),
            _ => Ordering::Equal,
        }
    }

    pub fn is_the_best(&self) -> bool {
        self.compare(&Self::Served(Distance::default())).is_eq()
    }

    /// For the build that is picked.
    pub fn add_doubt(&self, name: &str, doubts: &mut Doubts) {
        if let Self::NotFound(toolkit) = self {
            let message = format!("{name} needs {}, and none was found; name yours with --runtime", libraries(toolkit));
            doubts.add(DoubtCode::MayNotStart, Subject::Build(name.into()), message);
        }
    }
}

/// Gives a fault to a build that none of the runtimes serves.
pub fn serve(candidate: &mut NamedBuild, checker: &Checker) -> RuntimeFit {
    let vendors: BTreeSet<_> = candidate.build.targets().iter().map(Target::vendor).collect();
    let toolkit = toolkit_of(candidate).filter(|toolkit| vendors.contains(&toolkit.vendor));
    let mut runtimes = checker.runtimes.clone();
    if runtimes.is_empty() {
        let (Some(toolkit), [machine]) = (&toolkit, &checker.machines[..]) else { return RuntimeFit::Unranked };
        if checker.is_stated || !lacks_its_runtime(candidate, toolkit, checker) {
            return RuntimeFit::Unranked;
        }
        let name = Toolkit::software_of(&toolkit.vendor);
        for found in machine.platform.software.iter().filter(|found| found.name == name) {
            runtimes.push(Toolkit { vendor: toolkit.vendor.clone(), version: found.version.clone() });
        }
        if runtimes.is_empty() {
            return RuntimeFit::NotFound(toolkit.clone());
        }
    }
    let (wanted, here) = (toolkit.as_ref().map(libraries), list(runtimes.iter().map(Toolkit::title)));
    let message = match wanted {
        Some(wanted) => format!("It needs {wanted}, and the runtime is {here}."),
        None => format!("It is not built for {here}."),
    };
    let cure = if runtimes.iter().any(|runtime| checker.has(&runtime.vendor)) {
        format!("Use a build for {here}.")
    } else {
        "Name a runtime from the GPU's own vendor.".into()
    };
    let mut problem = Problem::error(ProblemCode::MissingLibrary, message, cure);
    for (position, runtime) in runtimes.iter().enumerate() {
        let distance = match &toolkit {
            Some(toolkit) => distance(toolkit, runtime, checker),
            None => vendors.contains(&runtime.vendor).then_some(FARTHEST),
        };
        let Some(distance) = distance else { continue };
        match why_it_does_not_start(runtime, checker) {
            Some(refusal) => problem = refusal,
            None => return RuntimeFit::Served(Distance { runtime: position, ..distance }),
        }
    }
    if let Some(package) = candidate.build.packages.first_mut() {
        package.faults.push(Fault { problem, counts: Counts::Always });
    }
    RuntimeFit::Unranked
}

/// A runtime must itself know the primary GPU and suit the driver, whatever it is given to run.
fn why_it_does_not_start(runtime: &Toolkit, checker: &Checker) -> Option<Problem> {
    let any_code = Build::of_targets(vec![Target(Code::Named(runtime.vendor.clone(), None))], Origin::Prebuilt);
    let build = NamedBuild::new("", Build { toolkit: Some(runtime.clone()), ..any_code });
    let check = checker.judge(&[build], Doubts::default());
    let refusing = check.gpus.iter().find(|gpu| gpu.primary && gpu.verdict.runs == Some(false))?;
    let is_its_own = refusing.verdict.bundles > 0;
    is_its_own.then(|| Problem::error(ProblemCode::NoCode, refusing.verdict.why(), "Use another runtime."))
}

fn libraries(toolkit: &Toolkit) -> String {
    format!("the libraries of {} {}", Toolkit::product_of(&toolkit.vendor), toolkit.version.major())
}

/// Many of ROCm's compilers leave no release in a file, and then its name is all there is.
fn toolkit_of(NamedBuild { name, build, .. }: &NamedBuild) -> Option<Toolkit> {
    let shown = toolkit_signs::newest(build.libraries().filter_map(|library| library.toolkit.clone()));
    let is_a_file = build.packages.iter().all(|package| package.origin == Origin::File);
    let by_name = toolkit_signs::of_file_name(name.rsplit(['/', '\\']).next()?).filter(|_| is_a_file);
    match (build.toolkit.clone().or(shown), by_name) {
        (Some(own), Some(named)) if own.version.minor().is_none() && own.version.agrees_with(&named.version) => {
            Some(named)
        }
        (own, named) => own.or(named),
    }
}

/// A package names the runtime among its requirements, and a list says nothing of it. A bare library takes what is there.
fn lacks_its_runtime(NamedBuild { build, .. }: &NamedBuild, toolkit: &Toolkit, checker: &Checker) -> bool {
    let mut rows = build.needs.iter().filter_map(|need| checker.catalog.library(&need.library));
    build.packages.iter().all(|package| package.origin == Origin::File)
        && rows.any(|row| row.kind != LibraryKind::Driver && row.vendor.as_ref() == Some(&toolkit.vendor))
}

/// None if the runtime does not serve it.
fn distance(toolkit: &Toolkit, runtime: &Toolkit, checker: &Checker) -> Option<Distance> {
    let rules = rules_of(&runtime.vendor);
    let [built, running] = [toolkit, runtime].map(|own| rules.runtime_version(&own.version, checker.catalog));
    if toolkit.vendor != runtime.vendor || built.major() != running.major() {
        return None;
    }
    // Of a major release alone, the oldest build is the surest.
    let running = running.minor().unwrap_or(0);
    let Some(built) = built.minor() else { return Some(FARTHEST) };
    Some(Distance { runtime: 0, build_is_newer: built > running, releases: built.abs_diff(running) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::compatibility::pick;
    use crate::variables::Variables;

    /// Each build has the GPU's code, and is named by its toolkit.
    fn under(runtime: &str, gpu: &str, toolkits: &str) -> String {
        let catalog = Catalog::built_in();
        let mut checker =
            Checker::of_models(&[gpu.parse().unwrap()], &Variables::default(), Doubts::default(), &catalog);
        checker.set_runtimes(&[runtime.parse().unwrap()]);
        let named = |name: &str| {
            Build::from_list(gpu).map(|build| NamedBuild::new(name, Build { toolkit: name.parse().ok(), ..build }))
        };
        pick(&checker, toolkits.split(' ').map(named), Some("none")).unwrap().pick.unwrap()
    }

    #[test]
    fn the_same_release_comes_first_then_the_nearest_before_and_then_the_nearest_after() {
        let builds = "cuda-13.2 cuda-11.8 cuda-12.4 cuda-12.8 cuda-12.6";
        let picks = ["12.6", "12.7", "12.9", "12.0", "12", "13.0", "14.0"];
        assert_eq!(
            picks.map(|release| under(&format!("cuda-{release}"), "sm_80", builds)),
            ["cuda-12.6", "cuda-12.6", "cuda-12.8", "cuda-12.4", "cuda-12.4", "cuda-13.2", "none"]
        );
    }

    #[test]
    fn rocm_goes_by_the_version_of_its_hip() {
        let builds = "rocm-6.4 rocm-7.2 rocm-7.14 rocm-7.15";
        let picks =
            ["rocm-10.0", "rocm-10.1", "rocm-7.13", "cuda-12.8"].map(|runtime| under(runtime, "gfx942", builds));
        assert_eq!(picks, ["rocm-7.15", "rocm-7.15", "rocm-7.2", "none"]);
    }

    #[test]
    fn a_build_of_unknown_release_comes_last() {
        assert_eq!(under("cuda-12.6", "sm_80", "unknown cuda-12.9"), "cuda-12.9");
        assert_eq!(under("cuda-12.6", "sm_80", "unknown cuda-13.0"), "unknown");
    }

    #[test]
    fn the_runtime_must_itself_know_the_gpu() {
        assert_eq!(under("cuda-13.0", "sm_61", "unknown"), "none");
        assert_eq!(under("rocm-6.1", "gfx1201", "rocm-6.4"), "none");
    }

    #[test]
    fn a_files_name_may_tell_its_release() {
        let names =
            ["libx_cuda128.so", "x-cu118.dll", "libx_rocm714.so", "libx_rocm64.so", "libx_rocm101.so", "x_rocm6.4.so"];
        let toolkits = names.map(|name| toolkit_signs::of_file_name(name).unwrap().to_string());
        assert_eq!(toolkits, ["cuda-12.8", "cuda-11.8", "rocm-7.14", "rocm-6.4", "rocm-10.1", "rocm-6.4"]);
        assert!(
            ["libcuda.so", "libx_cpu.so", "curand_é.so"].iter().all(|name| toolkit_signs::of_file_name(name).is_none())
        );
    }
}
