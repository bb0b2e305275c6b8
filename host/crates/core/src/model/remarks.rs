//! What the resolver's stages have to say on the way to a report.

use crate::model::cause::Cause;
use crate::model::doubt::{Doubt, Doubts};

#[derive(Default)]
pub struct Remarks {
    pub doubts: Doubts,
    pub notes: Vec<String>,
    /// The causes that the answer already tells of, so that no later stage repeats them.
    told: Vec<Cause>,
}

impl Remarks {
    /// Adds a doubt that tells of `cause`.
    pub fn tell(&mut self, cause: &Cause, doubt: Doubt) {
        self.doubts.push(doubt);
        self.mark_told(cause);
    }

    pub fn mark_told(&mut self, cause: &Cause) {
        self.told.push(cause.clone());
    }

    pub fn has_told(&self, cause: &Cause) -> bool {
        self.told.contains(cause)
    }

    /// Like GPUs give the same note, which is kept once.
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    #[cfg(test)]
    pub fn warnings(&self) -> Vec<String> {
        self.doubts.clone().finish().0
    }
}
