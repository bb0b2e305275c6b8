//! Will this build run here? Each vendor's rules judge one bundle of code for one GPU; `build` adds up a
//! build's bundles, `check` the machines' GPUs, and `pick` chooses among builds.

mod build;
mod check;
mod checked_machine;
#[cfg(test)]
pub(crate) mod fixtures;
mod lines;
mod pick;

pub use self::build::NamedBuild;
pub use self::check::{Check, Checker, GpuCheck};
pub use self::pick::{Judged, Pick, pick};
