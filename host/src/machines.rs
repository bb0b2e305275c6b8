//! The machines that the options name: this one, one under a folder, or recordings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use whichgpu_core::model::request::TAKES_ONE_MACHINE;
use whichgpu_core::{DoubtCode, Doubts, Subject, text};
use whichgpu_machine::{Live, Machine, Rooted};

use crate::options::Options;

#[derive(Default)]
pub struct Machines {
    /// Each has a name if the options give several recordings, or a folder of them.
    pub sources: Vec<(Option<String>, Source)>,
    /// About the files in such a folder that are not read.
    pub doubts: Doubts,
}

/// A machine is opened only when its turn comes, so that a fleet's recordings are not all in memory at once.
pub enum Source {
    Live,
    Root(PathBuf),
    Recording(PathBuf),
}

impl Machines {
    pub fn new(options: &Options) -> Result<Self> {
        let only = match (options.from.as_slice(), &options.root) {
            ([], None) => Source::Live,
            ([], Some(folder)) => Source::Root(folder.clone()),
            (_, Some(_)) => bail!("give a recording or a root folder, not both"),
            ([file], None) if !file.is_dir() => Source::Recording(file.clone()),
            (given, None) => return Self::recorded(given),
        };
        Ok(Self { sources: vec![(None, only)], doubts: Doubts::default() })
    }

    fn recorded(given: &[PathBuf]) -> Result<Self> {
        let (mut machines, mut paths) = (Self::default(), Vec::new());
        for path in given {
            if path.is_dir() {
                paths.extend(recordings_in(path, &mut machines.doubts)?);
            } else {
                paths.push(path.clone());
            }
        }
        let mut seen = BTreeSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        let names_are_distinct =
            paths.iter().map(|path| short_name(path)).collect::<BTreeSet<_>>().len() == paths.len();
        for path in paths {
            let name = if names_are_distinct { short_name(&path) } else { path.display().to_string() };
            machines.sources.push((Some(text::clean(&name)), Source::Recording(path)));
        }
        Ok(machines)
    }

    pub fn is_a_fleet(&self) -> bool {
        self.sources.iter().any(|(name, _)| name.is_some())
    }

    /// For a command that has no answer for several machines.
    pub fn open_one(&self, options: &Options) -> Result<Box<dyn Machine>> {
        ensure!(!self.is_a_fleet(), TAKES_ONE_MACHINE);
        let (_, source) = self.sources.first().context("there is no machine to inspect")?;
        source.open(options)
    }
}

impl Source {
    pub fn open(&self, options: &Options) -> Result<Box<dyn Machine>> {
        Ok(match self {
            Self::Live => Box::new(Live::new(&options.env, options.no_exec)),
            Self::Root(folder) => Box::new(Rooted::open(folder, options.variables())?),
            Self::Recording(path) => Box::new(options.replay(path)?),
        })
    }
}

fn recordings_in(folder: &Path, doubts: &mut Doubts) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("cannot open the folder {}", folder.display()))?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort_by(|one, other| natord::compare(&file_name(one), &file_name(other)));
    let (recordings, others): (Vec<PathBuf>, Vec<PathBuf>) = paths.into_iter().partition(|path| is_json(path));
    ensure!(!recordings.is_empty(), "the folder {} holds no recording: no name ends in .json", folder.display());
    if !others.is_empty() {
        let names: Vec<String> = others.iter().map(|path| file_name(path)).collect();
        let message = format!("only .json files are read in {}, not {}", folder.display(), text::some_of(&names));
        doubts.add(DoubtCode::PassedOver, Subject::file(folder), message);
    }
    Ok(recordings)
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn short_name(path: &Path) -> String {
    if is_json(path) { file_name(&path.with_extension("")) } else { file_name(path) }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
