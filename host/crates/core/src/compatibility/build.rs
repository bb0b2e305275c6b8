//! Adds up the verdicts on a build's bundles and libraries, for one GPU.

use crate::catalog::Catalog;
use crate::model::build::{Build, Entry, Library, Toolkit};
use crate::model::platform::{GpuModel, Neighbours, Platform};
use crate::model::target::Target;
use crate::model::verdict::{Part, Verdict, all_run, list};
use crate::vendors::{BundleQuery, rules_of};

pub struct Judge<'a> {
    pub gpu: &'a GpuModel,
    pub neighbours: &'a Neighbours,
    pub platform: &'a Platform,
    pub catalog: &'a Catalog,
}

impl Judge<'_> {
    /// Whether the two would give every build the same verdict.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.gpu, self.neighbours, self.platform) == (other.gpu, other.neighbours, other.platform)
    }

    /// Builds that must all run. With several, or with a wheel, there is a part for each file or member.
    pub fn all(&self, builds: &[(&str, &Build)]) -> (Verdict, Vec<Part>) {
        if let [(_, build)] = builds {
            return self.build(build);
        }
        let part = |(name, build): &(&str, &Build)| Part { name: (*name).into(), verdict: self.build(build).0 };
        let parts: Vec<Part> = builds.iter().map(part).collect();
        (summary(&parts, all_run(parts.iter().map(|part| part.verdict.runs)), "files"), parts)
    }

    fn build(&self, build: &Build) -> (Verdict, Vec<Part>) {
        let mut parts: Vec<Part> = build.libraries.iter().filter_map(|library| self.library(library, build)).collect();
        if parts.is_empty() {
            return (self.without_own_code(build), parts);
        }
        if build.libraries.iter().all(|library| library.member.is_none()) {
            return (parts.swap_remove(0).verdict, Vec::new());
        }
        // A wheel may hold alternatives, or a library that is loaded on one GPU alone.
        let first = parts[0].verdict.runs;
        let runs = first.filter(|_| parts.iter().all(|part| part.verdict.runs == first));
        (summary(&parts, runs, "libraries"), parts)
    }

    fn without_own_code(&self, build: &Build) -> Verdict {
        let targets = build.targets();
        let vendor = &self.gpu.vendor;
        if targets.iter().all(|target| target.vendor() == *vendor) {
            return Verdict::unsure("The file shows no GPU kernels, but a program can hide them or compile its own.");
        }
        // A fork of ROCm names its chips alike, and has rules of its own.
        if self.gpu.arch.as_str().parse::<Target>().is_ok_and(|own| own.vendor() != *vendor) {
            return Verdict::unsure(format!("How {vendor}'s runtime chooses code is not known."));
        }
        Verdict::no(format!(
            "The build has no code for {vendor} GPUs, only {}. Use a build for {vendor}.",
            list(targets)
        ))
    }

    /// None if it has no kernels for the GPU's vendor. It runs if more than half of its bundles load.
    fn library(&self, library: &Library, build: &Build) -> Option<Part> {
        let is_own = |toolkit: &&Toolkit| toolkit.vendor == self.gpu.vendor;
        let named = build.toolkit.as_ref().filter(is_own);
        let toolkit = named.or(library.toolkit.as_ref().filter(is_own)).map(|toolkit| &toolkit.version);
        let Self { gpu, platform, catalog, .. } = *self;
        let as_if_alone = Neighbours { within_reach: self.neighbours.within_reach.clone(), ..Neighbours::default() };
        let neighbours = if library.is_module { &as_if_alone } else { self.neighbours };
        let mut verdicts = Vec::new();
        for bundle in library.bundles.iter().filter(|bundle| !bundle.is_stub) {
            let entries: Vec<&Entry> =
                bundle.entries.iter().filter(|entry| entry.target.vendor() == self.gpu.vendor).collect();
            let brings_runtime = named.is_some();
            let query = BundleQuery { gpu, neighbours, entries: &entries, toolkit, brings_runtime, platform, catalog };
            verdicts.extend((!entries.is_empty()).then(|| rules_of(&gpu.vendor).judge(query)));
        }
        let with = |runs| verdicts.iter().filter(move |verdict| verdict.runs == runs);
        let (loading, total) = (with(Some(true)).count(), verdicts.len());
        let count = format!("Code loads for {loading} of its {total} source files.");
        let verdict = if total <= 1 {
            verdicts.pop()?
        } else if loading * 2 > total {
            most_common(with(Some(true)))?.and(count)
        } else if with(Some(false)).count() == total {
            most_common(verdicts.iter())?
        } else {
            let others = most_common(verdicts.iter().filter(|verdict| verdict.runs != Some(true)))?;
            if loading == 0 {
                let doubt = Verdict::unsure(most_common(with(None))?.reason);
                match most_common(with(Some(false))) {
                    Some(no) => doubt.and("Other source files do not load:").and(no.reason),
                    None => doubt,
                }
            } else {
                Verdict::unsure(count).and("For the others:").and(others.reason)
            }
        };
        Some(Part { name: library.member.clone().unwrap_or_default(), verdict })
    }
}

fn most_common<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> Option<Verdict> {
    let mut counts: std::collections::BTreeMap<&str, (usize, &Verdict)> = Default::default();
    for verdict in verdicts {
        counts.entry(&verdict.reason).or_insert((0, verdict)).0 += 1;
    }
    counts.into_values().max_by_key(|(count, _)| *count).map(|(_, verdict)| verdict.clone())
}

/// The verdict on the whole, which takes its `how` from the part that fits worst.
fn summary(parts: &[Part], runs: Option<bool>, plural: &str) -> Verdict {
    let verdicts = || parts.iter().map(|part| &part.verdict);
    let running = verdicts().filter(|verdict| verdict.runs == Some(true)).count();
    let count = format!("{running} of the {} {plural} run.", parts.len());
    let telling = match runs {
        Some(true) => verdicts().max_by_key(|verdict| verdict.how),
        Some(false) => verdicts().find(|verdict| verdict.runs == runs),
        None => None,
    };
    match telling {
        Some(verdict) if parts.len() == 1 => verdict.clone(),
        Some(verdict) => Verdict { reason: count, ..verdict.clone() }.and(&verdict.reason),
        None if parts.len() == 1 => parts[0].verdict.clone(),
        None => Verdict::unsure(count).and("It depends on the others, which a program may or may not load."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compatibility::fixtures::outline;
    use crate::model::build::Bundle;

    /// Each list is a bundle, and one that starts with a space a stub.
    fn library(member: Option<&str>, lists: &[&str]) -> Library {
        let bundle = |list: &&str| Bundle {
            is_stub: list.starts_with(' '),
            ..Build::from_list(list).unwrap().libraries.remove(0).bundles.remove(0)
        };
        Library { member: member.map(String::from), bundles: lists.iter().map(bundle).collect(), ..Library::default() }
    }

    fn on_sm_89(builds: &[Vec<Library>]) -> (Verdict, Vec<Part>) {
        let builds: Vec<Build> =
            builds.iter().map(|libraries| Build { libraries: libraries.clone(), toolkit: None }).collect();
        let judge = Judge {
            gpu: &"sm_89".parse().unwrap(),
            neighbours: &Neighbours::default(),
            platform: &Platform::default(),
            catalog: &Catalog::built_in(),
        };
        judge.all(&builds.iter().map(|build| ("file", build)).collect::<Vec<_>>())
    }

    #[test]
    fn a_library_runs_if_more_than_half_of_its_bundles_with_kernels_load() {
        let verdict = |lists: &[&str]| on_sm_89(&[vec![library(None, lists)]]).0;
        let most = verdict(&["sm_80", "sm_80 sm_90", "sm_90a", " sm_75", " sm_75", "gfx90a"]);
        assert!(outline(&most) == "compatible" && most.reason.contains("2 of its 3"), "{most}");
        assert_eq!(outline(&verdict(&["sm_89", "sm_90"])), "?");
        assert_eq!(outline(&verdict(&["sm_90", "sm_90", " sm_89"])), "no");
        assert_eq!(outline(&verdict(&[" sm_89"])), "?");
        assert_eq!(outline(&on_sm_89(&[Vec::new()]).0), "?");
    }

    #[test]
    fn a_wheel_is_settled_where_its_members_for_that_vendor_agree() {
        let wheel = |lists: &[&str]| on_sm_89(&[lists.iter().map(|list| library(Some(list), &[list])).collect()]);
        let (verdict, parts) = wheel(&["sm_89", "compute_80", "gfx942"]);
        assert_eq!((outline(&verdict).as_str(), parts.len()), ("jit", 2));
        assert_eq!(
            [wheel(&["sm_89", "sm_90"]), wheel(&["sm_75", "sm_90"])].map(|(verdict, _)| outline(&verdict)),
            ["?", "no"]
        );
    }

    #[test]
    fn of_several_files_each_must_run() {
        let files = ["sm_89", "sm_90"].map(|list| vec![library(None, &[list])]);
        assert_eq!(outline(&on_sm_89(&files).0), "no");
    }
}
