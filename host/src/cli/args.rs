//! The command line's one definition, from which help, the man page and completions come.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand};
use whichgpu_core::{Arch, Error, Vendor};

use super::probe_args::ProbeCommand;
use super::words::{seconds, values_of};
use crate::options::Options;
use crate::output::env::Format;

const WHICH_GPUS: &str = "Which GPUs count";
const WHICH_MACHINE: &str = "Which machine";
const HOW_TO_DETECT: &str = "How to detect";

/// Which GPUs does this machine have, what do I compile for, and will this build run here?
#[derive(Parser)]
#[command(name = "whichgpu", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Consider only this vendor's GPUs: amd, nvidia, intel, apple, hygon, or another that the catalog has
    #[arg(long, global = true, help_heading = WHICH_GPUS, value_parser = vendor)]
    vendor: Option<Vendor>,
    /// Never answer with a GPU that this process cannot reach
    #[arg(long, global = true, help_heading = WHICH_GPUS)]
    usable: bool,
    /// Replay a recording from `whichgpu capture`, with its own variables; several, or a folder, are a fleet
    #[arg(long, global = true, help_heading = WHICH_MACHINE, value_name = "FILE", conflicts_with = "root")]
    from: Vec<PathBuf>,
    /// Read files under this folder in place of /, and run no tool
    #[arg(long, global = true, help_heading = WHICH_MACHINE, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Act as if this variable were set; may be repeated
    #[arg(long, global = true, help_heading = WHICH_MACHINE, value_name = "KEY=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Like --env for each variable whose name has this prefix, without it; that keeps values off the command line
    #[arg(long, global = true, help_heading = WHICH_MACHINE, value_name = "PREFIX")]
    env_prefix: Option<String>,
    /// Start no process, and answer from files alone
    #[arg(long, global = true, help_heading = HOW_TO_DETECT)]
    no_exec: bool,
    /// Run only this step; `whichgpu explain` names the steps
    #[arg(long, global = true, help_heading = HOW_TO_DETECT, value_name = "STEP")]
    only: Option<String>,
    /// Use this list of steps in place of the built-in one and its drop-ins [env: WHICHGPU_POLICY]
    #[arg(long, global = true, help_heading = HOW_TO_DETECT, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Where detection fails, read the architecture from this variable, not from WHICHGPU_FALLBACK_ARCH
    #[arg(long, global = true, help_heading = HOW_TO_DETECT, value_name = "NAME")]
    fallback_env: Option<String>,
}

// Building only the chosen command's arguments shortens every start.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the architecture to compile for, such as gfx942 or sm_90
    Arch {
        /// Print a line for each GPU that answers, in the runtime's order
        #[arg(long)]
        all: bool,
        /// Print this instead of failing
        #[arg(long, value_name = "ARCH")]
        default: Option<Arch>,
    },
    /// Print the vendor of the GPU to build for
    Vendor,
    /// Print variables for a build: GPU_ARCH, GPU_TARGETS, CMAKE_CUDA_ARCHITECTURES and others
    ///
    /// Always GPU_VENDOR, GPU_ARCH and GPU_COUNT. For AMD also GPU_TARGETS, CMAKE_HIP_ARCHITECTURES and
    /// PYTORCH_ROCM_ARCH; for NVIDIA, CMAKE_CUDA_ARCHITECTURES, CUDAARCHS and TORCH_CUDA_ARCH_LIST.
    Env {
        /// Who reads them
        #[arg(long, default_value = "sh")]
        format: Format,
        /// Include an integrated GPU beside a discrete one
        #[arg(long)]
        all: bool,
        /// Add the masks under which the GPU to build for is device 0
        #[arg(long)]
        select: bool,
    },
    /// Print the drivers and toolkits that are installed, each with its source
    Versions {
        /// Print only the version in force of nvidia-driver, cuda, cuda-toolkit, amdgpu-driver or rocm
        name: Option<String>,
    },
    /// Say for each GPU whether a build runs on it, and why not
    #[command(group(ArgGroup::new("build").required(true).args(["targets", "files"])))]
    Check {
        /// The build's targets, as in "gfx90a:xnack+;gfx11-generic", "sm_80,compute_90" or "8.0 8.6+PTX"
        #[arg(long, value_name = "LIST")]
        targets: Option<String>,
        /// What built it, such as cuda-12.8 or rocm-6.4
        #[arg(long)]
        toolkit: Option<String>,
        /// Libraries, programs or wheels, which must all run
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        stated: Stated,
    },
    /// Print the first of several builds that runs here
    Pick {
        /// In order of preference
        #[arg(value_name = "FILE|NAME=LIST[@TOOLKIT]", required_unless_present = "builds")]
        candidates: Vec<PathBuf>,
        /// Read further candidates from this file, one on each line
        #[arg(long, value_name = "FILE")]
        builds: Option<PathBuf>,
        /// Print this instead of failing
        #[arg(long, value_name = "NAME")]
        default: Option<String>,
        #[command(flatten)]
        stated: Stated,
    },
    /// Print each GPU's temperatures in degrees Celsius
    Temp {
        /// Print again at this interval; with --json, a line for each sample
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        watch: Option<Duration>,
    },
    /// Say why this is the answer, and what each step of detection did
    Explain,
    /// Read the GPUs from a tool's saved output, such as a bug report's
    Parse {
        /// A probe's name or a .wasm file [default: the probe that recognises the input]
        #[arg(long, value_name = "NAME|FILE.wasm")]
        probe: Option<String>,
        /// Use this step's probe and settings
        #[arg(long, value_name = "NAME", conflicts_with = "probe")]
        step: Option<String>,
        /// A file, - for standard input, or a folder that stands for /
        input: PathBuf,
    },
    /// Print a recording of this machine, for --from or a bug report
    Capture,
    /// Print the targets of the GPU code in a library, program, code object or wheel
    Targets {
        /// The file; its content tells its format
        file: PathBuf,
    },
    /// Show or check the policy: the list of steps that detection takes
    #[command(subcommand)]
    Policy(PolicyCommand),
    /// List, write, build, test, fuzz and compare probes and scanners
    #[command(subcommand)]
    Probe(ProbeCommand),
    /// Fill or prune the cache of compiled plugins
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Print the man page or a shell's completions
    #[command(subcommand)]
    Generate(GenerateCommand),
}

#[derive(Args)]
pub struct Stated {
    /// Judge for this GPU, such as sm_86 or gfx90a:xnack-, in place of the machine; may be repeated
    #[arg(long, help_heading = WHICH_MACHINE, value_name = "ARCH[:FEATURE+|-]")]
    gpu: Vec<String>,
    /// Judge under this NVIDIA driver, in place of the machine's
    #[arg(long, help_heading = WHICH_MACHINE, value_name = "VERSION")]
    driver: Option<String>,
    /// Also require an integrated GPU beside a card, and another vendor's that is out of reach
    #[arg(long, help_heading = WHICH_GPUS)]
    all: bool,
}

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Print the merged policy, with each step's origin
    Show,
    /// Report the faults of the policy, the catalog and the probes that they name, and steps that can never run
    Check,
}

#[derive(Clone, Copy, Subcommand)]
pub enum CacheCommand {
    /// Compile each installed plugin now, so that its first use is fast
    Fill {
        /// For every user, as a package's installation would
        #[arg(long)]
        system: bool,
    },
    /// Remove the code of plugins that are no longer installed, and code for other releases
    Prune {
        /// Of the cache that every user reads
        #[arg(long)]
        system: bool,
    },
}

#[derive(Subcommand)]
pub enum GenerateCommand {
    /// Print the man page
    Man,
    /// Print completions
    Completions {
        /// The shell that they are for
        shell: clap_complete::Shell,
    },
}

impl Common {
    /// `words` are the whole command line.
    pub fn options(&self, words: &[OsString]) -> Options {
        let recordings = Vec::from_iter(values_of("--from", words).into_iter().map(PathBuf::from));
        let assignments = values_of("--env", words).into_iter().filter_map(|text| assignment(text.to_str()?).ok());
        Options {
            vendor: self.vendor.clone(),
            usable: self.usable,
            only: self.only.clone(),
            policy: self.policy.clone(),
            fallback_env: self.fallback_env.clone(),
            env: self.env_prefix.iter().flat_map(|prefix| variables_with(prefix)).chain(assignments).collect(),
            no_exec: self.no_exec,
            from: recordings.first().or(self.from.first()).cloned(),
            fleet: recordings.into_iter().skip(1).collect(),
            root: self.root.clone(),
            ..Options::default()
        }
    }
}

impl Stated {
    /// Parsed here and not by clap, so that a misspelling has its kind of error.
    pub fn add_to(&self, options: &Options) -> Result<Options, Error> {
        Ok(Options {
            gpus: self.gpu.iter().map(|gpu| gpu.parse()).collect::<Result<_, _>>()?,
            driver: self.driver.as_deref().map(str::parse).transpose()?,
            all: self.all,
            ..options.clone()
        })
    }
}

fn vendor(text: &str) -> Result<Vendor, <Vendor as std::str::FromStr>::Err> {
    text.to_ascii_lowercase().parse()
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn variables_with(prefix: &str) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if let Some(name) = name.to_string_lossy().strip_prefix(prefix).filter(|name| !name.is_empty()) {
            variables.push((name.into(), value.to_string_lossy().into()));
        }
    }
    variables
}
