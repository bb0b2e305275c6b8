//! What decides how a runtime treats the GPUs, apart from the GPUs themselves.

use crate::model::step::Os;
use crate::variables::Variables;

/// The operating system and the variables under which a program would run.
#[derive(Clone, Copy)]
pub struct System<'a> {
    pub os: Os,
    pub variables: &'a Variables,
}
