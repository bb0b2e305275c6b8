//! `parse`, on output that was cut or decorated: the same answer, a warning, or status 3.

use serde_json::Value;

use crate::saved_output::golden_inputs;
use crate::support::*;

fn parse(scratch: &Scratch, probe: &str, text: &str) -> Ran {
    scratch.whichgpu(&["parse", "--json", "--probe", probe, &scratch.write("input", text)]).run()
}

fn recognise(scratch: &Scratch, text: &str) -> Ran {
    scratch.whichgpu(&["parse", "--json", &scratch.write("input", text)]).run()
}

/// One key of each GPU.
fn each(ran: &Ran, key: &str) -> Vec<Value> {
    ran.json()["gpus"].as_array().unwrap().iter().map(|gpu| gpu[key].clone()).collect()
}

fn admits_doubt(ran: &Ran) -> bool {
    ran.status == Some(3) || !ran.json()["warnings"].as_array().unwrap().is_empty()
}

fn by_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    let lines: Vec<String> = text.split_terminator('\n').enumerate().map(|(at, line)| change(at, line)).collect();
    lines.join("\n") + if text.ends_with('\n') { "\n" } else { "" }
}

/// Two of each, since a cut can only hide a GPU where there is another.
fn two_records(probe: &str) -> String {
    let record = |number: u8| match probe {
        "parse-amd-smi" => format!(
            "GPU: {number}\n  ASIC:\n    DEVICE_ID: 0x738c\n    TARGET_GRAPHICS_VERSION: gfx9008\n  VRAM:\n    SIZE: 8 MB\n"
        ),
        _ => format!(
            "0{number}:00.0 3D controller: NVIDIA Corporation Device 20b0 (rev a1)\n\tFlags: fast devsel\n\tKernel modules: a\n"
        ),
    };
    record(0) + &record(1)
}

#[test]
fn a_prefix_on_every_line_changes_no_answer() {
    let scratch = Scratch::new();
    for (probe, text) in golden_inputs() {
        let clean = parse(&scratch, &probe, &text).json();
        let decorated = [
            by_line(&text, |number, line| {
                format!("2026-03-01T10:20:{:02}.1234567Z #12 {number}.345 {line}", number % 60)
            }),
            by_line(&text, |_, line| format!("> {line}").trim_end().into()),
            by_line(&text, |_, line| format!("node17: {line}")),
        ];
        for text in decorated {
            assert_eq!(parse(&scratch, &probe, &text).json(), clean, "{probe}:\n{text}");
        }
    }
}

#[test]
fn an_escape_string_that_never_ends_changes_no_answer() {
    let scratch = Scratch::new();
    for (probe, text) in golden_inputs() {
        let escaped = by_line(&text, |number, line| format!("{line}\x1b{}", ["]", "P", "_"][number % 3]));
        assert_eq!(parse(&scratch, &probe, &escaped).json(), parse(&scratch, &probe, &text).json(), "{probe}:\n{text}");
    }
}

#[test]
fn the_output_of_several_hosts_is_not_one_machine() {
    let scratch = Scratch::new();
    let cases = [
        ("parse-rocminfo", "card-apu-and-npu"),
        ("parse-hipinfo", "igpu-then-card"),
        ("parse-amd-smi", "text-among-other-devices"),
        ("parse-nvidia-smi", "csv"),
        ("parse-nvidia-smi", "list-with-mig"),
    ];
    let other_bus = sample("parse-lspci", "vmm").replace("Device:\t", "Device:\tAnother ");
    assert_in_order(&recognise(&scratch, &(sample("parse-lspci", "vmm") + &other_bus)).stderr, &["several outputs"]);
    for (probe, case) in cases {
        let text = sample(probe, case);
        let interleaved = recognise(&scratch, &by_line(&text, |_, line| format!("node17: {line}\nnode18: {line}")));
        assert_eq!(interleaved.status, Some(3), "{probe}");
        assert_in_order(&interleaved.stderr, &["several hosts", "node17"]);
        assert_in_order(&recognise(&scratch, &text.repeat(2)).stderr, &["warning", "several outputs"]);
    }
    let other_card = sample("parse-rocm-smi", "text").replace("gfx942", "gfx950");
    assert_in_order(
        &recognise(&scratch, &(sample("parse-rocm-smi", "text") + &other_card)).stderr,
        &["several outputs"],
    );
}

#[test]
fn output_without_its_head_never_silently_shows_other_gpus() {
    // With the heading at which a list may begin, as `amd-smi static -g 1` and `lspci | grep` do.
    let cases = [
        ("parse-rocminfo", sample("parse-rocminfo", "card-apu-and-npu"), None),
        ("parse-hipinfo", sample("parse-hipinfo", "igpu-then-card"), None),
        ("parse-clinfo", sample("parse-clinfo", "text-three-vendors"), None),
        ("parse-clinfo", sample("parse-clinfo", "json-one-gpu-on-two-platforms"), None),
        ("parse-rocm-smi", sample("parse-rocm-smi", "text"), None),
        ("parse-amd-smi", sample("parse-amd-smi", "json-array-after-cpu-records"), None),
        ("parse-amd-smi", two_records("parse-amd-smi"), Some("GPU: ")),
        ("parse-lspci", two_records("parse-lspci"), Some("01:00.0 ")),
        ("parse-lspci", sample("parse-lspci", "vmm"), None),
        ("parse-nvidia-smi", sample("parse-nvidia-smi", "csv"), None),
    ];
    let scratch = Scratch::new();
    for (probe, text, heading) in cases {
        let whole = parse(&scratch, probe, &text);
        assert!(!admits_doubt(&whole), "{probe}: {whole:?}");
        for (end, _) in text.trim_end().match_indices('\n') {
            let rest = &text[end + 1..];
            let cut = parse(&scratch, probe, rest);
            if heading.is_some_and(|heading| rest.starts_with(heading)) {
                assert!(!admits_doubt(&cut), "{probe}:\n{rest}");
            } else {
                assert!(admits_doubt(&cut) || each(&cut, "arch") == each(&whole, "arch"), "{probe}:\n{rest}");
            }
        }
    }
}

#[test]
fn a_cut_inside_a_name_gives_no_other_chip() {
    let scratch = Scratch::new();
    let banner = "==== ROCm System Management Interface ====\n";
    let phoenix = format!("{banner}GPU[0] : Device ID: 0x15bf\nGPU[0] : GFX Version: gfx1100");
    let ran = recognise(&scratch, &phoenix);
    assert_eq!(each(&ran, "arch"), ["gfx1103"]);
    assert_in_order(&ran.stderr, &["cut short"]);
    assert_eq!(recognise(&scratch, &format!("{banner}GPU[0] : GFX Version: gfx1100")).status, Some(3));

    // Nothing shows this cut but the device id.
    let arcturus = two_records("parse-amd-smi");
    assert_in_order(
        &recognise(&scratch, &arcturus[..arcturus.find("8\n  VRAM").unwrap()]).stderr,
        &["gfx900", "gfx908"],
    );

    let ran = recognise(&scratch, "index, compute_cap\n0, 7.5\n1, 8");
    assert_eq!(each(&ran, "arch"), ["sm_75"]);
    assert_in_order(&ran.stderr, &["cut short"]);
}

#[test]
fn a_query_saved_by_a_spreadsheet_reads() {
    let forms = [
        "\u{feff}index,name,compute_cap\r\n0, NVIDIA A30,8\r\n1, NVIDIA L4,8.9\r\n",
        "index;name;compute_cap\n0;NVIDIA A30;8,0\n1;NVIDIA L4;8,9\n;;\n",
        "index\tname\tcompute_cap\n0.0\tNVIDIA A30\t8.00\n1.0\tNVIDIA L4\t8.90\n",
        "\"index\",\"name\",\"compute_cap\",\n\"0\",\"NVIDIA A30\",\"8,0\",\n\"1\",\"NVIDIA L4\",\"8,9\",\n",
        "\"index, name, compute_cap\"\n\"0, NVIDIA A30, 8.0\"\n\"1, NVIDIA L4, 8.9\"\n",
    ];
    let scratch = Scratch::new();
    for text in forms {
        let ran = recognise(&scratch, text).succeeds();
        assert_eq!(each(&ran, "arch"), ["sm_80", "sm_89"], "{text}");
        assert_eq!(each(&ran, "name"), ["NVIDIA A30", "NVIDIA L4"], "{text}");
        assert!(!admits_doubt(&ran), "{text}");
    }
    let date = recognise(&scratch, "index;compute_cap\n0;8\n1;08.Jun\n");
    assert_in_order(&date.stderr, &["cannot read the row", "08.Jun"]);
}

#[test]
fn one_probes_reading_hides_neither_the_cut_nor_the_gpus_that_another_sees() {
    let scratch = Scratch::new();
    let (bus, cut_json) = (sample("parse-lspci", "mm"), sample("parse-amd-smi", "json-cut-short"));
    assert_in_order(&recognise(&scratch, &(bus.clone() + &cut_json)).stderr, &["parse-amd-smi", "cut short"]);
    assert_eq!(recognise(&scratch, &(sample("parse-rocminfo", "cpu-only") + &cut_json)).status, Some(3));
    let both = recognise(&scratch, &(bus.clone() + &sample("parse-nvidia-smi", "csv")));
    assert_in_order(&both.stderr, &["parse-lspci", "further amd GPUs"]);
    assert!(!admits_doubt(&recognise(&scratch, &(bus + "{\"another\": [\"program\",\n"))));
}

#[test]
fn an_override_shows_in_the_architecture_and_not_in_the_chip() {
    let overridden = sample("parse-rocminfo", "card-apu-and-npu").replace("gfx90a", "gfx908");
    let ran = recognise(&Scratch::new(), &overridden);
    assert_eq!((&each(&ran, "arch")[0], &each(&ran, "chip")[0]), (&"gfx908".into(), &"gfx90a".into()));
}

#[test]
fn two_tools_in_one_text_are_held_against_each_other() {
    let scratch = Scratch::new();
    let bus = "01:00.0 3D controller: NVIDIA Corporation AD104GL [L4] (rev a1)\n";
    let with = |other: &str| recognise(&scratch, &format!("{bus}{other}"));
    assert!(!admits_doubt(&with("index, compute_cap\n0, 8.9\n")));
    assert_in_order(&with("index, compute_cap\n0, 7.5\n").stderr, &["parse-lspci", "further nvidia GPUs"]);
    let mismatch = "Failed to initialize NVML: Driver/library version mismatch";
    assert_in_order(&with(&format!("{mismatch}\n")).stderr, &["warning", mismatch]);
}

#[test]
fn a_long_log_whose_lines_begin_alike_is_refused_within_the_fuel() {
    let scratch = Scratch::new();
    let wide = |cell: &str| format!("job 7: step 2 of 3, {}\n", [cell.repeat(170).as_str(); 10].join(", "));
    let lines = [wide("a"), wide("e"), "#12 0.345 [build] gcc -O2 -c one.c -o one.o\n".into(), "r0: x 1\n".into()];
    for (number, line) in lines.iter().enumerate() {
        scratch.write(&format!("cases/{number}/input.txt"), line.repeat(300_000 / line.len()));
    }
    for (probe, _) in built_in_probes().iter().filter(|(probe, _)| probe.starts_with("parse-")) {
        // A crash cannot be blessed.
        scratch.whichgpu(&["probe", "test", "--bless", probe, "cases"]).run().succeeds();
    }
}

#[test]
fn output_is_found_at_either_end_of_a_long_log_with_an_unknown_prefix() {
    let (scratch, output) = (Scratch::new(), sample("parse-hipinfo", "igpu-then-card"));
    let log = String::from_iter((0..5000).map(|step| format!("INFO step {step} loss 0.5\n")));
    for text in [output.clone() + &log, log + &output] {
        let prefixed = by_line(&text, |_, line| format!("(Worker pid=12) {line}"));
        assert_eq!(each(&recognise(&scratch, &prefixed), "arch"), each(&recognise(&scratch, &output), "arch"));
    }
}
