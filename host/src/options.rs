use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Vendor;

/// What to inspect and how. Each field is the command-line flag of the same name.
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
    /// Read files under this folder in place of `/`, and start no process.
    pub root: Option<PathBuf>,
}
