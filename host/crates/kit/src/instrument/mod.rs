//! Rewrites a compiled plugin so that it counts the branches it takes and notes what it compares.
//! The counts lie in a memory of their own, which one further export hands out.

mod allocator;
mod code;
mod component;
mod module;
mod trace_map;
mod words;

pub use self::component::instrument;
pub use self::trace_map::{OPERANDS_SIZE, TraceMap};
pub use self::words::looks_like_label;
