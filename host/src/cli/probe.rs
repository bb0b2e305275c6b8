//! The commands for those who write probes.

use std::cell::RefCell;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use whichgpu_core::model::step::ProbeRef;
use whichgpu_core::text;
use whichgpu_kit::fuzz::{self, FuzzOptions};
use whichgpu_kit::golden::{self, CaseStatus};
use whichgpu_kit::{LoadedPlugin, build, case, coverage, diff, junit, scaffold};
use whichgpu_sandbox::Sandbox;

use super::print::{self, Form};
use super::probe_args::{Diff, Fuzzing, PluginKind, ProbeCommand, SdkSource, Test};
use super::probe_list;
use super::status::Status;
use crate::detect::Detector;
use crate::options::Options;
use crate::output::kit as output;
use crate::policy::Policy;

const DEFAULT_FUZZ_TIME: Duration = Duration::from_secs(10);
/// Before a name, this passes over the plugins that replace it.
const BUILT_IN: &str = "built-in:";

struct Workshop<'a> {
    options: &'a Options,
    form: Form,
    sandbox: Sandbox,
    without_plugins: Sandbox,
}

pub fn probe(command: ProbeCommand, options: &Options, form: Form) -> Result<Status> {
    let (config, mut bare) = (Rc::new(options.config()), options.config());
    bare.folders.clear();
    let shop =
        Workshop { options, form, sandbox: Sandbox::new(config.clone()), without_plugins: Sandbox::new(bare.into()) };
    let passed = match command {
        ProbeCommand::List => return probe_list::list(&Detector::new(options)?, form),
        ProbeCommand::New { name, kind, like, sdk } => {
            let kind = kind.map(|kind| match kind {
                PluginKind::Probe => &scaffold::PROBE,
                PluginKind::Scanner => &scaffold::SCANNER,
            });
            scaffold::create(
                &name,
                kind,
                like.as_deref(),
                sdk == SdkSource::Vendored,
                &Policy::built_in()?.finish().steps,
            )?;
            print::message(&format!("wrote {0}; `whichgpu probe build {0}` builds it", name.display()));
            true
        }
        ProbeCommand::Build { source, output } => {
            let path = build::build(&source, output.as_deref(), &shop.sandbox)?;
            print::path(&path)?;
            true
        }
        ProbeCommand::Test(test) => shop.test(&test)?,
        ProbeCommand::Fuzz { fuzzing, no_laws, subject } => {
            let campaign = fuzz::fuzz(&shop.load(&subject.probe)?, &subject.cases, &plan(&fuzzing), !no_laws)?;
            print::warnings(&campaign.warnings);
            form.print(&campaign, &output::campaign(&campaign))?;
            if let Some(law) = campaign.finding.as_ref().and_then(|finding| finding.law) {
                print::message(&format!(
                    "hint: if this change is not harmless, delete the saved case and add `exempt = {{ {law} = \"WHY\" }}` to its source's case.toml"
                ));
            }
            campaign.finding.is_none()
        }
        ProbeCommand::Diff(diff) => shop.diff(&diff)?,
        ProbeCommand::Case { recording, step, folder } => shop.case(&recording, &step, &folder)?,
    };
    print::warnings(config.take_warnings());
    Ok(if passed { Status::Success } else { Status::Negative })
}

fn plan(fuzzing: &Fuzzing) -> FuzzOptions<'static> {
    let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
    FuzzOptions {
        seed: fuzzing.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        runs: fuzzing.runs,
        time: fuzzing.seconds.or(fuzzing.runs.is_none().then_some(DEFAULT_FUZZ_TIME)),
        jobs: fuzzing.jobs.unwrap_or(NonZero::<usize>::MIN).min(cores),
        corpus: fuzzing.corpus.clone(),
        log: &print::message,
    }
}

impl Workshop<'_> {
    fn load(&self, probe: &str) -> Result<LoadedPlugin<'_>> {
        match probe.strip_prefix(BUILT_IN) {
            Some(name) => LoadedPlugin::load(&self.without_plugins, ProbeRef::Name(name.into())),
            None => LoadedPlugin::load(&self.sandbox, ProbeRef::parse(probe, Path::new(""))),
        }
    }

    fn test(&self, Test { bless, coverage, junit, subject }: &Test) -> Result<bool> {
        let specimen = self.load(&subject.probe)?;
        let cases = golden::test(&specimen.plugin, &subject.cases, *bless)?;
        let failed = cases.iter().filter(|case| case.result == CaseStatus::Failed).count();
        let passed = cases.len() - failed;
        let coverage = coverage.then(|| coverage::measure(&specimen, &subject.cases)).transpose()?;

        let mut printed = output::cases(&cases);
        if cases.is_empty() {
            let (folder, files) = (subject.cases.display(), golden::case_files(&specimen.plugin));
            printed +=
                &(text::clean(&format!("there are no cases in {folder}: a case is a folder with {files}")) + "\n");
        }
        printed += &format!("{passed} passed, {failed} failed\n");
        printed.extend(coverage.as_ref().map(output::coverage));
        if coverage.is_some() && failed > 0 {
            printed += "note: a case that crashes the probe counts as reaching nothing\n";
        }
        let results =
            json!({ "probe": subject.probe, "passed": passed, "failed": failed, "cases": cases, "coverage": coverage });
        self.form.print(&results, &printed)?;
        if let Some(path) = junit {
            fs::write(path, junit::render(&subject.probe, &cases)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(passed > 0 && failed == 0)
    }

    fn diff(&self, arguments: &Diff) -> Result<bool> {
        let (old, new) = (self.load(&arguments.old)?, self.load(&arguments.new)?);
        let detector = Detector::new(self.options)?;
        // A step may name the file, or the name that the probe gives itself.
        let own_names =
            [&old, &new].map(|specimen| specimen.plugin.describe().ok().map(|about| ProbeRef::Name(about.name)));
        let probes = Vec::from_iter(
            [old.reference.clone(), new.reference.clone()].into_iter().chain(own_names.into_iter().flatten()),
        );
        let unused = RefCell::new(Vec::new());
        let gather = |path: &Path| {
            let inputs = detector.evidence_in(path, &probes)?;
            unused.borrow_mut().extend(inputs.is_empty().then(|| path.display().to_string()));
            Ok(inputs)
        };
        let save_in = arguments.save.as_deref().unwrap_or(Path::new(""));
        let fuzzing = arguments.fuzz.then(|| (plan(&arguments.fuzzing), save_in));
        let comparison =
            diff::compare(&old, &new, &diff::Request { paths: &arguments.inputs, gather: &gather, fuzzing });
        if let [first, others @ ..] = &unused.take()[..] {
            let more = if others.is_empty() { String::new() } else { format!(", like {} more,", others.len()) };
            print::warnings([format!("{first}{more} has nothing for a step of these probes; --only STEP names one")]);
        }
        let comparison = comparison?;
        print::warnings(comparison.fuzz.iter().flat_map(|campaign| &campaign.warnings));
        self.form.print(&comparison, &output::comparison(&comparison))?;
        Ok(comparison.differences.is_empty())
    }

    /// The case expects what the step's probe says today, unless that crashes.
    fn case(&self, recording: &Path, step: &str, folder: &Path) -> Result<bool> {
        ensure!(!folder.exists(), "{} already exists", folder.display());
        let detector = Detector::new(self.options)?;
        let step = detector.policy.step(step)?;
        let evidence = detector.evidence_of(step, &self.options.replay(recording)?);
        let evidence =
            evidence.with_context(|| format!("{} has nothing for step `{}`", recording.display(), step.name))?;
        let plugin = detector.sandbox.load_either(&step.probe)?;
        case::write(folder, &evidence, None).with_context(|| format!("cannot write {}", folder.display()))?;
        let fault = golden::test(&plugin, folder, true)?.pop().and_then(|tested| tested.message);
        let name = folder.to_string_lossy();
        self.form.print(&json!({ "case": name, "probe": step.probe, "fault": fault }), &(text::clean(&name) + "\n"))?;
        print::message(&match fault {
            Some(fault) => format!("the case has no expectation yet, because {fault}"),
            None => format!("expected.json holds what {} says today; correct it where that is wrong", step.probe),
        });
        Ok(true)
    }
}
