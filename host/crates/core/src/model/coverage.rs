//! What a source could have seen, and whether it saw all of it. Every claim of absence rests on this.

use crate::model::names::Vendor;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coverage<'a> {
    pub scope: Scope<'a>,
    pub extent: Extent,
}

/// Whose GPUs a source would show.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope<'a> {
    /// Everyone's: it is an inventory of the machine.
    Machine,
    Vendors(&'a [Vendor]),
    /// Those that happen to offer themselves, as to clinfo.
    BestEffort,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extent {
    /// It was skipped.
    NotAsked,
    /// Its files or its program are not there.
    Absent,
    Failed,
    /// It gave a list, with a warning.
    Part,
    Whole,
}

impl Coverage<'_> {
    pub fn is_whole_machine(self) -> bool {
        self == Self { scope: Scope::Machine, extent: Extent::Whole }
    }

    /// Whether it is there, and some of it went unread.
    pub fn has_gap(self) -> bool {
        matches!(self.extent, Extent::Failed | Extent::Part)
    }

    /// Whether a GPU of `vendor` that it does not list is not there for this source.
    pub fn speaks_for(self, vendor: &Vendor) -> bool {
        self.extent == Extent::Whole && matches!(self.scope, Scope::Vendors(own) if own.contains(vendor))
    }
}
