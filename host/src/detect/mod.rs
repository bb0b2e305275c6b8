//! The walk over the policy, on a machine or on saved output.

#[cfg(feature = "cli")]
mod capture;
mod detector;
#[cfg(feature = "cli")]
mod excerpt;
#[cfg(feature = "cli")]
mod saved;
mod software;
mod step;
#[cfg(feature = "cli")]
pub mod temperature;

pub use self::detector::Detector;
#[cfg(feature = "cli")]
pub use self::saved::{Chooser, Saved};
