//! The limit on an instance's memory.

use wasmtime::ResourceLimiter;
use whichgpu_core::limits::MiB;

use crate::settings::MEMORY_MIB;

/// One allowance for all of an instance's memories and tables.
#[derive(Default)]
pub struct Allowance {
    bytes_used: usize,
}

impl Allowance {
    /// Refusing with an error ends the call at once and names the limit.
    fn take(&mut self, bytes: usize, what: &str) -> wasmtime::Result<bool> {
        let (wanted, limit) = (self.bytes_used.saturating_add(bytes), MiB(MEMORY_MIB));
        if wanted > limit.bytes() {
            wasmtime::bail!("its {what} grew past the limit of {limit} for all memories and tables");
        }
        self.bytes_used = wanted;
        Ok(true)
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current), "memory")
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current).saturating_mul(size_of::<usize>()), "table")
    }

    fn instances(&self) -> usize {
        64
    }

    fn tables(&self) -> usize {
        16
    }

    fn memories(&self) -> usize {
        4
    }
}
