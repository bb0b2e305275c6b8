//! Builds the probes for WebAssembly, precompiles them, and writes the tables that embed them.

#[path = "../src/calls.rs"]
mod calls;
mod embed;
mod probes;
#[path = "../src/settings.rs"]
mod settings;
mod sources;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::sources::Sources;

fn main() -> Result<()> {
    let sources = Sources::read(env::var("CARGO_MANIFEST_DIR")?.as_ref())?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let work = if sources.is_checkout {
        // Above PROFILE/build/PACKAGE/out, so that all profiles share it.
        out.ancestors().nth(4).context("no target folder")?.join("probes")
    } else {
        out.clone()
    };

    let wit = sources.root.join("wit");
    println!("cargo::rerun-if-changed={}", wit.display());
    println!("cargo::rustc-env=WHICHGPU_WIT={}", wit.display());
    // `bindgen!` takes only a literal path.
    let call = format!("wasmtime::component::bindgen!({{ path: {wit:?}, world: \"probe\" }});");
    fs::write(out.join("probe_bindings.rs"), call)?;
    // The host binds each interface apart, since a scanner may leave out the second.
    let scanner = String::from_utf8(sources::read(&wit.join("scanner/scanner.wit"))?)?;
    let scanner = scanner + "world with-details { include scanner; export details; }";
    let call = format!("wasmtime::component::bindgen!({{ inline: {scanner:?}, world: \"with-details\" }});");
    fs::write(out.join("scanner_bindings.rs"), call)?;

    let (probes, precompiled) = (probes::load(&sources, &work)?, work.join("precompiled"));
    let tables = embed::tables(&probes, &precompiled)? + &embed::source_table(&sources, &precompiled)?;
    Ok(fs::write(out.join("builtins.rs"), tables)?)
}
