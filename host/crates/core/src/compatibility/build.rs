//! Adds up the verdicts on a build's bundles and libraries, for one GPU.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::model::verdict::{all_run, list};
use crate::model::{
    Build, DoubtCode, Doubts, Entry, GpuModel, Library, Neighbours, Part, Platform, Subject, Target, Toolkit, Verdict,
};
use crate::vendors::{BundleQuery, rules_of};

pub struct NamedBuild {
    /// Its file, or the caller's word for it. It may be empty where there is only one.
    pub name: String,
    pub build: Build,
    /// Why a file shows no GPU code. Code can hide, so such a file is still judged, as "could not tell".
    pub why_empty: Option<String>,
}

impl NamedBuild {
    pub fn new(name: &str, build: Build) -> Self {
        Self { name: name.into(), build, why_empty: None }
    }

    /// Adds what is doubtful about the build itself, on any machine.
    pub(super) fn add_doubts(&self, doubts: &mut Doubts) {
        let subject = Subject::Build(self.name.clone());
        if let Some(why) = &self.why_empty {
            return doubts.add(DoubtCode::NoGpuCode, subject, why);
        }
        let Some(toolkit) = &self.build.toolkit else { return };
        let targets = self.build.targets();
        if !targets.is_empty() && targets.iter().all(|target| target.vendor() != toolkit.vendor) {
            let (name, vendor) =
                (if self.name.is_empty() { String::new() } else { format!("{}: ", self.name) }, &toolkit.vendor);
            let message =
                format!("{name}the toolkit {toolkit} is passed over: the build has no code for {vendor} GPUs");
            doubts.add(DoubtCode::PassedOver, subject, message);
        }
    }
}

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
    pub fn all(&self, builds: &[NamedBuild]) -> (Verdict, Vec<Part>) {
        if let [only] = builds {
            return self.build(&only.build);
        }
        let mut parts = Vec::new();
        for NamedBuild { name, build, .. } in builds {
            parts.push(Part { name: name.clone(), verdict: self.build(build).0 });
        }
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
        let runs = if parts.iter().all(|part| part.verdict.runs == first) { first } else { None };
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

    /// None if it has no kernels for the GPU's vendor.
    fn library(&self, library: &Library, build: &Build) -> Option<Part> {
        let Self { gpu, platform, catalog, .. } = *self;
        let named = self.if_own(build.toolkit.as_ref());
        let toolkit = named.or(self.if_own(library.toolkit.as_ref())).map(|toolkit| &toolkit.version);
        let as_if_alone = Neighbours { within_reach: self.neighbours.within_reach.clone(), ..Neighbours::default() };
        let neighbours = if library.is_module { &as_if_alone } else { self.neighbours };
        let mut verdicts = Vec::new();
        for bundle in &library.bundles {
            let entries: Vec<&Entry> =
                bundle.entries.iter().filter(|entry| entry.target.vendor() == gpu.vendor).collect();
            if bundle.is_stub || entries.is_empty() {
                continue;
            }
            let brings_runtime = named.is_some();
            let query = BundleQuery { gpu, neighbours, entries: &entries, toolkit, brings_runtime, platform, catalog };
            verdicts.push(rules_of(&gpu.vendor).judge(query));
        }
        Some(Part { name: library.member.clone().unwrap_or_default(), verdict: of_bundles(verdicts)? })
    }

    fn if_own<'t>(&self, toolkit: Option<&'t Toolkit>) -> Option<&'t Toolkit> {
        toolkit.filter(|toolkit| toolkit.vendor == self.gpu.vendor)
    }
}

/// A library runs if more than half of its bundles load.
fn of_bundles(mut verdicts: Vec<Verdict>) -> Option<Verdict> {
    let total = verdicts.len();
    if total <= 1 {
        return verdicts.pop();
    }
    let loading = verdicts.iter().filter(|verdict| verdict.runs == Some(true)).count();
    let count = format!("Code loads for {loading} of its {total} source files.");
    if loading * 2 > total {
        return Some(most_common(&verdicts, &[Some(true)])?.and(count));
    }
    if loading > 0 {
        let others = most_common(&verdicts, &[Some(false), None])?;
        return Some(Verdict::unsure(count).and("For the others:").and(others.reason));
    }
    match (most_common(&verdicts, &[None]), most_common(&verdicts, &[Some(false)])) {
        (Some(unsure), Some(no)) => Some(unsure.and("Other source files do not load:").and(no.reason)),
        (unsure, no) => unsure.or(no),
    }
}

/// Among the verdicts whose `runs` is one of `kinds`, the one whose reason is given most often.
fn most_common(verdicts: &[Verdict], kinds: &[Option<bool>]) -> Option<Verdict> {
    let mut counts: BTreeMap<&str, (usize, &Verdict)> = BTreeMap::new();
    for verdict in verdicts {
        if kinds.contains(&verdict.runs) {
            counts.entry(&verdict.reason).or_insert((0, verdict)).0 += 1;
        }
    }
    let (_, verdict) = counts.into_values().max_by_key(|(count, _)| *count)?;
    Some(verdict.clone())
}

/// The verdict on the whole, which takes its `how` from the part that fits worst.
fn summary(parts: &[Part], runs: Option<bool>, plural: &str) -> Verdict {
    if let [only] = parts {
        return only.verdict.clone();
    }
    let running = parts.iter().filter(|part| part.verdict.runs == Some(true)).count();
    let count = format!("{running} of the {} {plural} run.", parts.len());
    let telling = match runs {
        Some(true) => parts.iter().max_by_key(|part| part.verdict.how),
        Some(false) => parts.iter().find(|part| part.verdict.runs == runs),
        None => None,
    };
    match telling {
        Some(Part { verdict, .. }) => Verdict { reason: count, ..verdict.clone() }.and(&verdict.reason),
        None => Verdict::unsure(count).and("It depends on the others, which a program may or may not load."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compatibility::fixtures::outline;
    use crate::model::Bundle;

    /// Each list is a bundle, and one that starts with a space a stub.
    fn library(member: Option<&str>, lists: &[&str]) -> Library {
        let bundle = |list: &&str| Bundle {
            is_stub: list.starts_with(' '),
            ..Build::from_list(list).unwrap().libraries.remove(0).bundles.remove(0)
        };
        Library { member: member.map(String::from), bundles: lists.iter().map(bundle).collect(), ..Library::default() }
    }

    fn on_sm_89(builds: &[Vec<Library>]) -> (Verdict, Vec<Part>) {
        let named =
            |libraries: &Vec<Library>| NamedBuild::new("file", Build { libraries: libraries.clone(), toolkit: None });
        let judge = Judge {
            gpu: &"sm_89".parse().unwrap(),
            neighbours: &Neighbours::default(),
            platform: &Platform::default(),
            catalog: &Catalog::built_in(),
        };
        judge.all(&Vec::from_iter(builds.iter().map(named)))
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
