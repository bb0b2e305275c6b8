//! `whichgpu probe list`.

use anyhow::Result;
use serde::Serialize;
use whichgpu_core::model::step::ProbeRef;
use whichgpu_core::text;
use whichgpu_sandbox::Plugin;

use super::print::{self, Form};
use super::status::Status;
use crate::detect::Detector;
use crate::output::columns::{cell, columns};

const HEADINGS: [&str; 5] = ["NAME", "VERSION", "ORIGIN", "SHA256", "SUMMARY"];

#[derive(Default, Serialize)]
struct Entry {
    name: String,
    kind: Option<&'static str>,
    version: Option<String>,
    origin: Option<String>,
    sha256: Option<String>,
    summary: Option<String>,
    error: Option<String>,
    /// What has the same name and is not used: files, and `built-in VERSION`.
    shadows: Vec<String>,
}

pub fn list(detector: &Detector, form: Form) -> Result<Status> {
    let describe = |reference: &ProbeRef| {
        let name = text::clean(&reference.to_string());
        let entry = entry(detector, reference);
        Entry {
            name,
            ..entry
                .unwrap_or_else(|error| Entry { error: Some(text::clean(&format!("{error:#}"))), ..Entry::default() })
        }
    };
    let entries = Vec::from_iter(detector.known_plugins().iter().map(describe));
    let rows = entries.iter().map(|entry| {
        let mut summary = entry.summary.clone().unwrap_or("broken".into());
        if !entry.shadows.is_empty() {
            summary += &format!(" (shadows {})", entry.shadows.join(", "));
        }
        [
            entry.name.clone(),
            cell(entry.version.as_ref()),
            cell(entry.origin.as_ref()),
            cell(entry.sha256.as_ref()),
            summary,
        ]
    });
    form.print(&entries, &columns([HEADINGS.map(String::from)].into_iter().chain(rows)))?;
    print::warnings(detector.config.take_warnings());
    print::warnings(entries.iter().filter_map(|entry| entry.error.as_ref()));
    Ok(Status::Success)
}

fn entry(detector: &Detector, reference: &ProbeRef) -> Result<Entry> {
    let plugin = detector.sandbox.load_either(reference)?;
    let about = plugin.describe()?;
    let shadows = match reference {
        ProbeRef::Name(name) => whichgpu_sandbox::shadowed(name, plugin.origin(), &detector.config),
        _ => Vec::new(),
    };
    Ok(Entry {
        kind: Some(if let Plugin::Scanner(_) = plugin { "scanner" } else { "probe" }),
        version: Some(about.version),
        origin: Some(plugin.origin().into()),
        sha256: Some(plugin.sha256().into()),
        summary: Some(about.summary),
        shadows,
        ..Entry::default()
    })
}
