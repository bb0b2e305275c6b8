//! A harmless change to a case must give the same GPUs, a warning or a failure: never other GPUs in silence.

mod changes;
mod check;
mod records;

pub use self::check::{Violation, check, recheck};
