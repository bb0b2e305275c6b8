//! The caller's own side: its variables, the files that it names, and the drop-ins that it trusts.

#![forbid(unsafe_code)]

pub mod files;
mod folders;
mod names;
pub mod streams;
pub mod trust;

pub use self::folders::Config;
use whichgpu_core::variables::Variables;

pub fn variables_of_this_process() -> Variables {
    // Windows ignores the case of names.
    let spelt = |name: String| if cfg!(windows) { name.to_uppercase() } else { name };
    std::env::vars_os().filter_map(|(name, value)| Some((spelt(name.into_string().ok()?), value))).collect()
}
