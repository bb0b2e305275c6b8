//! What testing and fuzzing need of a probe, and of a scanner.

use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use whichgpu_config::files::read_named;
use whichgpu_core::model::build::{Bundle, Entry};
use whichgpu_core::model::cause::Cause;
use whichgpu_core::model::evidence::Evidence;
use whichgpu_core::model::findings::Findings;
use whichgpu_core::{Toolkit, limits};
use whichgpu_sandbox::scanner::{Contents, HEAD_SIZE, Refusal, Scanner, ScannerInstance, Window};
use whichgpu_sandbox::{About, Crash, Plugin, Probe, ProbeInstance};

use crate::case;
use crate::fuzz_input::FuzzInput;

/// Reads saved output or a recording, which takes the policy. Each input has a name.
pub type Gather<'a> = &'a dyn Fn(&Path) -> Result<Vec<(String, Evidence)>>;

pub trait FuzzTarget: Sized + Sync {
    /// What makes a folder one of its cases.
    const CASE_FILES: &str;
    type Input: FuzzInput + Clone + Debug + Send + Sync;
    type Answer;
    type Instance;

    fn from_plugin(plugin: Plugin) -> Option<Self>;
    fn read_case(case: &Path) -> Result<Self::Input>;
    fn read_file(path: &Path, gather: Gather) -> Result<Vec<(String, Self::Input)>>;
    /// As a case that the fuzzer made.
    fn write_case(case: &Path, input: &Self::Input) -> Result<()>;

    /// As the host would: in an instance of its own.
    fn run(&self, input: &Self::Input) -> Result<Self::Answer, Crash>;
    fn start(&self) -> Result<Self::Instance, Crash>;
    fn run_in(instance: &mut Self::Instance, input: &Self::Input) -> Result<Self::Answer, Crash>;
    fn describe(instance: &mut Self::Instance) -> Result<About, Crash>;
    /// Whether it has used some of the further fuel that an instrumented copy gets.
    fn has_overdrawn(instance: &Self::Instance) -> bool;
    fn trace(instance: &mut Self::Instance, part: &Range<u32>) -> Result<Vec<u8>, Crash>;

    fn describe_crash(crash: &Crash) -> String;
    /// As opposed to a refusal.
    fn is_accepted(answer: &Self::Answer) -> bool;
    fn golden_json(answer: &Self::Answer) -> Result<Value>;
}

impl FuzzTarget for Probe {
    const CASE_FILES: &str = "input.txt or root/";
    type Input = Evidence;
    type Answer = Result<Findings, Cause>;
    type Instance = ProbeInstance;

    fn from_plugin(plugin: Plugin) -> Option<Self> {
        if let Plugin::Probe(probe) = plugin { Some(probe) } else { None }
    }

    fn read_case(case: &Path) -> Result<Evidence> {
        Ok(case::read_probe_case(case)?.evidence)
    }

    fn read_file(path: &Path, gather: Gather) -> Result<Vec<(String, Evidence)>> {
        gather(path)
    }

    fn write_case(case: &Path, evidence: &Evidence) -> Result<()> {
        case::write(case, evidence, Some("the fuzzer made this input"))
    }

    fn run(&self, evidence: &Evidence) -> Result<Self::Answer, Crash> {
        self.parse(evidence)
    }

    fn start(&self) -> Result<Self::Instance, Crash> {
        self.start()
    }

    fn describe(instance: &mut Self::Instance) -> Result<About, Crash> {
        instance.describe()
    }

    fn has_overdrawn(instance: &Self::Instance) -> bool {
        instance.has_overdrawn()
    }

    fn trace(instance: &mut Self::Instance, part: &Range<u32>) -> Result<Vec<u8>, Crash> {
        instance.trace(part)
    }

    fn run_in(instance: &mut ProbeInstance, evidence: &Evidence) -> Result<Self::Answer, Crash> {
        instance.parse(evidence)
    }

    fn is_accepted(answer: &Self::Answer) -> bool {
        answer.is_ok()
    }

    fn describe_crash(crash: &Crash) -> String {
        crash.to_string()
    }

    fn golden_json(answer: &Self::Answer) -> Result<Value> {
        Ok(without_empty_values(match answer {
            Ok(findings) => serde_json::to_value(findings)?,
            Err(cause) => json!({ "failure": cause }),
        }))
    }
}

impl FuzzTarget for Scanner {
    const CASE_FILES: &str = "input.bin";
    type Input = Vec<u8>;
    /// None if it does not recognise the file's head.
    type Answer = Option<Result<Contents, Refusal>>;
    type Instance = ScannerInstance;

    fn from_plugin(plugin: Plugin) -> Option<Self> {
        if let Plugin::Scanner(scanner) = plugin { Some(scanner) } else { None }
    }

    fn read_file(path: &Path, _: Gather) -> Result<Vec<(String, Vec<u8>)>> {
        Ok(vec![(path.display().to_string(), read_named(path, limits::RECORDING)?)])
    }

    fn read_case(case: &Path) -> Result<Vec<u8>> {
        case::read_scanner_case(case)
    }

    fn write_case(case: &Path, bytes: &Vec<u8>) -> Result<()> {
        case::write_scanner_case(case, bytes)
    }

    fn run(&self, bytes: &Vec<u8>) -> Result<Self::Answer, Crash> {
        let is_recognized = self.recognizes(&[head(bytes)])? == [true];
        is_recognized.then(|| self.scan(&Window::of_bytes(bytes.clone()))).transpose()
    }

    fn start(&self) -> Result<Self::Instance, Crash> {
        self.start()
    }

    fn describe(instance: &mut Self::Instance) -> Result<About, Crash> {
        instance.describe()
    }

    fn has_overdrawn(instance: &Self::Instance) -> bool {
        instance.has_overdrawn()
    }

    fn trace(instance: &mut Self::Instance, part: &Range<u32>) -> Result<Vec<u8>, Crash> {
        instance.trace(part)
    }

    fn run_in(instance: &mut ScannerInstance, bytes: &Vec<u8>) -> Result<Self::Answer, Crash> {
        let is_recognized = instance.recognizes(&[head(bytes)])? == [true];
        is_recognized.then(|| instance.scan(&Window::of_bytes(bytes.clone()))).transpose()
    }

    fn is_accepted(answer: &Self::Answer) -> bool {
        matches!(answer, Some(Ok(_)))
    }

    fn describe_crash(crash: &Crash) -> String {
        format!("the scanner {}", crash.describe())
    }

    fn golden_json(answer: &Self::Answer) -> Result<Value> {
        // Null is left out of a case, and false would not be.
        let flag = |is_set: bool| is_set.then_some(true);
        let entry = |entry: &Entry| json!({ "target": entry.target, "ptx_version": entry.version, "compressed": flag(entry.is_compressed) });
        let bundle = |bundle: &Bundle| json!({ "entries": Vec::from_iter(bundle.entries.iter().map(entry)), "stub": flag(bundle.is_stub) });
        Ok(without_empty_values(match answer {
            None => json!({ "failure": { "kind": "unrecognized" } }),
            Some(Err(refusal)) => json!({ "failure": refusal }),
            Some(Ok(Contents { bundles, members, toolkits, .. })) => json!({
                "bundles": Vec::from_iter(bundles.iter().map(bundle)),
                "members": members,
                "toolkits": Vec::from_iter(toolkits.iter().map(Toolkit::to_string)),
            }),
        }))
    }
}

fn head(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len().min(HEAD_SIZE)].into()
}

/// Leaves out what is unknown or empty, so that cases stay short and outlive new keys.
pub fn without_empty_values(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_empty_values).collect(),
        Value::Object(members) => {
            let is_blank = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
            members
                .into_iter()
                .filter(|(key, value)| key == "gpus" || !is_blank(value))
                .map(|(key, value)| (key, without_empty_values(value)))
                .collect()
        }
        scalar => scalar,
    }
}
