//! `probe test` with `--json`, `--junit` and `--coverage`.

use quick_xml::events::Event;

use crate::kit::{plant, with_planted_probe};
use crate::support::*;

#[test]
fn json_and_junit_hold_every_case_and_names_stay_text() {
    let scratch = Scratch::new();
    let odd = "a\"'<b>&]]>\u{1b}[31m\u{ffff}";
    for name in ["plain", odd] {
        scratch.write(&format!("cases/{name}/input.txt"), sample("parse-rocm-smi", "csv"));
    }
    let test = |args: &[&str]| scratch.whichgpu(&["probe", "test", "parse-rocm-smi", "cases"]).args(args).run();
    test(&["--bless"]).succeeds();
    scratch.write(&format!("cases/{odd}/expected.json"), r#"{"gpus": [], "notes": ["</failure>"]}"#);

    let ran = test(&["--json", "--junit", "results.xml"]);
    let results = ran.json();
    assert_eq!((ran.status, &results["passed"], &results["failed"]), (Some(1), &1.into(), &1.into()));
    assert_eq!(
        (&results["cases"][0]["name"], &results["cases"][0]["result"]),
        (&format!("cases/{odd}").into(), &"failed".into())
    );

    let xml = scratch.read("results.xml");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), Vec::new());
    loop {
        let element = match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => break,
            _ => continue,
        };
        let name = element.try_get_attribute("name").unwrap().map(|name| name.unescape_value().unwrap().into_owned());
        elements.push(format!("{} {}", str::from_utf8(element.name().0).unwrap(), name.unwrap_or_default()));
    }
    let expected =
        ["testsuites ", "testsuite parse-rocm-smi", "testcase cases/a\"'<b>&]]>", "failure ", "testcase cases/plain"];
    assert_eq!(elements, expected);
    assert_in_order(&xml, &["tests=\"2\" failures=\"1\"", "not the expected one\">", "&lt;/failure&gt;"]);

    test(&["--bless", "--junit", "results.xml"]).succeeds();
    assert_in_order(&scratch.read("results.xml"), &["tests=\"2\" failures=\"0\""]);
}

#[test]
fn coverage_names_the_functions_that_no_case_reaches_even_if_they_were_inlined() {
    let scratch = with_planted_probe();
    let unreached = |bug| {
        plant(&scratch, bug);
        let ran =
            scratch.whichgpu(&["probe", "test", "planted.wasm", "cases", "--bless", "--coverage", "--json"]).run();
        let functions = ran.succeeds().json()["coverage"]["unreached"].as_array().unwrap().clone();
        assert!(functions.iter().all(|function| function["place"].as_str().unwrap().starts_with("src/lib.rs:")));
        Vec::from_iter(functions.iter().map(|function| function["name"].as_str().unwrap().replace("planted::", "")))
    };
    assert_eq!(unreached("division"), ["keyword_and_range", "five_conditions", "five_without_branches", "json_fields"]);
    assert_eq!(unreached("json"), ["keyword_and_range", "five_conditions", "five_without_branches"]);
}

#[test]
fn a_built_ins_coverage_has_its_own_functions_by_name() {
    let case = repository("probes/parse-rocminfo/cases/kfd-denied");
    let ran = Scratch::new().whichgpu(&["probe", "test", "parse-rocminfo", "--coverage"]).arg(case).run().succeeds();
    assert_in_order(&ran.stdout, &["1 passed", "the cases reach", "not reached: parse_rocminfo::", "note: "]);
}
