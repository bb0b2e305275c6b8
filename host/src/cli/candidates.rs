//! The builds that `pick` chooses among: `FILE`, or `NAME=LIST[@TOOLKIT]`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use whichgpu_config::files::read_named;
use whichgpu_core::{Build, Error, ErrorKind, limits, text};

/// Other languages' marks, with which people also take a line out. As a word of its own, each is nothing else.
const LINE_COMMENTS: [&str; 8] = ["//", "--", "::", "%", "!", "rem", "@rem", "dnl"];
/// A line that starts so may be a name, or a comment that takes it or further lines out.
const MAYBE_COMMENTS: [&str; 10] = ["//", "/*", "(*", "<", "::", "%", "!", "*", "'", "\""];
/// A name may be a requirement such as `torch==2.7`.
const COMPARISONS: [&str; 6] = ["===", "==", ">=", "<=", "~=", "!="];

pub enum Candidate {
    File(PathBuf),
    Named(String, Build),
}

impl Candidate {
    /// A relative path is below `folder`.
    pub fn parse(word: &Path, folder: &Path) -> Result<Self> {
        let path = folder.join(word);
        let halves = word.to_str().and_then(|word| word.rsplit_once('='));
        // No list has a slash, so such a word is a path.
        let named = halves.filter(|(name, list)| !name.trim().is_empty() && !list.contains('/'));
        match (path.metadata(), named) {
            (Ok(_), _) => Ok(Self::File(path)),
            (Err(_), Some((name, rest))) => {
                ensure!(is_one_name(name), "`{}` is not one NAME=LIST: its name has a `=`", word.display());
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
            let first_word = line.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
            if !folder.join(line).is_file() {
                if line.is_empty() || line.starts_with(';') || LINE_COMMENTS.contains(&first_word.as_str()) {
                    continue;
                }
                let may_be_a_comment = MAYBE_COMMENTS.iter().any(|mark| line.starts_with(mark));
                ensure!(!may_be_a_comment, "{place}: a comment starts with `#`, on each of its lines");
            }
            candidates.push(Self::parse(Path::new(line), folder).context(place)?);
        }
        Ok(candidates)
    }
}

/// Any other `=` is that of a second candidate, or of one in a remark.
fn is_one_name(name: &str) -> bool {
    let mut rest = name.trim_end().to_owned();
    if rest.ends_with('=') {
        return false;
    }
    for comparison in COMPARISONS {
        rest = rest.replace(comparison, "");
    }
    !rest.contains('=')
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
