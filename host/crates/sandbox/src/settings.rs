//! Engine settings. The build script shares this file, because code compiled under other settings
//! does not load.

use sha2::{Digest, Sha256};
use wasmtime::{Config, OperatorCost};

/// For all of a probe's memories and tables together.
pub const MEMORY_MIB: usize = 128;

/// Naming the target, even our own, compiles for its baseline CPU.
pub fn config(target: &str) -> anyhow::Result<Config> {
    let mut config = Config::new();
    config
        .target(target)?
        .consume_fuel(true)
        .operator_cost(operator_cost())
        // The default reserves 4 GiB and fails under `ulimit -v`. Never moving also keeps a
        // growing memory from being resident twice.
        .memory_reservation((MEMORY_MIB as u64) << 20)
        .memory_reservation_for_growth(0)
        .memory_may_move(false)
        .memory_guard_size(0)
        // Explicit checks, so that a program that embeds us keeps its own signal handlers.
        .signals_based_traps(false)
        // Copying a few kilobytes beats a memfd, which some sandboxes refuse.
        .memory_init_cow(false)
        .max_wasm_stack(256 << 10)
        // The same answer on every CPU.
        .wasm_relaxed_simd(false)
        .wasm_backtrace_max_frames(None)
        // The one way to a trapped component's memory, where a panic has left its message.
        .coredump_on_trap(true)
        .generate_address_map(false)
        .debug_symbols(false);
    // Windows requires it.
    if !target.contains("windows") && !target.starts_with("pulley") {
        config.native_unwind_info(false);
    }
    Ok(config)
}

/// These call into the host, so a loop of them would take many times as long as its fuel suggests.
fn operator_cost() -> OperatorCost {
    let mut cost = OperatorCost::new();
    (cost.MemoryGrow, cost.TableGrow, cost.RefFunc, cost.ElemDrop, cost.DataDrop) = (100, 100, 100, 100, 100);
    (cost.MemoryInit, cost.TableInit, cost.TableCopy, cost.TableFill) = (100, 100, 100, 100);
    (cost.MemoryCopy, cost.MemoryFill) = (20, 20);
    cost
}

/// Under macOS's hardened runtime, which notarization requires, such code loads and the kernel then kills the program
/// at its first call. No error tells of that in time.
pub fn may_run_natively(target: &str) -> bool {
    !target.contains("-apple-")
}

pub const fn pulley_target(is_64_bit: bool, is_big_endian: bool) -> &'static str {
    match (is_64_bit, is_big_endian) {
        (true, false) => "pulley64",
        (true, true) => "pulley64be",
        (false, false) => "pulley32",
        (false, true) => "pulley32be",
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
