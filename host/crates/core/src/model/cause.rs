//! Why a step failed or a GPU cannot be used.

use serde::Serialize;

use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub message: String,
    pub hint: Option<String>,
}

/// It serializes as `wit/probe.wit` spells it, for golden cases.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    /// The input is not this probe's format.
    Unrecognized,
    /// The tool complained, crashed or could not be started.
    ToolError,
    /// The tool did not end, as on a wedged driver.
    Hung,
    Truncated,
    /// An unknown vendor or kind of device.
    Unsupported,
    Unreadable,
    Inconclusive,
    /// Like `Inconclusive`, for more than one device.
    SeveralHidden,
    BadSetting,

    NoDriver,
    NoDevice,
    Denied,
    /// The GPU is lent to a virtual machine.
    Passthrough,

    /// The probe's file is missing or is not a probe.
    BrokenProbe,
    /// The probe trapped, went past a limit or gave an invalid answer.
    CrashedProbe,

    /// A probe's own word, or one from a later version of the contract.
    #[serde(untagged)]
    Other(String),
}

impl CauseKind {
    /// Whether a step that fails so has read its input, and saw something in it that it could not judge.
    pub fn saw_but_cannot_judge(&self) -> bool {
        matches!(self, Self::Inconclusive | Self::SeveralHidden | Self::Unsupported)
    }

    /// Whether a vendor's step that fails so shows that no program would start on its GPUs.
    pub fn stops_programs(&self) -> bool {
        matches!(self, Self::Hung | Self::NoDriver | Self::NoDevice | Self::Denied)
    }
}

impl Cause {
    pub fn new(kind: CauseKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: text::clean(message.as_ref()), hint: None }
    }

    pub fn with_hint(self, hint: impl AsRef<str>) -> Self {
        Self { hint: Some(text::clean(hint.as_ref())), ..self }
    }
}
