//! Test results in the XML that CI systems read.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use whichgpu_core::text;

use crate::golden::CaseResult;

pub fn render(plugin: &str, cases: &[CaseResult]) -> io::Result<Vec<u8>> {
    let plugin = line(plugin);
    let (tests, failures) = (cases.len().to_string(), cases.iter().flat_map(|case| &case.message).count().to_string());
    let counts = [("tests", tests.as_str()), ("failures", &failures), ("errors", "0")];
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(counts).write_inner_content(|writer| {
        let suite =
            writer.create_element("testsuite").with_attribute(("name", plugin.as_str())).with_attributes(counts);
        suite
            .write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, &plugin, case)))
            .map(drop)
    })?;
    Ok([writer.into_inner(), b"\n".into()].concat())
}

fn write_case(writer: &mut Writer<Vec<u8>>, plugin: &str, case: &CaseResult) -> io::Result<()> {
    let (name, time) = (line(&case.name), format!("{:.4}", case.seconds));
    let element =
        writer.create_element("testcase").with_attributes([("classname", plugin), ("name", &name), ("time", &time)]);
    let Some(message) = &case.message else { return element.write_empty().map(drop) };
    let lines = Vec::from_iter(message.lines().map(line));
    let summary = lines
        .first()
        .filter(|first| !first.starts_with("---"))
        .map_or("the answer is not the expected one", String::as_str);
    let write_failure = |writer: &mut Writer<Vec<u8>>| {
        let failure = writer.create_element("failure").with_attribute(("message", summary));
        failure.write_text_content(BytesText::new(&lines.join("\n"))).map(drop)
    };
    element.write_inner_content(write_failure).map(drop)
}

/// XML has no way to write a control character or these two.
fn line(text: &str) -> String {
    text::clean(text).replace(['\u{fffe}', '\u{ffff}'], "")
}
