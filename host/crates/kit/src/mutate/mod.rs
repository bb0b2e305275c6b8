//! Changes inputs: a probe's in the terms of its format, and a scanner's by its fields' widths.

pub mod bytes;
pub mod evidence;
mod fields;
mod json;
pub mod numbers;
mod pieces;
mod records;
pub mod rows;
mod text;
mod tokens;
mod values;
