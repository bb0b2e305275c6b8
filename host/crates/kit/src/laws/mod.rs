//! A harmless change to a case must give the same GPUs, a warning or a failure: never other GPUs in silence.

mod changes;
mod records;
mod verdict;

pub use self::verdict::{Breach, check, recheck};
pub use crate::case::Law;
