//! Coverage-guided fuzzing through the real sandbox, so it works on any `.wasm`.

mod campaign;
mod command;
mod corpus;
mod saved_corpus;
mod scoring;
mod search;

pub use self::campaign::{FindingKind, FuzzFinding, FuzzOptions, FuzzReport};
pub(crate) use self::campaign::{run_campaign, save};
pub use self::command::fuzz;
