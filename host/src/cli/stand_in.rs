//! Called through a link with the name of LLVM's or ROCm's tool, we take its flags and print its output.

mod target_list;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgAction, Parser, ValueEnum};
use whichgpu_core::detection::Detection;
use whichgpu_core::model::target::spell_modes;
use whichgpu_core::model::{Purpose, Request};
use whichgpu_core::{Gpu, Vendor};

use super::print;
use super::status::Status;
use crate::detector::Detector;
use crate::options::Options;

/// Hygon's toolkit is a fork of ROCm, with the same tools.
const ROCM_VENDORS: [Vendor; 2] = [Vendor::AMD, Vendor::HYGON];

/// Prints each GPU's architecture as whichgpu finds it: amdgpu-arch AMD's, nvptx-arch NVIDIA's, offload-arch everyone's
#[derive(Parser)]
#[command(version, disable_help_flag = true, args_override_self = true)]
struct OffloadArch {
    /// Print only this vendor's
    #[arg(long)]
    only: Option<Only>,
    /// Accepted and ignored; `whichgpu explain` tells more
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    verbose: Option<Option<String>>,
    /// Accepted and ignored, since HIP is not loaded
    #[arg(long, value_parser = ["auto", "r0600", "r0000", "unversioned"])]
    hip_api_version: Option<String>,
    /// Print help
    #[arg(short, long, action = ArgAction::Help, aliases = ["help-hidden", "help-list", "help-list-hidden"])]
    help: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    All,
    Amdgpu,
    Nvptx,
    Intel,
}

/// None if we were called by our own name.
pub fn run() -> Option<Result<Status>> {
    let called_as = PathBuf::from(std::env::args_os().next()?);
    // Debian adds the version: `offload-arch-22`.
    let name = called_as.file_stem()?.to_str()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let implied = match name {
        "offload-arch" => Only::All,
        "amdgpu-arch" => Only::Amdgpu,
        "nvptx-arch" => Only::Nvptx,
        "rocm_agent_enumerator" => return Some(enumerate_agents(&called_as)),
        _ => return None,
    };
    // LLVM takes a long flag with one dash too.
    let arguments = std::env::args_os().map(|argument| match argument.to_str() {
        Some(flag) if flag.len() > 2 && flag.starts_with('-') && !flag.starts_with("--") => format!("-{flag}").into(),
        _ => argument,
    });
    let vendors: &[Vendor] = match OffloadArch::parse_from(arguments).only.unwrap_or(implied) {
        Only::All => &[Vendor::AMD, Vendor::HYGON, Vendor::NVIDIA, Vendor::INTEL],
        Only::Amdgpu => &ROCM_VENDORS,
        Only::Nvptx => &[Vendor::NVIDIA],
        Only::Intel => &[Vendor::INTEL],
    };
    Some(print_names(vendors, false))
}

fn enumerate_agents(called_as: &Path) -> Result<Status> {
    // The original ignores every other argument, and under this one its list of targets too.
    let with_features = std::env::args_os().skip(1).eq(["-name"]);
    let listed = if with_features { Vec::new() } else { target_list::read(called_as)? };
    if listed.is_empty() {
        return print_names(&ROCM_VENDORS, with_features);
    }
    print::data(&(listed.join("\n") + "\n"))?;
    Ok(Status::Success)
}

/// One vendor is detected alone, so that no other's tool runs. Hygon is asked for only where AMD has no GPU.
fn detect_among(vendors: &[Vendor]) -> Result<Detection> {
    let detector = Detector::new(&Options::default())?;
    let request = detector.request(Purpose::StandIn(vendors.to_vec()), false);
    if let [vendor] = vendors {
        return detector.detect_one(&Request { vendor: Some(vendor.clone()), ..request });
    }
    if vendors != ROCM_VENDORS {
        return detector.detect_one(&request);
    }
    let of_amd = detector.detect_one(&Request { vendor: Some(Vendor::AMD), ..request.clone() })?;
    if !of_amd.has_no_gpu {
        return Ok(of_amd);
    }
    let of_hygon = detector.detect_one(&Request { vendor: Some(Vendor::HYGON), ..request })?;
    Ok(if of_hygon.report.gpus.is_empty() { of_amd } else { of_hygon })
}

fn print_names(vendors: &[Vendor], with_features: bool) -> Result<Status> {
    let detection = detect_among(vendors)?;
    let mut lines = String::new();
    for gpu in detection.listed() {
        let Some(name) = llvm_name(gpu) else { continue };
        let features = if with_features { spell_modes(&gpu.features) } else { String::new() };
        lines += &format!("{name}{features}\n");
    }
    print::data(&lines)?;
    Ok(print::conclusion(&detection.report.doubts, detection.report.failure.as_ref()))
}

fn llvm_name(gpu: &Gpu) -> Option<String> {
    let arch = gpu.arch.as_ref()?.as_str();
    Some(match arch {
        _ if gpu.vendor != Vendor::INTEL => arch.into(),
        // LLVM goes by the IP version, which the development board shares.
        "pvc-sdv" => "xe-pvc".into(),
        _ => format!("xe-{arch}"),
    })
}
