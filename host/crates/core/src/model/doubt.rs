//! A reason not to rely on the answer. `docs/troubleshooting.md` lists the codes.

use std::fmt;

use serde::Serialize;

use crate::text;

/// A reason not to rely on the answer. It displays as the command line warns of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// What kind it is. A code keeps its meaning in later releases; the wording may change.
    pub code: DoubtCode,
    /// One sentence.
    pub message: String,
    /// What the user can do about it.
    pub cure: String,
}

/// The kinds of doubt. Each displays as in the JSON: `step-failed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DoubtCode {
    /// A step failed, and no other made up for it.
    StepFailed,
    /// A step's list may lack GPUs or details.
    PartialList,
    /// A drop-in, a plugin or a setting is wrong, or was passed over.
    BadSetup,
    /// None of a vendor's GPUs can be used, so the answer is what is installed.
    NoneReachable,
    /// A GPU that a build should target is not working.
    GpuNotWorking,
    /// A GPU that is unread, unnamed or out of reach might be the better one to build for.
    PossibleRival,
    /// Two sources name one GPU's architecture differently.
    SourcesDisagree,
    /// The runtime's order decides the answer, and is not known.
    OrderGuessed,
    /// A program that does not choose a GPU would run on another than the primary one.
    NotDeviceZero,
    /// A visibility variable is set, and was not applied.
    MaskNotApplied,
    /// Some or all releases of the runtime refuse to start under an override.
    OverrideRejected,
    /// An override names a chip of another generation.
    OverrideAcrossGenerations,
    /// An override for one GPU is set, and was not applied.
    OverrideNotApplied,
    /// A driver or a toolkit may be installed whose version was not read. Only `versions` gives this.
    VersionUnknown,
    /// Something may keep programs from starting on a GPU that is called usable.
    MayNotStart,
    /// The runtime's releases differ in what they call the GPU, and which one is installed is not known.
    NamedByRelease,
}

impl Doubt {
    #[doc(hidden)]
    pub fn new(code: DoubtCode, message: impl AsRef<str>) -> Self {
        Self { code, message: text::clean(message.as_ref()), cure: code.usual_cure().into() }
    }

    /// With `cure`, if there is one, in place of the code's usual one.
    pub(crate) fn cured_by(self, cure: Option<impl AsRef<str>>) -> Self {
        Self { cure: cure.map_or(self.cure, |cure| text::clean(cure.as_ref())), ..self }
    }
}

impl DoubtCode {
    fn usual_cure(self) -> &'static str {
        match self {
            Self::StepFailed | Self::PartialList | Self::VersionUnknown => {
                "see what the step read or ran in `whichgpu explain`"
            }
            Self::BadSetup => "mend or remove it; `whichgpu policy check` lists the faults of drop-ins",
            Self::NoneReachable | Self::GpuNotWorking | Self::MayNotStart => "check the GPU with its vendor's own tool",
            Self::NamedByRelease => "build for both names",
            Self::PossibleRival => "check the list that `whichgpu` prints, and choose with --vendor or a mask",
            Self::SourcesDisagree => "if the catalog is the one that is wrong, correct it with a [[device]] row",
            Self::OrderGuessed | Self::NotDeviceZero => "hide the other GPUs with the vendor's visibility variable",
            Self::MaskNotApplied | Self::OverrideNotApplied => "check by hand which GPUs the variable concerns",
            Self::OverrideRejected | Self::OverrideAcrossGenerations => "correct or unset the variable",
        }
    }
}

impl fmt::Display for Doubt {
    /// The usual cure is left out, since it would say the same in many warnings.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        if self.cure == self.code.usual_cure() { Ok(()) } else { write!(formatter, "; {}", self.cure) }
    }
}

impl fmt::Display for DoubtCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
