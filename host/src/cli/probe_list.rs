//! `whichgpu probe list`.

use anyhow::Result;
use console::Style;
use serde::Serialize;
use whichgpu_core::model::step::ProbeRef;
use whichgpu_core::text;
use whichgpu_sandbox::{BUILT_IN, Plugin};

use super::print::{self, Form};
use super::status::Status;
use crate::detect::Detector;
use crate::output::columns::{cell, columns};
use crate::output::terminal::Terminal;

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
    let text = match Terminal::of_stdout() {
        Some(terminal) => fitted(&entries, terminal),
        None => whole(&entries),
    };
    form.print(&entries, &text)?;
    print::warnings(detector.config.take_warnings());
    print::warnings(entries.iter().filter_map(|entry| entry.error.as_ref()));
    Ok(Status::Success)
}

fn whole(entries: &[Entry]) -> String {
    let rows = entries.iter().map(|entry| {
        let [version, origin, sha256] = [&entry.version, &entry.origin, &entry.sha256].map(|text| cell(text.as_ref()));
        [entry.name.clone(), version, origin, sha256, format!("{}{}", entry.summary(), entry.shadowing())]
    });
    columns([["NAME", "VERSION", "ORIGIN", "SHA256", "SUMMARY"].map(String::from)].into_iter().chain(rows))
}

/// A plugin's file stands below its row, where it can be wrapped. A built-in's version says which it is.
fn fitted(entries: &[Entry], terminal: Terminal) -> String {
    let rows = entries.iter().map(|entry| [entry.name.clone(), cell(entry.version.as_ref()), entry.summary().into()]);
    let table = columns([["NAME", "VERSION", "SUMMARY"].map(String::from)].into_iter().chain(rows));
    let mut lines = table.lines();
    let mut text = terminal.line(lines.next().unwrap_or_default(), Style::new().bold());
    for (line, entry) in lines.zip(entries) {
        text += &terminal.line(line, Style::new());
        if let Some(file) = entry.origin.as_ref().filter(|origin| *origin != BUILT_IN) {
            text +=
                &terminal.wrap(&format!("  from {file}{}, sha256 {}", entry.shadowing(), cell(entry.sha256.as_ref())));
        }
    }
    text
}

impl Entry {
    fn summary(&self) -> &str {
        self.summary.as_deref().unwrap_or("broken")
    }

    fn shadowing(&self) -> String {
        if self.shadows.is_empty() { String::new() } else { format!(" (shadows {})", self.shadows.join(", ")) }
    }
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
