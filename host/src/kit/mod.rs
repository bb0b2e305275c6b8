//! The plugin author's tools.

pub mod build;
mod case;
pub mod fuzz;
pub mod golden;
mod mutate;
pub mod scaffold;
mod shrink;
