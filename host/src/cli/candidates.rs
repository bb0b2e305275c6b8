//! The builds that `pick` chooses among: `FILE`, or `NAME=LIST[@TOOLKIT]`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use whichgpu_config::files::read_named;
use whichgpu_core::{Build, Error, ErrorKind, limits, text};

/// Other languages' marks, with which people also take a line out.
const LINE_COMMENTS: [&str; 8] = [";", "//", "--", "::", "%", "!", "rem ", "dnl "];
/// These may take further lines out.
const BLOCK_COMMENTS: [&str; 3] = ["/*", "<!--", "(*"];

pub enum Candidate {
    File(PathBuf),
    Named(String, Build),
}

impl Candidate {
    /// A relative path is below `folder`.
    pub fn parse(word: &Path, folder: &Path) -> Result<Self> {
        let path = folder.join(word);
        let halves = word.to_str().and_then(|word| word.rsplit_once('='));
        // A name may be a requirement such as `torch==2.7`. No list has a slash, so such a word is a path.
        let named = halves.filter(|(name, list)| !name.trim().is_empty() && !list.contains('/'));
        match (path.metadata(), named) {
            (Ok(_), _) => Ok(Self::File(path)),
            (Err(_), Some((name, rest))) => {
                let (list, toolkit) =
                    rest.split_once('@').map_or((rest, None), |(list, toolkit)| (list, Some(toolkit)));
                let build = || -> Result<Build, Error> {
                    let mut build = Build::from_list(list)?;
                    build.toolkit = toolkit.map(|toolkit| toolkit.trim().parse()).transpose()?;
                    Ok(build)
                };
                Ok(Self::Named(name.trim().into(), build().with_context(|| format!("in `{}`", name.trim()))?))
            }
            (Err(error), None) => {
                let message = format!("cannot read {}: {error}; a list is written NAME=LIST", path.display());
                Err(Error::of_kind(ErrorKind::UnreadableFile, message).into())
            }
        }
    }

    /// One on each line.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let mut candidates = Vec::new();
        for (position, line) in text::normalize(&read_named(path, limits::CONFIG_FILE)?).lines().enumerate() {
            let line = without_quotes(without_comment(line).trim());
            let (folder, place) =
                (path.parent().unwrap_or(Path::new("")), format!("{}:{}", path.display(), position + 1));
            let starts_with = |marks: &[&str]| {
                marks.iter().any(|mark| line.to_ascii_lowercase().starts_with(mark)) && !folder.join(line).is_file()
            };
            if line.is_empty() || starts_with(&LINE_COMMENTS) {
                continue;
            }
            ensure!(!starts_with(&BLOCK_COMMENTS), "{place}: a comment starts with `#`, on each of its lines");
            candidates.push(Self::parse(Path::new(line), folder).context(place)?);
        }
        Ok(candidates)
    }
}

/// As in a shell, a `#` inside a word belongs to it.
fn without_comment(line: &str) -> &str {
    let mut befores = line.match_indices('#').map(|(position, _)| &line[..position]);
    befores.find(|before| before.is_empty() || before.ends_with(char::is_whitespace)).unwrap_or(line)
}

/// A line may have been copied from a command.
fn without_quotes(line: &str) -> &str {
    ['\'', '"'].iter().find_map(|&quote| line.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(line)
}
