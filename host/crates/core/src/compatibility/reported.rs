//! The build that a pasted report names, as one that can be judged.

use std::borrow::Cow;

use super::build::NamedBuild;
use super::checker::Checker;
use super::requirement::Requirement;
use super::results::Check;
use crate::error::{Error, ErrorKind};
use crate::model::package::title;
use crate::model::{
    Build, Code, Counts, Doubts, Fault, How, Origin, Package, Problem, ProblemCode, ReportedBuild, Target,
};

const TARGETS_UNKNOWN: &str = "The report does not list the build's targets, and the catalog does not have this build. \
                               Ask for a list such as `torch.cuda.get_arch_list()`, and give it with --targets.";
const FINDS_NO_GPU: &str = "Nothing in the report rules the build out, yet the text says that it could not use a GPU, \
                            as without a working driver. Ask for the output of `whichgpu check` from that machine.";
const ONLY_PTX: &str = "Only the build's PTX fits this GPU, and the package itself calls that incompatible.";
const ANOTHER_GPU: &str = "The build suits the GPUs that were read, yet the text has its warning of a GPU that it does \
                           not suit. Pass the part that is about that GPU.";
pub(super) const SEVERAL_BUILDS: &str =
    "The text is about several builds, which differ. Pass the part that is about one.";

impl Checker<'_> {
    /// None unless the machine is pasted text.
    pub fn reported_build(&self) -> Result<Option<NamedBuild>, Error> {
        let refusal = |why: &str| {
            let hint = "name a wheel or an environment, or give the build's list with `--targets`";
            Err(Error::of_kind(ErrorKind::Usage, format!("{why}\nhint: {hint}")))
        };
        match &self.machines[..] {
            machines if machines.iter().all(|machine| !machine.platform.is_pasted_text) => Ok(None),
            [machine] => match &machine.reported {
                Some(reported) => Ok(Some(self.build_of(reported))),
                None => refusal("the text names no build"),
            },
            _ => refusal("each pasted text may name another build"),
        }
    }

    /// A list that is given beside a report is that of the report's build.
    pub(super) fn with_reported_toolkit<'b>(&self, builds: &'b [NamedBuild]) -> Cow<'b, [NamedBuild]> {
        let ([machine], [named]) = (&self.machines[..], builds) else { return builds.into() };
        let reported = machine.reported.as_ref().filter(|reported| !reported.is_one_of_several);
        let toolkit = reported.and_then(|reported| reported.toolkit.clone());
        let is_a_list = named.build.packages.iter().all(|own| ![Origin::File, Origin::Prebuilt].contains(&own.origin));
        if toolkit.is_none() || named.build.toolkit.is_some() || !is_a_list {
            return builds.into();
        }
        let mut named = named.clone();
        named.build.toolkit = toolkit;
        vec![named].into()
    }

    fn build_of(&self, reported: &ReportedBuild) -> NamedBuild {
        let check = |named: &NamedBuild| -> Check { self.judge(std::slice::from_ref(named), Doubts::default()) };
        let finds_no_gpu = (reported.finds_gpu == Some(false)).then_some(FINDS_NO_GPU);
        if reported.is_one_of_several {
            return self.with_targets(reported, Vec::new(), Some(SEVERAL_BUILDS));
        }
        let by_catalog = self.targets_in_the_catalog(reported);
        let by_text = Some(reported.targets.clone()).filter(|targets| !targets.is_empty());
        let by_ends = Some(reported.some_targets.clone()).filter(|targets| !targets.is_empty());
        let Some(targets) = by_text.clone().or(by_catalog.clone()).or(by_ends) else {
            // Its toolkit alone may rule out the GPU or the driver.
            let whole_vendor = reported.toolkit.iter().map(|own| Target(Code::Named(own.vendor.clone(), None)));
            return self.with_targets(reported, whole_vendor.collect(), Some(TARGETS_UNKNOWN));
        };
        let named = self.with_targets(reported, targets.clone(), finds_no_gpu);
        let verdicts = check(&named);
        // A warning that the report's own release would not give is from an earlier attempt, or a later one.
        if let Some(known) = by_catalog
            && verdicts.runs != Some(true)
            && check(&self.with_targets(reported, known.clone(), finds_no_gpu)).runs == Some(true)
        {
            return self.with_targets(reported, known, Some(SEVERAL_BUILDS));
        }
        if by_text.is_some() && verdicts.gpus.iter().any(|gpu| gpu.verdict.how == Some(How::Jit)) {
            return self.with_targets(reported, targets, Some(ONLY_PTX));
        }
        if by_text.is_some() && verdicts.runs == Some(true) {
            return self.with_targets(reported, targets, Some(ANOTHER_GPU));
        }
        named
    }

    /// Only the label after the `+` shows that a build is its makers' own. Distributions choose other targets.
    fn targets_in_the_catalog(&self, reported: &ReportedBuild) -> Option<Vec<Target>> {
        let requirement = Requirement::of(&reported.package, reported.version.as_ref()?)?;
        requirement.label.as_ref()?;
        let builds = requirement.builds(&self.catalog.builds(&requirement.package), &self.platform_for_builds()?);
        Some(builds.first()?.build(self.catalog)?.targets())
    }

    fn with_targets(&self, reported: &ReportedBuild, targets: Vec<Target>, caveat: Option<&str>) -> NamedBuild {
        let mut package = Package {
            name: Some(reported.package.clone()),
            version: reported.version.clone(),
            toolkit: reported.toolkit.clone(),
            origin: Origin::Prebuilt,
            is_installed: true,
            is_for_gpu: !reported.cpu_only,
            ..Package::default()
        };
        if reported.cpu_only {
            let vendors = self.machines.iter().flat_map(|machine| &machine.gpus).filter_map(|gpu| gpu.vendor.clone());
            package.faults.extend(
                vendors.map(|vendor| Fault { problem: for_the_cpu(reported), counts: Counts::WithGpuOf(vendor) }),
            );
        } else {
            package.libraries = Build::of_targets(targets, Origin::Prebuilt).packages.remove(0).libraries;
            package.caveat = caveat.map(String::from);
        }
        let build = Build { toolkit: reported.toolkit.clone(), ..Build::of_packages(vec![package]) };
        NamedBuild { reported: Some(reported.clone()), ..NamedBuild::new("", build) }
    }
}

fn for_the_cpu(reported: &ReportedBuild) -> Problem {
    let title = title(&reported.package, reported.version.as_deref(), None);
    let message = format!("{title} is a build for the CPU, and will not use the GPU.");
    Problem::warning(ProblemCode::CpuOnly, message, "Install a build for the GPU.")
        .blaming(Some(&reported.package), None)
}
