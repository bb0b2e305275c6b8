//! How a call into a component can go wrong.

use std::fmt;
use std::mem::discriminant;

use wasmtime::{AsContext, Trap, WasmCoreDump};
use whichgpu_core::text;

use crate::world::World;

/// In a plugin's memory, this precedes a panic's place, a line end, its message and a zero byte.
const PANIC_MARK: &[u8] = b"\xffwhichgpu:panic\xff";
const LONGEST_NOTE: usize = 1024;

/// A probe's or a scanner's own fault, as opposed to its verdict on the input.
#[derive(Debug)]
pub enum Crash {
    OutOfFuel(u64),
    Panicked { place: String, message: String },
    Trapped(String),
    InvalidAnswer(String),
}

impl Crash {
    pub(crate) fn from_error(error: &wasmtime::Error, store: impl AsContext, fuel: u64, world: &World) -> Self {
        let cause = text::clean(&error.root_cause().to_string());
        match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => Self::OutOfFuel(fuel),
            Some(Trap::StackOverflow) => Self::Trapped("it recursed past the limit of its stack".into()),
            Some(Trap::UnreachableCodeReached) => panic_note(error, store)
                .unwrap_or_else(|| Self::Trapped("it panicked (an `unreachable` instruction)".into())),
            // Wasmtime has no types for these two.
            None if cause.contains("fuel") => {
                Self::InvalidAnswer(format!("it is larger than the limit of {}", world.answer))
            }
            None if cause.contains("unknown import") => Self::Trapped(format!("{} ({cause})", world.imports)),
            _ => Self::Trapped(cause),
        }
    }

    /// Whether the two are likely to be one fault.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Panicked { place, .. }, Self::Panicked { place: other, .. }) => place == other,
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// What it did, as the rest of a sentence.
    pub fn describe(&self) -> String {
        match self {
            Self::OutOfFuel(fuel) => format!("ran out of fuel (the limit for this input is {fuel} instructions)"),
            Self::Panicked { place, message } => format!("panicked at {place}: {message}"),
            Self::Trapped(cause) => format!("trapped: {cause}"),
            Self::InvalidAnswer(fault) => format!("gave an invalid answer: {fault}"),
        }
    }
}

/// The panic that the SDK has noted in the trapped plugin's memory, if there is one.
fn panic_note(error: &wasmtime::Error, store: impl AsContext) -> Option<Crash> {
    for memory in error.downcast_ref::<WasmCoreDump>()?.memories() {
        let bytes = memory.data(store.as_context());
        let Some(mark) = memchr::memmem::find(bytes, PANIC_MARK) else { continue };
        let rest = &bytes[mark + PANIC_MARK.len()..];
        let note = String::from_utf8_lossy(&rest[..rest.len().min(LONGEST_NOTE)]);
        if let Some((place, message)) = note.split('\0').next()?.split_once('\n') {
            return Some(Crash::Panicked { place: text::clean(place), message: text::clean(message) });
        }
    }
    None
}

impl fmt::Display for Crash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the probe {}", self.describe())
    }
}

impl std::error::Error for Crash {}
