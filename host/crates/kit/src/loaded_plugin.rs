//! The plugin that a command was given, with the means to load an instrumented copy of it.

use anyhow::Result;
use whichgpu_core::model::ProbeRef;
use whichgpu_sandbox::{Plugin, Sandbox};

pub struct LoadedPlugin<'a> {
    pub plugin: Plugin,
    pub reference: ProbeRef,
    sandbox: &'a Sandbox,
}

impl<'a> LoadedPlugin<'a> {
    pub fn load(sandbox: &'a Sandbox, reference: ProbeRef) -> Result<Self> {
        Ok(Self { plugin: sandbox.load_either(&reference)?, reference, sandbox })
    }

    pub(crate) fn wasm(&self) -> Result<Vec<u8>> {
        self.sandbox.wasm(&self.reference)
    }

    pub(crate) fn load_instrumented(&self, wasm: Vec<u8>) -> Result<Plugin> {
        self.sandbox.load_instrumented(&self.reference, wasm)
    }
}
