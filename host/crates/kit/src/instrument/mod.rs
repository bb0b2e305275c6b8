//! Rewrites a compiled plugin so that it counts the branches it takes and notes what it compares.
//! The counts lie in a memory of their own, which one further export hands out.

mod code;
mod component;
mod map;
mod module;
mod words;

pub use self::component::instrument;
pub use self::map::{Map, OPERANDS_SIZE};
