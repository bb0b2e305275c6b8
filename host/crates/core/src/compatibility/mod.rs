//! Will this build run here? Each vendor's rules judge one bundle of code for one GPU. `library` adds up a library's
//! bundles, `members` a package's libraries, `package` and `build` all else, and `checker` the machines' GPUs.

mod build;
mod check;
mod checked_machine;
mod checker;
mod commands;
mod compiler;
mod disagreement;
#[cfg(test)]
pub(crate) mod fixtures;
mod heading;
mod judge;
mod known_builds;
mod kpack;
mod library;
mod lines;
mod listing;
mod members;
mod named_targets;
mod package;
mod pick;
mod platform;
mod reported;
mod requirement;
mod results;
mod runtime;
mod tally;
#[cfg(test)]
mod tests_of_code;

pub use self::build::NamedBuild;
pub use self::checker::Checker;
pub use self::known_builds::pick_package;
pub use self::listing::Listing;
pub use self::pick::{Judged, Override, Pick, pick};
pub use self::results::{Check, GpuCheck, PackageCheck};
