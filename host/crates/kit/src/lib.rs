//! The work of the `whichgpu probe` commands: start, build, test, fuzz and compare probes and scanners.

#![forbid(unsafe_code)]

pub mod build;
pub mod case;
mod componentize;
pub mod coverage;
pub mod diff;
pub mod fuzz;
mod fuzz_input;
mod fuzz_target;
pub mod golden;
mod guide;
mod instrument;
pub mod junit;
mod laws;
mod loaded_plugin;
mod manifest;
mod mutate;
pub mod scaffold;
mod shrink;
mod solver;
mod source_map;
mod sources;
mod tracer;

pub use self::loaded_plugin::LoadedPlugin;
