//! Test results in the JUnit XML that CI systems read.

use std::io::{self, Write};

use quick_xml::escape::escape;
use whichgpu_core::text;

use crate::golden::{CaseResult, CaseStatus};

pub fn render(plugin: &str, cases: &[CaseResult]) -> io::Result<Vec<u8>> {
    let failures = cases.iter().filter(|case| case.result == CaseStatus::Failed).count();
    let (plugin, counts) = (escaped(plugin), format!(r#"tests="{}" failures="{failures}" errors="0""#, cases.len()));
    let mut xml = Vec::new();
    writeln!(xml, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(xml, "<testsuites {counts}>\n  <testsuite name=\"{plugin}\" {counts}>")?;
    for CaseResult { name, result, message, seconds } in cases {
        write!(xml, r#"    <testcase classname="{plugin}" name="{}" time="{seconds:.4}""#, escaped(name))?;
        let (CaseStatus::Failed, Some(message)) = (result, message) else {
            writeln!(xml, "/>")?;
            continue;
        };
        let summary = escaped(message.lines().next().unwrap_or_default());
        let details = Vec::from_iter(message.lines().map(escaped)).join("\n");
        writeln!(xml, ">\n      <failure message=\"{summary}\">{details}</failure>\n    </testcase>")?;
    }
    writeln!(xml, "  </testsuite>\n</testsuites>")?;
    Ok(xml)
}

/// XML has no way to write a control character, U+FFFE or U+FFFF, so those are left out.
fn escaped(line: &str) -> String {
    escape(text::clean(line).replace(['\u{fffe}', '\u{ffff}'], "")).into()
}
