//! `whichgpu cache`: compiles the installed plugins ahead of their use, and removes code that none needs.

use anyhow::{Context, Result};
use serde_json::json;
use whichgpu_core::text;
use whichgpu_sandbox::Cache;

use super::args::CacheCommand;
use super::print::{self, Form};
use super::probe_list::known_plugins;
use super::status::Status;
use crate::detector::Detector;

pub fn cache(detector: &Detector, form: Form, command: &CacheCommand) -> Result<Status> {
    let (CacheCommand::Fill { system, .. } | CacheCommand::Prune { system, .. }) = command;
    let config = &detector.sandbox.config;
    let cache = if *system { Cache::of_system(config) } else { Cache::of_user(config) };
    let cache = cache.context("there is no folder for this cache: its variable is empty, or there is no home")?;
    let folder = text::clean(&cache.folder.to_string_lossy());
    match command {
        CacheCommand::Fill { .. } => fill(detector, form, &cache, &folder),
        CacheCommand::Prune { .. } => prune(detector, form, &cache, &folder),
    }
}

fn fill(detector: &Detector, form: Form, cache: &Cache, folder: &str) -> Result<Status> {
    let (mut filled, mut faults) = (Vec::new(), Vec::new());
    for plugin in known_plugins(detector) {
        match detector.sandbox.compile_into(cache, &plugin) {
            Ok(Some(origin)) => filled.push(origin),
            Ok(None) => {}
            Err(error) => faults.push(text::clean(&format!("{error:#}"))),
        }
    }
    let summary = format!("{} compiled in {folder}\n", text::count(filled.len(), "plugin"));
    let data = json!({ "folder": folder, "plugins": filled, "faults": faults });
    form.print_with_doubts(&data, &summary, &detector.setup_doubts())?;
    Ok(print::faults(&faults))
}

fn prune(detector: &Detector, form: Form, cache: &Cache, folder: &str) -> Result<Status> {
    let (files, bytes) = detector.sandbox.prune(cache, &Vec::from_iter(known_plugins(detector)))?;
    let summary =
        format!("removed {} with {} from {folder}\n", text::count(files, "file"), text::count(bytes as usize, "byte"));
    let data = json!({ "folder": folder, "files": files, "bytes": bytes });
    form.print_with_doubts(&data, &summary, &detector.setup_doubts())?;
    Ok(Status::Success)
}
