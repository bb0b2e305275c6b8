//! `whichgpu probe list`.

use std::collections::BTreeSet;

use anyhow::Result;
use console::Style;
use serde::Serialize;
use whichgpu_core::model::ProbeRef;
use whichgpu_core::{DoubtCode, Doubts, Subject, text};
use whichgpu_sandbox::{BUILT_IN, Plugin};

use super::print::{self, Form};
use super::status::Status;
use crate::detector::Detector;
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
    /// Those that came up as it was loaded. The first entry also has those about the drop-ins.
    doubts: Doubts,
}

pub fn list(detector: &Detector, form: Form) -> Result<Status> {
    let (mut entries, mut told) = (Vec::new(), Doubts::default());
    for reference in known_plugins(detector) {
        let mut entry = Entry { name: text::clean(&reference.to_string()), ..Entry::default() };
        let described = describe(detector, &reference, &mut entry);
        let mut new = detector.setup_doubts().to_vec();
        new.retain(|doubt| !told.contains(doubt));
        entry.doubts.extend(&new);
        if let Err(error) = described {
            let message = text::clean(&format!("{error:#}"));
            entry.doubts.add(DoubtCode::BadSetup, Subject::File(entry.name.clone()), &message);
            entry.error = Some(message);
        }
        told.extend(&entry.doubts);
        entries.push(entry);
    }
    let text = match Terminal::of_stdout() {
        Some(terminal) => fitted(&entries, terminal),
        None => whole(&entries),
    };
    form.print(&entries, &text)?;
    Ok(print::conclusion(&told, None))
}

/// Every probe and scanner that is installed, or that the policy names.
pub fn known_plugins(detector: &Detector) -> BTreeSet<ProbeRef> {
    let mut plugins: BTreeSet<ProbeRef> = detector.policy.steps.iter().map(|step| step.probe.clone()).collect();
    plugins.extend(detector.sandbox.installed_names().into_iter().map(ProbeRef::Name));
    plugins.extend(whichgpu_sandbox::builtin_scanner_names().map(|name| ProbeRef::Name(name.into())));
    plugins
}

fn whole(entries: &[Entry]) -> String {
    let mut rows = vec![["NAME", "VERSION", "ORIGIN", "SHA256", "SUMMARY"].map(String::from)];
    for entry in entries {
        let [version, origin, sha256] = [&entry.version, &entry.origin, &entry.sha256].map(|text| cell(text.as_ref()));
        rows.push([entry.name.clone(), version, origin, sha256, format!("{}{}", entry.summary(), entry.shadowing())]);
    }
    columns(rows)
}

/// A plugin's file stands below its row, where it can be wrapped. A built-in's version says which it is.
fn fitted(entries: &[Entry], terminal: Terminal) -> String {
    let mut rows = vec![["NAME", "VERSION", "SUMMARY"].map(String::from)];
    for entry in entries {
        rows.push([entry.name.clone(), cell(entry.version.as_ref()), entry.summary().into()]);
    }
    let table = columns(rows);
    let mut lines = table.lines();
    let mut text = terminal.line(lines.next().unwrap_or_default(), Style::new().bold());
    for (line, entry) in lines.zip(entries) {
        text += &terminal.line(line, Style::new());
        if let Some(file) = &entry.origin
            && file != BUILT_IN
        {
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

fn describe(detector: &Detector, reference: &ProbeRef, entry: &mut Entry) -> Result<()> {
    let plugin = detector.sandbox.load_either(reference)?;
    let about = plugin.describe()?;
    entry.kind = Some(if let Plugin::Scanner(_) = plugin { "scanner" } else { "probe" });
    (entry.version, entry.summary) = (Some(about.version), Some(about.summary));
    (entry.origin, entry.sha256) = (Some(plugin.origin().into()), Some(plugin.sha256().into()));
    if let ProbeRef::Name(name) = reference {
        entry.shadows = whichgpu_sandbox::shadowed(name, plugin.origin(), &detector.sandbox.config);
    }
    Ok(())
}
