//! Which of a bundle's code objects HIP takes: the GPU's own, then its generic one, then SPIR-V.

use std::collections::{BTreeMap, BTreeSet};

use super::gfx_override::{OVERRIDE, is_malformed, is_override, value_for};
use crate::model::build::Entry;
use crate::model::names::Arch;
use crate::model::platform::Platform;
use crate::model::releases::RocmRelease;
use crate::model::software::Software;
use crate::model::step::Os;
use crate::model::target::{Code, Target};
use crate::model::verdict::{How, Verdict, list};
use crate::model::version::Version;
use crate::text;
use crate::vendors::case::Case;

pub const FORCE_SPIRV: &str = "HIP_FORCE_SPIRV_CODEOBJECT";
/// Within each of these, one member's code is known to run on the others.
const INTERCHANGEABLE: [&str; 2] = ["gfx10-3-generic", "gfx12-generic"];
/// It builds generic targets wrongly in a compressed bundle.
const MISHANDLES_COMPRESSION: (u32, u32) = (6, 4);

type Modes = BTreeMap<String, bool>;

pub fn judge(case: Case) -> Verdict {
    if let Some(verdict) = without_a_runtime(case.platform) {
        return verdict;
    }
    let verdicts: Vec<Verdict> = possible_modes(case).iter().map(|modes| in_modes(modes, case)).collect();
    let worst = verdicts
        .iter()
        .max_by_key(|verdict| verdict.how)
        .filter(|worst| verdicts.iter().all(|other| other.runs == worst.runs));
    let Some(verdict) = worst.cloned() else {
        return Verdict::unsure(format!(
            "The build has {}, and this GPU's modes are not known. rocminfo shows them; ask again with `--only rocminfo`, \
             or state them as in `--gpu {}:xnack-`.",
            list(own_targets(case)),
            case.gpu.arch
        ));
    };
    match verdict.runs {
        Some(true) => doubt_runtime(case).unwrap_or_else(|| under_override(verdict, case)),
        _ => verdict,
    }
}

/// Where ROCm would not start, whatever the build holds.
fn without_a_runtime(platform: &Platform) -> Option<Verdict> {
    match platform.os {
        Some(Os::Macos) => return Some(Verdict::no("ROCm does not run on macOS.")),
        Some(Os::Windows) => return None,
        _ => {}
    }
    let overrides: Vec<_> = platform.variables.iter().filter(|(name, _)| is_override(name)).collect();
    let (name, value) = overrides.iter().find(|(_, value)| is_malformed(value))?;
    let reason =
        text::clean(&format!("ROCm finds no GPU if it reads {name}={value:?}. Give it three numbers, as in 11.0.0."));
    // A variable for one node may be read in its place, or concern no GPU.
    Some(if overrides.len() == 1 && *name == OVERRIDE { Verdict::no(reason) } else { Verdict::unsure(reason) })
}

/// A running GPU is in one mode or the other, whether or not we know which.
fn possible_modes(case: Case) -> Vec<Modes> {
    let named: BTreeSet<&String> =
        case.entries.iter().filter_map(|entry| code_object(entry)).flat_map(|(_, modes)| modes.keys()).collect();
    let mut possible = vec![case.gpu.modes.clone()];
    for name in named.into_iter().filter(|name| !case.gpu.modes.contains_key(*name)) {
        let with = |modes: &Modes, is_on| modes.clone().into_iter().chain([(name.clone(), is_on)]).collect();
        possible = possible.iter().flat_map(|modes| [with(modes, false), with(modes, true)]).collect();
    }
    possible
}

fn code_object(entry: &Entry) -> Option<(&Arch, &Modes)> {
    match &entry.target.0 {
        Code::Amdgpu { processor, modes } => Some((processor, modes)),
        _ => None,
    }
}

/// Those for the GPU's processor or its generic target, in whatever mode.
fn own_targets<'a>(case: Case<'a>) -> BTreeSet<&'a Target> {
    let generic = case.catalog.generic_of(&case.gpu.arch);
    let is_own = |entry: &&&Entry| {
        code_object(entry).is_some_and(|(name, _)| *name == case.gpu.arch || Some(name) == generic.as_ref())
    };
    case.entries.iter().filter(is_own).map(|entry| &entry.target).collect()
}

fn in_modes(modes: &Modes, case: Case) -> Verdict {
    let arch = &case.gpu.arch;
    let find = |wanted: &Arch| {
        let agrees = |own: &Modes| own.iter().all(|(name, is_on)| modes.get(name) == Some(is_on));
        case.entries.iter().find(|entry| code_object(entry).is_some_and(|(name, own)| name == wanted && agrees(own)))
    };
    let spirv = case.entries.iter().find(|entry| entry.target.0 == Code::SpirV);
    let is_spirv_forced = spirv.is_some() && case.platform.is_on(FORCE_SPIRV);
    if let Some(native) = find(arch).filter(|_| !is_spirv_forced) {
        return Verdict::yes(How::Native, &native.target);
    }
    let generic = case.catalog.generic_of(arch).as_ref().and_then(find).filter(|_| !is_spirv_forced);
    let Some(entry) = generic.or(spirv) else {
        let is_generic =
            |entry: &&&Entry| code_object(entry).is_some_and(|(name, _)| name.as_str().ends_with("-generic"));
        return match case.entries.iter().find(is_generic).filter(|_| !case.catalog.has_chip(arch)) {
            Some(entry) => Verdict::unsure(format!(
                "The build has {}, and the catalog does not say which generic target covers {arch}.",
                entry.target
            )),
            None => miss(case),
        };
    };
    let target = &entry.target;
    let yes = Verdict::yes(if target.needs_jit() { How::Jit } else { How::Compatible }, target);
    let releases = &case.catalog.releases().rocm;
    match (runtime(case), releases.iter().find(|release| release.generic_and_spirv)) {
        (Some(runtime), Some(first)) if !runtime.may_reach(&first.version) => Verdict::no(format!(
            "The build has {target}, which needs ROCm {} or later, and this is {runtime}. Update ROCm, or add {arch} to GPU_TARGETS.",
            first.version
        )),
        (Some(runtime), Some(first)) if *runtime < first.version => Verdict::unsure(format!(
            "The build has {target}, which needs ROCm {}, and this is some {runtime}.x.",
            first.version
        )),
        _ if generic.is_some() && *arch != arch.chip() => {
            Verdict::unsure(format!("The build has {target}, and it is not confirmed that this is right for {arch}."))
        }
        (Some(runtime), _)
            if generic.is_some() && entry.is_compressed && runtime.release() == MISHANDLES_COMPRESSION =>
        {
            Verdict::unsure(format!(
                "The build has {target} in a compressed bundle, which ROCm {runtime} may not load. Use 7.0 or later."
            ))
        }
        (Some(_), _) => yes,
        (None, _) => yes.and("ROCm's release is not known, so it was not tested."),
    }
}

/// The release of ROCm that would load the build.
fn runtime<'a>(case: Case<'a>) -> Option<&'a Version> {
    case.toolkit.filter(|_| case.brings_runtime).or(case.platform.in_force(Software::ROCM)).or(case.toolkit)
}

fn miss(case: Case) -> Verdict {
    let (gpu, own) = (case.gpu, own_targets(case));
    if !own.is_empty() {
        return Verdict::no(format!(
            "The build has {}, and this GPU is {gpu}. Build for plain {}, which takes any mode.",
            list(own),
            gpu.arch
        ));
    }
    let targets: BTreeSet<&Target> = case.entries.iter().map(|entry| &entry.target).collect();
    let no = Verdict::no(format!(
        "The build has {}, and AMD code runs only on the processors that it names.",
        list(&targets)
    ));
    let mut processors = case.entries.iter().filter_map(|entry| code_object(entry)).map(|(name, _)| name);
    if let Some(chip) = &gpu.overridden_chip {
        let no = no.and(format!("{OVERRIDE} makes this {chip} ask for {}.", gpu.arch));
        return if processors.any(|name| name == chip) {
            no.and("Unset it.")
        } else {
            no.and(format!("Add {} to GPU_TARGETS.", gpu.arch))
        };
    }
    let family = case.catalog.generic_of(&gpu.arch).filter(|generic| INTERCHANGEABLE.contains(&generic.as_str()));
    let sibling =
        processors.filter(|name| family.is_some() && case.catalog.generic_of(name) == family).min().and_then(value_for);
    let otherwise = sibling.map(|value| format!(", or on Linux try {OVERRIDE}={value}")).unwrap_or_default();
    no.and(format!("Add {} to GPU_TARGETS or PYTORCH_ROCM_ARCH{otherwise}.", gpu.arch))
}

/// Nothing checks that the silicon can execute what the override makes it load.
fn under_override(yes: Verdict, case: Case) -> Verdict {
    let Some(chip) = &case.gpu.overridden_chip else { return yes };
    let (arch, family) = (&case.gpu.arch, case.catalog.generic_of(chip));
    match family.filter(|family| case.catalog.generic_of(arch).as_ref() == Some(family)) {
        Some(family) if INTERCHANGEABLE.contains(&family.as_str()) => yes,
        Some(_) => {
            yes.and(format!("{OVERRIDE} makes this {chip} load it, and it is not confirmed that all of it executes."))
        }
        None => Verdict::unsure(format!(
            "{OVERRIDE} makes this {chip} load code for {arch}, which is of another family and may not execute. \
             Unset it, and build for {chip}."
        )),
    }
}

/// A runtime that is older than the GPU does not see it at all.
fn doubt_runtime(case: Case) -> Option<Verdict> {
    let (runtime, chip) = (runtime(case).filter(|runtime| runtime.minor().is_some())?, case.gpu.arch.chip());
    let releases = &case.catalog.releases().rocm;
    let knows =
        |release: &RocmRelease| release.runtime_adds.iter().flatten().chain(&release.targets).any(|name| *name == chip);
    let position = releases.iter().position(knows).filter(|&position| position > 0)?;
    let first = &releases[position].version;
    if runtime >= first {
        return None;
    }
    let advice = format!("Use ROCm {first} or later.");
    // Only a release that states what it added shows what it lacks.
    let last_without = releases[..position].iter().rfind(|release| release.runtime_adds.is_some())?;
    Some(match runtime.release() <= last_without.version.release() {
        true => Verdict::no(format!("ROCm {runtime} does not know {chip}, and will not see this GPU.")).and(advice),
        false => {
            Verdict::unsure(format!("The build has code for it, but ROCm {runtime} may not know {chip}.")).and(advice)
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::compatibility::fixtures::{assert_verdicts, verdict};

    #[test]
    fn the_processor_must_be_the_same_and_each_stated_mode_agree() {
        assert_verdicts(&[
            ("gfx1102 gfx1100,gfx1101,gfx1103", "no"),
            ("gfx1499 gfx1499", "native"),
            ("gfx942:xnack- gfx942", "native"),
            ("gfx942:xnack- gfx942:xnack+", "no"),
            ("gfx942:xnack- gfx942:sramecc+:xnack-", "?"),
            ("gfx942 gfx942:xnack-,gfx942:xnack+", "native"),
            ("gfx942 gfx942:xnack-,gfx9-4-generic", "compatible"),
            ("gfx942 gfx942:sramecc+:xnack-,gfx942:sramecc+:xnack+", "?"),
        ]);
    }

    #[test]
    fn generic_targets_and_spirv_come_next_and_need_a_runtime_that_has_them() {
        assert_verdicts(&[
            ("gfx1151 gfx11-generic,amdgcnspirv", "compatible"),
            ("gfx1151 gfx1151,amdgcnspirv HIP_FORCE_SPIRV_CODEOBJECT=1", "jit"),
            ("gfx1151 gfx1151 HIP_FORCE_SPIRV_CODEOBJECT=1", "native"),
            ("gfx908 gfx9-generic", "no"),
            ("gfx908 amdgcnspirv rocm-6.3.3", "no"),
            ("gfx1100 gfx11-generic rocm-6", "?"),
            ("gfx1499 gfx14-generic", "?"),
            ("gfx1250-strict gfx12-5-generic", "?"),
        ]);
    }

    #[test]
    fn a_runtime_must_know_the_gpu_but_need_not_support_it() {
        assert_verdicts(&[
            ("gfx1031 gfx1031 rocm-6.4", "native"),
            ("gfx1201 gfx1201 rocm-6.1.2", "no"),
            ("gfx1201 gfx1201 rocm-6.2", "native"),
            ("gfx950 gfx9-4-generic rocm-6.4", "?"),
            ("gfx1250 gfx12-5-generic rocm-7.0", "no"),
        ]);
    }

    #[test]
    fn an_override_runs_within_a_family_and_a_malformed_one_stops_everything() {
        assert_verdicts(&[
            ("gfx1032 gfx1030 HSA_OVERRIDE_GFX_VERSION=10.3.0", "native"),
            ("gfx1032 gfx1100 HSA_OVERRIDE_GFX_VERSION=11.0.0", "?"),
            ("gfx1032 gfx1032,gfx1030 HSA_OVERRIDE_GFX_VERSION=gfx1030", "no"),
            ("gfx1032 gfx1032 HSA_OVERRIDE_GFX_VERSION_1=10.3", "?"),
        ]);
        assert!(verdict("gfx1103 gfx1100 HSA_OVERRIDE_GFX_VERSION=11.0.0").reason.contains("not confirmed"));
    }

    #[test]
    fn an_override_is_suggested_only_where_it_is_known_to_work() {
        assert!(verdict("gfx1032 gfx1030,gfx1100").reason.ends_with("HSA_OVERRIDE_GFX_VERSION=10.3.0."));
        assert!(!verdict("gfx1103 gfx1030,gfx1100").reason.contains("OVERRIDE"));
    }
}
