//! The plugin author's tools.

#![forbid(unsafe_code)]

pub mod build;
pub mod case;
mod componentize;
pub mod coverage;
pub mod diff;
pub mod fuzz;
pub mod golden;
mod hints;
mod instrument;
pub mod junit;
mod laws;
mod manifest;
mod mutable;
mod mutate;
mod outline;
pub mod scaffold;
mod shrink;
mod solver;
mod sources;
mod specimen;
mod subject;
mod tracer;

pub use self::specimen::Specimen;
