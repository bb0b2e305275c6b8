//! Several machines, each from its recording.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use whichgpu_core::model::question::Depth;
use whichgpu_core::model::step::Os;
use whichgpu_core::variables::Variables;
use whichgpu_core::{Failure, FailureKind, Gpu, Kind, Report, State, text};
use whichgpu_machine::Machine;

use crate::detect::Detector;
use crate::options::Options;

/// Of the machines that share a message, this many are named.
const NAMED_IN_A_WARNING: usize = 5;

pub struct Fleet {
    pub members: Vec<Member>,
    /// Each names its machines.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Member {
    pub name: String,
    pub report: Report,
    #[serde(skip)]
    pub os: Os,
    #[serde(skip)]
    pub variables: Variables,
}

impl Fleet {
    /// `inspect` gives a machine's report, and further warnings.
    pub fn inspect(options: &Options, inspect: impl Fn(&dyn Machine) -> Result<(Report, Vec<String>)>) -> Result<Self> {
        ensure!(options.root.is_none(), "give recordings or a root folder, not both");
        let mut warnings = Vec::new();
        let paths = recordings(options.from.iter().chain(&options.fleet), &mut warnings)?;
        let (mut members, mut told) = (Vec::new(), BTreeMap::<String, Vec<String>>::new());
        for (path, name) in paths.iter().zip(names(&paths)) {
            let machine = options.replay(path)?;
            let (report, further) = inspect(&machine)?;
            let no_gpu = report.failure.iter().filter(|_| report.has_no_gpu());
            let passed_over = no_gpu.map(|failure| format!("passed over: {}", failure.message));
            for warning in
                report.warnings.iter().cloned().chain(further).chain(passed_over).chain(masked_cards(&report))
            {
                told.entry(warning).or_default().push(name.clone());
            }
            members.push(Member { name, report, os: machine.os(), variables: machine.variables().clone() });
        }
        warnings.extend(told.iter().map(|(warning, names)| format!("{}: {warning}", some_of(names))));
        Ok(Self { members, warnings })
    }

    /// For a union of the GPUs that are `listed` of each machine.
    pub fn listing(detector: &Detector, listed: impl Fn(&Report) -> Vec<&Gpu>) -> Result<Self> {
        Self::inspect(&detector.options, |machine| {
            let (resolution, _) = detector.detect_with_software(machine, Depth::Details)?;
            let doubts = resolution.doubts_about_list(&listed(&resolution.report));
            Ok((resolution.report, doubts))
        })
    }

    pub fn answering(&self) -> Vec<&Report> {
        self.members.iter().map(|member| &member.report).filter(|report| report.failure.is_none()).collect()
    }

    /// A union without one machine's GPUs would be a broken build there, also if a mask hid them when it was recorded.
    pub fn failure(&self) -> Option<Failure> {
        let unknown = |member: &Member| {
            let failure = member.report.failure.as_ref().filter(|_| !member.report.has_no_gpu())?;
            Some(format!("{}: {}", member.name, failure.message))
        };
        let tried: Vec<String> = self.members.iter().filter_map(unknown).collect();
        if tried.is_empty() {
            let none = || Failure::new(FailureKind::NoGpu, "no machine has a GPU that answers".into());
            return self.answering().is_empty().then(none);
        }
        let message = format!("could not tell the GPUs of {}", text::count(tried.len(), "machine"));
        let mut failure = Failure::new(FailureKind::CouldNotTell, message);
        failure.tried = tried;
        failure.hints.push("`whichgpu --from FILE explain` says why, for one recording".into());
        Some(failure)
    }
}

/// The mask may have been that of the job which made the recording, and other jobs then get those cards.
fn masked_cards(report: &Report) -> BTreeSet<String> {
    let answering = report.answering_gpus();
    let mut warnings = BTreeSet::new();
    for gpu in report.gpus.iter().filter(|gpu| gpu.state == State::Masked && gpu.kind != Some(Kind::Integrated)) {
        if report.failure.is_none() && answering.iter().all(|other| other.arch != gpu.arch) {
            let name = gpu.arch.as_ref().map_or(gpu.vendor.as_str(), |arch| arch.as_str());
            warnings.insert(format!("its {name} is left out: {}", gpu.reason.as_deref().unwrap_or_default()));
        }
    }
    warnings
}

/// `a, b, c, d, e and 7 more`
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let named: Vec<&str> = names.iter().take(NAMED_IN_A_WARNING).map(AsRef::as_ref).collect();
    match names.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}

fn recordings<'a>(given: impl Iterator<Item = &'a PathBuf>, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in given {
        if path.is_dir() {
            paths.extend(in_folder(path, warnings)?);
        } else {
            paths.push(path.clone());
        }
    }
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    Ok(paths)
}

fn in_folder(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("cannot open the folder {}", folder.display()))?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort_by(|one, other| natord::compare(&file_name(one), &file_name(other)));
    let (recordings, others): (Vec<PathBuf>, Vec<PathBuf>) = paths.into_iter().partition(|path| is_json(path));
    ensure!(!recordings.is_empty(), "the folder {} holds no recording: no name ends in .json", folder.display());
    if !others.is_empty() {
        let names: Vec<String> = others.iter().map(|path| file_name(path)).collect();
        warnings.push(format!("only .json files are read in {}, not {}", folder.display(), some_of(&names)));
    }
    Ok(recordings)
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Each file's name without `.json`, or its path if two would be alike.
fn names(paths: &[PathBuf]) -> Vec<String> {
    let short = |path: &PathBuf| if is_json(path) { file_name(&path.with_extension("")) } else { file_name(path) };
    let are_distinct = paths.iter().map(short).collect::<BTreeSet<_>>().len() == paths.len();
    let name = |path: &PathBuf| if are_distinct { short(path) } else { path.display().to_string() };
    paths.iter().map(|path| text::clean(&name(path))).collect()
}
