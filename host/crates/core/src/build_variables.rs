//! What a build system or a cluster is told: names with values.

use crate::catalog::Catalog;
use crate::model::report::{Gpu, Kind, Report, State};
use crate::vendors::{COMMON_BUILD_VARIABLES, Vendors, rules_of};

pub type Assignments = Vec<(String, String)>;

/// What Node Feature Discovery puts before a bare name, unless the cluster has turned that off.
const LABEL_PREFIX: &str = "feature.node.kubernetes.io/";

/// The GPUs to build for. Code for an integrated GPU beside a card costs time and often fails to compile.
pub fn targets(report: &Report, with_integrated: bool) -> Vec<&Gpu> {
    let mut gpus = report.answering_gpus();
    let primary_is_integrated = report.primary_gpu().is_some_and(|gpu| gpu.kind == Some(Kind::Integrated));
    if !with_integrated && !primary_is_integrated {
        gpus.retain(|gpu| gpu.kind != Some(Kind::Integrated));
    }
    gpus
}

/// Whether `with_needed_gpus` must know the installed software.
pub fn may_need_other_gpus(report: &Report, targets: &[&Gpu]) -> bool {
    report.answering_gpus().into_iter().any(|gpu| {
        let is_a_target = targets.iter().any(|target| std::ptr::eq(*target, gpu));
        let is_beside_one = targets.iter().any(|target| target.vendor == gpu.vendor);
        !is_a_target && is_beside_one && rules_of(&gpu.vendor).heeds_other_gpus()
    })
}

/// `targets`, and the GPUs without whose code the runtime may refuse a build for those.
pub fn with_needed_gpus<'a>(report: &'a Report, targets: &[&Gpu], catalog: &Catalog) -> Vec<&'a Gpu> {
    let mut gpus = report.answering_gpus();
    gpus.retain(|gpu| {
        let is_needed_by = |target: &&Gpu| {
            let is_earlier = target.may_come_after(gpu);
            target.vendor == gpu.vendor
                && rules_of(&gpu.vendor).needs_code_for(gpu, is_earlier, &report.software, catalog)
        };
        targets.iter().any(|target| std::ptr::eq(*target, *gpu)) || targets.iter().any(is_needed_by)
    });
    gpus
}

/// The variables, and a warning for each architecture that one of them cannot spell. The lists are for `listed`.
pub fn variables(primary: &Gpu, targets: &[&Gpu], listed: &[&Gpu], vendors: &Vendors) -> (Assignments, Vec<String>) {
    with_lists(common(primary, targets), listed, vendors)
}

/// Like `variables`, for several machines: each list is their union, and what is of one machine is given only where
/// all agree.
pub fn of_fleet(reports: &[&Report], with_integrated: bool, catalog: &Catalog) -> (Assignments, Vec<String>) {
    let (mut agreed, mut all_gpus) = (None::<Assignments>, Vec::new());
    for report in reports {
        let Some(primary) = report.primary_gpu() else { continue };
        let gpus = targets(report, with_integrated);
        let own = common(primary, &gpus);
        agreed.get_or_insert_with(|| own.clone()).retain(|assignment| own.contains(assignment));
        all_gpus.extend(with_needed_gpus(report, &gpus, catalog));
    }
    // So that renaming a machine changes no build's flags.
    all_gpus.sort_by(|one, other| natord::compare(name_of(one), name_of(other)));
    with_lists(agreed.unwrap_or_default(), &all_gpus, catalog.vendors())
}

fn name_of(gpu: &Gpu) -> &str {
    gpu.arch.as_ref().map_or("", |arch| arch.as_str())
}

fn common(primary: &Gpu, gpus: &[&Gpu]) -> Assignments {
    let values = [primary.vendor.to_string(), name_of(primary).into(), usable(gpus).to_string()];
    COMMON_BUILD_VARIABLES.map(String::from).into_iter().zip(values).collect()
}

fn with_lists(mut variables: Assignments, gpus: &[&Gpu], vendors: &Vendors) -> (Assignments, Vec<String>) {
    let mut warnings = Vec::new();
    for (variable, vendor, prefix) in vendors.build_variables() {
        for arch in architectures(gpus, |gpu| gpu.vendor == *vendor) {
            let name = variable.name.as_str();
            match variable.spell(arch, prefix) {
                Some(entry) => add_to_list(&mut variables, name, entry, variable.separator()),
                None => warnings
                    .push(format!("{name} leaves out {arch}, which is not {vendor}'s `arch_prefix` and a number")),
            }
        }
    }
    (variables, warnings)
}

/// Two vendors whose toolkits read one variable share its list.
fn add_to_list(variables: &mut Assignments, name: &str, entry: String, separator: &str) {
    match variables.iter_mut().find(|(own, _)| own == name) {
        Some((_, list)) if list.split(separator).any(|listed| listed == entry) => {}
        Some((_, list)) => list.extend([separator, &entry]),
        None => variables.push((name.into(), entry)),
    }
}

/// Each bare, then each with its prefix. A node without a GPU gets labels too, so that it loses those it had.
pub fn labels(primary: Option<&Gpu>, gpus: &[&Gpu]) -> Assignments {
    if primary.is_some_and(Gpu::is_absent) {
        return labels(None, &[]);
    }
    // After the prefix, Kubernetes takes 63 characters that end in a letter or digit.
    let fit = |text: &str| text[..text.len().min(63)].trim_end_matches(['-', '_', '.']).to_owned();
    let mut labels =
        vec![("present".to_owned(), primary.is_some().to_string()), ("count".into(), usable(gpus).to_string())];
    if let Some(gpu) = primary {
        labels.push(("vendor".into(), gpu.vendor.to_string()));
        labels.extend(gpu.arch.as_ref().map(|arch| ("arch".into(), arch.to_string())));
    }
    labels.extend(architectures(gpus, |_| true).into_iter().map(|arch| (format!("arch.{arch}"), "true".into())));
    let named = |prefix| {
        labels.iter().map(move |(name, value)| (format!("{prefix}{}", fit(&format!("whichgpu.{name}"))), fit(value)))
    };
    named("").chain(named(LABEL_PREFIX)).collect()
}

fn usable(gpus: &[&Gpu]) -> usize {
    gpus.iter().filter(|gpu| gpu.state == State::Usable).count()
}

/// In order, without repeats.
fn architectures<'a>(gpus: &[&'a Gpu], wanted: impl Fn(&Gpu) -> bool) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    gpus.iter()
        .filter(|gpu| wanted(gpu))
        .filter_map(|gpu| Some(gpu.arch.as_ref()?.as_str()))
        .filter(|arch| seen.insert(*arch))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::resolve::fixtures::merged_gpus;

    /// The vendors' own variables, then the warnings.
    fn lines(drop_in: &str, gpus: &[&str]) -> Vec<String> {
        let gpus: Vec<Gpu> = merged_gpus(gpus).into_iter().map(|gpu| gpu.into_report(None, None)).collect();
        let catalog = Catalog::with_drop_in(drop_in).unwrap();
        let gpus: Vec<&Gpu> = gpus.iter().collect();
        let (all, warnings) = variables(gpus[0], &gpus, &gpus, catalog.vendors());
        all[COMMON_BUILD_VARIABLES.len()..]
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .chain(warnings)
            .collect()
    }

    #[test]
    fn each_variable_has_its_own_spelling_and_no_repeats() {
        let gpus = ["nvidia sm_121", "intel dg2", "nvidia sm_90a", "nvidia sm_121"];
        assert_eq!(
            lines("", &gpus),
            ["CMAKE_CUDA_ARCHITECTURES=121;90a", "TORCH_CUDA_ARCH_LIST=12.1;9.0a", "CUDAARCHS=121;90a"]
        );
    }

    #[test]
    fn a_name_that_cannot_be_spelt_is_left_out_with_a_warning() {
        for odd in ["nvidia odd", "nvidia sm_x1"] {
            let lines = lines("", &["nvidia sm_90", odd]);
            assert_eq!(lines[0], "CMAKE_CUDA_ARCHITECTURES=90");
            assert!(lines[3].starts_with("CMAKE_CUDA_ARCHITECTURES leaves out"), "{lines:?}");
        }
    }

    #[test]
    fn a_long_label_is_cut_alike_with_and_without_its_prefix() {
        let gpu = merged_gpus(&[&format!("acme {}-1", "a".repeat(48))]).remove(0).into_report(None, None);
        let names: Vec<String> = labels(Some(&gpu), &[&gpu]).into_iter().map(|(name, _)| name).collect();
        let name = format!("whichgpu.arch.{}", "a".repeat(48));
        assert_eq!([&names[4], &names[9]], [&name, &format!("feature.node.kubernetes.io/{name}")]);
    }

    #[test]
    fn an_added_vendor_has_its_own_variables_and_can_share_anothers() {
        let row = "[[vendor]]\nname = 'acme'\nbuild_variables = [{ name = 'GPU_TARGETS' }, { name = 'ACME', separator = ',' }]";
        let lines = lines(row, &["acme gfx928", "acme gfx906", "amd gfx906"]);
        assert_eq!([&lines[0], &lines[3]], ["GPU_TARGETS=gfx906;gfx928", "ACME=gfx928,gfx906"]);
    }
}
