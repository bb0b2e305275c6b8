//! The one type for a warning. The table in `docs/troubleshooting.md` is generated from the codes' comments and cures.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::model::names::Vendor;
use crate::model::problem::ProblemCode;
use crate::text;

/// A reason not to rely on the answer. It displays as the command line warns of it.
///
/// Two are equal if they have the same code, subject and machines, however they are worded.
#[derive(Debug, Clone, Eq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// What kind it is. A code keeps its meaning in later releases; the wording may change.
    pub code: DoubtCode,
    /// What it is about.
    pub subject: Subject,
    /// What is wrong.
    pub message: String,
    /// What the user can do about it.
    pub cure: String,
    /// In a fleet, the machines that it concerns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub machines: Vec<String>,
}

/// What a doubt is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Subject {
    /// The machine as a whole.
    Machine,
    /// A step of the policy.
    Step(String),
    /// One GPU, or all that have this architecture or id.
    Gpu(String),
    /// All GPUs of a vendor.
    Vendor(Vendor),
    /// A mask as one vendor's runtime reads it, written `VENDOR/VARIABLE`.
    Mask(String),
    /// Any other variable.
    Variable(String),
    /// A name that a recording has.
    Name(String),
    /// A build that is checked or picked.
    Build(String),
    /// A package of a build or an environment.
    Package(String),
    /// A file or a folder, such as a drop-in or a plugin.
    File(String),
    /// The release that this drop-in needs, or that this plugin was made from.
    VersionOf(String),
}

/// The kinds of doubt. Each displays as in the JSON: `step-failed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DoubtCode {
    /// A step failed, and no other made up for it.
    StepFailed,
    /// A step's list may lack GPUs or details, as when a tool hung or its output was cut.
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
    /// A mask is set and was not applied, so the answer may be a GPU that programs will not see.
    MaskNotApplied,
    /// Some or all releases of the runtime refuse the override, which must have the form `11.0.0`.
    OverrideRejected,
    /// An override names a chip of another generation, whose code is unlikely to run.
    OverrideAcrossGenerations,
    /// An override for one GPU was not applied, because no source gave the nodes' numbers.
    OverrideNotApplied,
    /// A driver or a toolkit may be installed whose version was not read.
    VersionUnknown,
    /// Something may keep programs from starting on a GPU that is called usable.
    MayNotStart,
    /// The runtime's releases differ in what they call the GPU, and which one is installed is not known.
    NamedByRelease,
    /// A list of architectures lacks some GPU's.
    LeftOut,
    /// Something that was named had no part in the answer, such as a machine without a GPU.
    PassedOver,
    /// The verdict is for the GPU that the fallback variable names, which no source saw.
    FallbackUsed,
    /// The default stands in: no build surely runs, or whichgpu could not tell a machine's GPU.
    DefaultUsed,
    /// The picked build runs on the primary GPU, but not surely on all.
    NotEveryGpu,
    /// A file that is judged shows no GPU code.
    NoGpuCode,
    /// A recording keeps a name that it should hide.
    NotRedacted,
    /// The fuzzer lacks its guidance or its starting inputs, so it may find less.
    WeakFuzzing,
    /// A GPU that was stated is not in the catalog, and may be misspelt.
    UnknownGpu,
    /// The installed toolkit cannot build for a GPU of the list.
    ToolkitLacksTarget,
    /// The picked build does not exist for the package's newest release, or only an older one runs on every GPU.
    OlderRelease,
    /// The picked build's name is one that an installer may refuse.
    NewIndex,
    /// A problem of a build that is no error.
    #[serde(untagged)]
    Problem(ProblemCode),
    /// A kind of a probe's own.
    #[serde(untagged)]
    Probe(ProbeCode),
}

/// A probe's own word for a kind of doubt. It displays as `probe:WORD`.
// The bytes are stored in place, padded with zeros, so that a `DoubtCode` can be copied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProbeCode([u8; 32]);

/// The doubts about one answer, in the order in which they were raised, with no two equal.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Doubts(Vec<Doubt>);

impl Doubt {
    pub(crate) fn new(code: DoubtCode, subject: Subject, message: impl AsRef<str>) -> Self {
        let message = text::clean(message.as_ref());
        Self { code, subject, message, cure: code.usual_cure().into(), machines: Vec::new() }
    }

    /// Puts `cure`, if there is one, in place of the code's usual one.
    pub(crate) fn cured_by(mut self, cure: Option<impl AsRef<str>>) -> Self {
        if let Some(cure) = cure {
            self.cure = text::clean(cure.as_ref());
        }
        self
    }

    fn has_own_cure(&self) -> bool {
        self.cure != self.code.usual_cure()
    }
}

impl Subject {
    /// The file or folder at `path`.
    pub fn file(path: &Path) -> Self {
        Self::File(text::clean(&path.to_string_lossy()))
    }
}

impl PartialEq for Doubt {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code && self.subject == other.subject && self.machines == other.machines
    }
}

impl Doubts {
    pub fn add(&mut self, code: DoubtCode, subject: Subject, message: impl AsRef<str>) {
        self.push(Doubt::new(code, subject, message));
    }

    pub(crate) fn push(&mut self, doubt: Doubt) {
        let reason = doubt.message.clone();
        self.push_with_reason(doubt, &reason);
    }

    /// If an equal doubt is already there, that one gains `reason` and the cure, so that no warning is ever lost.
    /// `reason` is the message without any opening that the two share.
    pub(crate) fn push_with_reason(&mut self, doubt: Doubt, reason: &str) {
        let Some(known) = self.0.iter_mut().find(|known| **known == doubt) else {
            return self.0.push(doubt);
        };
        if known.message != doubt.message {
            add_clause(&mut known.message, &text::clean(reason));
        }
        if !known.has_own_cure() {
            known.cure = doubt.cure;
        } else if doubt.has_own_cure() {
            add_clause(&mut known.cure, &doubt.cure);
        }
    }

    pub fn extend(&mut self, doubts: &[Doubt]) {
        for doubt in doubts {
            self.push(doubt.clone());
        }
    }

    /// The `warnings` and the `doubts` of an answer. This is the only place that makes the former.
    pub fn finish(self) -> (Vec<String>, Vec<Doubt>) {
        (self.0.iter().map(Doubt::to_string).collect(), self.0)
    }
}

/// Like GPUs raise the same doubt, whose words are said once.
fn add_clause(text: &mut String, clause: &str) {
    if !format!("; {text}; ").contains(&format!("; {clause}; ")) {
        *text += &format!("; {clause}");
    }
}

impl std::ops::Deref for Doubts {
    type Target = [Doubt];

    fn deref(&self) -> &[Doubt] {
        &self.0
    }
}

impl DoubtCode {
    fn usual_cure(self) -> &'static str {
        match self {
            Self::StepFailed | Self::PartialList | Self::VersionUnknown | Self::Probe(_) => {
                "see what the step read or ran in `whichgpu explain`"
            }
            Self::BadSetup => "mend or remove it; `whichgpu policy check` lists the faults of drop-ins",
            Self::NoneReachable | Self::GpuNotWorking | Self::MayNotStart => "check the GPU with its vendor's own tool",
            Self::NamedByRelease => "build for both names",
            Self::PossibleRival => "check the list that `whichgpu` prints, and choose with --vendor or a mask",
            Self::SourcesDisagree => "if the catalog is the one that is wrong, correct it with a [[device]] row",
            Self::OrderGuessed | Self::NotDeviceZero => "hide the other GPUs with a mask such as CUDA_VISIBLE_DEVICES",
            Self::MaskNotApplied | Self::OverrideNotApplied => "check by hand which GPUs the variable concerns",
            Self::OverrideRejected | Self::OverrideAcrossGenerations => "correct or unset the variable",
            Self::LeftOut => "add its architecture to the list by hand, if programs are to run on it",
            Self::PassedOver => "check that the answer does not need it",
            Self::FallbackUsed => "ask again on a machine that has the GPU",
            Self::DefaultUsed => "check that the default suits these GPUs",
            Self::NotEveryGpu => "offer a build that has code for these GPUs too",
            Self::NoGpuCode => "check the files from which the program loads its kernels",
            Self::UnknownGpu => "if it is a new chip, add a [[chip]] row for it",
            Self::ToolkitLacksTarget => "build with another release of the toolkit",
            Self::OlderRelease => "check that the older release will do",
            Self::NewIndex => "give the installer the address of that index",
            Self::Problem(_) => "see `problems` in the JSON",
            Self::WeakFuzzing => "check with `whichgpu probe test` that the probe reads its cases",
            Self::NotRedacted => "read the recording before you share it",
        }
    }
}

impl ProbeCode {
    /// The sandbox has checked that `word` is short ASCII.
    pub(crate) fn new(word: &str) -> Self {
        let mut bytes = [0; 32];
        for (slot, byte) in bytes.iter_mut().zip(word.bytes()) {
            *slot = byte;
        }
        Self(bytes)
    }

    /// The word, without `probe:`.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.machines.is_empty() {
            write!(formatter, "{}: ", text::some_of(&self.machines))?;
        }
        formatter.write_str(&self.message)?;
        // The usual cure is left out, since it would say the same in many warnings.
        if self.has_own_cure() {
            write!(formatter, "; {}", self.cure)?;
        }
        Ok(())
    }
}

impl fmt::Display for DoubtCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Debug for ProbeCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl Serialize for ProbeCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("probe:{}", self.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(step: &str, message: &str) -> Doubt {
        Doubt::new(DoubtCode::PartialList, Subject::Step(step.into()), message)
    }

    #[test]
    fn the_code_and_the_subject_tell_doubts_apart_and_the_text_does_not() {
        let mut doubts = Doubts::default();
        doubts.extend(&[about("one", "cut"), about("one", "lost"), about("two", "cut"), about("one", "lost")]);
        doubts.add(DoubtCode::StepFailed, Subject::Step("one".into()), "cut");
        assert_eq!(doubts.finish().0, ["cut; lost", "cut", "cut"]);
    }

    #[test]
    fn a_further_reason_keeps_the_earlier_one_and_both_cures() {
        let mut doubts = Doubts::default();
        for (reason, cure) in [("a", None), ("b", Some("mend b")), ("c", Some("mend c"))] {
            doubts.push_with_reason(about("one", &format!("one: {reason}")).cured_by(cure), reason);
        }
        assert_eq!(doubts.finish().0, ["one: a; b; c; mend b; mend c"]);
    }

    #[test]
    fn a_probes_own_code_has_a_prefix() {
        assert_eq!(DoubtCode::Probe(ProbeCode::new("ecc-errors")).to_string(), "probe:ecc-errors");
    }
}
