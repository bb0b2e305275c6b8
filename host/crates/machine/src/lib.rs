//! The inspected machine: its files, its variables and its tools. Nothing else touches them, and
//! nothing after this crate can tell a live machine from a folder or a recording.

#![deny(unsafe_code)]

pub mod capture;
mod device_number;
pub mod files;
mod interface;
pub mod invocation;
mod limited_read;
mod live;
mod lookup;
mod process;
mod recorded;
pub mod recording;
mod rooted;
mod stopwatch;
mod system;
pub mod tools;

pub use self::interface::Machine;
pub use self::live::Live;
pub use self::process::act_as_the_command_line;
pub use self::recorded::Recorded;
pub use self::rooted::Rooted;
