//! Rewrites a compiled plugin so that it counts the branches it takes and notes what it compares.
//! The counts lie in a memory of their own, which one further export hands out.

mod allocator;
mod code;
mod component;
mod map;
mod module;
mod words;

pub use self::component::instrument;
pub use self::map::{Map, OPERANDS_SIZE};
pub use self::words::is_like_a_label;
