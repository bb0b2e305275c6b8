//! `whichgpu check` and `whichgpu pick`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use whichgpu_core::{Build, ErrorKind, Pick, Toolkit, text};

use super::candidates::Candidate;
use super::print::Form;
use super::query::Query;
use super::status::Status;
use super::{print, progress};
use crate::jury::Jury;
use crate::output::terminal::Terminal;
use crate::output::verdicts;
use crate::scan::scan;

impl Query {
    pub fn check(&self, list: Option<&str>, files: &[PathBuf], toolkit: Option<&str>) -> Result<Status> {
        let toolkit: Option<Toolkit> = toolkit.map(str::parse).transpose()?;
        let mut builds = Vec::from_iter(list.map(Build::from_list).transpose()?.map(|build| (String::new(), build)));
        for file in files {
            let is_a_list = !file.exists() && file.to_str().is_some_and(|word| Build::from_list(word).is_ok());
            let build = self.scan(file).map_err(|error| match is_a_list {
                true => error.context("a list of targets needs `--targets`"),
                false => error,
            });
            builds.push((file.display().to_string(), build?));
        }
        for (_, build) in &mut builds {
            build.toolkit = toolkit.clone().or(build.toolkit.take());
        }
        let named: Vec<(&str, &Build)> = builds.iter().map(|(name, build)| (name.as_str(), build)).collect();
        let check = Jury::new(&self.detector)?.check(&named);
        let text = match Terminal::of_stdout() {
            Some(terminal) => verdicts::render_folded(&check, terminal),
            None => verdicts::render(&check),
        };
        self.form.print(&check, &text)?;
        print::warnings(&check.warnings);
        check.failure.iter().for_each(|failure| print::error(&failure.to_string()));
        Ok(check.runs.into())
    }

    pub fn pick(&self, words: &[PathBuf], builds: Option<&Path>, default: Option<String>) -> Result<Status> {
        let mut candidates: Vec<Candidate> =
            words.iter().map(|word| Candidate::parse(word, Path::new(""))).collect::<Result<_>>()?;
        candidates.extend(builds.map(Candidate::read_all).transpose()?.unwrap_or_default());
        ensure!(!candidates.is_empty(), "there is no build to pick from");
        let mut files = BTreeMap::new();
        let open = |candidate| match candidate {
            Candidate::Named(name, build) => Ok((name, build)),
            Candidate::File(path) => {
                let build = self.scan(&path)?;
                let name = path.display().to_string();
                ensure!(
                    files.entry(name.clone()).or_insert_with(|| path.clone()) == &path,
                    "two files are both shown as {name}"
                );
                Ok((name, build))
            }
        };
        let jury = Jury::new(&self.detector)?;
        let mut pick = jury.pick(candidates.into_iter().map(open))?;
        let file = pick.pick.as_ref().and_then(|name| files.get(name));
        let refusal = pick.pick.is_none().then(|| refusal(&pick));
        if pick.pick.is_none() && default.is_some() {
            // A machine without a GPU is what a default is for; one with a GPU should hear why it is not used.
            if !jury.finds_no_gpu() {
                pick.warnings.extend(refusal.clone());
            }
            pick.pick = default;
        }
        let picked = file.map(PathBuf::as_path).or(pick.pick.as_ref().map(Path::new));
        match (picked, self.form) {
            (Some(path), Form::Text) => print::path(path)?,
            (Some(path), Form::Json) if path.to_str().is_none() => {
                bail!("cannot name {} in JSON: its name is not UTF-8", path.display())
            }
            _ => self.form.print(&pick, "")?,
        };
        print::warnings(&pick.warnings);
        if pick.pick.is_some() {
            return Ok(Status::Success);
        }
        print::error(&refusal.unwrap_or_default());
        Ok(pick.runs.into())
    }

    /// Code can hide, so a file that shows none is still judged, as "could not tell".
    fn scan(&self, path: &Path) -> Result<Build> {
        let scanned = scan(&self.detector.sandbox, &self.detector.config, path, &mut progress::bar());
        print::warnings(self.detector.config.take_warnings());
        match scanned {
            Err(error) if error.kind() == ErrorKind::NoGpuCode => {
                print::warnings([error.to_string()]);
                Ok(whichgpu_core::model::build::from_libraries(Vec::new(), None))
            }
            scanned => Ok(scanned?),
        }
    }
}

/// Why nothing was picked.
fn refusal(pick: &Pick) -> String {
    if let Some(failure) = pick.candidates.first().and_then(|candidate| candidate.check.failure.as_ref()) {
        return failure.to_string();
    }
    let mut lines =
        vec![if pick.runs.is_none() { "no build surely runs here" } else { "no build runs here" }.to_owned()];
    for candidate in &pick.candidates {
        let name = text::clean(&candidate.name);
        lines.extend(verdicts::render(&candidate.check).lines().map(|line| format!("  {name}: {line}")));
    }
    lines.dedup();
    lines.join("\n")
}
