//! Coverage-guided fuzzing of the built-in parsers, compiled natively. Each gets the same text
//! wherever it would look for input.

#![no_main]

use whichgpu_core::saved_output::SavedOutput;
use whichgpu_probe::{Evidence, Failure, File, Findings, Pair, read};

type Parser = fn(&Evidence) -> Result<Findings, Failure>;

const OF_OUTPUT: &[Parser] = &[
    kfd_topology::parse,
    nvidia_procfs::parse,
    parse_amd_smi::parse,
    parse_amd_smi_table::parse,
    parse_clinfo::parse,
    parse_collect_env::parse,
    parse_device_query::parse,
    parse_dxdiag::parse,
    parse_hipinfo::parse,
    parse_jetson_release::parse,
    parse_lspci::parse,
    parse_nvidia_smi::parse,
    parse_nvidia_smi_query::parse,
    parse_nvidia_smi_table::parse,
    parse_pnputil::parse,
    parse_rocm_smi::parse,
    parse_rocm_smi_table::parse,
    parse_rocminfo::parse,
    parse_system_profiler::parse,
    parse_windows_cim::parse,
    versions::parse,
];
/// Each with a file that it reads.
const OF_ONE_FILE: &[(Parser, &str)] = &[
    (macos_sysctl::parse, "/system/sysctl/machdep.cpu.brand_string"),
    (nvidia_procfs::parse, "/proc/driver/nvidia/gpus/0000:03:00.0/information"),
    (platform_sysfs::parse, "/proc/device-tree/compatible"),
    (platform_sysfs::parse, "/sys/bus/platform/devices/17000000.gpu/uevent"),
    (versions::parse, "/proc/driver/nvidia/version"),
    (versions::parse, "/usr/local/cuda/version.json"),
    (versions::parse, "$VIRTUAL_ENV/Lib/site-packages/torch/version.py"),
    (windows_devices::parse, "/system/setupapi/devices"),
];
const PCI_FILES: [&str; 9] = [
    "class",
    "vendor",
    "device",
    "revision",
    "ip_discovery/die/0/GC/0/major",
    "ip_discovery/die/0/GC/0/minor",
    "ip_discovery/die/0/GC/0/revision",
    "hwmon/hwmon0/temp1_input",
    "hwmon/hwmon0/temp1_label",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The host removes prefixes before any parser runs.
    SavedOutput::new(text.into());

    let output = Evidence::from_stdout(text);
    OF_OUTPUT.iter().for_each(|parse| check(read(&output, parse)));

    for (parse, path) in OF_ONE_FILE {
        let files = vec![File { path: (*path).into(), text: Ok(text.into()) }];
        check(parse(&Evidence { files, ..Evidence::from_stdout("") }));
    }

    let file = |(name, line): (&&str, &str)| File {
        path: format!("/sys/bus/pci/devices/0000:03:00.0/{name}"),
        text: Ok(line.into()),
    };
    let files = PCI_FILES.iter().zip(text.lines()).map(file).collect();
    let other = Evidence { files, env: vec![Pair::new("ARCH", text)], ..Evidence::from_stdout("") };
    [pci_sysfs::parse as Parser, hwmon::parse, fallback::parse].iter().for_each(|parse| check(parse(&other)));
});

/// What the host would refuse as an invalid answer.
fn check(answer: Result<Findings, Failure>) {
    for gpu in answer.map(|findings| findings.gpus).unwrap_or_default() {
        let features = gpu.features.iter().map(|feature| &feature.name);
        for name in features.chain(&gpu.arch).chain([&gpu.vendor]) {
            let allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '.' | '-');
            assert!(
                name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(allowed),
                "{name:?}"
            );
        }
        assert_eq!(gpu.pci.as_deref().and_then(whichgpu_probe::pci::parse_address), gpu.pci);
    }
}
