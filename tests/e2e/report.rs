//! The report against its schema, and from the library.

use crate::support::*;

/// The published one allows the keys of later releases, and this one must name all of today's.
fn closed(schema: &mut serde_json::Value) {
    let Some(members) = schema.as_object_mut() else { return };
    members.values_mut().for_each(closed);
    if members.contains_key("properties") {
        members.insert("additionalProperties".into(), false.into());
    }
}

#[test]
fn every_report_fits_the_schema_with_jsonschema() {
    let mut schema = serde_json::from_slice(&std::fs::read(repository("docs/report.schema.json")).unwrap()).unwrap();
    closed(&mut schema);
    let codes = schema["$defs"]["doubt"]["properties"]["code"]["examples"].clone();
    schema["$defs"]["doubt"]["properties"]["code"]["enum"] = codes;

    let scratch = Scratch::new();
    scratch.write("schema.json", schema.to_string());
    let validate = |reports: &[String]| {
        let instances = reports.iter().flat_map(|report| ["--instance", report]);
        scratch.system("jsonschema", &["schema.json"]).args(instances).run()
    };
    let mut questions = Vec::new();
    for recording in recordings() {
        questions.push(("--from", recording));
    }
    for saved in files_matching("probes/parse-*/cases/*/input.txt").into_iter().step_by(3) {
        questions.push(("parse", saved));
    }
    let mut reports = Vec::new();
    for (number, (word, file)) in questions.iter().enumerate() {
        let report = scratch.whichgpu(&["--json", word]).arg(file).run().stdout;
        reports.push(scratch.write(&format!("{number}.json"), report));
    }
    validate(&reports).succeeds();
    let spoilt = scratch.read("0.json").replace("\"answers\": true", "\"answers\": 1");
    validate(&[scratch.write("spoilt.json", spoilt)]).fails(1, &["boolean"]);
}

#[test]
fn the_library_gives_the_same_report() {
    let mut options = options();
    options.from = vec![machine("amd-igpu-beside-nvidia").into()];
    let report = whichgpu::detect_with(&options).unwrap();
    assert_eq!(report.arch().unwrap().as_str(), "sm_89");
    let printed = Scratch::new().whichgpu(&["--json", "--from", &machine("amd-igpu-beside-nvidia")]).run().json();
    assert_eq!(serde_json::to_value(&report).unwrap(), printed);
}
