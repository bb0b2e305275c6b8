//! What the value of a step's key must satisfy, beyond its type.

use crate::model::Step;

pub fn check_key(key: &str, step: &Step) -> Result<(), String> {
    match key {
        "if_env" => check_globs(step.if_env.values()),
        "if_gpu" => check_globs(&step.if_gpu),
        "if_device" => check_paths(&step.if_device),
        "files" => check_paths(&step.files),
        "links" => check_paths(&step.links),
        "exists" => check_paths(&step.exists),
        "devices" => check_paths(&step.devices),
        "libraries" => check_paths(&step.libraries),
        "skip_folders" => check_skip_folders(step),
        "command" if step.runs_a_tool() => check_program(&step.command[0]),
        "timeout" if step.timeout.is_some_and(|seconds| seconds <= 0.0 || !seconds.is_finite()) => {
            Err("expected a number of seconds above 0".into())
        }
        _ => Ok(()),
    }
}

fn check_program(program: &str) -> Result<(), String> {
    if program.is_empty() || (program.contains(' ') && !program.contains(['/', '\\'])) {
        return Err(format!("`{program}` is not a program's name; no shell runs it, so list each argument apart"));
    }
    Ok(())
}

fn check_skip_folders(step: &Step) -> Result<(), String> {
    for (file, texts) in &step.skip_folders {
        check_paths([file])?;
        let (folder, _) = file.rsplit_once('/').unwrap_or_default();
        if !folder.contains(['*', '?', '[']) {
            return Err(format!("`{file}` must name a file in each of several folders, as in /devices/*/class"));
        }
        check_globs(texts)?;
    }
    Ok(())
}

fn check_globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), String> {
    for pattern in patterns {
        if let Err(error) = glob::Pattern::new(pattern.as_ref()) {
            return Err(format!("`{}`: {}", pattern.as_ref(), error.msg));
        }
    }
    Ok(())
}

fn check_paths<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    for pattern in patterns {
        let (top, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let variable = top.strip_prefix('$').unwrap_or_default();
        let is_variable = !variable.is_empty() && variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_absolute = top.is_empty() || is_variable;
        if !is_absolute || rest.split('/').any(|part| matches!(part, "" | "." | ".." | "**")) {
            return Err(format!(
                "`{pattern}` must be an absolute path without `..` or `**`; it may start with `$VARIABLE/`"
            ));
        }
        // Compiling a glob takes time, and only these can be malformed.
        check_globs(rest.split('/').filter(|part| part.contains('[') || part.contains("**")))?;
    }
    Ok(())
}
