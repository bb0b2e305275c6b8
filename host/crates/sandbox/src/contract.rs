//! Converts between the WIT's types and the host's own. A probe's answer is distrusted here, once.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;
use whichgpu_contract::FailureKind;
use whichgpu_contract::codec::Doubt;
use whichgpu_core::model::{Access, Cause, CauseKind, Evidence, Findings, ProbedGpu, ReadError};
use whichgpu_core::model::{facts, names};
use whichgpu_core::text::{clean, count};
use whichgpu_core::{DeviceId, Kind, PciAddress, limits};

use self::bindings::exports::whichgpu::probe::parser as wit;
pub use self::bindings::{Probe as Exports, ProbePre};

mod bindings {
    include!(concat!(env!("OUT_DIR"), "/probe_bindings.rs"));
}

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

/// `stdout` takes the place of the evidence's own.
pub fn evidence(evidence: &Evidence, stdout: &str, is_saved_output: bool) -> wit::Evidence {
    let mut files = Vec::new();
    for (path, text) in &evidence.files {
        files.push(wit::File { path: path.clone(), text: text.clone().map_err(read_failure) });
    }
    let mut devices = Vec::new();
    for (path, access) in &evidence.devices {
        let access = match access {
            Access::Present => wit::Access::Present,
            Access::Missing => wit::Access::Missing,
            Access::Denied => wit::Access::Denied,
        };
        devices.push(wit::Device { path: path.clone(), access });
    }
    let mut extra = pairs(&evidence.extra);
    if is_saved_output {
        let (key, value) = facts::SAVED_OUTPUT.encode();
        extra.push(wit::Pair { key, value });
    }
    wit::Evidence {
        files,
        links: pairs(&evidence.links),
        devices,
        stdout: stdout.into(),
        stderr: evidence.stderr.clone(),
        status: evidence.status,
        env: pairs(&evidence.env),
        settings: pairs(&evidence.settings),
        extra,
    }
}

fn pairs(map: &BTreeMap<String, String>) -> Vec<wit::Pair> {
    map.iter().map(|(key, value)| wit::Pair { key: key.clone(), value: value.clone() }).collect()
}

fn read_failure(error: ReadError) -> wit::Failure {
    let kind = if error.denied { FailureKind::Denied } else { FailureKind::Unreadable };
    wit::Failure { kind: kind.as_ref().into(), message: error.error, hint: None }
}

impl From<wit::Failure> for Cause {
    fn from(failure: wit::Failure) -> Self {
        let kind = match FailureKind::parse(&failure.kind) {
            Some(FailureKind::Unrecognized) => CauseKind::Unrecognized,
            Some(FailureKind::ToolError) => CauseKind::ToolError,
            Some(FailureKind::Truncated) => CauseKind::Truncated,
            Some(FailureKind::Unsupported) => CauseKind::Unsupported,
            Some(FailureKind::Unreadable) => CauseKind::Unreadable,
            Some(FailureKind::Inconclusive) => CauseKind::Inconclusive,
            Some(FailureKind::SeveralHidden) => CauseKind::SeveralHidden,
            Some(FailureKind::BadSetting) => CauseKind::BadSetting,
            Some(FailureKind::NoDriver) => CauseKind::NoDriver,
            Some(FailureKind::NoDevice) => CauseKind::NoDevice,
            Some(FailureKind::Denied) => CauseKind::Denied,
            Some(FailureKind::Passthrough) => CauseKind::Passthrough,
            None => CauseKind::Other(clean(&failure.kind)),
        };
        Self { kind, message: clean(&failure.message), hint: text(failure.hint) }
    }
}

/// An error says what makes the answer invalid.
pub fn findings(findings: wit::Findings) -> Result<Findings> {
    check_length(findings.gpus.len(), "GPUs", limits::ANSWER_GPUS)?;
    let extra = extra(&findings.extra)?;
    let doubts = facts::DOUBTS.decode(facts::pairs(&extra));
    check_length(doubts.len(), "doubts", limits::ANSWER_MESSAGES)?;
    for doubt in doubts {
        ensure!(doubt.has_valid_code(), "{:?} is not a doubt's code, which is {}", doubt.code, Doubt::CODE_PATTERN);
    }
    Ok(Findings {
        notes: messages(&findings.notes, "note"),
        warnings: messages(&findings.warnings, "warning"),
        gpus: findings.gpus.into_iter().map(probed_gpu).collect::<Result<_>>()?,
        extra,
    })
}

fn probed_gpu(gpu: wit::Gpu) -> Result<ProbedGpu> {
    check_length(gpu.features.len(), "features", limits::ANSWER_LIST)?;
    let mut features = BTreeMap::new();
    for feature in gpu.features {
        names::check(&feature.name, "a feature")?;
        features.insert(feature.name, feature.enabled);
    }
    check_length(gpu.temperatures.len(), "temperatures", limits::ANSWER_LIST)?;
    let mut temperatures = BTreeMap::new();
    for reading in gpu.temperatures {
        if reading.celsius.is_finite() {
            temperatures.insert(clean(&reading.sensor), reading.celsius);
        }
    }
    Ok(ProbedGpu {
        vendor: gpu.vendor.try_into()?,
        arch: gpu.arch.map(TryInto::try_into).transpose()?,
        features,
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
        temperatures,
        extra: extra(&gpu.extra)?,
    })
}

fn check_length(length: usize, things: &str, limit: usize) -> Result<()> {
    ensure!(length <= limit, "{length} {things} are more than the limit of {limit}");
    Ok(())
}

fn messages(given: &[String], noun: &str) -> Vec<String> {
    let mut shown = Vec::from_iter(given.iter().take(limits::ANSWER_MESSAGES).map(|message| clean(message)));
    if given.len() > limits::ANSWER_MESSAGES {
        shown.push(format!("and {}", count(given.len() - limits::ANSWER_MESSAGES, &format!("further {noun}"))));
    }
    shown
}

/// A blank text is none.
fn text(given: Option<String>) -> Option<String> {
    let text = clean(&given?);
    if text.trim().is_empty() { None } else { Some(text) }
}

fn extra(pairs: &[wit::Pair]) -> Result<BTreeMap<String, String>> {
    check_length(pairs.len(), "extra pairs", limits::ANSWER_LIST)?;
    Ok(pairs.iter().map(|pair| (clean(&pair.key), clean(&pair.value))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(warnings: usize, pairs: impl IntoIterator<Item = (String, String)>) -> Result<Findings> {
        let extra = pairs.into_iter().map(|(key, value)| wit::Pair { key, value }).collect();
        findings(wit::Findings { gpus: Vec::new(), notes: Vec::new(), warnings: vec!["hot".into(); warnings], extra })
    }

    #[test]
    fn no_list_is_cut_in_silence() {
        let pairs = |count: usize| (0..count).map(|number| (number.to_string(), String::new()));
        assert_eq!(checked(0, pairs(limits::ANSWER_LIST)).unwrap().extra.len(), limits::ANSWER_LIST);
        let refusal = checked(0, pairs(limits::ANSWER_LIST + 1)).unwrap_err();
        assert_eq!(refusal.to_string(), "4097 extra pairs are more than the limit of 4096");
        assert_eq!(checked(70, []).unwrap().warnings[63..], ["hot", "and 6 further warnings"]);
    }

    #[test]
    fn a_doubt_is_no_warning_and_needs_a_valid_code() {
        let raise =
            |code| checked(0, facts::DOUBTS.encode(0, &Doubt { code, message: "\x1b[1mold", cure: Some("flash") }));
        let findings = raise("old-firmware").unwrap();
        let doubt = facts::OwnDoubt { code: "old-firmware".into(), message: "old".into(), cure: Some("flash".into()) };
        assert_eq!((findings.own_doubts(), findings.warnings.len()), (vec![doubt], 0));
        assert!(raise("Old").unwrap_err().to_string().starts_with("\"Old\" is not a doubt's code"));
    }
}
