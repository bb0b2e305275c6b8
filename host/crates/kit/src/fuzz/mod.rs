//! Coverage-guided fuzzing through the real sandbox, so it works on any `.wasm`.

mod appraisal;
mod campaign;
mod corpus;
mod faults;
mod saved_corpus;
mod search;

pub use self::campaign::{Campaign, Finding, FindingKind, Plan};
pub(crate) use self::campaign::{save, seek};
pub use self::faults::fuzz;
