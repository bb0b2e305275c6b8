//! The table of drivers and toolkits.

use whichgpu_core::Software;

use super::columns::columns;

/// `*` marks the one of each name that is in force.
pub fn render(software: &[Software]) -> String {
    if software.is_empty() {
        return String::new();
    }
    let mut rows = vec![["", "NAME", "VERSION", "SOURCE"].map(String::from)];
    for found in software {
        let mark = if found.in_force { "*" } else { "" };
        let remark = if found.forward_compatible { " (forward compatibility)" } else { "" };
        rows.push([mark.into(), found.name.clone(), found.version.to_string(), format!("{}{remark}", found.source)]);
    }
    columns(rows)
}
