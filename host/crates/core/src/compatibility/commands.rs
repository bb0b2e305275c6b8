//! The command that installs a build which runs, where the catalog knows one.

use std::collections::BTreeMap;

use super::build::NamedBuild;
use super::checker::Checker;
use super::known_builds::best_build;
use super::reported::SEVERAL_BUILDS;
use super::requirement::{PackageVersion, Requirement};
use super::results::Check;
use crate::catalog::builds::{KnownBuild, fill_in};
use crate::catalog::pattern::any_matches;
use crate::inventory::normalized;
use crate::model::{Build, Package, Software, Vendor, Version, names};
use crate::text;

/// A sentence for each package that another build would mend, by its title.
pub fn for_failing_packages(checker: &Checker, builds: &[NamedBuild], check: &Check) -> BTreeMap<String, String> {
    let mut commands = BTreeMap::new();
    for NamedBuild { build, reported, .. } in builds {
        // A report's build may be of no known targets, and a known one is then the way to be sure.
        let is_open = check.runs.is_none() && reported.as_ref().is_some_and(|own| own.finds_gpu != Some(false));
        for package in &build.packages {
            let mut own_problems = check.problems.iter().filter(|problem| problem.package == package.name);
            let is_one_build = package.caveat.as_deref() != Some(SEVERAL_BUILDS);
            if (is_open && is_one_build) || own_problems.any(|problem| problem.wants_another_build()) {
                add(checker, package, build, &mut commands);
            }
        }
    }
    commands
}

/// Adds the sentence for `package`, and for those that are installed along with it.
fn add(checker: &Checker, package: &Package, build: &Build, commands: &mut BTreeMap<String, String>) -> Option<()> {
    let name = normalized(package.name.as_ref()?);
    let (better, keeps_the_release) = better_build(checker, &name, package)?;
    let row = checker.catalog.package(std::slice::from_ref(&name), better.from.as_ref());
    let mut wanted = match version_of(package) {
        Some(version) if keeps_the_release => format!("{name}=={version}"),
        _ => format!("\"{}\"", better.requirement(&name)),
    };
    let mut replaced = vec![package];
    for other in build.packages.iter().filter(|other| other.place == package.place) {
        let Some(own) = other.name.as_deref().map(normalized) else { continue };
        // A pattern could let any text into the command.
        if any_matches(row.same_index.iter().flatten(), &own) && names::check(&own, "").is_ok() {
            // Some do not require the release that they were built for, so an installer would take their newest.
            let pin = version_of(other).filter(|_| keeps_the_release).map(|version| format!("=={version}"));
            wanted += &format!(" {own}{}", pin.unwrap_or_default());
            replaced.push(other);
        }
    }
    let mut sentence = format!("The build {} {}", better.name, where_it_runs(checker, &better));
    if !keeps_the_release && package.version.is_some() {
        sentence += &format!(", in another release, which what was built for {name} must follow");
    }
    sentence += &match row.install {
        Some(command) => {
            format!(": `{}`.", fill_in(&command, if build.lacks_pip { "uv pip" } else { "pip" }, &wanted, &better.name))
        }
        None => format!(": install {wanted}."),
    };
    for title in replaced.into_iter().filter_map(Package::title) {
        commands.insert(title, text::clean(&sentence));
    }
    Some(())
}

/// With whether it is of the package's own release, which is tried first.
fn better_build(checker: &Checker, name: &str, package: &Package) -> Option<(KnownBuild, bool)> {
    let platform = package.abis.first().cloned().or_else(|| checker.platform_for_builds())?;
    if let Some(version) = version_of(package) {
        let same_release = Requirement { version: PackageVersion::Numbered(version), ..Requirement::newest(name) };
        // The table may be wrong about the very build that has just failed.
        let is_the_same =
            |best: &KnownBuild| package.caveat.is_none() && best.toolkit.is_some() && best.toolkit == package.toolkit;
        if let Some(best) = best_build(checker, &same_release, &platform).filter(|best| !is_the_same(best)) {
            return Some((best, true));
        }
    }
    Some((best_build(checker, &Requirement::any(name), &platform)?, false))
}

fn version_of(package: &Package) -> Option<Version> {
    let PackageVersion::Numbered(version) = Requirement::of("", package.version.as_ref()?)?.version else {
        return None;
    };
    Some(version)
}

/// `runs here`, or what it depends on that is not known.
fn where_it_runs(checker: &Checker, build: &KnownBuild) -> String {
    let mut conditions = String::new();
    if checker.platform_is_a_guess() {
        conditions += " on Linux";
    }
    if let Some(toolkit) = build.toolkit.as_ref().filter(|toolkit| toolkit.vendor == Vendor::NVIDIA)
        && checker.machines.iter().all(|machine| machine.platform.in_force(Software::NVIDIA_DRIVER).is_none())
    {
        conditions += &format!(" under a driver for CUDA {}", toolkit.version.major());
    }
    format!("runs{}", if conditions.is_empty() { " here" } else { &conditions })
}
