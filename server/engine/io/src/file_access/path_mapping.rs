//! Applies a project's path mappings, and its rule for letter case, before and after a name is resolved to a URL.

use std::path::Component;

use samovar_core::error::StepResult;
use samovar_shared::names::is_same_name;
use samovar_shared::project_settings::ProjectSettings;

use crate::file_system::FileUrl;

/// Calls `resolve_name` with the mapped `name`.
pub(super) fn resolve_in_project(
    project: &ProjectSettings,
    name: &str,
    resolve_name: impl FnOnce(&str) -> StepResult<FileUrl>,
) -> StepResult<FileUrl> {
    let mapped_name = project.path_mappings.map_path(name);
    let url = resolve_name(mapped_name.as_deref().unwrap_or(name))?;
    Ok(if mapped_name.is_some() || project.ignores_case { match_letter_case(url) } else { url })
}

/// Replaces each component of a local `url` that does not exist by the one that differs only in letter case, as Windows
/// would. Of several, it selects the first in byte order.
pub fn match_letter_case(url: FileUrl) -> FileUrl {
    if url.clone().into_local_path().is_err() || url.exists() {
        return url;
    }
    let absolute_url = url.to_absolute();
    let mut actual_url = url.with_path("");
    for component in absolute_url.path().components() {
        let exact_url = actual_url.join(component);
        if !matches!(component, Component::Normal(_)) || exact_url.exists() {
            actual_url = exact_url;
            continue;
        }
        let requested_name = exact_url.get_file_name();
        let paths = actual_url.call_file_system(|file_system, path| file_system.list_directory(path));
        let siblings = paths.unwrap_or_default().into_iter().map(|path| url.with_path(path));
        actual_url = siblings
            .filter(|sibling| is_same_name(&sibling.get_file_name(), &requested_name))
            .min()
            .unwrap_or(exact_url);
    }
    if actual_url == absolute_url { url } else { actual_url }
}
