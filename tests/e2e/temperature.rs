use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn readings(sample: &Value) -> Value {
    sample["gpus"].as_array().unwrap().iter().map(|gpu| gpu["temperatures"].clone()).collect()
}

#[test]
fn a_gpu_without_a_sensor_is_not_available_and_the_others_still_show() {
    let table = "\
INDEX  VENDOR  PCI           TEMPERATURE
0      amd     0000:12:00.0  not available
1      amd     0000:03:00.0  edge 41.0 °C, junction 47.5 °C, memory 52.0 °C
";
    Scratch::new().whichgpu(&["temp", "--from", &machine("ryzen-igpu-before-radeon")]).run().prints(table);
    Scratch::new().whichgpu(&["temp", "--from", &machine("npu-only")]).run().fails(1, &["found no GPU"]);
}

#[test]
fn each_tool_is_matched_to_its_gpus() {
    let replay = |name| {
        readings(&Scratch::new().whichgpu(&["temp", "--json", "--from", &machine(name)]).run().succeeds().json())
    };
    assert_eq!(replay("b200"), json!([{"gpu": 36.0}]));
    assert_eq!(replay("unlike-amd-cards-through-amd-smi"), json!([{"edge": 30.0}, {"edge": 31.0}]));

    let scratch = Scratch::without_sysfs();
    let [names, heat] = ["text", "temperatures"]
        .map(|case| scratch.write(case, sample("parse-rocm-smi", case).replace("05:00", "ff:00")));
    scratch.script("bin/rocm-smi", &format!("if [ $1 = --showtemp ]; then cat {heat}; else cat {names}; fi"));
    // One reading without an address could belong to either GPU.
    let lone = scratch.write("lone", sample("parse-amd-smi", "json-temperatures"));
    scratch.script("bin/amd-smi", &format!("[ $1 = metric ] && cat {lone}"));
    let live = readings(&scratch.whichgpu(&["temp", "--json"]).run().succeeds().json());
    assert_eq!(live, json!([{"junction": 44.0, "memory": 38.0, "hbm0": 37.0}, {}]));
}

#[test]
fn arch_never_pays_and_watch_samples_afresh_until_nobody_reads() {
    let scratch = Scratch::without_sysfs();
    let sensor = "echo >> samples; echo 'pci.bus_id, temperature.gpu'; echo \"00000000:01:00.0, $(wc -l < samples)\"";
    scratch.script(
        "bin/nvidia-smi",
        &format!(
            "case $1 in *temperature*) {sensor};; *) printf 'pci.bus_id, compute_cap\\n00000000:01:00.0, 8.9\\n';; esac"
        ),
    );
    scratch.whichgpu(&["arch"]).run().prints("sm_89\n");

    let mut watch = scratch.whichgpu(&["temp", "--json", "--watch", "0.01"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines().take(3);
    let samples: Vec<Value> = lines.map(|line| readings(&serde_json::from_str(&line.unwrap()).unwrap())).collect();
    assert_eq!(samples, [1.0, 2.0, 3.0].map(|celsius| json!([{"gpu": celsius}])));
    assert!(watch.wait().unwrap().success());
}
