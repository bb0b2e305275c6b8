//! Building what a probe returns.

use crate::{Failure, FailureKind, Findings, Gpu, Pair, Temperature};

impl Gpu {
    /// A GPU of which only the vendor is known.
    pub fn new(vendor: &str) -> Self {
        Self {
            vendor: vendor.into(),
            arch: None,
            features: Vec::new(),
            name: None,
            pci: None,
            device_id: None,
            uuid: None,
            revision: None,
            kind: None,
            compute_units: None,
            wavefront: None,
            memory_bytes: None,
            driver: None,
            rank: None,
            node: None,
            unreachable: None,
            declared: false,
            temperatures: Vec::new(),
            extra: Vec::new(),
        }
    }

    /// The value of `kind`.
    pub fn kind(integrated: bool) -> String {
        if integrated { "integrated" } else { "discrete" }.into()
    }
}

impl Pair {
    pub fn new(key: &str, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }
}

impl Temperature {
    /// Reads `41` or `41.0 °C`. The tools' several names for one sensor become one.
    pub fn parse(sensor: &str, reading: &str) -> Option<Self> {
        let celsius: f64 = reading.split([' ', '°']).next()?.parse().ok()?;
        let sensor = match sensor.to_ascii_lowercase().as_str() {
            "hotspot" => "junction".into(),
            "mem" | "vram" => "memory".into(),
            other => other.replace(' ', ""),
        };
        if celsius.is_finite() { Some(Self { sensor, celsius }) } else { None }
    }
}

impl Failure {
    /// `kind` is a [`FailureKind`], or a word of the probe's own.
    pub fn new(kind: impl AsRef<str>, message: impl Into<String>) -> Self {
        Self { kind: kind.as_ref().into(), message: message.into(), hint: None }
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn truncated() -> Self {
        Self::new(FailureKind::Truncated, whichgpu_contract::CUT_SHORT)
    }
}

impl Findings {
    pub fn new(gpus: Vec<Gpu>) -> Self {
        Self { gpus, notes: Vec::new(), warnings: Vec::new(), extra: Vec::new() }
    }

    /// Collects GPUs and devices that the probe cannot judge. With nothing but the latter, "no
    /// GPU" would be a guess, so that is a failure. Beside GPUs, an "unsupported" device is a note
    /// and any other a warning.
    pub fn collect(devices: impl IntoIterator<Item = Result<Gpu, Failure>>) -> Result<Self, Failure> {
        let mut gpus = Vec::new();
        let mut unknown = Vec::new();
        for device in devices {
            match device {
                Ok(gpu) => gpus.push(gpu),
                Err(failure) => unknown.push(failure),
            }
        }
        if gpus.is_empty() && !unknown.is_empty() {
            return Err(most_telling(unknown));
        }
        let mut findings = Self::new(gpus);
        for failure in unknown {
            let is_a_note = failure.kind == FailureKind::Unsupported;
            let list = if is_a_note { &mut findings.notes } else { &mut findings.warnings };
            list.push(failure.message);
        }
        Ok(match findings.notes.first().cloned() {
            Some(unsupported) => findings.leaving_out(&unsupported),
            None => findings,
        })
    }
}

/// A GPU that is there but hidden matters more than a device of an unknown maker. `failures` is not empty.
fn most_telling(mut failures: Vec<Failure>) -> Failure {
    let first = failures[0].clone();
    failures.retain(|failure| failure.kind == FailureKind::Inconclusive);
    match failures.as_slice() {
        [] => first,
        [hidden] => hidden.clone(),
        [hidden, ..] => {
            let message = format!("{}; there are {} such devices", hidden.message, failures.len());
            Failure { hint: hidden.hint.clone(), ..Failure::new(FailureKind::SeveralHidden, message) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_devices_count_wherever_they_stand() {
        use FailureKind::*;
        for kinds in [[Inconclusive, Inconclusive, Unsupported], [Unsupported, Inconclusive, Inconclusive]] {
            let devices = kinds.map(|kind| Err(Failure::new(kind, "")));
            assert_eq!(Findings::collect(devices).unwrap_err().kind, SeveralHidden);
        }
    }
}
