//! The built-in rules, on what one tool prints.

use serde::Deserialize;
use serde_json::{Value, json};
use whichgpu_core::catalog::Catalog;
use whichgpu_core::toml_file::TomlFile;

use super::*;

const FILE: &str = "/printed";

/// The text as it is recorded, and the warnings. The probe of this machine reads the lines that start with `read `.
fn captured(variables: &[(&str, &str)], printed: &str) -> (String, Vec<String>) {
    try_to_capture(variables, printed).unwrap()
}

fn try_to_capture(variables: &[(&str, &str)], printed: &str) -> Result<(String, Vec<String>)> {
    #[derive(Deserialize)]
    struct Rules {
        redact: Vec<Redaction>,
    }

    let rules: Rules = TomlFile::built_in(include_str!("../../../../data/redactions.toml")).parse().unwrap();
    let step: Step = serde_json::from_value(json!({"name": "a", "probe": "a", "files": [FILE]})).unwrap();
    let recording = serde_json::from_value(json!({"format": 1, "os": "linux", "files": {FILE: printed}})).unwrap();
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let reading = |machine: &dyn Machine| {
        let text = String::from_utf8(machine.read(FILE)?)?;
        Ok(Vec::from_iter(text.lines().filter(|line| line.starts_with("read ")).map(String::from)))
    };
    let (machine, catalog) = (Recorded::new(recording, &variables, false), Catalog::without_drop_ins().unwrap());
    let (json, doubts) = capture(&machine, &[step], catalog.vendors(), &rules.redact, reading)?;
    Ok((json.parse::<Value>().unwrap()["files"][FILE].as_str().unwrap().into(), doubts.finish().0))
}

#[track_caller]
fn assert_becomes(variables: &[(&str, &str)], printed: &str, expected: &str) {
    assert_eq!(captured(variables, printed), (expected.into(), Vec::new()), "{variables:?}");
}

#[test]
fn a_home_goes_wherever_it_lies_and_so_does_the_name_at_its_end() {
    for (home, name) in [
        ("/gpfs/home3/mkowalski", "mkowalski"),
        ("/home/AD/mkowalski", "MKowalski"),
        ("/scratch/4412873", "4412873"),
        ("/lustre/physics/mkowalski/home", "mkowalski"),
        ("/lustre/mkowalski/.home", "mkowalski"),
        ("/u/Maria Nowak", "nowak"),
        ("/u/żaneta (lab)", "Żaneta"),
    ] {
        let printed = format!("File \"{home}/bin/amd-smi\" of {name} is in {home}.");
        for value in [home.to_owned(), format!("{home}/"), home.replace('/', "//")] {
            assert_becomes(&[("HOME", &value)], &printed, "File \"~/bin/amd-smi\" of user1 is in ~.");
        }
    }
}

#[test]
fn a_windows_profile_goes_in_every_spelling() {
    let printed = r#"D:\Profiles\mnowak\a "d:\\profiles\\MNOWAK\\b" D:/Profiles/mnowak/c"#;
    assert_becomes(&[("USERPROFILE", r"D:\Profiles\mnowak")], printed, r#"~\a "~\\b" ~/c"#);
}

#[test]
fn a_longer_name_is_not_the_home() {
    assert_becomes(
        &[("HOME", "/home/al")],
        "/home/al/a /home/alice/b /home/al.smith/c",
        "~/a /home/user1/b /home/user2/c",
    );
}

#[test]
fn a_common_home_names_nobody() {
    let printed = "/root/a /tmp/b /var/tmp/c /dev/kfd tmp app";
    for home in ["", "/", "//", ".", "/root", "/tmp", "/tmp/", "/var/tmp", "/app", "/dev/null", r"C:\"] {
        assert_becomes(&[("HOME", home)], printed, printed);
    }
}

#[test]
fn a_home_that_probes_read_stays_with_a_warning() {
    let (recorded, warnings) = captured(&[("HOME", "/opt/rocm")], "read /opt/rocm/lib");
    assert_eq!(recorded, "read /opt/rocm/lib");
    assert!(warnings[0].contains("`/opt/rocm` stays"), "{warnings:?}");
}

#[test]
fn another_users_name_goes_below_a_domain_or_an_initial() {
    for (printed, expected) in [
        ("/home/AD/mkowalski/bin AD102", "/home/user1/user2/bin AD102"),
        ("/home/ad.example.org/mkowalski/bin", "/home/user1/user2/bin"),
        ("/home/m/mkowalski/bin", "/home/m/user1/bin"),
        ("/gpfs/home3/mkowalski/bin", "/gpfs/home3/user1/bin"),
        ("/home/maria.nowak/bin", "/home/user1/bin"),
        ("/nethome/mkowalski/bin", "/nethome/user1/bin"),
        ("/scratch/mkowalski/job1", "/scratch/user1/job1"),
        ("/mnt/c/Users/Maria Nowak/bin", "/mnt/c/Users/user1/bin"),
        (r"\\wsl.localhost\Ubuntu\home\mkowalski\bin", r"\\wsl.localhost\Ubuntu\home\user1\bin"),
    ] {
        assert_becomes(&[], printed, expected);
    }
}

#[test]
fn the_last_of_many_names_goes_too_or_nothing_is_recorded() {
    let homes = |count| String::from_iter((1..count).map(|number| format!("/home/guest{number}/a\n")));
    let printed = |count| homes(count) + "/home/mkowalski/a of mkowalski";
    let (recorded, _) = captured(&[], &printed(limits::NAMES_HIDDEN));
    assert!(recorded.ends_with("/home/user64/a of user64"), "{recorded}");
    let error = try_to_capture(&[], &printed(limits::NAMES_HIDDEN + 1)).unwrap_err();
    assert!(error.to_string().contains("more than the limit of 64"), "{error}");
}

#[test]
fn each_of_a_hosts_domains_goes() {
    let names = String::from_iter(["a", "b", "c", "d", "physics"].map(|name| format!("node7.{name}.example ")));
    let (recorded, _) = captured(&[("HOSTNAME", "node7")], &format!("{names}search physics.example"));
    assert!(!recorded.contains("physics"), "{recorded}");
}

#[test]
fn each_half_of_a_name_goes() {
    for user in ["maria_nowak", "maria-nowak", "Maria.Nowak2", r"LAB\maria_nowak"] {
        assert_becomes(&[("USER", user)], "/data/nowak", "/data/user1");
        assert_becomes(&[("USER", user)], "ask Maria", "ask user1");
    }
    assert_becomes(&[("USER", "gpu-ci")], "gpu-ci has no gpu", "user1 has no gpu");
}

#[test]
fn a_number_goes_as_a_name_and_stays_in_other_numbers() {
    let others = "44128730 14412873 0x4412873 1.4412873 4412873.5 4412873ab";
    let printed = format!("/tmp/4412873/a job_4412873.log user: 4412873, denied to 4412873 today\n{others}");
    let expected = format!("/tmp/user1/a job_user1.log user: user1, denied to user1 today\n{others}");
    assert_becomes(&[("USER", "4412873")], &printed, &expected);
    assert_becomes(&[("USER", "s4412873")], "/tmp/4412873/a", "/tmp/user1/a");

    let others = "vendor 0x1002, 1002:744c, 512/1002, clock 1002 MHz";
    assert_becomes(&[("USER", "1002")], &format!("/tmp/1002/a {others}"), &format!("/tmp/user1/a {others}"));
    assert_becomes(&[("HOME", "/1000")], "/1000/a 512/1000", "~/a 512/1000");
    assert_becomes(&[("HOME", "/u/0")], "/u/0/a nodes/0/b 0", "~/a nodes/0/b 0");
}

#[test]
fn a_number_that_is_also_a_value_stays_there_with_a_warning() {
    for value in
        ["gfx_target_version 110000", "  Size: 110000(0x1adb0) KB", "{\"size\": 110000}", "read about 110000 of it"]
    {
        let (recorded, warnings) = captured(&[("USER", "110000")], &format!("/tmp/110000/a\n{value}\n"));
        assert_eq!(recorded, format!("/tmp/user1/a\n{value}\n"));
        assert!(warnings.len() == 1 && warnings[0].contains("`110000` stays"), "{warnings:?}");
    }
}

#[test]
fn who_built_a_module_and_where_goes() {
    let line =
        |builder| format!("NVRM version: Open Kernel Module for x86_64  570.86.15  Release Build  ({builder})  Thu");
    for builder in [
        "mkowalski@build7.physics.example.org",
        "dvs-builder@U16-A24-9-2",
        "build@build",
        "root@3f2a9c1b7d44",
        r"LAB\maria nowak@10.1.2.3",
        "mnowak@lab.example@node7",
    ] {
        assert_becomes(&[], &line(builder), &line("user1@host1"));
    }
    assert_becomes(&[], "Linuxversion6.14.0-24(mnowak@node7)(gcc)", "Linuxversion6.14.0-24(user1@host1)(gcc)");
    assert_becomes(&[], "write to mnowak@lab.example.org", "write to user1@host1");
    let no_address = "Xeon(R) CPU @ 2.00GHz, /gpu@17000000, hsa_init@ROCR_1.0";
    assert_becomes(&[], no_address, no_address);
}

#[test]
fn a_macs_displays_are_left_out_and_the_rest_is_whole() {
    let mac = |displays| json!({"SPDisplaysDataType": [{"spdisplays_ndrvs": displays, "sppci_model": "Apple M4"}]});
    let displays = json!([
        {"_name": "Maria's \"iPad\" ] [ \\", "_spdisplays_display-serial-number2": "4c393743"},
        {"_spdisplays_edid": "0x00ffffffffffff0010ac", "modes": [[1, 2], {"name": "]"}], "last": "Maria"},
    ]);
    for printed in [mac(displays.clone()).to_string(), format!("{:#}", mac(displays))] {
        assert_eq!(captured(&[], &printed).0.parse::<Value>().unwrap(), mac(json!([])));
    }
    let start = r#"{"spdisplays_ndrvs" : ["#;
    assert_becomes(&[], &format!(r#"{start}{{"_name" : "Maria's i"#), start);
    assert_becomes(
        &[],
        r#""spdisplays_display-serial-number" : "CFVNAB""#,
        r#""spdisplays_display-serial-number" : """#,
    );

    let text = "      Bus: Built-In\n      Displays:\n        Maria's iPad:\n          Mirror: Off\n\n    Radeon:\n";
    assert_becomes(&[], text, "      Bus: Built-In\n\n    Radeon:\n");
}
