//! What whichgpu and the SDKs for its plugins share. The WIT contracts leave some members open, as strings and as
//! lists of pairs. This crate gives those their types, so that both sides spell them alike.

pub mod codec;
pub mod facts;
mod failure;
#[doc(hidden)]
pub mod runtime;

pub use failure::{FailureKind, ScanFailureKind};

/// The probe and the host may both notice this. They use the same words, so that the user is told once.
pub const SEVERAL_OUTPUTS: &str =
    "the text holds several outputs, so GPUs may be listed twice or be of different machines";
/// The message of a [`FailureKind::Truncated`] that has no more to say.
pub const CUT_SHORT: &str = "the output was cut short";
