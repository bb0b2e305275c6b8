//! The driver's version: how Windows spells it, which CUDA it runs, and the limits that it sets on code.

use super::tegra::is_tegra;
use super::toolkits::{self, Possible};
use crate::error::Error;
use crate::model::{Capability, Code, CudaRelease, Entry, Gpu, Platform, Software, Version};
use crate::vendors::bundle_query::{BundleQuery, Tables};

const FIRST_BRANCH_WITH_ZSTD: u32 = 550;
/// The first branch for a Jetson. Anything lower is a release of CUDA, given by mistake.
const LOWEST_BRANCH: u32 = 28;
const TOOLKIT_UNKNOWN: &str = "The toolkit is not known, and the driver is too old for some that it could be.";

/// The last branch that drives the GPUs up to each capability: Fermi, Kepler, and Maxwell to Volta.
const LAST_BRANCHES: [(u16, u32); 3] = [(21, 390), (37, 470), (70, 580)];

/// Whether the driver is good enough for some code, and if not, why.
pub enum Limit {
    Met,
    /// A version is not known, so the limit is taken to be met.
    Untested(String),
    Unsettled(String),
    /// With the cure.
    Unmet(String, String),
}

/// In NVIDIA's spelling. None for what cannot be its driver's version, such as Mesa's.
pub fn version_of(stated: &str) -> Option<Version> {
    in_nvidias_spelling(stated).filter(|version| version.major() >= LOWEST_BRANCH)
}

/// Windows's `32.0.15.6094` ends in the digits of NVIDIA's 560.94.
fn in_nvidias_spelling(stated: &str) -> Option<Version> {
    let [_, _, third, last] = stated.split('.').collect::<Vec<_>>()[..] else { return stated.parse().ok() };
    let digits = format!("{}{last:0>4}", third.chars().next_back()?);
    let (major, minor) = digits.split_at_checked(3)?;
    if minor.len() == 2 { format!("{major}.{minor}").parse().ok() } else { None }
}

/// The version that a caller states, in NVIDIA's spelling.
pub fn stated_driver(stated: &Version) -> Result<Version, Error> {
    version_of(stated.as_str())
        .ok_or_else(|| Error::misspelt(stated.as_str(), "the version of an NVIDIA driver, such as 550.54.15"))
}

/// Gives each driver NVIDIA's spelling, and drops what cannot be one.
pub fn respell(found: &mut Vec<Software>) {
    found.retain_mut(|software| {
        if software.name == Software::NVIDIA_DRIVER {
            let Some(version) = version_of(software.version.as_str()) else { return false };
            software.version = version;
        }
        true
    });
}

/// The newest CUDA that each driver in `found` runs. A Jetson's driver is numbered apart, and gives none.
pub fn cuda_levels(found: &[Software], gpus: &[Gpu], catalog: &dyn Tables) -> Vec<Software> {
    let has_tegra = gpus.iter().filter_map(|gpu| Capability::of_gpu(gpu.arch.as_ref()?)).any(is_tegra);
    if has_tegra || found.iter().any(|found| found.name == Software::JETSON_LINUX) {
        return Vec::new();
    }
    let mut levels = Vec::new();
    for driver in found.iter().filter(|found| found.name == Software::NVIDIA_DRIVER) {
        let Some(release) = catalog.releases().cuda_of_driver(&driver.version) else { continue };
        let at_least = if catalog.releases().is_past_the_table(&driver.version) { "at least; " } else { "" };
        let source = format!("{at_least}{} {}", driver.name, driver.version);
        let level = Software::new(Software::CUDA, release.version.clone(), &source);
        levels.push(Software { forward_compatible: driver.forward_compatible, ..level });
    }
    levels
}

/// The limit on `entry`, or without one, on any of the toolkit's code.
pub fn limit(entry: Option<&Entry>, gpu: Capability, query: BundleQuery) -> Limit {
    if is_jetson(gpu, query.platform) {
        return Limit::Untested("A Jetson's driver is numbered apart, so it was not tested.".into());
    }
    let Some(driver) = query.platform.in_force(Software::NVIDIA_DRIVER) else {
        return Limit::Untested("The driver is not known, so it was not tested.".into());
    };
    let drivers = query.platform.software.iter().filter(|found| found.is_installed_nvidia_driver());
    if query.platform.is_pasted_text && drivers.clone().count() > 1 {
        return worst(drivers.map(|found| limit_of_one_of_several(&found.version, entry, gpu, query)));
    }
    let limit = limit_of(driver, entry, gpu, query);
    let Limit::Unmet(why, cure) = &limit else { return limit };
    for Software { name, version, source, forward_compatible, .. } in &query.platform.software {
        let may_stand_in = *forward_compatible && name == Software::NVIDIA_DRIVER;
        if may_stand_in && !matches!(limit_of(version, entry, gpu, query), Limit::Unmet(..)) {
            return Limit::Unsettled(format!(
                "{why} {cure} But {source} may stand in for the driver, on a data-centre GPU and if the loader finds it first."
            ));
        }
    }
    limit
}

fn limit_of(driver: &Version, entry: Option<&Entry>, gpu: Capability, query: BundleQuery) -> Limit {
    worst([drives_gpu(gpu, driver, entry, query), loads_code(driver, entry, query)])
}

/// Each that drives this GPU must load the code. One that does not may be that of another.
fn limit_of_one_of_several(driver: &Version, entry: Option<&Entry>, gpu: Capability, query: BundleQuery) -> Limit {
    match drives_gpu(gpu, driver, entry, query) {
        Limit::Unmet(why, _) => {
            Limit::Unsettled(format!("{why} The text names others too, so it may not be this GPU's."))
        }
        _ => loads_code(driver, entry, query),
    }
}

fn loads_code(driver: &Version, entry: Option<&Entry>, query: BundleQuery) -> Limit {
    let Some(entry) = entry else { return cubins(driver, query) };
    // PTX asks more of the driver than cubins do, so its cure is the one to give.
    worst([ptx(entry, driver, query), cubins(driver, query), compression(entry, driver)])
}

/// Of equally bad limits, the first.
pub fn worst(limits: impl IntoIterator<Item = Limit>) -> Limit {
    let worst = limits.into_iter().min_by_key(|limit| match limit {
        Limit::Unmet(..) => 0,
        Limit::Unsettled(_) => 1,
        Limit::Untested(_) => 2,
        Limit::Met => 3,
    });
    worst.unwrap_or(Limit::Met)
}

/// Whether the driver drives such a GPU at all. On a machine that has both, that is better known than by a table.
fn drives_gpu(gpu: Capability, driver: &Version, entry: Option<&Entry>, query: BundleQuery) -> Limit {
    let is_a_stated_driver =
        |found: &Software| found.name == Software::NVIDIA_DRIVER && found.source == Software::STATED;
    let Platform { os, is_pasted_text, software, .. } = query.platform;
    if os.is_some() && !is_pasted_text && !software.iter().any(is_a_stated_driver) {
        return Limit::Met;
    }
    let arch = &query.gpu.arch;
    match (first_branch(gpu, query), last_branch(gpu)) {
        (_, Some(last)) if driver.major() > last => Limit::Unmet(
            format!("The driver {driver} no longer drives {arch}."),
            format!("Use its last branch, {last}."),
        ),
        (Some(first), _) if driver.major() < first => Limit::Unmet(
            format!("The driver {driver} is too old for {arch}."),
            format!("Update it to {} or later.", first_to_load(entry, first, query)),
        ),
        _ => Limit::Met,
    }
}

/// The oldest branch from `first` on that also loads the code, so that one update is enough.
fn first_to_load(entry: Option<&Entry>, first: u32, query: BundleQuery) -> u32 {
    for branch in query.catalog.releases().cuda.iter().map(|row| row.branch).filter(|&branch| branch >= first) {
        let Ok(driver) = branch.to_string().parse() else { continue };
        if !matches!(loads_code(&driver, entry, query), Limit::Unmet(..)) {
            return branch;
        }
    }
    first
}

pub fn is_ptx_for_unknown_gpu(entry: &Entry, query: BundleQuery) -> bool {
    let (Code::Ptx(built), Some(driver)) = (&entry.target.0, query.platform.in_force(Software::NVIDIA_DRIVER)) else {
        return false;
    };
    first_branch(*built, query).is_some_and(|first| driver.major() < first)
}

/// None for a GPU that is older than the catalog's releases, or in none of them.
fn first_branch(gpu: Capability, query: BundleQuery) -> Option<u32> {
    let (name, releases) = (gpu.gpu_name()?, &query.catalog.releases().cuda);
    let first = releases.iter().position(|release| release.targets.contains(&name))?;
    (first > 0).then_some(releases[first].branch)
}

fn last_branch(gpu: Capability) -> Option<u32> {
    LAST_BRANCHES.into_iter().find(|(newest, _)| gpu.number() <= *newest).map(|(_, branch)| branch)
}

/// Without a stated toolkit, the targets still rule out most. `test` gives the limit under one that remains.
fn under_any_toolkit(query: BundleQuery, test: impl Fn(&Version) -> Limit) -> Limit {
    let Some(Possible { oldest, newest, newest_target }) = toolkits::possible(query) else {
        return Limit::Untested(TOOLKIT_UNKNOWN.into());
    };
    match (newest_target, test(oldest), test(newest)) {
        (Some(target), Limit::Unmet(why, cure), _) => {
            Limit::Unmet(format!("Only CUDA {oldest} and later build {target}. {why}"), cure)
        }
        (_, _, Limit::Met) => Limit::Met,
        _ => Limit::Untested(TOOLKIT_UNKNOWN.into()),
    }
}

pub fn is_jetson(gpu: Capability, platform: &Platform) -> bool {
    is_tegra(gpu) || platform.software.iter().any(|found| found.name == Software::JETSON_LINUX)
}

/// A cubin needs the oldest driver of its toolkit's major version.
fn cubins(driver: &Version, query: BundleQuery) -> Limit {
    let releases = query.catalog.releases();
    let Some(toolkit) = query.toolkit else {
        return under_any_toolkit(query, |toolkit| cubins(driver, BundleQuery { toolkit: Some(toolkit), ..query }));
    };
    let of_its_major = releases.cuda.iter().filter(|row| row.version.major() == toolkit.major());
    let rows: Vec<&CudaRelease> = of_its_major.filter(|row| row.min_driver_linux.is_some()).collect();
    let Some(row) = rows.iter().rfind(|row| row.version <= *toolkit).or(rows.first()) else {
        return match releases.cuda_of_driver(driver) {
            Some(level) if level.version > *toolkit => Limit::Met,
            Some(_) if releases.cuda.iter().any(|row| row.branch > driver.major()) => {
                too_old(driver, &format!("CUDA {toolkit}"), None, query)
            }
            _ => Limit::Unsettled(format!("The catalog does not say which driver CUDA {toolkit} needs.")),
        };
    };
    match unmet_minimum(row, driver) {
        Some(oldest) => too_old(driver, &format!("CUDA {toolkit}"), Some(oldest), query),
        None => Limit::Met,
    }
}

/// True also where the driver is not known.
pub fn loads_cubins_of(release: &CudaRelease, gpu: Capability, query: BundleQuery) -> bool {
    let Some(driver) = query.platform.in_force(Software::NVIDIA_DRIVER) else { return true };
    is_jetson(gpu, query.platform) || unmet_minimum(release, driver).is_none()
}

/// The oldest driver that loads the release's cubins, if `driver` is older still.
fn unmet_minimum<'a>(release: &'a CudaRelease, driver: &Version) -> Option<&'a Version> {
    let on_linux = release.min_driver_linux.as_ref();
    // Windows's versions have two numbers, also under WSL. So have some of Linux's, but Windows has none in the
    // branch where Linux's minimum lies.
    let is_windows = driver.precision() == 2
        && release.version.major() >= 11
        && on_linux.map(Version::major) != Some(driver.major());
    let minimum = if is_windows { release.min_driver_windows.as_ref().or(on_linux)? } else { on_linux? };
    if driver.may_reach(minimum) { None } else { Some(minimum) }
}

/// PTX needs a driver of its toolkit's own release.
fn ptx(entry: &Entry, driver: &Version, query: BundleQuery) -> Limit {
    if !entry.target.needs_jit() {
        return Limit::Met;
    }
    let level = query.catalog.releases().cuda_of_driver(driver);
    // The releases that may have written it.
    let mut writers: Vec<&CudaRelease> = query.catalog.releases().cuda.iter().collect();
    let (what, driver_is_newer) = if let Some(version) = &entry.version {
        writers.retain(|row| row.ptx.as_ref() == Some(version));
        (format!("PTX {version}"), level.is_some_and(|level| level.ptx.as_ref() > Some(version)))
    } else if let Some(toolkit) = query.toolkit {
        writers.retain(|row| row.version.major() == toolkit.major());
        writers.retain(|row| toolkit.minor().is_none() || row.version.release() == toolkit.release());
        (format!("PTX from CUDA {toolkit}"), level.is_some_and(|level| level.version > *toolkit))
    } else {
        return under_any_toolkit(query, |toolkit| ptx(entry, driver, BundleQuery { toolkit: Some(toolkit), ..query }));
    };
    let what = format!("the build's {}, which is {what}", entry.target);
    let (Some(first), Some(last)) = (writers.first(), writers.last()) else {
        let unlisted = Limit::Unsettled(format!("The catalog does not say which driver reads {what}."));
        return if driver_is_newer { Limit::Met } else { unlisted };
    };
    // The driver tests the PTX's version, which two releases can share; that it then takes the later one's is unconfirmed.
    let reads_its_version = level.is_some_and(|level| level.ptx.is_some() && level.ptx >= first.ptx);
    let is_of_the_first =
        entry.version.is_some() && query.toolkit.map(Version::release) == Some(first.version.release());
    let sure_branch = if is_of_the_first { first.branch } else { last.branch };
    if driver.major() >= sure_branch {
        Limit::Met
    } else if driver.major() >= first.branch || reads_its_version {
        Limit::Unsettled(format!(
            "It is not settled whether the driver {driver} reads {what}; one of the {} branch does.",
            last.branch
        ))
    } else {
        too_old(driver, &what, first.branch.to_string().parse().ok().as_ref(), query)
    }
}

fn compression(entry: &Entry, driver: &Version) -> Limit {
    if entry.is_compressed && driver.major() < FIRST_BRANCH_WITH_ZSTD {
        return Limit::Unsettled(format!(
            "The build's {} is compressed in a way that may need the driver {FIRST_BRANCH_WITH_ZSTD}, and this is {driver}.",
            entry.target
        ));
    }
    Limit::Met
}

fn too_old(driver: &Version, what: &str, minimum: Option<&Version>, query: BundleQuery) -> Limit {
    let last = Capability::of_gpu(&query.gpu.arch).and_then(last_branch);
    let (mut cure, conjunction) = match (minimum, last) {
        (_, Some(last)) if minimum.is_none_or(|minimum| minimum.major() > last) => {
            (format!("No driver after {last} drives this GPU"), "so")
        }
        (Some(minimum), _) => (format!("Update it to {minimum} or later"), "or"),
        (None, _) => ("Update it".into(), "or"),
    };
    // A driver loads the cubins of its whole major release, which it cannot be said to do for PTX.
    let (arch, releases) = (&query.gpu.arch, query.catalog.releases());
    match toolkits::range(arch, releases, |row| unmet_minimum(row, driver).is_none()) {
        Some(range) => cure += &format!(", {conjunction} use a build from {range} that has {arch}"),
        None if releases.cuda.iter().all(|row| unmet_minimum(row, driver).is_none()) => {
            cure += &format!(", {conjunction} use a build that has {arch}")
        }
        None => {}
    }
    Limit::Unmet(format!("The driver {driver} is too old for {what}."), cure + ".")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compatibility::fixtures::{assert_verdicts, verdict};

    #[test]
    fn windows_spells_the_version_in_its_last_five_digits() {
        let spelt = ["32.0.15.6094", "31.0.15.123", "25.21.14.1701", "550.54.15", "32.0.101.61290"];
        let versions = spelt.map(|stated| version_of(stated).map(String::from));
        assert_eq!(
            versions.each_ref().map(Option::as_deref),
            [Some("560.94"), Some("501.23"), Some("417.01"), Some("550.54.15"), None]
        );
    }

    #[test]
    fn a_cubin_needs_its_majors_oldest_driver() {
        assert_verdicts(&[
            ("sm_80 sm_80 cuda-12.9 525.60.13", "native"),
            ("sm_80 sm_80 cuda-12.9 525", "native"),
            ("sm_80 sm_80 cuda-12.9 525.60.11", "no"),
            ("sm_80 sm_80 cuda-12.1 526.98", "no"),
            ("sm_80 sm_80 cuda-12.1 525.105", "native"),
            ("sm_80 sm_80 cuda-12 527.41", "native"),
            ("sm_75 sm_75 cuda-10.2 440.33", "native"),
            ("sm_70 sm_70 cuda-9.2 450.57", "native"),
            ("sm_80 sm_80 cuda-13.9 580.65.06", "native"),
            ("sm_80 sm_80 cuda-14.0 580.65.06", "no"),
            ("sm_80 sm_80 cuda-14.0 700.1.1", "?"),
        ]);
    }

    #[test]
    fn ptx_needs_its_own_releases_driver() {
        assert_verdicts(&[
            ("sm_90 compute_80 cuda-12.8 570.26", "jit"),
            ("sm_90 compute_80 cuda-12.8.1 565.57.01", "no"),
            ("sm_90 compute_80 cuda-12.6 555.42.02", "?"),
            ("sm_90 compute_80 cuda-12 550.54.15", "?"),
            ("sm_90 compute_80 cuda-12 580.65.06", "jit"),
            ("sm_90 compute_80 cuda-13.9 620.1.1", "?"),
            ("sm_80 compute_70 cuda-9.2 450.57", "jit"),
        ]);
    }

    #[test]
    fn a_stated_driver_may_be_in_windowss_spelling_and_is_no_release_of_cuda() {
        let stated =
            ["32.0.15.6094", "535", "12.4"].map(|text| stated_driver(&text.parse().unwrap()).ok().map(String::from));
        assert_eq!(stated.each_ref().map(Option::as_deref), [Some("560.94"), Some("535"), None]);
    }

    #[test]
    fn the_cure_for_an_old_driver_is_one_that_works() {
        assert!(verdict("sm_86 compute_80 cuda-12.8 470.57.02").reason.contains("to 570 or later"));
        let on_kepler = verdict("sm_35 compute_35 cuda-11.8 470.256.02").reason;
        assert!(
            on_kepler.ends_with(
                "No driver after 470 drives this GPU, so use a build from CUDA 11.8 or older that has sm_35."
            )
        );
        assert!(verdict("sm_80 sm_80 cuda-12.1 526.98").reason.ends_with("CUDA 11.0 to 11.8 that has sm_80."));
        assert!(verdict("sm_75 sm_75 cuda-13.0 550.54.15").reason.ends_with("CUDA 12.9 or older that has sm_75."));
        assert_verdicts(&[("sm_75 sm_75 cuda-12.9 550.54.15", "native")]);
    }

    #[test]
    fn without_a_toolkit_the_targets_show_the_oldest_that_it_can_be() {
        assert_verdicts(&[
            ("sm_70 7.0;8.0;12.0+PTX 470.256.02", "no"),
            ("sm_70 7.0;9.0a 470.256.02", "no"),
            ("sm_70 7.0;9.0 470.256.02", "native"),
            ("sm_90 9.0;11.0 575.57.08", "no"),
            ("sm_90 compute_80,sm_120 565.57.01", "no"),
            ("sm_90 9.0;99.0 575.57.08", "no"),
        ]);
        let is_tested = |words| verdict(words).untested.is_none();
        assert_eq!(["sm_80 8.0 580.65.06", "sm_80 6.0;8.0 535.54.03"].map(is_tested), [true; 2]);
        assert_eq!(["sm_80 8.0 535.54.03", "sm_90 compute_80 580.65.06"].map(is_tested), [false; 2]);
    }

    #[test]
    fn a_stated_driver_must_be_one_that_drives_the_stated_gpu() {
        assert_verdicts(&[
            ("sm_120 sm_120 470.256.02", "no"),
            ("sm_120 sm_120 cuda-12.8 550.54.15", "no"),
            ("sm_61 sm_61 590.48.01", "no"),
            ("sm_35 sm_35 470.256.02", "native"),
        ]);
    }

    #[test]
    fn the_reason_says_what_was_not_tested() {
        assert!(verdict("sm_80 sm_80 cuda-12.9").reason.contains("driver is not known"));
        assert!(verdict("sm_80 sm_80 470.57.02").reason.contains("toolkit is not known"));
    }
}
