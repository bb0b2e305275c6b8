//! Which of a fatbin's cubins and PTX a GPU takes.

use std::cmp::Reverse;

use super::driver::{self, Limit};
use super::tegra::{TEGRAS, THOR, is_tegra};
use crate::model::build::Entry;
use crate::model::releases::CudaRelease;
use crate::model::software::Software;
use crate::model::target::{Capability, Code, Reach};
use crate::model::verdict::{How, Verdict, list};
use crate::model::version::Version;
use crate::vendors::bundle_query::BundleQuery;

/// Of each pair, the first that is set counts.
pub const FORCE_JIT: [&str; 2] = ["CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"];
pub const DISABLE_JIT: [&str; 2] = ["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"];
/// Two branches of the driver that choose code differently. Those between them have not been tried.
const OLD_BRANCH: u32 = 575;
const NEW_BRANCH: u32 = 595;
const ADA: u16 = 89;
const ORIN: u16 = 87;
const FIRST_TO_GIVE_ORIN_DESKTOP_CUBINS: (u32, u32) = (13, 2);
/// Nothing is confirmed of it, not even whether it is a Tegra.
const UNDOCUMENTED: u16 = 88;

enum Fit {
    Loads(How),
    /// With the reason why it is not settled.
    Might(&'static str),
    Never,
}

pub fn judge(query: BundleQuery) -> Verdict {
    let Some(gpu) = Capability::of_gpu(&query.gpu.arch) else {
        return Verdict::unsure(format!("{} is not a compute capability.", query.gpu.arch));
    };
    let ignoring = |entry: &Entry| {
        let pair = if entry.target.needs_jit() { DISABLE_JIT } else { FORCE_JIT };
        let variable = pair.into_iter().find(|name| query.platform.variables.contains_key(*name))?;
        query.platform.is_on(variable).then_some(variable)
    };
    let (mut loading, mut doubt, mut ignored) = (Vec::new(), None, None);
    for &entry in query.entries {
        match (fit(&entry.target.0, gpu, query), ignoring(entry)) {
            (Fit::Never, _) => {}
            (_, Some(variable)) if matches!(entry.target.0, Code::Cubin(_) | Code::Ptx(_)) => {
                ignored = Some((entry, variable))
            }
            (Fit::Loads(how), _) => loading.push((how, entry)),
            (Fit::Might(why), _) => doubt = Some(format!("The build has {}, and {why}.", entry.target)),
        }
    }

    // The driver passes over PTX for a GPU that it has never heard of.
    if loading.iter().any(|(_, entry)| !driver::has_never_heard_of(entry, query)) {
        loading.retain(|(_, entry)| !driver::has_never_heard_of(entry, query));
    }

    let Some(&(how, entry)) = loading.iter().min_by_key(|(how, entry)| (*how, Reverse(preference(entry)))) else {
        return match (doubt, ignored) {
            (Some(doubt), _) => match driver::for_cubins(gpu, query) {
                Limit::Unmet(why) => Verdict::no(why),
                _ => Verdict::unsure(doubt).and(advice(gpu, query)),
            },
            (None, Some((entry, variable))) => {
                Verdict::no(format!("{variable}=1 makes the driver ignore {}. Unset it.", entry.target))
            }
            (None, None) => Verdict::no(miss(gpu, query)).and(advice(gpu, query)),
        };
    };
    let yes = Verdict::yes(how, &entry.target);
    let limit = driver::gravest([driver::for_entry(entry, gpu, query), hiding(entry, gpu, query)]);
    match (limit, doubt) {
        (Limit::Met, _) => yes,
        (Limit::Untested(why), _) => yes.but_untested(why),
        // The cubin that might load would spare the driver this PTX.
        (Limit::Unmet(why), Some(doubt))
            if how == How::Jit && !matches!(driver::for_cubins(gpu, query), Limit::Unmet(_)) =>
        {
            Verdict::unsure(doubt).and(why)
        }
        (Limit::Unmet(why), _) => Verdict::no(why),
        (Limit::Unsettled(why), _) => Verdict::unsure(why),
    }
}

/// Within one kind of code the driver takes the newest, and of that the most specific.
fn preference(entry: &Entry) -> Option<(u16, u8)> {
    let (Code::Cubin(built) | Code::Ptx(built)) = entry.target.0 else { return None };
    let narrowness = match built.reach {
        Reach::Plain => 0,
        Reach::Family => 1,
        Reach::OneChip => 2,
    };
    Some((built.number(), narrowness))
}

/// None between the two branches, or for a driver that is not known.
fn is_of_the_new_branch(query: BundleQuery) -> Option<bool> {
    let branch = query.platform.in_force(Software::NVIDIA_DRIVER)?.major();
    (branch <= OLD_BRANCH || branch >= NEW_BRANCH).then_some(branch >= NEW_BRANCH)
}

/// An old driver takes the newest PTX that is no newer than the GPU, even if its suffix keeps it from this one.
fn hiding(chosen: &Entry, gpu: Capability, query: BundleQuery) -> Limit {
    let Code::Ptx(taken) = chosen.target.0 else { return Limit::Met };
    let hides_it = |entry: &&&Entry| match entry.target.0 {
        Code::Ptx(built) => taken.number() < built.number() && built.number() < gpu.number(),
        _ => false,
    };
    let Some(newer) = query.entries.iter().find(hides_it) else { return Limit::Met };
    let why = format!(
        "The build has {}, but the driver {OLD_BRANCH} tries its {} instead, and fails. Use the driver {NEW_BRANCH} or later, \
         or build without that PTX.",
        chosen.target, newer.target
    );
    match is_of_the_new_branch(query) {
        Some(true) => Limit::Met,
        Some(false) => Limit::Unmet(why),
        None => Limit::Unsettled(why),
    }
}

fn fit(code: &Code, gpu: Capability, query: BundleQuery) -> Fit {
    let (built, is_ptx) = match *code {
        Code::Cubin(built) => (built, false),
        Code::Ptx(built) => (built, true),
        Code::Tile(built) if built.number() <= gpu.number() => {
            return Fit::Might("it is not settled which drivers compile such Tile IR");
        }
        Code::Unknown(_) => return Fit::Might("this kind of code is not known"),
        _ => return Fit::Never,
    };
    let (from, to) = (built.number(), gpu.number());
    let loads = |how| Fit::Loads(if is_ptx { How::Jit } else { how });
    if from == to || (is_ptx && built.reach == Reach::Plain && from < to) {
        return loads(How::Native);
    }
    if THOR.contains(&from) && THOR.contains(&to) {
        return Fit::Might("it is not confirmed that Thor loads code under its other name");
    }
    if (from, to) == (UNDOCUMENTED, ADA) && is_of_the_new_branch(query) == Some(true) {
        return loads(How::Compatible);
    }
    if (from, to) == (ORIN, UNDOCUMENTED) {
        return Fit::Might("only NVIDIA's linker is known to take Orin's code for this GPU");
    }
    if (from, to) == (ORIN, ADA) {
        return match is_of_the_new_branch(query) {
            Some(true) => loads(How::Compatible),
            Some(false) => Fit::Never,
            None => Fit::Might("only some drivers load Orin's code on this GPU"),
        };
    }
    if built.reach == Reach::OneChip || built.major != gpu.major || from > to || TEGRAS.contains(&from) {
        return Fit::Never;
    }
    match to {
        ORIN if query.toolkit.is_some_and(|toolkit| toolkit.release() >= FIRST_TO_GIVE_ORIN_DESKTOP_CUBINS) => {
            loads(How::Compatible)
        }
        ORIN => Fit::Might("reports conflict on whether Orin loads that, unless it is from CUDA 13.2 or later"),
        _ if TEGRAS.contains(&to) => Fit::Never,
        _ if [from, to].contains(&UNDOCUMENTED) => {
            Fit::Might("it is not confirmed what sm_88 shares with its neighbours")
        }
        _ => loads(How::Compatible),
    }
}

/// `The build has sm_75 to sm_120 and PTX for compute_120, all newer than this GPU.`
fn miss(gpu: Capability, query: BundleQuery) -> String {
    let (mut cubins, mut ptx, mut tiles) = (Vec::<Capability>::new(), Vec::new(), Vec::new());
    for entry in query.entries {
        match entry.target.0 {
            Code::Cubin(built) => cubins.push(built),
            Code::Ptx(built) => ptx.push(built),
            Code::Tile(built) => tiles.push(built),
            _ => {}
        }
    }
    for built in [&mut cubins, &mut ptx, &mut tiles] {
        built.sort_unstable();
        built.dedup();
    }
    let all = |holds: &dyn Fn(&Capability) -> bool| cubins.iter().chain(&ptx).chain(&tiles).all(holds);
    let (all_newer, all_older) = (all(&|built| built.number() > gpu.number()), all(&|built| built.major < gpu.major));
    let mut holdings = match cubins.as_slice() {
        [first, _, .., last] if all_newer || all_older => vec![format!("sm_{first} to sm_{last}")],
        _ => cubins.iter().map(|built| format!("sm_{built}")).collect(),
    };
    holdings.extend(ptx.iter().map(|built| format!("PTX for compute_{built}")));
    holdings.extend(tiles.iter().map(|built| format!("Tile IR for sm_{built}")));
    let is_one = cubins.len() + ptx.len() + tiles.len() == 1;
    let why = match () {
        () if all_newer && is_one => "which is newer than this GPU",
        () if all_newer => "all newer than this GPU",
        () if is_tegra(gpu) => "but a Jetson takes only its own cubin, or plain PTX that is no newer",
        () if ptx.is_empty() => "but no cubin that fits this GPU, and no PTX",
        () => "but no cubin that fits this GPU, and no PTX that reaches it",
    };
    format!("The build has {}, {why}.", list(holdings))
}

/// `Add 6.1 to TORCH_CUDA_ARCH_LIST, with CUDA 12.9 or older.`
fn advice(gpu: Capability, query: BundleQuery) -> String {
    let releases = || query.catalog.releases().cuda.iter().filter(|release| !release.targets.is_empty());
    let knowing =
        || releases().filter(|release| release.targets.contains(&query.gpu.arch)).map(|release| &release.version);
    let is_end = |end: Option<&CudaRelease>, version: &Version| end.is_some_and(|end| end.version == *version);
    let toolkits = match (knowing().next(), knowing().next_back()) {
        (Some(first), Some(last)) => match (is_end(releases().next(), first), is_end(releases().next_back(), last)) {
            (true, true) => String::new(),
            (true, false) => format!(", with CUDA {last} or older"),
            (false, true) => format!(", with CUDA {first} or newer"),
            (false, false) => format!(", with CUDA {first} to {last}"),
        },
        _ => String::new(),
    };
    format!("Add {}.{} to TORCH_CUDA_ARCH_LIST{toolkits}.", gpu.major, gpu.minor)
}

#[cfg(test)]
mod tests {
    use crate::compatibility::fixtures::{assert_verdicts, verdict};

    #[test]
    fn a_cubin_stays_in_its_major_and_plain_ptx_reaches_everything_later() {
        assert_verdicts(&[
            ("sm_86 sm_86,sm_80,compute_75", "native"),
            ("sm_89 sm_80,compute_89", "compatible"),
            ("sm_80 sm_86", "no"),
            ("sm_120 sm_100", "no"),
            ("sm_140 compute_52", "jit"),
            ("sm_121 120a", "no"),
            ("sm_121 120f-real", "compatible"),
            ("sm_121 120f-virtual", "jit"),
            ("sm_120 103f", "no"),
        ]);
        assert_eq!(verdict("sm_89 sm_80,sm_86").target.unwrap().to_string(), "sm_86");
    }

    #[test]
    fn tegras_take_their_own_cubins_and_the_disputed_cases_stay_open() {
        assert_verdicts(&[
            ("sm_62 sm_60,sm_61", "no"),
            ("sm_103 101f", "no"),
            ("sm_103 compute_101", "jit"),
            ("sm_87 sm_86 cuda-12.6", "?"),
            ("sm_87 sm_86 cuda-13.3", "compatible"),
            ("sm_87 8.6+PTX cuda-12.6 540.4.0", "jit"),
            ("sm_110 sm_101", "?"),
            ("sm_101 sm_110", "?"),
            ("sm_88 sm_86", "?"),
            ("sm_89 sm_88", "?"),
        ]);
    }

    #[test]
    fn the_variables_make_the_driver_ignore_one_kind() {
        assert_verdicts(&[
            ("sm_86 86 CUDA_FORCE_PTX_JIT=1", "jit"),
            ("sm_86 sm_86 CUDA_FORCE_PTX_JIT=1", "no"),
            ("sm_90 86 CUDA_DISABLE_PTX_JIT=1", "no"),
            ("sm_90 86 CUDA_DISABLE_PTX_JIT=0", "jit"),
            ("sm_89 8.9 CUDA_FORCE_JIT=1", "no"),
            ("sm_89 compute_89 CUDA_DISABLE_JIT=1", "no"),
            ("sm_89 8.9 CUDA_FORCE_JIT=1 CUDA_FORCE_PTX_JIT=0", "native"),
            ("sm_89 8.9 CUDA_DEVICE_ORDER=", "no"),
        ]);
    }

    #[test]
    fn where_drivers_choose_differently_the_branch_decides() {
        assert_verdicts(&[
            ("sm_120 compute_80,compute_90a 575.57.08", "no"),
            ("sm_120 compute_80,compute_90a 580.65.06", "?"),
            ("sm_120 compute_80,compute_90a", "?"),
            ("sm_120 compute_80,compute_90a 595.45.04", "jit"),
            ("sm_120 compute_80,compute_121f 575.57.08", "jit"),
            ("sm_120 sm_120,compute_80,compute_90a 575.57.08", "native"),
            ("sm_89 sm_87 575.57.08", "no"),
            ("sm_89 sm_87 580.65.06", "?"),
            ("sm_89 sm_87 595.45.04", "compatible"),
            ("sm_89 sm_88 595.45.04", "compatible"),
            ("sm_88 sm_87 595.45.04", "?"),
            ("sm_89 sm_88 580.65.06", "?"),
        ]);
        assert_eq!(verdict("sm_100 sm_100a,sm_100f,sm_100").target.unwrap().to_string(), "sm_100a");
    }

    #[test]
    fn tile_ir_and_unknown_kinds_are_never_a_no_for_a_gpu_that_they_may_reach() {
        assert_verdicts(&[
            ("sm_120 sm_80,tile_80", "?"),
            ("sm_120 tile_80 CUDA_DISABLE_JIT=1", "?"),
            ("sm_86 sm_80,tile_80", "compatible"),
            ("sm_75 tile_80", "no"),
            ("sm_75 sm_90,unknown_90", "?"),
        ]);
    }

    #[test]
    fn a_no_says_why_and_what_would_run() {
        assert_eq!(
            verdict("sm_61 7.5;8.0;9.0;12.0+PTX").to_string(),
            "no. The build has sm_75 to sm_120 and PTX for compute_120, all newer than this GPU. \
             Add 6.1 to TORCH_CUDA_ARCH_LIST, with CUDA 12.9 or older."
        );
        assert!(verdict("sm_120 sm_90").reason.ends_with("Add 12.0 to TORCH_CUDA_ARCH_LIST, with CUDA 12.8 or newer."));
    }
}
