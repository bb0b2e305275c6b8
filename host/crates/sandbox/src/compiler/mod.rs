//! Compiles a plugin within limits. Cranelift cannot be interrupted, and some code costs it the square of its size.

#[cfg(unix)]
pub mod child;
#[cfg(unix)]
mod cost;
mod cranelift;

use std::time::Duration;

use anyhow::Result;
use whichgpu_config::Config;

/// None if Cranelift cannot compile for `target`.
#[cfg_attr(not(unix), expect(unused_variables, reason = "compiling has no limit on Windows"))]
pub fn compile(target: &str, wasm: &[u8], time: Duration, config: &Config) -> Result<Option<Vec<u8>>> {
    let Ok(engine) = cranelift::engine(target) else { return Ok(None) };
    #[cfg(unix)]
    {
        use anyhow::Context;

        if !config.no_exec
            && let Some(code) = child::compile(target, wasm, time)?
        {
            return Ok(Some(code));
        }
        anyhow::ensure!(
            cost::looks_low(wasm).context(cranelift::INVALID)?,
            "compiling it may be costly, and needs a process of its own; `whichgpu cache fill` compiles it beforehand"
        );
    }
    cranelift::compile(&engine, wasm).map(Some)
}
