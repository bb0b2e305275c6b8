//! `temp` with tools that really run.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn readings(sample: &Value) -> Value {
    sample["gpus"].as_array().unwrap().iter().map(|gpu| gpu["temperatures"].clone()).collect()
}

#[test]
fn a_reading_goes_only_to_the_gpu_whose_address_it_has() {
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
