//! Paths that name a file relative to the Kettle file that holds them.
//!
//! Kettle resolves a bare relative path against its install directory, so a portable one starts with a variable.

use crate::settings::{SemanticType, Setting};
use crate::steps::split_path_segments;

const CURRENT_DIRECTORY: &str = "${Internal.Entry.Current.Directory}";
const CURRENT_DIRECTORY_VARIABLES: [&str; 3] =
    [CURRENT_DIRECTORY, "${Internal.Transformation.Filename.Directory}", "${Internal.Job.Filename.Directory}"];

fn is_relative(path: &str) -> bool {
    let has_scheme_or_drive = path.split(['/', '\\']).next().is_some_and(|first| first.contains(':'));
    !path.trim().is_empty()
        && !path.starts_with(['/', '\\'])
        && !path.starts_with("${")
        && !path.starts_with("%%")
        && !has_scheme_or_drive
}

fn accepts_directory_variable(setting: &Setting) -> bool {
    setting.get_semantic_type() == Some(SemanticType::FilePath) && setting.variables && !setting.native_path
}

/// Returns the value by which `setting` of the Kettle file `file` names `target`. Both paths start at `root`. The value
/// is absolute only if Kettle cannot open the setting through a directory variable.
pub fn format_portable_path(setting: &Setting, root: &str, file: &str, target: &str) -> String {
    match accepts_directory_variable(setting) {
        true => format_relative_path(CURRENT_DIRECTORY, file, target),
        false => format!("{root}/{target}"),
    }
}

/// Returns the value to store for `text` typed into `setting`. A relative path gets the file's directory as a prefix.
pub fn make_path_portable(setting: &Setting, text: &str) -> String {
    if !accepts_directory_variable(setting) || !is_relative(text) {
        return text.to_owned();
    }
    let path = text.replace('\\', "/");
    format!("{CURRENT_DIRECTORY}/{}", path.strip_prefix("./").unwrap_or(&path))
}

/// Splits a path that starts at the file's own directory into its variable, which may be empty, and the rest.
pub(crate) fn split_directory_variable(path: &str) -> Option<(&'static str, &str)> {
    let with_variable = CURRENT_DIRECTORY_VARIABLES.into_iter().find_map(|variable| {
        let rest = path.strip_prefix(variable)?;
        (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some((variable, rest))
    });
    with_variable.or_else(|| is_relative(path).then_some(("", path)))
}

/// The path from the directory of `file` to `target`, after `variable`. Both start at the same directory.
pub(super) fn format_relative_path(variable: &str, file: &str, target: &str) -> String {
    let file = split_path_segments(file);
    let directory = &file[..file.len().saturating_sub(1)];
    let target = split_path_segments(target);
    let common_count = directory
        .iter()
        .zip(&target)
        .take_while(|(directory_segment, target_segment)| directory_segment == target_segment)
        .count();
    let start = (!variable.is_empty()).then_some(variable);
    let parents = std::iter::repeat_n("..", directory.len() - common_count);
    let segments: Vec<&str> = start.into_iter().chain(parents).chain(target[common_count..].iter().copied()).collect();
    if segments.is_empty() { ".".into() } else { segments.join("/") }
}
