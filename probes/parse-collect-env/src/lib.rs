//! `collect_env` of PyTorch and of vLLM, and PyTorch's warnings. What they list depends on the build of PyTorch, so
//! they never show that there is no GPU.

mod cuda;
mod warning;
mod xpu;

use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu};

whichgpu_probe::export!(parse);

const OWN_LABELS: [&str; 4] = [cuda::LABEL, "CUDA used to build PyTorch", "Is XPU available", "MIOpen runtime version"];
/// Each follows every list of GPUs.
const END_MARKS: [&str; 3] = ["Is XNNPACK available", "Versions of relevant libraries", "CPU Info"];

/// The report's lines, trimmed, without the empty ones.
struct Report<'a>(Vec<&'a str>);

impl<'a> Report<'a> {
    /// The value of the first line with this label, which vLLM pads, and the lines below it.
    fn find(&self, label: &str) -> Option<(&'a str, &[&'a str])> {
        self.find_all(label).next()
    }

    fn find_all(&self, label: &str) -> impl Iterator<Item = (&'a str, &[&'a str])> {
        self.0.iter().enumerate().filter_map(move |(position, line)| {
            let value = line.strip_prefix(label)?.trim_ascii_start().strip_prefix(':')?;
            Some((value.trim_ascii_start(), &self.0[position + 1..]))
        })
    }

    /// The value, if it is a version and not a word such as `Could not collect`.
    fn version(&self, label: &str) -> Option<&'a str> {
        self.find(label).map(|(value, _)| value).filter(|value| value.starts_with(|c: char| c.is_ascii_digit()))
    }
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let report = Report(text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).collect());
    let mut warned_of = warning::gpus(text);
    if OWN_LABELS.iter().all(|label| report.find(label).is_none()) {
        if warned_of.is_empty() {
            return Err(evidence.refusal("collect_env", &[]));
        }
        let notes = vec!["PyTorch warns only of the GPUs that its build lacks".into()];
        return Ok(Findings { notes, ..Findings::new(warned_of) });
    }

    let mut findings = cuda::findings(&report)?;
    // The list has only names, and a warning has the capability too.
    for gpu in findings.gpus.iter_mut().filter(|gpu| gpu.arch.is_none() && gpu.name.is_some()) {
        gpu.arch = warned_of.iter().find(|warned| warned.name == gpu.name).and_then(|warned| warned.arch.clone());
    }
    if findings.gpus.is_empty() {
        findings.gpus = warned_of;
    } else {
        // The error may come from a compute node, and the report from where it is easier to run.
        warned_of.retain(|warned| !findings.gpus.iter().any(|listed| may_be_the_same(listed, warned)));
        findings = findings.several_outputs_if(!warned_of.is_empty());
        findings.gpus.extend(warned_of);
    }
    let intel = xpu::findings(&report);
    findings.gpus.extend(intel.gpus);
    findings.warnings.extend(intel.warnings);
    let has_head = report.find("PyTorch version").is_some();
    let has_tail = END_MARKS.iter().any(|mark| text.contains(mark));
    if findings.gpus.is_empty() && has_head && has_tail {
        let message =
            "collect_env names no GPU, but it sees only those that this build of PyTorch or nvidia-smi can use";
        return Err(Failure::new(FailureKind::Inconclusive, message).with_hint("run `whichgpu` on that machine"));
    }
    findings.headless_if(!has_head)?.cut_short_if(!has_tail)
}

/// A warning's name may have lost its first words to a line's end, or have those of a MIG slice after it.
fn may_be_the_same(listed: &Gpu, warned: &Gpu) -> bool {
    let (Some(listed), Some(warned)) = (&listed.name, &warned.name) else { return false };
    let (listed, warned) = (format!(" {listed} "), format!(" {warned} "));
    listed.ends_with(&warned) || warned.contains(&listed)
}

/// `GPU 0: NVIDIA L4`
fn numbered(line: &str) -> Option<(u8, &str)> {
    let (number, name) = line.strip_prefix("GPU ")?.split_once(':')?;
    Some((number.parse().ok()?, name.trim_ascii()))
}
