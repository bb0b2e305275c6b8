//! The arguments of `whichgpu probe`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};

use super::common_flags::{JSON, LOADING, ONLY, POLICY, Takes};
use super::words::seconds;

#[derive(Subcommand)]
pub enum ProbeCommand {
    /// List each probe with its version, origin and SHA-256, and what it shadows
    List(Takes<{ JSON | LOADING | POLICY }>),
    /// Write a crate with a working parser, tests, a policy drop-in and a Makefile
    New {
        /// The probe's name, which is also the new folder's
        name: PathBuf,
        /// What it reads [default: probe, or the kind of --like]
        #[arg(long)]
        kind: Option<PluginKind>,
        /// Start from this built-in probe's source and cases
        #[arg(long, value_name = "PROBE")]
        like: Option<String>,
        /// Where the crate gets the SDK
        #[arg(long, default_value = "vendored")]
        sdk: SdkSource,
    },
    /// Turn a probe's crate, or a core module from any compiler, into NAME.wasm
    Build {
        /// The crate's folder, or the module
        #[arg(default_value = ".")]
        source: PathBuf,
        /// Write here, not beside the source
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Compare a probe's findings with golden cases
    Test(Test),
    /// Look for a crash or a broken law, starting from golden cases, and save it as a case
    Fuzz(Fuzz),
    /// Show which inputs two probes read differently, and how
    Diff(Diff),
    /// Turn one step of a recording into a golden case
    Case {
        /// A file from `whichgpu capture`
        recording: PathBuf,
        /// The step, as `whichgpu explain --from RECORDING` names it
        step: String,
        /// The new case's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        common: Takes<{ JSON | LOADING | POLICY }>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PluginKind {
    /// A tool's output or the kernel's files, for the GPUs
    Probe,
    /// A file with GPU code, for its targets
    Scanner,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SdkSource {
    /// A copy within the crate, so that it builds offline
    Vendored,
    /// Cargo's registry, or what a distribution puts in its place
    Registry,
}

#[derive(Args)]
pub struct ProbeAndCases {
    /// A probe's name, built-in:NAME, or a .wasm file
    pub probe: String,
    /// The folder of cases
    #[arg(value_name = "DIR")]
    pub cases: PathBuf,
    #[command(flatten)]
    common: Takes<{ JSON | LOADING }>,
}

#[derive(Args)]
pub struct Test {
    /// Write the findings as the new expectation
    #[arg(long)]
    pub bless: bool,
    /// Name the functions that no case reaches
    #[arg(long)]
    pub coverage: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub subject: ProbeAndCases,
}

#[derive(Args)]
pub struct Fuzz {
    #[command(flatten)]
    pub fuzzing: Fuzzing,
    /// Look only for crashes
    #[arg(long)]
    pub no_laws: bool,
    #[command(flatten)]
    pub subject: ProbeAndCases,
}

#[derive(Args)]
#[command(mut_group("Fuzzing", |group| group.requires("fuzz")))]
pub struct Diff {
    /// A probe's name, built-in:NAME, or a .wasm file
    pub old: String,
    /// The same, for the other probe
    pub new: String,
    /// Cases, saved output, recordings, or folders of them
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// If the inputs show no difference, mutate them until one does
    #[arg(long)]
    pub fuzz: bool,
    /// Save that input as a case in this folder [default: the current one]
    #[arg(long, value_name = "DIR", requires = "fuzz")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub fuzzing: Fuzzing,
    #[command(flatten)]
    common: Takes<{ JSON | LOADING | POLICY | ONLY }>,
}

#[derive(Args)]
pub struct Fuzzing {
    /// Repeat an earlier run [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Stop after this many runs
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    pub runs: Option<u64>,
    /// Stop after this long [default: 10, unless --runs is given]
    #[arg(long, value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// Use this many cores; the inputs that are tried stay the same [default: 1]
    #[arg(long, short)]
    pub jobs: Option<NonZero<usize>>,
    /// Also start from the inputs in this folder, and add those that reach new code
    #[arg(long, value_name = "DIR")]
    pub corpus: Option<PathBuf>,
}
