//! `parse`, on files as people really save and paste them.

use crate::support::*;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn by_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into()
}

/// What editors and Windows do to any file.
fn as_saved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("byte-order mark", format!("\u{feff}{text}").into()),
        ("PowerShell", utf16(&text.replace('\n', "\r\n"))),
        ("no indentation", by_line(text, |line| line.trim().into())),
        ("more indentation and trailing spaces", by_line(text, |line| format!("    {line}  "))),
        ("no last line end", text.trim_end().into()),
    ]
}

fn as_pasted(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut forms = as_saved(text);
    forms.extend([
        ("colour", by_line(text, |line| format!("\x1b[1;37m{line}\x1b[0m"))),
        ("prompts", format!("[me@box ~]$ tool --query=name,compute_cap\n{text}[me@box ~]$ \n").into()),
        (
            "warnings",
            format!("WARNING: libfoo.so: no version information, continuing\n{text}Warning: 1 item, skipped\n").into(),
        ),
        ("code fence", format!("Here it is:\n```console\n{text}```\n").into()),
    ]);
    forms
}

/// The parsers' golden inputs that show a GPU, each with its probe's name.
pub fn golden_inputs() -> Vec<(String, String)> {
    let mut found = Vec::new();
    for input in files_matching("probes/parse-*/cases/*/input.txt") {
        if std::fs::read_to_string(input.with_file_name("expected.json")).unwrap().contains("\"vendor\"") {
            let probe = input.ancestors().nth(3).unwrap().file_name().unwrap().display().to_string();
            found.push((probe, std::fs::read_to_string(input).unwrap()));
        }
    }
    assert!(found.len() > 20);
    found
}

fn is_cut(report: &serde_json::Value) -> bool {
    report.to_string().contains("cut short")
}

#[test]
fn pasted_output_gives_the_clean_answer() {
    let scratch = Scratch::new();
    let mut changed = Vec::new();
    for (probe, text) in golden_inputs() {
        let parse = |bytes: &[u8]| {
            scratch.whichgpu(&["parse", "--json", "--probe", &probe, &scratch.write("input", bytes)]).run().json()
        };
        let clean = parse(text.as_bytes());
        for (form, bytes) in as_pasted(&text) {
            let pasted = parse(&bytes);
            // The last line of cut output counts only if it has ended, which some forms change.
            let ends_as_before = bytes.ends_with(b"\n") == text.ends_with('\n');
            // So does a version at the very end, for which a note then stands.
            let lacks_a_version = pasted["notes"].to_string().contains("the text ends in");
            let holds = if !ends_as_before && is_cut(&clean) {
                is_cut(&pasted)
            } else if !ends_as_before && lacks_a_version {
                ["gpus", "primary", "warnings"].iter().all(|key| pasted[key] == clean[key])
            } else {
                pasted == clean
            };
            if !holds {
                changed.push(format!("{probe}, {form}: {pasted} from\n{text}"));
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn the_right_probe_recognises_each_input() {
    let scratch = Scratch::new();
    for (probe, text) in golden_inputs() {
        let input = scratch.write("input", &text);
        let named = scratch.whichgpu(&["parse", "--json", "--probe", &probe, &input]).run();
        let recognised = scratch.whichgpu(&["parse", "--json", "-"]).stdin(std::fs::File::open(input).unwrap()).run();
        assert_eq!(recognised.json(), named.json(), "{probe}");
    }
    assert_in_order(
        &scratch.whichgpu(&["parse", &scratch.unpack("eight-mi300x")]).run().succeeds().stdout,
        &["gfx942", "kfd"],
    );
}

#[test]
fn output_that_was_cut_short_says_so() {
    let cuts = [
        ("parse-rocminfo", "card-apu-and-npu", "Agent 3"),
        ("parse-rocminfo", "card-apu-and-npu", "Agent 2"),
        ("parse-hipinfo", "igpu-then-card", "gfx1100"),
        ("parse-hipinfo", "igpu-then-card", "device#                           1"),
        ("parse-amd-smi", "json-array-after-cpu-records", "gfx11003"),
        ("parse-amd-smi", "csv", ",gfxfff"),
        ("parse-rocm-smi", "text", "GPU[1]"),
        ("parse-rocm-smi", "json-numeric-order", "\"card2\""),
        ("parse-rocm-smi", "csv", ",gfx11002"),
        ("parse-nvidia-smi", "csv", "2.1,"),
        ("parse-clinfo", "text-three-vendors", "Device IP"),
        ("parse-clinfo", "amd-program", "  Name:\t"),
        ("parse-lspci", "nn-with-drivers", "1002:74a1"),
        ("parse-windows-cim", "wmic-list", "PNPDeviceID=ROOT"),
        ("parse-system-profiler", "text-intel-mac", "Vendor: AMD"),
    ];
    let scratch = Scratch::new();
    for (probe, case, cut_at) in cuts {
        let input = scratch.write("input", sample(probe, case).split_once(cut_at).unwrap().0);
        let ran = scratch.whichgpu(&["parse", "--probe", probe, &input]).run();
        assert!(ran.stderr.contains("cut short"), "{probe}/{case}: {ran:?}");
    }
}

#[test]
fn a_policy_and_a_recording_survive_any_editor() {
    let scratch = Scratch::new();
    let policy = std::fs::read_to_string(repository("host/data/policy.toml")).unwrap();
    let recording = std::fs::read_to_string(machine("b200")).unwrap();
    for ((_, policy), (_, recording)) in as_saved(&policy).into_iter().zip(as_saved(&recording)) {
        scratch
            .whichgpu(&[
                "arch",
                "--policy",
                &scratch.write("p.toml", policy),
                "--from",
                &scratch.write("r.json", recording),
            ])
            .run()
            .prints("sm_100\n");
    }
}

#[test]
fn amd_smi_text_is_known_to_be_cut_where_the_last_gpu_lacks_the_labels_of_the_first() {
    let scratch = Scratch::new();
    let gpu = |index| format!("GPU: {index}\n  ASIC:\n    TARGET_GRAPHICS_VERSION: gfx942\n  VRAM:\n    SIZE: 1 MB\n");
    let parse = |text: &str| scratch.whichgpu(&["parse", &scratch.write("input", text)]).run().succeeds().stderr;
    let whole = gpu(0) + &gpu(1);
    assert_eq!(parse(&whole), "");
    assert_in_order(&parse(whole.rsplit_once("VRAM").unwrap().0), &["cut short"]);
}

#[test]
fn a_card_that_windows_describes_in_another_language_is_known_by_its_id() {
    let [card, sound] =
        ["VEN_10DE&DEV_27B8", "VEN_10DE&DEV_22BA"].map(|ids| format!("PCI\\{ids}&SUBSYS_1&REV_A1\\4&1"));
    let listed = |id: &str| {
        format!("\nInstanz-ID: {id}\nBeschreibung: Gerät\nKlasse: -\nGUID: -\nHersteller: -\nStatus: Problem\n")
    };
    let pnputil = format!("Microsoft-PnP-Dienstprogramm\n{}{}", listed(&card), listed(&sound));
    let dxdiag = sample("parse-dxdiag", "virtual-adapter-alone")
        + &format!("System Devices\n---\nName: Gerät\nDevice ID: {card}\n\nName: Gerät\nDevice ID: {sound}\n");
    let scratch = Scratch::new();
    for text in [pnputil, dxdiag] {
        let parse = |text: &str| scratch.whichgpu(&["parse", "--json", &scratch.write("input", text)]).run();
        let report = parse(&text).json();
        assert_eq!((report["gpus"][0]["arch"].as_str(), report["gpus"].get(1)), (Some("sm_89"), None), "{text}");
        assert_eq!(parse(&text.replace("27B8", "22BB")).status, Some(3), "{text}");
    }
}

#[test]
fn a_list_past_the_limit_names_the_limit_without_a_probe_being_chosen() {
    let scratch = Scratch::new();
    let rows = String::from_iter((0..4200).map(|number| format!("GPU-{number:08x}-0000, Tesla T4\n")));
    scratch.write("input", format!("uuid, name\n{rows}"));
    scratch.whichgpu(&["parse", "input"]).run().fails(3, &["parse-nvidia-smi", "limit of 4096"]);
}
