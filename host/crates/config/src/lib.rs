//! The caller's own side: its variables, the files that it names, and the drop-ins that it trusts.

#![forbid(unsafe_code)]

pub mod files;
mod folders;
mod names;
pub mod streams;
pub mod trust;

pub use self::folders::{Config, may_have_redactions, open_trusted, read_trusted};
use whichgpu_core::variables::Variables;

pub fn variables_of_this_process() -> Variables {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        let Ok(name) = name.into_string() else { continue };
        // Windows ignores the case of names.
        variables.push((if cfg!(windows) { name.to_uppercase() } else { name }, value));
    }
    variables.into_iter().collect()
}
