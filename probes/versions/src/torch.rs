//! The build of PyTorch that `collect_env` or one of PyTorch's own warnings names.

use whichgpu_probe::{Build, Findings};

use crate::number::{dotted, release};

const VERSION: &str = "PyTorch version";
const CUDA: &str = "CUDA used to build PyTorch";
const ROCM: &str = "ROCM used to build PyTorch";
/// PyTorch says this where it cannot start CUDA.
const OLD_DRIVER: &str = "NVIDIA driver on your system is too old";
/// Each costs a search of the text around it.
const MOST_LABELS: usize = 16;
/// A warning may have been wrapped or joined into one line, so it is read as words, up to this many.
const LONGEST_WARNING: usize = 400;
/// Each is followed by the version, in one kind of warning.
const BEFORE_VERSION: [&str; 2] = ["Your installed torch==", "PyTorch CUDA builds for release"];
/// Each is followed by the oldest capability that the build has.
const BEFORE_MINIMUM: [&str; 3] = [
    "minimum cuda capability supported by this library is",
    "minimum cuda capability that we support is",
    "PyTorch is",
];
/// Only Windows has nvidia-smi's driver model, or such a path.
const SIGNS_OF_WINDOWS: [&str; 2] = [" WDDM ", "\\site-packages\\"];

/// Findings that have only the build and the platform. None if the text states neither.
pub fn read(text: &str) -> Option<Findings> {
    let reports = reports(text);
    let report = reports.first().copied().unwrap_or(text);
    let platform = platform(report, text);
    let findings = platform.as_ref().map(|platform| Findings::new(Vec::new()).with_platform(platform));

    // Prose and an issue's template also speak of a version, so it counts only at the head of a report.
    let in_a_warning = || BEFORE_VERSION.iter().find_map(|mark| words_after(text, mark).next());
    let version = reports.first().and_then(|report| version_of(report)).or_else(in_a_warning);
    let version = version.map(|word| word.trim_end_matches([',', '.'])).filter(|word| dotted(word).is_some());
    let (cuda, rocm) = (field(report, CUDA), field(report, ROCM));
    let toolkit = match (cuda.and_then(dotted), rocm.and_then(dotted)) {
        (_, Some(hip)) => Some(format!("rocm-{}", release(hip))),
        (Some(cuda), _) => Some(format!("cuda-{}", release(cuda))),
        _ => None,
    };
    let (targets, some_targets) = (arch_list(text).or_else(|| capability_list(text)), ends_of_the_list(text));
    let warns = targets.is_some() || some_targets.is_some() || text.contains(" with CUDA capability sm_");
    if version.is_none() && toolkit.is_none() && !warns {
        return findings;
    }
    let has_label = |label| version.is_some_and(|version| version.ends_with(label));
    let is_for_xpu = has_label("+xpu") || field(report, "Is XPU available") == Some("True");
    let is_for_apple = platform.is_some_and(|platform| platform.starts_with("macos"));
    let has_no_toolkit = matches!(cuda, Some("None" | "N/A")) && matches!(rocm, None | Some("None" | "N/A"));
    let finds_gpu = finds_gpu(text, &reports, if is_for_xpu { "Is XPU available" } else { "Is CUDA available" });
    let is_another_build = |other: &&str| {
        // People quote a report's first lines again, without the one for ROCm.
        let has_another_rocm = field(other, ROCM).is_some_and(|own| Some(own) != rocm);
        version_of(other) != version_of(report) || field(other, CUDA) != cuda || has_another_rocm
    };
    let has_unread_reports = text.matches(CUDA).nth(MOST_LABELS).is_some();
    let build = Build {
        package: "torch",
        version,
        toolkit: toolkit.as_deref(),
        targets: targets.as_deref(),
        some_targets: some_targets.as_deref(),
        finds_gpu: if is_for_apple { None } else { finds_gpu },
        cpu_only: (has_no_toolkit || has_label("+cpu")) && !is_for_xpu && !is_for_apple,
        is_one_of_several: has_unread_reports || reports.iter().any(is_another_build),
    };
    Some(findings.unwrap_or(Findings::new(Vec::new())).with_build(&build))
}

/// The text from the head of each report of `collect_env`, which is the version just before its toolkit.
fn reports(text: &str) -> Vec<&str> {
    let (mut reports, mut last_end) = (Vec::new(), 0);
    for (position, _) in text.match_indices(CUDA).take(MOST_LABELS) {
        if value_after(&text[position + CUDA.len()..]).is_some() {
            reports.push(&text[text[last_end..position].rfind(VERSION).map_or(position, |head| last_end + head)..]);
        }
        last_end = position;
    }
    reports
}

/// People paste the machine that works beside the one that fails, so any report's "False" counts.
fn finds_gpu(text: &str, reports: &[&str], label: &str) -> Option<bool> {
    let stated = |report| field(report, label)?.to_ascii_lowercase().parse().ok();
    if text.contains(OLD_DRIVER) || reports.iter().any(|report| stated(report) == Some(false)) {
        return Some(false);
    }
    stated(reports.first().unwrap_or(&text))
}

fn version_of(report: &str) -> Option<&str> {
    value_after(report.strip_prefix(VERSION)?)?.split_whitespace().next()
}

/// The first value that follows this label. An issue's template has the labels without values.
fn field<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.match_indices(label).take(MOST_LABELS).find_map(|(start, _)| value_after(&text[start + label.len()..]))
}

/// A line without its end may have been cut.
fn value_after(rest: &str) -> Option<&str> {
    let (line, _) = rest.split_once('\n')?;
    Some(line.trim_ascii_start().strip_prefix(':')?.trim_ascii()).filter(|value| !value.is_empty())
}

fn words_after<'a>(text: &'a str, mark: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    text.split_once(mark).unwrap_or_default().1.split_ascii_whitespace().take(LONGEST_WARNING)
}

/// `Linux-6.8.0-71-generic-x86_64-with-glibc2.39`. Windows names its processor nowhere. vLLM's report has the
/// platform apart from its head.
fn platform(report: &str, text: &str) -> Option<String> {
    let stated = field(report, "Python platform").or_else(|| field(text, "Python platform")).unwrap_or_default();
    let processor = ["x86_64", "aarch64", "arm64", "ppc64le"].into_iter().find(|name| stated.contains(name));
    match stated.split('-').next()? {
        "Linux" => Some(format!("linux-{}", processor?)),
        "macOS" => Some(format!("macos-{}", processor?)),
        system if system == "Windows" || SIGNS_OF_WINDOWS.iter().any(|sign| text.contains(sign)) => {
            Some("windows-x86_64".into())
        }
        _ => None,
    }
}

/// `supports CUDA capabilities sm_70 sm_80 compute_80.` A cut cannot hide the GPU's code, which the warning says is
/// not there.
fn arch_list(text: &str) -> Option<String> {
    let mut targets = Vec::new();
    for word in words_after(text, "supports CUDA capabilities") {
        let target = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        if !target.starts_with("sm_") && !target.starts_with("compute_") {
            break;
        }
        targets.push(target);
        if target != word {
            break;
        }
    }
    (!targets.is_empty()).then(|| targets.join(" "))
}

/// A line `- 8.0 which supports hardware CC …` for each target. One with PTX has two.
fn capability_list(text: &str) -> Option<String> {
    let words: Vec<&str> = words_after(text, "PyTorch was built for and the hardware CCs").collect();
    let mut targets: Vec<String> = Vec::new();
    for window in words.windows(4).take_while(|window| !["Found", "Please", "Your"].contains(&window[0])) {
        if let [capability, "which", "supports", "hardware"] = *window {
            let is_repeated = targets.iter().any(|known| known == capability);
            targets.push(format!("{}{}", dotted(capability)?, if is_repeated { "+PTX" } else { "" }));
        }
    }
    (!targets.is_empty()).then(|| targets.join(" "))
}

/// The older warnings give the oldest target, and some the newest too.
fn ends_of_the_list(text: &str) -> Option<String> {
    let warning = Vec::from_iter(words_after(text, "which is of cuda capability").take(40)).join(" ");
    let rest = BEFORE_MINIMUM.iter().find_map(|mark| warning.split_once(mark))?.1;
    let oldest = dotted(rest.trim_start_matches([' ', '(']))?;
    match rest.split_once(") - (") {
        Some((_, newest)) => Some(format!("{oldest} {}", dotted(newest)?)),
        None => Some(oldest.into()),
    }
}
