//! The report as a whole, and the flags that every question takes.

use crate::support::*;

#[test]
fn the_report_has_exactly_the_documented_keys() {
    let report =
        Scratch::new().whichgpu(&["--json", "--from", &machine("rx7600-with-override")]).run().succeeds().json();
    let expected = serde_json::json!({
        "schema": 1, "primary": 0, "warnings": [], "doubts": [], "failure": null, "software": [],
        "notes": ["HSA_OVERRIDE_GFX_VERSION=11.0.0 makes gfx1102 run code for gfx1100"],
        "gpus": [{
            "vendor": "amd", "arch": "gfx1100", "chip": "gfx1102", "features": {}, "name": report["gpus"][0]["name"],
            "pci": "0000:03:00.0", "kind": "discrete", "state": "usable", "reason": null, "answers": true, "index": 0,
            "source": "kfd", "inferred": false, "device_id": "0x7480", "uuid": null, "revision": 0, "family": "RDNA3",
            "generic": "gfx11-generic", "compute_units": 32, "wavefront": 32, "memory_bytes": null, "driver": null,
            "extra": {"kernel_driver": "amdgpu"}, "slices": []
        }]
    });
    assert_eq!(report, expected);
}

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
    let machines = glob::glob(&machine("*")).unwrap().map(|path| vec!["--from".into(), path.unwrap()]);
    let saved = glob::glob(repository("probes/parse-*/cases/*/input.txt").to_str().unwrap()).unwrap();
    let questions = machines.chain(saved.step_by(3).map(|path| vec!["parse".into(), path.unwrap()]));
    let report = |(number, args)| {
        scratch.write(&format!("{number}.json"), scratch.whichgpu(&["--json"]).args(args).run().stdout)
    };
    validate(&Vec::from_iter(questions.enumerate().map(report))).succeeds();
    let spoilt = scratch.read("0.json").replace("\"answers\": true", "\"answers\": 1");
    validate(&[scratch.write("spoilt.json", spoilt)]).fails(1, &["boolean"]);
}

#[test]
fn a_machine_without_a_gpu_gets_two_lines_and_no_advice_to_install() {
    let ran = Scratch::new().whichgpu(&["--from", &machine("npu-only")]).run();
    ran.fails(1, &["found no GPU\nhint: to build for a GPU that is not here"]);
    assert_eq!(ran.stderr.lines().count(), 2);
}

#[test]
fn a_failure_gives_its_likeliest_cure_before_what_was_tried() {
    let ran = Scratch::new().whichgpu(&["arch", "--from", &machine("gpu-in-no-table")]).run();
    ran.fails(3, &["(no driver is bound)\nhint: install the GPU's driver\nwhat was tried:", "as a last resort"]);
}

#[test]
fn explain_opens_with_the_answer_and_folds_what_was_skipped() {
    let ran = Scratch::new().whichgpu(&["explain", "--from", &machine("amd-igpu-beside-nvidia")]).run().succeeds();
    assert!(ran.stdout.starts_with("answer: sm_89\n"), "{}", ran.stdout);
    let skipped = "  amd-smi, rocm-smi, rocminfo: kfd settled amd\n";
    assert_in_order(&ran.stdout, &["before the amd gfx1036", "a card beats", "MEMORY", "kfd: found 1 GPU", skipped]);
}

#[test]
fn explain_names_an_override_a_variable_or_likeness_where_that_is_the_reason() {
    let cases = [
        ("rx7600-with-override", "Its chip is gfx1102, but an override"),
        ("npu-only", "it comes from WHICHGPU_FALLBACK_ARCH"),
        ("mi300x-in-cpx-mode", "the first of 16 that are alike"),
    ];
    for (name, reason) in cases {
        let args = ["explain", "--env", "WHICHGPU_FALLBACK_ARCH=gfx90a", "--from", &machine(name)];
        assert_in_order(&Scratch::new().whichgpu(&args).run().stdout, &[reason, "INDEX"]);
    }
}

#[test]
fn an_unnamed_gpu_gets_no_other_vendors_cure() {
    let report = Scratch::new().whichgpu(&["--json", "--from", &machine("board-with-mali")]).run().json();
    assert!(report["failure"]["hints"][0].as_str().unwrap().contains("WHICHGPU_FALLBACK_ARCH"), "{report}");
}

#[test]
fn the_library_gives_the_same_report() {
    let mut options = options();
    options.from = Some(machine("amd-igpu-beside-nvidia").into());
    let report = whichgpu::detect_with(&options).unwrap();
    assert_eq!(report.arch().unwrap().as_str(), "sm_89");
    let printed = Scratch::new().whichgpu(&["--json", "--from", &machine("amd-igpu-beside-nvidia")]).run().json();
    assert_eq!(serde_json::to_value(&report).unwrap(), printed);
}

#[test]
fn a_misspelt_vendor_is_not_an_absent_one() {
    let ask = |vendor| Scratch::new().whichgpu(&["--vendor", vendor, "arch", "--from", &machine("b200")]).run();
    ask("NVIDIA").prints("sm_100\n");
    ask("amd").fails(1, &["found no GPU of the vendor amd"]);
    ask("nvida").fails(2, &["`nvida` is unknown"]);
}

#[test]
fn variables_count_on_both_sides_of_the_command() {
    let before = ["--env", "ROCR_VISIBLE_DEVICES=1,0", "--env=HIP_VISIBLE_DEVICES=0"];
    let after = ["arch", "--all", "--env", "HIP_VISIBLE_DEVICES=1", "--from", &machine("ryzen-igpu-before-radeon")];
    Scratch::new().whichgpu(&before).args(after).run().prints("gfx1036\n");
}
