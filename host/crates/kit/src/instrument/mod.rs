//! Rewrites a compiled plugin so that it counts the branches it takes and notes what it compares.
//! This *trace* lies in a memory of its own, which one further export hands out.

mod allocator;
mod code;
mod component;
mod module;
mod trace_map;
mod words;

pub use self::component::instrument;
pub use self::trace_map::{Mention, TraceMap};
pub use self::words::looks_like_label;
