//! Changes inputs: a probe's in the terms of its format, and a scanner's by its fields' widths.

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
