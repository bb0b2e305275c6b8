//! Names every public item of the Rust library, with the types and traits that it had.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use whichgpu::{Arch, DeviceId, Error, Failure, FailureKind, Gpu, Kind, Options, PciAddress, Report, State, Vendor};

fn data<T: Debug + Clone + PartialEq + Serialize + Send + Sync>() {}
fn tag<T: Copy + Eq + Hash>() {}
fn key<T: Display + Ord + Hash>() {}
fn name<T: FromStr<Err = Error> + TryFrom<String, Error = Error> + DeserializeOwned>() {}
fn error<T: StdError + Clone + Eq + Send + Sync + 'static>() {}

#[test]
fn every_public_item_keeps_its_path_and_type() {
    let _: fn() -> Result<Report, Error> = whichgpu::detect;
    let _: fn() -> ExitCode = whichgpu::run_command_line;
    let _ = [data::<Report>, data::<Gpu>, data::<Failure>, data::<FailureKind>, data::<Kind>, data::<State>];
    let _ = [data::<Arch>, data::<Vendor>, data::<PciAddress>, data::<DeviceId>];
    let _ = [tag::<FailureKind>, tag::<Kind>, tag::<State>, tag::<PciAddress>, tag::<DeviceId>];
    let _ = [key::<Arch>, key::<Vendor>, key::<PciAddress>, key::<DeviceId>];
    let _ = [name::<Arch>, name::<Vendor>, error::<Error>, error::<Failure>];
    let _ = ([Vendor::NVIDIA, Vendor::INTEL, Vendor::APPLE], FailureKind::CouldNotTell);
    let _ = [Kind::Integrated.to_string(), State::Unreachable.to_string(), State::Masked.to_string()];

    let mut options = Options::default();
    options.from = vec![crate::support::repository("tests/released/dcec1c8/recording.json")];
    options.env = BTreeMap::from([("WHICHGPU_CONFIG_DIRS".to_owned(), String::new())]);
    (options.usable, options.no_exec) = (true, false);
    (options.only, options.fallback_env) = (None::<String>, None::<String>);
    (options.policy, options.root) = (None::<PathBuf>, None::<PathBuf>);

    let report: Report = whichgpu::detect_with(&options).unwrap();
    let _: (u32, Option<usize>, &Vec<Gpu>) = (report.schema, report.primary, &report.gpus);
    let _: [&Vec<String>; 2] = [&report.warnings, &report.notes];
    assert_eq!(report.arch().map(Arch::as_str), Some("gfx1100"));
    assert_eq!(report.answering_gpus().len(), 3);

    let gpu: &Gpu = report.primary_gpu().unwrap();
    let _: [&Option<Arch>; 3] = [&gpu.arch, &gpu.chip, &gpu.generic];
    let _: [&Option<String>; 5] = [&gpu.name, &gpu.reason, &gpu.uuid, &gpu.family, &gpu.driver];
    let _: [Option<u32>; 3] = [gpu.revision, gpu.compute_units, gpu.wavefront];
    let _: (&BTreeMap<String, bool>, &BTreeMap<String, String>) = (&gpu.features, &gpu.extra);
    let _: (bool, bool, Option<usize>, Option<u64>) = (gpu.answers, gpu.inferred, gpu.index, gpu.memory_bytes);
    assert_eq!((&gpu.vendor, gpu.vendor.as_str(), gpu.source.as_str()), (&Vendor::AMD, "amd", "kfd"));
    assert_eq!((gpu.kind, gpu.state, gpu.device_id), (Some(Kind::Discrete), State::Usable, Some(DeviceId(0x744c))));
    let PciAddress { domain, bus, device, function, .. } = gpu.pci.unwrap();
    assert_eq!((domain, bus, device, function), (Some(0_u32), 3_u8, 0_u8, 0_u8));

    options.vendor = Some(Vendor::INTEL);
    let Failure { kind, message, tried, hints, .. } = whichgpu::detect_with(&options).unwrap().failure.unwrap();
    let _: (String, Vec<String>, Vec<String>) = (message, tried, hints);
    assert_eq!(kind, FailureKind::NoGpu);
}
