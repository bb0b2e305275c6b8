//! What is asked. The core finishes each answer for its purpose, so no caller has to edit or filter one.

use anyhow::{Result, bail};

use crate::model::names::Vendor;
use crate::model::version::Version;

pub const TAKES_ONE_MACHINE: &str =
    "this takes one recording; `arch --all`, `env`, `check` and `pick` take several, or a folder";

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub purpose: Purpose,
    /// The caller shows the whole report, so it needs the tools' details and the installed software.
    pub whole_report: bool,
    /// The machine is one of several, whose answer may go on without it.
    pub is_for_a_fleet: bool,
    /// Other vendors' GPUs are left out.
    pub vendor: Option<Vendor>,
    /// A GPU that this process cannot reach never answers.
    pub usable_only: bool,
    /// An integrated GPU beside a card counts too.
    pub with_integrated: bool,
    /// This step runs whatever its conditions, and no other of its kind does.
    pub only_step: Option<String>,
    /// No process may be started.
    pub no_exec: bool,
    /// The answer is for what is installed, whatever a mask hides.
    pub ignore_masks: bool,
    /// A tool's saved output stands for the machine.
    pub is_saved_output: bool,
    /// That output is text, which may be pieced together from several machines.
    pub is_pasted_text: bool,
    /// NVIDIA's driver, in place of the one that is found.
    pub driver: Option<Version>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Purpose {
    /// To list every GPU.
    #[default]
    List,
    /// To build for the primary GPU.
    Arch,
    /// To build for every GPU that answers.
    AllArchs,
    /// To list these vendors' GPUs, in this order, as a compiler's own tool would.
    StandIn(Vec<Vendor>),
    /// To set a build's variables. `select` adds the masks under which the primary GPU is device 0.
    Variables { select: bool },
    /// To tell an installer what the GPUs can run. Only some installers can take several machines.
    Install { takes_a_fleet: bool },
    /// To label a node of a cluster.
    Labels,
    /// To judge whether builds run.
    Run,
    /// To learn the version of this software, or of all.
    Versions(Option<String>),
    /// To read the sensors, without waking a GPU that is asleep.
    Temperatures,
}

impl Purpose {
    /// Refuses a purpose that has no answer for several machines together.
    pub fn check_takes_several_machines(&self) -> Result<()> {
        match self {
            Self::AllArchs | Self::Variables { select: false } | Self::Install { takes_a_fleet: true } | Self::Run => {
                Ok(())
            }
            Self::Variables { select: true } => bail!("`--select` is for one machine"),
            Self::Labels | Self::Install { .. } => bail!("this format is for one machine"),
            _ => bail!(TAKES_ONE_MACHINE),
        }
    }
}
