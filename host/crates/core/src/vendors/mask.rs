//! A visibility variable that is set, and what it selects.

use super::amd::masks::{hip_on_linux, hip_on_windows, rocr};
use super::indices::indices;
use super::intel::{level_zero, sycl};
use super::nvidia::cuda;
use super::row::{MaskRow, Syntax};
use super::selection::{Device, Selection};
use crate::text::{clean, is_digit};
use crate::variables::Variables;

pub struct Mask<'a> {
    pub variable: &'a str,
    value: String,
    row: &'a MaskRow,
    /// Some runtimes read further variables to make sense of a mask.
    variables: &'a Variables,
}

impl<'a> Mask<'a> {
    /// None where the row's variables are unset.
    pub(super) fn in_force(row: &'a MaskRow, variables: &'a Variables) -> Option<Self> {
        let (variable, value) = row.variables().find_map(|name| Some((name, variables.get(name)?)))?;
        Some(Self { variable, value, row, variables })
    }

    pub fn select(&self, devices: &[Device]) -> Selection {
        let value = self.value.as_str();
        match self.row.syntax {
            Syntax::Indices => indices(value, devices),
            Syntax::Cuda => cuda(value, devices),
            Syntax::Rocr => rocr(value, devices),
            Syntax::Hip => hip_on_linux(value, devices),
            Syntax::HipWindows => hip_on_windows(value, devices),
            Syntax::LevelZero => level_zero(value, devices, self.variables),
            Syntax::Sycl => sycl(value, devices, self.variables),
            Syntax::Unknown if !matches!(value, "" | "default") => Selection::NotUnderstood,
            Syntax::Unknown | Syntax::Ignored => Selection::Chosen((0..devices.len()).collect()),
        }
    }

    pub fn label(&self) -> String {
        clean(&format!("{}={:?}", self.variable, self.value))
    }

    pub fn hint(&self) -> Option<&str> {
        self.row.hint.as_deref()
    }

    /// Whether setting `variable` would put an end to this mask.
    pub fn is_replaced_by(&self, variable: &str) -> bool {
        self.row.variable.as_str() == variable
    }

    /// Empty, `-1` or the like: no machine would have a GPU under it.
    pub fn hides_everything(&self) -> bool {
        self.select(&vec![Device::default(); 256]) == Selection::Chosen(Vec::new())
    }

    /// Whether the GPUs that it keeps then stand in its own order.
    pub fn reorders(&self) -> bool {
        matches!(self.row.syntax, Syntax::Indices | Syntax::Cuda | Syntax::Rocr | Syntax::Hip)
    }

    pub fn counts_by_index(&self) -> bool {
        let mut tokens = self.value.split([',', ';']);
        let has_index = tokens.any(|token| token.contains(is_digit) && !token.contains(['G', 'g']));
        has_index && self.row.syntax != Syntax::Ignored
    }
}
