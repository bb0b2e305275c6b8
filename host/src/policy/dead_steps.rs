//! Steps that are well formed, and that no machine would ever run or learn from.

use whichgpu_core::model::step::{Os, Role, Step, When};

/// The folders that only these systems have. Those below `/system` are the host's record of system calls.
const OWN_FOLDERS: [(&str, Os); 4] =
    [("/sys/", Os::Linux), ("/proc/", Os::Linux), ("/system/setupapi/", Os::Windows), ("/system/sysctl/", Os::Macos)];
const SYSTEMS: [Os; 3] = [Os::Linux, Os::Windows, Os::Macos];

/// A sentence for each.
pub fn find(steps: &[Step]) -> Vec<String> {
    let judge = |(position, step): (usize, &Step)| {
        let reason = impossible_variable(step)
            .or_else(|| files_of_another_system(step))
            .or_else(|| skips_everything(step))
            .or_else(|| repeats(step, &steps[..position]))?;
        Some(format!("{}: step `{}` can never {reason}", step.origins.last()?, step.name))
    };
    steps.iter().enumerate().filter_map(judge).collect()
}

fn impossible_variable(step: &Step) -> Option<String> {
    // `$NAME` and `NAME=value` are the likely slips.
    let is_impossible = |name: &&String| name.is_empty() || name.contains(['=', '$', ' ']);
    if let Some(name) = step.if_env.keys().find(is_impossible) {
        return Some(format!("run: its `if_env` waits for {name:?}, which is not the name of a variable"));
    }
    let reads_only_variables = !step.runs_a_tool() && step.patterns().next().is_none();
    (reads_only_variables && step.env.iter().all(|name| is_impossible(&name)))
        .then(|| "run: its only input is `env`, which holds no variable's name".into())
}

fn files_of_another_system(step: &Step) -> Option<String> {
    let is_out_of_reach =
        |pattern: &String| OWN_FOLDERS.iter().any(|(folder, os)| pattern.starts_with(folder) && !step.runs_on(*os));
    let first = step.patterns().next().filter(|_| !step.runs_a_tool())?;
    step.patterns().all(is_out_of_reach).then(|| format!("run: no system in its `os` has {first}"))
}

fn skips_everything(step: &Step) -> Option<String> {
    let (file, _) = step.skip_folders.iter().find(|(_, texts)| texts.iter().any(|text| text == "*"))?;
    (step.files.contains(file) && step.files.len() == 1)
        .then(|| format!("read a file: it skips every folder with {file}"))
}

/// Where the earlier step answers, this one is not needed, and where that one fails, so does this.
fn repeats(step: &Step, earlier: &[Step]) -> Option<String> {
    let covers = |other: &&Step| {
        let runs_whenever = SYSTEMS.iter().all(|&os| other.runs_on(os) || !step.runs_on(os))
            && other.if_env.iter().all(|(name, pattern)| step.if_env.get(name) == Some(pattern))
            && (other.when == step.when || (other.when == When::Unsettled && other.role != Role::Fallback));
        runs_whenever && work_of(other) == work_of(step)
    };
    let other = earlier.iter().find(covers)?;
    Some(format!("add anything: step `{}` has already shown the same input to the same probe", other.name))
}

/// Without its name, and without when it runs.
fn work_of(step: &Step) -> Step {
    let Step { name, os, if_env, when, hint, origins, probe_place, .. } = Step::default();
    Step { name, os, if_env, when, hint, origins, probe_place, ..step.clone() }
}
