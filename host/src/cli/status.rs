//! The exit statuses.

use whichgpu_core::FailureKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Success = 0,
    /// No GPU answers, a build does not run, or a probe failed its test.
    Negative = 1,
    Misuse = 2,
    CouldNotTell = 3,
}

pub const MEANINGS: [(Status, &str); 4] = [
    (Status::Success, "answered; the build runs; the probe passed"),
    (Status::Negative, "there is no GPU, or it is masked; the build does not run; the probe failed or differs"),
    (Status::Misuse, "wrong usage, policy or file"),
    (Status::CouldNotTell, "could not tell, as when a tool hangs or a GPU has no known name"),
];

impl From<FailureKind> for Status {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::CouldNotTell => Self::CouldNotTell,
            _ => Self::Negative,
        }
    }
}

impl From<Option<bool>> for Status {
    /// For a yes, a no, or an answer that is not settled.
    fn from(answer: Option<bool>) -> Self {
        match answer {
            Some(true) => Self::Success,
            Some(false) => Self::Negative,
            None => Self::CouldNotTell,
        }
    }
}
