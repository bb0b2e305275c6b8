//! What `check` and `env` must know of a GPU beyond the report's keys.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Standing {
    /// Its position among the GPUs that its runtime counts; None unless that order is known.
    pub place: Option<usize>,
    /// This process can reach it, but the installed runtime refuses its chip.
    pub is_refused: bool,
    /// The installed runtime would not start on it, though another release might.
    pub is_stopped_by_release: bool,
    /// Its fault does not take it off the driver's list, so a mask counts it.
    pub keeps_its_number: bool,
    /// No source saw it. Only the fallback variable names it.
    pub is_from_fallback: bool,
    pub naming: Naming,
}

/// Who decides the name by which a runtime loads code for a GPU.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Naming {
    /// Every release uses the same name.
    #[default]
    Fixed,
    /// Releases differ, and this is the installed one's name.
    Installed,
    /// Releases differ, and nothing tells which name is used here.
    Unknown,
}
