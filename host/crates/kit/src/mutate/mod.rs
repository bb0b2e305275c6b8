//! Makes new inputs from old ones. `evidence` changes a probe's input, and `bytes` a scanner's.

pub mod bytes;
pub mod evidence;
mod fields;
mod json;
mod pieces;
mod records;
pub mod rows;
mod text;
pub mod tokens;
mod values;
