use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use whichgpu_config::{Config, variables_of_this_process};
use whichgpu_core::variables::Variables;
use whichgpu_core::{GpuModel, Vendor, Version};
use whichgpu_machine::recording::Recording;
use whichgpu_machine::{Live, Machine, Recorded, Rooted};

/// What to inspect and how. Each field is the command-line flag of the same name; `fleet` is a repeated `--from`.
///
/// ```
/// let mut options = whichgpu::Options::default();
/// options.vendor = Some("amd".parse()?);
/// options.no_exec = true;
/// let report = whichgpu::detect_with(&options)?;
/// assert!(report.gpus.iter().all(|gpu| gpu.vendor == whichgpu::Vendor::AMD));
/// # Ok::<(), whichgpu::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Consider only this vendor's GPUs.
    pub vendor: Option<Vendor>,
    /// Never answer with a GPU that this process cannot reach.
    pub usable: bool,
    /// Run only the policy step of this name.
    pub only: Option<String>,
    /// Use this file in place of the built-in policy and its drop-ins.
    pub policy: Option<PathBuf>,
    /// Read the fallback architecture from this variable.
    pub fallback_env: Option<String>,
    /// Act as if these variables were set.
    pub env: BTreeMap<String, String>,
    /// Start no process.
    pub no_exec: bool,
    /// Replay this recording in place of the running machine.
    pub from: Option<PathBuf>,
    /// Read files under this folder in place of `/`, and run no tool.
    pub root: Option<PathBuf>,
    /// Recordings, or folders of them, beside `from`: a build is then judged on every machine.
    pub fleet: Vec<PathBuf>,
    /// Judge a build on these GPUs, in place of the machine. The first is the primary one.
    pub gpus: Vec<GpuModel>,
    /// Judge a build under this NVIDIA driver, in place of the machine's.
    pub driver: Option<Version>,
    /// Count an integrated GPU beside a card too, in [`check`](crate::check), [`pick`](crate::pick) and [`env`](crate::env()).
    pub all: bool,
    /// Add to [`env`](crate::env()) the masks under which the primary GPU is device 0.
    pub select: bool,
}

impl Options {
    /// The caller's own, with `env` on top.
    pub(crate) fn variables(&self) -> Variables {
        variables_of_this_process().with(&self.env)
    }

    pub(crate) fn config(&self) -> Config {
        Config::new(&self.variables(), self.policy.as_deref(), self.no_exec)
    }

    /// Whether they name several machines, or a folder that may hold several.
    pub(crate) fn is_for_a_fleet(&self) -> bool {
        !self.fleet.is_empty() || self.from.as_deref().is_some_and(Path::is_dir)
    }

    pub(crate) fn replay(&self, recording: &Path) -> Result<Recorded> {
        Ok(Recorded::new(Recording::read(recording)?, &self.env, self.no_exec))
    }

    pub(crate) fn machine(&self) -> Result<Box<dyn Machine>> {
        if self.is_for_a_fleet() {
            bail!("this takes one recording; `arch --all`, `env`, `check` and `pick` take several, or a folder");
        }
        Ok(match (&self.from, &self.root) {
            (Some(_), Some(_)) => bail!("give a recording or a root folder, not both"),
            (Some(path), None) => Box::new(self.replay(path)?),
            (None, Some(folder)) => Box::new(Rooted::open(folder, self.variables())?),
            (None, None) => Box::new(Live::new(&self.env, self.no_exec)),
        })
    }
}
