//! Picks among the builds that the catalog knows of a package.

use super::build::NamedBuild;
use super::checker::Checker;
use super::pick::{Pick, Ranking};
use super::requirement::{PackageVersion, Requirement};
use crate::catalog::builds::{Availability, KnownBuild};
use crate::error::{Error, ErrorKind};
use crate::model::verdict::list;
use crate::model::{Abi, Doubt, DoubtCode, Doubts, Failure, FailureKind, Subject, Vendor};
use crate::text;
use crate::vendors::rules_of;

/// The older builds of a package mostly fail for the same reason.
const MOST_TOLD: usize = 3;

/// `text` is a package's name, alone or as `torch==2.11`. `default` is the pick where no build surely runs.
pub fn pick_package(checker: &Checker, text: &str, default: Option<&str>) -> Result<Pick, Error> {
    let requirement = Requirement::parse(text)?;
    let all = checker.catalog.builds(&requirement.package);
    if all.is_empty() {
        let (package, known) = (&requirement.package, list(checker.catalog.packages_with_builds()));
        let message = format!("the catalog has no builds of {package}, only of {known}\nhint: a drop-in can add them");
        return Err(Error::of_kind(ErrorKind::Usage, message));
    }
    let Some(platform) = checker.platform_for_builds() else {
        let message = "these machines need builds for different platforms\nhint: choose one with --platform";
        return Err(Error::of_kind(ErrorKind::Usage, message.into()));
    };
    let offered = for_these_gpus(checker, requirement.builds(&all, &platform));
    let masked = checker.with_each_gpu_alone();
    let mut ranking = rank_with_or_without_a_mask(checker, masked.as_ref(), &offered);
    if checker.platform_is_a_guess() {
        let message = format!("the text names no system, so the pick is for {platform}; give another with --platform");
        ranking.doubts.add(DoubtCode::VersionUnknown, Subject::Machine, message);
    }

    let of_any_release = || {
        let other = best_build(checker, &Requirement::any(&requirement.package), &platform)?;
        Some(format!("the build {} of \"{}\"", other.name, other.requirement(&requirement.package)))
    };

    if let Some(winner) = ranking.winner() {
        let picked = &offered[winner];
        add_doubts_about(picked, &requirement, &offered, checker, &mut ranking.doubts);
        if ranking.judged[winner].check.runs != Some(true)
            && let Some(other) = of_any_release()
        {
            let doubt = Doubt::new(DoubtCode::OlderRelease, Subject::Machine, format!("{other} runs on every GPU"));
            ranking.doubts.push(doubt.cured_by(Some("ask for one of those releases")));
        }
        if let Some(toolkit) = picked.toolkit.as_ref().filter(|toolkit| toolkit.vendor == Vendor::NVIDIA)
            && checker.only_code
        {
            let message = format!("{} needs a driver for CUDA {}", picked.name, toolkit.version.major());
            let doubt = Doubt::new(DoubtCode::MayNotStart, Subject::Build(picked.name.clone()), message);
            ranking.doubts.push(doubt.cured_by(Some("give the driver with --driver")));
        }
        return Ok(Pick {
            requirement: Some(picked.requirement(&requirement.package)),
            ..ranking.finish(None, default)
        });
    }
    let mut failure = ranking.why_nothing_runs(MOST_TOLD);
    if offered.is_empty() && failure.kind == FailureKind::NoBuild {
        failure = why_none_is_offered(checker, text, &requirement, &all, &platform);
    }
    failure.hints.extend(of_any_release().map(|other| format!("{other} runs here")));
    Ok(ranking.finish(Some(failure), default))
}

/// The build that meets `requirement` and runs on every GPU that counts.
pub fn best_build(checker: &Checker, requirement: &Requirement, platform: &Abi) -> Option<KnownBuild> {
    let all = checker.catalog.builds(&requirement.package);
    let mut offered = for_these_gpus(checker, requirement.builds(&all, platform));
    let ranking = rank(checker, &offered);
    let winner = ranking.winner().filter(|&winner| ranking.judged[winner].check.runs == Some(true))?;
    Some(offered.remove(winner))
}

fn for_these_gpus(checker: &Checker, mut builds: Vec<KnownBuild>) -> Vec<KnownBuild> {
    let targets = |known: &KnownBuild| known.build(checker.catalog).map(|build| build.targets()).unwrap_or_default();
    builds.retain(|known| targets(known).iter().any(|target| checker.has(&target.vendor())));
    builds
}

/// Each of `offered` has the same position in the ranking.
fn rank<'a>(checker: &'a Checker<'a>, offered: &[KnownBuild]) -> Ranking<'a> {
    let mut caveat = None;
    for machine in &checker.machines {
        for model in machine.gpus.iter().filter_map(|gpu| gpu.model.as_ref()) {
            caveat = caveat.or(rules_of(&model.vendor).why_usual_builds_may_fail(model, &machine.platform));
        }
    }
    let mut ranking = Ranking::new(checker);
    for known in offered {
        let Some(mut build) = known.build(checker.catalog) else { break };
        if let Some(caveat) = caveat {
            build.packages[0].caveat = Some(caveat.into());
        }
        ranking.add(NamedBuild::new(&known.name, build));
        if ranking.is_decided() {
            break;
        }
    }
    ranking
}

/// A card is not given up because the processor's own GPU comes before it. A mask mends that, and no other build does.
fn rank_with_or_without_a_mask<'a>(
    checker: &'a Checker<'a>,
    masked: Option<&'a Checker<'a>>,
    offered: &[KnownBuild],
) -> Ranking<'a> {
    let as_it_is = rank(checker, offered);
    let (None, Some(masked)) = (as_it_is.winner(), masked) else { return as_it_is };
    let mut under_a_mask = rank(masked, offered);
    let Some(winner) = under_a_mask.winner() else { return as_it_is };
    let name = &offered[winner].name;
    let message = format!("{name} lacks code for another GPU here, and runs only under a mask");
    let doubt = Doubt::new(DoubtCode::MayNotStart, Subject::Build(name.clone()), message);
    under_a_mask.doubts.push(doubt.cured_by(Some("set the one that `whichgpu env --select` prints")));
    under_a_mask
}

fn add_doubts_about(
    picked: &KnownBuild,
    requirement: &Requirement,
    offered: &[KnownBuild],
    checker: &Checker,
    doubts: &mut Doubts,
) {
    let (name, package) = (&picked.name, &requirement.package);
    if picked.availability == Availability::LastResort {
        let message =
            format!("uv may not know the name {name} yet; if so, give it that index's address with --index-url");
        doubts.add(DoubtCode::NewIndex, Subject::Build(name.clone()), message);
    }
    let vendor_of = |build: &KnownBuild| build.toolkit.as_ref().map(|toolkit| toolkit.vendor.clone());
    let is_a_later_one = |other: &KnownBuild| {
        other.availability == Availability::Usual && vendor_of(other) == vendor_of(picked) && picked.ends_before(other)
    };
    if let (PackageVersion::Newest, Some(end)) = (&requirement.version, &picked.before)
        && offered.iter().any(is_a_later_one)
    {
        let suits = if checker.runtimes.is_empty() { "suits" } else { "suits the runtime as well" };
        let message = format!("{name} ends before {package} {end}, and no build of a later release {suits}");
        doubts.add(DoubtCode::OlderRelease, Subject::Package(package.clone()), message);
    }
}

/// It is a no only where the table has the release, and none of any release is for these GPUs.
fn why_none_is_offered(
    checker: &Checker,
    text: &str,
    requirement: &Requirement,
    all: &[KnownBuild],
    platform: &Abi,
) -> Failure {
    let package = &requirement.package;
    if requirement.label.as_deref() == Some("cpu") {
        return Failure::new(FailureKind::NoBuild, "no build runs here: `+cpu` names the one that uses no GPU".into());
    }
    let of_any_release = for_these_gpus(checker, Requirement::newest(package).builds(all, platform));
    if of_any_release.is_empty() && !requirement.builds(all, platform).is_empty() {
        let message = format!("no build runs here: the catalog has none of {package} for these GPUs under {platform}");
        return Failure::new(FailureKind::NoBuild, message);
    }
    let message =
        format!("the catalog does not say which builds of {} exist for these GPUs under {platform}", text::clean(text));
    let hints = vec!["update whichgpu, or add the builds with a drop-in".into()];
    Failure { hints, ..Failure::new(FailureKind::CouldNotTell, message) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::variables::Variables;

    /// `words` are a requirement, a GPU, and then any of a driver and a platform.
    fn pick_in(catalog: &Catalog, words: &str) -> Result<Pick, Error> {
        let words: Vec<&str> = words.split(' ').collect();
        let mut checker =
            Checker::of_models(&[words[1].parse().unwrap()], &Variables::default(), Doubts::default(), catalog);
        checker.platform = words.iter().chain(&["linux-x86_64"]).find_map(|word| word.parse().ok());
        if let Some(driver) = words[2..].iter().find_map(|word| word.parse().ok()) {
            checker.set_driver(&driver);
        }
        pick_package(&checker, words[0], None)
    }

    #[track_caller]
    fn assert_picks(catalog: &Catalog, cases: &[(&str, &str)]) {
        for (words, expected) in cases {
            let pick = pick_in(catalog, words).unwrap();
            let outline = pick.pick.as_deref().unwrap_or(if pick.runs.is_none() { "?" } else { "no" });
            assert_eq!(outline, *expected, "{words}: {:?}", pick.failure);
        }
    }

    #[test]
    fn the_newest_build_that_has_the_gpu_and_suits_the_driver_is_picked() {
        assert_picks(
            &Catalog::built_in(),
            &[
                ("torch==2.11.0 sm_89 580.65.06", "cu130"),
                ("torch==2.11.0 sm_61 580.65.06", "cu126"),
                ("torch==2.8.0 sm_120 570.26", "cu128"),
                ("torch==2.8.0+cu126 sm_120 570.26", "no"),
                ("torch==2.8.0+cpu sm_89 580.65.06", "no"),
                ("torch==2.6.0 sm_120 572.83 windows-x86_64", "no"),
                ("torch Orin linux-aarch64", "?"),
                ("torch Thor linux-aarch64", "cu132"),
                ("Torch==2.7.* sm_70 470.256.02", "cu118"),
                ("torch==2.6.0 sm_120 580.65.06", "no"),
                ("torch==2.11.0 gfx1100", "rocm7.2"),
                ("torch==2.11.0 gfx1100 windows-x86_64", "no"),
                ("torch gfx1100", "rocm7.2"),
                ("torch==2.15.0 gfx1100", "rocm10.0"),
                ("torch==2.16.0 gfx1100", "?"),
                ("torch==2.11.0 bmg-g21", "xpu"),
                ("torch==2.11.0 tgllp", "no"),
                ("torch==2.11.0 apple-m3 macos-arm64", "cpu"),
            ],
        );
    }

    #[test]
    fn a_release_that_the_table_lacks_is_never_guessed_at() {
        let cases =
            ["torch==99.0 sm_89", "torch==1.4.0 sm_70", "torch==2.11.0.dev20260101 sm_89", "torch==2.11.0rc1 sm_89"];
        assert_picks(&Catalog::built_in(), &cases.map(|words| (words, "?")));
        for requirement in ["torch>=2.8", "torch==", "torch==2.*", "torch==2.8;x", "==2.8", "numpy"] {
            assert!(pick_in(&Catalog::built_in(), &format!("{requirement} sm_89")).is_err(), "{requirement}");
        }
    }

    #[test]
    fn without_a_release_an_old_gpu_gets_the_last_build_that_has_it_and_a_warning() {
        let pick = pick_in(&Catalog::built_in(), "torch sm_61 580.65.06").unwrap();
        assert_eq!((pick.pick.unwrap().as_str(), pick.doubts[0].code), ("cu126", DoubtCode::OlderRelease));
        assert_eq!(pick_in(&Catalog::built_in(), "torch sm_89 620.1.1").unwrap().doubts, []);
    }

    #[test]
    fn a_stated_gpu_without_a_driver_is_told_which_the_pick_needs() {
        let pick = pick_in(&Catalog::built_in(), "torch==2.11.0 sm_89").unwrap();
        assert_eq!(pick.warnings, ["cu130 needs a driver for CUDA 13; give the driver with --driver"]);
    }

    #[test]
    fn a_drop_in_adds_a_package_or_a_release_and_corrects_a_build() {
        let rows = "[[package]]
            names = ['Acme_Kernels']
            builds = [{ name = 'new', targets = '9.0', toolkit = 'cuda-13.0' }, { name = 'old', targets = '8.0 9.0' }]
            [[package]]
            names = ['torch']
            from = '99'
            builds = [{ name = 'cu200', targets = '8.0', platforms = ['linux-x86_64'] }]
            [[package]]
            names = ['torch']
            from = '2.11'
            before = '2.12'
            builds = [{ name = 'cu130', targets = '9.0' }]";
        assert_picks(
            &Catalog::with_drop_in(rows).unwrap(),
            &[
                ("acme_kernels sm_90", "new"),
                ("acme-kernels==1.0 sm_86", "old"),
                ("torch sm_86", "cu200"),
                ("torch==99.1 gfx942", "?"),
                ("torch==99.1 sm_86 windows-x86_64", "?"),
                ("torch==2.11.0 sm_120", "cu128"),
            ],
        );
    }
}
