//! Which files of a drop-in folder are read, by their names.

use std::path::Path;

pub const DROP_IN_EXTENSION: &str = "toml";
pub const PLUGIN_EXTENSION: &str = "wasm";

/// Editors, `patch` and package managers add these to the name of a copy.
const ENDINGS_OF_COPIES: &str = "~ # .bak .swp .orig .rej .dpkg-old .dpkg-new .dpkg-dist .dpkg-bak .dpkg-tmp .ucf-old \
                                 .ucf-new .ucf-dist .rpmsave .rpmnew .rpmorig .pacsave .pacnew .apk-new";
/// Notes for people, and what Windows keeps about a folder.
const OTHER_FILES: [&str; 7] =
    ["readme", "readme.md", "readme.txt", "readme.rst", "license", "desktop.ini", "thumbs.db"];

pub fn is_read(path: &Path, extension: &str) -> bool {
    // Editors and archivers leave hidden files beside the real ones.
    if name_in_lower_case(path).starts_with('.') {
        return false;
    }
    let Some(own) = path.extension() else { return false };
    // A plugin is opened as `NAME.wasm`, so the file system decides whether case matters.
    let ignores_case = extension == DROP_IN_EXTENSION || cfg!(any(windows, target_os = "macos"));
    own == extension || (ignores_case && own.eq_ignore_ascii_case(extension))
}

/// Whether nobody expects the file to be read.
pub fn is_left_over(path: &Path, extension: &str) -> bool {
    let name = name_in_lower_case(path);
    if name.starts_with('.') {
        // Emacs's locks and macOS's attributes keep the ending of the real file.
        return name.starts_with(".#") || name.starts_with("._") || !name.ends_with(&format!(".{extension}"));
    }
    OTHER_FILES.contains(&name.as_str()) || ENDINGS_OF_COPIES.split(' ').any(|ending| name.ends_with(ending))
}

pub fn why_unread(path: &Path, extension: &str) -> String {
    if path.is_dir() {
        return "it is a folder".into();
    }
    if name_in_lower_case(path).starts_with('.') {
        return "its name starts with a dot".into();
    }
    format!("its name does not end in .{extension}")
}

fn name_in_lower_case(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
