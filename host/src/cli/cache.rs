//! `whichgpu cache`: compiles the installed plugins ahead of their use, and removes code that none needs.

use anyhow::{Context, Result};
use serde_json::json;
use whichgpu_core::text;
use whichgpu_sandbox::Cache;

use super::args::CacheCommand;
use super::print::{self, Form};
use super::status::Status;
use crate::detect::Detector;
use crate::options::Options;

pub fn cache(command: CacheCommand, options: &Options, form: Form) -> Result<Status> {
    let detector = Detector::new(options)?;
    let (CacheCommand::Fill { system } | CacheCommand::Prune { system }) = command;
    let cache = if system { Cache::of_system(&detector.config) } else { Cache::of_user(&detector.config) };
    let cache = cache.context("there is no folder for this cache: its variable is empty, or there is no home")?;
    let folder = text::clean(&cache.folder.to_string_lossy());
    let plugins = detector.known_plugins();
    let mut faults = Vec::new();
    match command {
        CacheCommand::Fill { .. } => {
            let mut filled = Vec::new();
            for plugin in &plugins {
                match detector.sandbox.compile_into(&cache, plugin) {
                    Ok(origin) => filled.extend(origin),
                    Err(error) => faults.push(text::clean(&format!("{error:#}"))),
                }
            }
            let summary = format!("{} compiled in {folder}\n", text::count(filled.len(), "plugin"));
            form.print(&json!({ "folder": folder, "plugins": filled, "faults": faults }), &summary)?;
        }
        CacheCommand::Prune { .. } => {
            let (files, bytes) = detector.sandbox.prune(&cache, &plugins)?;
            let summary = format!(
                "removed {} with {} from {folder}\n",
                text::count(files, "file"),
                text::count(bytes as usize, "byte")
            );
            form.print(&json!({ "folder": folder, "files": files, "bytes": bytes }), &summary)?;
        }
    }
    print::warnings(detector.config.take_warnings());
    faults.iter().for_each(|fault| print::error(fault));
    Ok(if faults.is_empty() { Status::Success } else { Status::Misuse })
}
