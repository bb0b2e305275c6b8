//! MIG: the mode on each GPU's third line, and the table of slices below the GPUs.

use whichgpu_probe::table::cells;
use whichgpu_probe::{Gpu, Pair, has_ellipsis, nvidia};

/// `|   |   |   Enabled |`. A star marks a change that waits for a reset, so `Enabled*` does not count.
pub fn mode(third_line: &str) -> Option<Pair> {
    nvidia::mig_mode(cells(third_line).last()?)
}

/// What the table of slices shows.
pub struct Slices {
    /// The GPU's number for each slice.
    owners: Vec<u8>,
    pub is_whole: bool,
}

impl Slices {
    /// None if `text` has no such table.
    pub fn read(text: &str) -> Option<Self> {
        let (_, table) = text.split_once("MIG devices:")?;
        let mut owners = Vec::new();
        for line in table.lines() {
            if has_ellipsis(line) {
                break;
            }
            let first_cell = cells(line).next().unwrap_or_default();
            if first_cell.starts_with("Processes:") || first_cell.starts_with("No MIG devices found") {
                return Some(Self { owners, is_whole: true });
            }
            owners.extend(first_cell.split_ascii_whitespace().next().and_then(|word| word.parse::<u8>().ok()));
        }
        Some(Self { owners, is_whole: false })
    }

    /// Whether the GPU of this number is in MIG mode and has no slice here.
    pub fn lack(&self, gpu: &Gpu, number: u8) -> bool {
        gpu.is_in_mig_mode() && !self.owners.contains(&number)
    }
}
