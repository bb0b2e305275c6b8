//! Will this build run here? Each vendor's rules judge one bundle of code for one GPU; `build` adds up a
//! build's bundles, `check` a machine's GPUs, and `pick` chooses among builds.

mod build;
mod check;
mod checked_machine;
#[cfg(test)]
pub(crate) mod fixtures;
mod pick;

pub use self::check::{Check, GpuCheck, check};
pub use self::checked_machine::CheckedMachine;
pub use self::pick::{Judged, Pick, pick};
