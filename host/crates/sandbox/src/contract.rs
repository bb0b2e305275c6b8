//! Converts between the WIT's types and the host's own. A probe's answer is distrusted here, once.

use std::collections::BTreeMap;

use serde::Serialize;
use whichgpu_core::model::cause::{Cause, CauseKind};
use whichgpu_core::model::evidence::{Access, Evidence};
use whichgpu_core::model::findings::{Findings, ProbedGpu};
use whichgpu_core::model::names;
use whichgpu_core::text::clean;
use whichgpu_core::{DeviceId, Kind, PciAddress, limits};

use self::bindings::exports::whichgpu::probe::parser as wit;
pub use self::bindings::{Probe as Exports, ProbePre};

mod bindings {
    include!(concat!(env!("OUT_DIR"), "/probe_bindings.rs"));
}

/// Notes, warnings, features, sensors and extra pairs past this many are dropped.
const LONGEST_LIST: usize = 64;

#[derive(Serialize)]
pub struct About {
    pub name: String,
    pub version: String,
    pub summary: String,
}

impl From<wit::About> for About {
    fn from(about: wit::About) -> Self {
        Self { name: clean(&about.name), version: clean(&about.version), summary: clean(&about.summary) }
    }
}

impl From<&Evidence> for wit::Evidence {
    fn from(evidence: &Evidence) -> Self {
        let pairs = |map: &BTreeMap<String, String>| {
            map.iter().map(|(key, value)| wit::Pair { key: key.clone(), value: value.clone() }).collect()
        };
        let files = evidence.files.iter().map(|(path, text)| wit::File {
            path: path.clone(),
            text: text.clone().map_err(|error| wit::Failure {
                kind: if error.denied { "denied" } else { "unreadable" }.into(),
                message: error.error,
                hint: None,
            }),
        });
        let devices = evidence.devices.iter().map(|(path, access)| wit::Device {
            path: path.clone(),
            access: match access {
                Access::Present => wit::Access::Present,
                Access::Missing => wit::Access::Missing,
                Access::Denied => wit::Access::Denied,
            },
        });
        Self {
            files: files.collect(),
            links: pairs(&evidence.links),
            devices: devices.collect(),
            stdout: evidence.stdout.clone(),
            stderr: evidence.stderr.clone(),
            status: evidence.status,
            env: pairs(&evidence.env),
            settings: pairs(&evidence.settings),
            extra: pairs(&evidence.extra),
        }
    }
}

impl From<wit::Failure> for Cause {
    fn from(failure: wit::Failure) -> Self {
        let kind = match failure.kind.as_str() {
            "unrecognized" => CauseKind::Unrecognized,
            "tool-error" => CauseKind::ToolError,
            "truncated" => CauseKind::Truncated,
            "unsupported" => CauseKind::Unsupported,
            "unreadable" => CauseKind::Unreadable,
            "inconclusive" => CauseKind::Inconclusive,
            "several-hidden" => CauseKind::SeveralHidden,
            "bad-setting" => CauseKind::BadSetting,
            "no-driver" => CauseKind::NoDriver,
            "no-device" => CauseKind::NoDevice,
            "denied" => CauseKind::Denied,
            "passthrough" => CauseKind::Passthrough,
            other => CauseKind::Other(clean(other)),
        };
        Self { kind, message: clean(&failure.message), hint: text(failure.hint) }
    }
}

impl TryFrom<wit::Findings> for Findings {
    type Error = String;

    fn try_from(findings: wit::Findings) -> Result<Self, String> {
        if findings.gpus.len() > limits::ANSWER_GPUS {
            return Err(format!("{} GPUs are more than the limit of {}", findings.gpus.len(), limits::ANSWER_GPUS));
        }
        let lines = |lines: &[String]| lines.iter().take(LONGEST_LIST).map(|line| clean(line)).collect();
        Ok(Self {
            notes: lines(&findings.notes),
            warnings: lines(&findings.warnings),
            extra: extra(&findings.extra),
            gpus: findings
                .gpus
                .into_iter()
                .map(sighting)
                .collect::<anyhow::Result<_>>()
                .map_err(|error| clean(&error.to_string()))?,
        })
    }
}

fn sighting(gpu: wit::Gpu) -> anyhow::Result<ProbedGpu> {
    let feature =
        |feature: wit::Feature| names::check(&feature.name, "a feature").map(|()| (feature.name, feature.enabled));
    let temperatures = gpu.temperatures.iter().filter(|reading| reading.celsius.is_finite());
    Ok(ProbedGpu {
        vendor: gpu.vendor.try_into()?,
        arch: gpu.arch.map(TryInto::try_into).transpose()?,
        features: gpu.features.into_iter().take(LONGEST_LIST).map(feature).collect::<Result<_, _>>()?,
        name: text(gpu.name),
        pci: gpu.pci.map(|address| address.parse::<PciAddress>()).transpose()?,
        device_id: gpu.device_id.map(DeviceId),
        uuid: text(gpu.uuid),
        revision: gpu.revision,
        // A kind from a later version of the contract is unknown, not wrong.
        kind: gpu.kind.as_deref().and_then(Kind::parse),
        compute_units: gpu.compute_units,
        wavefront: gpu.wavefront,
        memory_bytes: gpu.memory_bytes,
        driver: text(gpu.driver),
        rank: gpu.rank,
        node: gpu.node,
        unreachable: gpu.unreachable.map(Cause::from),
        declared: gpu.declared,
        temperatures: temperatures
            .take(LONGEST_LIST)
            .map(|reading| (clean(&reading.sensor), reading.celsius))
            .collect(),
        extra: extra(&gpu.extra),
    })
}

fn text(given: Option<String>) -> Option<String> {
    given.map(|text| clean(&text)).filter(|text| !text.trim().is_empty())
}

fn extra(pairs: &[wit::Pair]) -> BTreeMap<String, String> {
    pairs.iter().take(LONGEST_LIST).map(|pair| (clean(&pair.key), clean(&pair.value))).collect()
}
