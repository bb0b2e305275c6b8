//! Which of a bundle's code objects HIP takes: the GPU's own, then its generic one, then SPIR-V.

use std::collections::{BTreeMap, BTreeSet};

use super::gfx_override::{OVERRIDE, value_for};
use super::release::{LATEST, Release};
use crate::model::build::Entry;
use crate::model::names::Arch;
use crate::model::target::{Code, Target};
use crate::model::verdict::{How, Verdict, list};
use crate::vendors::bundle_query::BundleQuery;

pub const FORCE_SPIRV: &str = "HIP_FORCE_SPIRV_CODEOBJECT";
/// Within each of these, one member's code is known to run on the others.
const INTERCHANGEABLE: [&str; 2] = ["gfx10-3-generic", "gfx12-generic"];
/// It builds generic targets wrongly in a compressed bundle.
const MISHANDLES_COMPRESSION: (u32, u32) = (6, 4);

type Modes = BTreeMap<String, bool>;

pub fn choose(query: BundleQuery, runtime: &Release) -> Verdict {
    let verdicts: Vec<Verdict> = possible_modes(query).iter().map(|modes| in_modes(modes, query, runtime)).collect();
    worst_if_alike(&verdicts).unwrap_or_else(|| {
        Verdict::unsure(format!(
            "The build has {}, and this GPU's modes are not known. rocminfo shows them; ask again with `--only rocminfo`, \
             or state them as in `--gpu {}:xnack-`.",
            list(own_targets(query)),
            query.gpu.arch
        ))
    })
}

/// One verdict for several cases, of which it is not known which holds. None unless they agree on whether it runs.
pub fn worst_if_alike(verdicts: &[Verdict]) -> Option<Verdict> {
    let worst = verdicts.iter().max_by_key(|verdict| verdict.how)?;
    if verdicts.iter().any(|other| other.runs != worst.runs) {
        return None;
    }
    let taken: BTreeSet<&Target> = verdicts.iter().filter_map(|verdict| verdict.target.as_ref()).collect();
    if taken.len() <= 1 {
        return Some(worst.clone());
    }
    let reason = format!("The build has {}, and this GPU takes one of them.", list(taken));
    let yes = Verdict { target: None, reason, untested: None, ..worst.clone() };
    Some(match &worst.untested {
        Some(sentence) => yes.but_untested(sentence),
        None => yes,
    })
}

/// A running GPU is in one mode or the other, whether or not we know which.
fn possible_modes(query: BundleQuery) -> Vec<Modes> {
    let named: BTreeSet<&String> =
        query.entries.iter().filter_map(|entry| code_object(entry)).flat_map(|(_, modes)| modes.keys()).collect();
    let mut possible = vec![query.gpu.modes.clone()];
    for name in named.into_iter().filter(|name| !query.gpu.modes.contains_key(*name)) {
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
fn own_targets<'a>(query: BundleQuery<'a>) -> BTreeSet<&'a Target> {
    let generic = query.catalog.generic_of(&query.gpu.arch);
    let is_own = |entry: &&&Entry| {
        code_object(entry).is_some_and(|(name, _)| *name == query.gpu.arch || Some(name) == generic.as_ref())
    };
    query.entries.iter().filter(is_own).map(|entry| &entry.target).collect()
}

fn in_modes(modes: &Modes, query: BundleQuery, runtime: &Release) -> Verdict {
    let arch = &query.gpu.arch;
    let find = |wanted: &Arch| {
        let agrees = |own: &Modes| own.iter().all(|(name, is_on)| modes.get(name) == Some(is_on));
        query.entries.iter().find(|entry| code_object(entry).is_some_and(|(name, own)| name == wanted && agrees(own)))
    };
    let spirv = query.entries.iter().find(|entry| entry.target.0 == Code::SpirV);
    let is_spirv_forced = spirv.is_some() && query.platform.is_on(FORCE_SPIRV);
    if let Some(native) = find(arch).filter(|_| !is_spirv_forced) {
        return Verdict::yes(How::Native, &native.target);
    }
    let generic = query.catalog.generic_of(arch).as_ref().and_then(find).filter(|_| !is_spirv_forced);
    let Some(entry) = generic.or(spirv) else {
        let is_generic =
            |entry: &&&Entry| code_object(entry).is_some_and(|(name, _)| name.as_str().ends_with("-generic"));
        return match query.entries.iter().find(is_generic).filter(|_| !query.catalog.has_chip(arch)) {
            Some(entry) => Verdict::unsure(format!(
                "The build has {}, and the catalog does not say which generic target covers {arch}.",
                entry.target
            )),
            None => miss(query),
        };
    };
    in_place_of_native(entry, query, runtime)
}

/// For generic code and SPIR-V, which only some releases load.
fn in_place_of_native(entry: &Entry, query: BundleQuery, runtime: &Release) -> Verdict {
    let (target, arch, releases) = (&entry.target, &query.gpu.arch, &query.catalog.releases().rocm);
    let generic = code_object(entry).map(|(name, _)| name);
    let yes = Verdict::yes(if generic.is_some() { How::Compatible } else { How::Jit }, target);
    let unsure = |why: String| Verdict::unsure(format!("The build has {target}, {why}."));
    if let Some(first) = releases.iter().find(|release| release.generic_and_spirv).map(|release| &release.version) {
        let needs = format!("which needs ROCm {first} or later, and this is {runtime}");
        match runtime.is_in(first.release()..=LATEST) {
            Some(false) => {
                return Verdict::no(format!(
                    "The build has {target}, {needs}. Update ROCm, or add {arch} to GPU_TARGETS."
                ));
            }
            None if runtime.is_known() => return unsure(needs),
            _ => {}
        }
    }
    if let Some(generic) = generic {
        if *arch != arch.chip() {
            return unsure(format!("and it is not confirmed that this is right for {arch}"));
        }
        let adding = releases.iter().find(|release| release.generic_adds.contains(generic));
        let is_too_old = match adding {
            Some(first) => runtime.newest < first.version.release(),
            None => releases.last().is_some_and(|last| runtime.newest <= last.version.release()),
        };
        if is_too_old {
            return unsure(format!("which {runtime} is not known to load")).and(format!("Add {arch} to GPU_TARGETS."));
        }
        if entry.is_compressed && runtime.oldest == MISHANDLES_COMPRESSION {
            return unsure(format!("in a compressed bundle, which {runtime} may not load. Use 7.0 or later"));
        }
    }
    if runtime.is_known() { yes } else { yes.but_untested("ROCm's release is not known, so it was not tested.") }
}

fn miss(query: BundleQuery) -> Verdict {
    let (gpu, own) = (query.gpu, own_targets(query));
    if !own.is_empty() {
        return Verdict::no(format!(
            "The build has {}, and this GPU is {gpu}. Build for plain {}, which takes any mode.",
            list(own),
            gpu.arch
        ));
    }
    let targets: BTreeSet<&Target> = query.entries.iter().map(|entry| &entry.target).collect();
    let no = Verdict::no(format!(
        "The build has {}, and AMD code runs only on the processors that it names.",
        list(&targets)
    ));
    let mut processors = query.entries.iter().filter_map(|entry| code_object(entry)).map(|(name, _)| name);
    if let Some(chip) = &gpu.overridden_chip {
        let no = no.and(format!("{OVERRIDE} makes this {chip} ask for {}.", gpu.arch));
        return if processors.any(|name| name == chip) {
            no.and("Unset it.")
        } else {
            no.and(format!("Add {} to GPU_TARGETS.", gpu.arch))
        };
    }
    let family = query.catalog.generic_of(&gpu.arch).filter(|generic| INTERCHANGEABLE.contains(&generic.as_str()));
    let sibling = processors
        .filter(|name| family.is_some() && query.catalog.generic_of(name) == family)
        .min()
        .and_then(value_for);
    let otherwise = sibling.map(|value| format!(", or on Linux try {OVERRIDE}={value}")).unwrap_or_default();
    no.and(format!("Add {} to GPU_TARGETS or PYTORCH_ROCM_ARCH{otherwise}.", gpu.arch))
}

/// Nothing checks that the silicon can execute what the override makes it load.
pub fn under_override(yes: Verdict, query: BundleQuery) -> Verdict {
    let Some(chip) = &query.gpu.overridden_chip else { return yes };
    let (arch, family) = (&query.gpu.arch, query.catalog.generic_of(chip));
    match family.filter(|family| query.catalog.generic_of(arch).as_ref() == Some(family)) {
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
