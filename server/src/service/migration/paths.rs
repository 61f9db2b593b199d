//! Finds the paths of a file that were written for another machine, or that differ from the disk in letter case.

use std::path::Path;

use samovar_io::{FileUrl, match_letter_case};
use samovar_shared::api::migration::Cause;
use samovar_shared::project_settings::split_local_name;
use samovar_shared::settings::SemanticType;
use samovar_shared::steps::Family;
use samovar_shared::support::{BlockerKind, find_path_blocker};
use samovar_shared::variables::{Origin, Variables, has_variable, list_variable_names};

use super::finding::{Finding, RunningStep, SourceFile, is_local_name};

/// The top-level directories that hold one user's files or one machine's disks.
const MACHINE_DIRECTORIES: [&str; 5] = ["home", "Users", "Volumes", "media", "mnt"];
/// The steps whose constants become values of rows, which a later step may use as paths.
const CONSTANT_TYPES: [&str; 4] = ["Constant", "DataGrid", "RowGenerator", "GetVariable"];
/// Paths are grouped by this many components, including the root.
const SUBJECT_COMPONENTS: usize = 4;

struct PathSetting<'a> {
    step: &'a RunningStep,
    tag_path: String,
    /// With variables substituted.
    name: String,
    source_text: String,
}

pub(super) fn check_paths(file: &SourceFile, variables: &Variables) -> Vec<Finding> {
    let mut findings = Vec::new();
    for step in &file.steps {
        let element = &file.document.steps()[step.index].element;
        let create_setting = |tag_path: String, source_text: String| PathSetting {
            step,
            tag_path,
            name: variables.substitute(&source_text),
            source_text,
        };
        // CSV file input keeps its last file name while it reads the names from rows.
        let ignores_paths = step.step_type.id() == "CsvInput" && element.find_text("filename_field").is_some();
        let paths = step.iter_settings(SemanticType::FilePath).filter(|_| !ignores_paths);
        let paths = paths.map(|setting_ref| create_setting(setting_ref.get_path(), setting_ref.get_text().into()));
        let database_paths = step.iter_settings(SemanticType::Connection).filter_map(|setting_ref| {
            Some(create_setting(
                setting_ref.get_path(),
                file.find_connection(setting_ref)?.find_embedded_path(variables)?,
            ))
        });
        findings.extend(paths.chain(database_paths).filter_map(|setting| check_path(file, &setting)));
        if CONSTANT_TYPES.contains(&step.step_type.id()) {
            let values = step.settings.iter().filter(|setting_ref| setting_ref.get_text().len() > "C:\\".len());
            let mut values =
                values.map(|setting_ref| create_setting(setting_ref.get_path(), setting_ref.get_text().into()));
            let finding = values.find_map(|value| check_windows_path(file, &value));
            findings.extend(finding.map(|finding| Finding { cause: Cause::UnverifiedPath, ..finding }));
        }
    }
    findings
}

fn check_path(file: &SourceFile, setting: &PathSetting<'_>) -> Option<Finding> {
    let finding = check_windows_path(file, setting).or_else(|| check_local_path(file, setting))?;
    let has_default = |name: &String| {
        file.variables.get_origin(name) == Some(Origin::Default) && file.variables.get(name) != Some("")
    };
    Some(Finding { uses_default: list_variable_names(&setting.source_text).iter().any(has_default), ..finding })
}

fn check_windows_path(file: &SourceFile, setting: &PathSetting<'_>) -> Option<Finding> {
    let mapped_name = file.variables.project().path_mappings.apply(&setting.name);
    let blocker = find_path_blocker(&mapped_name, &setting.source_text, !cfg!(windows))
        .filter(|blocker| blocker.kind == BlockerKind::WindowsPath)?;
    let finding = create_finding(file, setting, Cause::UnmappedPath, &blocker.format_message());
    Some(finding.with_reason(&blocker.reason))
}

fn check_local_path(file: &SourceFile, setting: &PathSetting<'_>) -> Option<Finding> {
    let name = &setting.name;
    let step_type = setting.step.step_type;
    let mapped_name = file.variables.project().path_mappings.map_path(name);
    if has_variable(name) || !is_local_name(mapped_name.as_ref().unwrap_or(name)) {
        return None;
    }
    let url = file.io.files().resolve_url(name).ok().filter(|url| !url.exists())?;
    let element = &file.document.steps()[setting.step.index].element;
    let callee = step_type.read(element).get_callee().filter(|callee| callee.path == setting.source_text);
    let actual_url = match_letter_case(url.clone());
    if actual_url != url {
        // The analysis of the call tree reports a called file.
        let message = format!("the path \"{}\" is \"{actual_url}\" on disk", setting.source_text);
        let finding =
            file.create_finding(Cause::LetterCase, (setting.step.index, &setting.tag_path), &message, &message);
        return callee.is_none().then(|| finding.with_reason("a path differs in letter case from the one on disk"));
    }
    let is_input = step_type.family == Family::Input;
    if mapped_name.is_some() {
        let message = format!("\"{}\" is mapped to {url}, which does not exist", setting.source_text);
        return is_input.then(|| create_finding(file, setting, Cause::UnverifiedPath, &message));
    }
    let components = split_local_name(name).filter(|components| components[0] == "/" && components.len() > 3)?;
    let directory = Path::new("/").join(&components[1]).join(&components[2]);
    let is_in_temp_directory = directory.starts_with(std::env::temp_dir()) || directory.starts_with("/tmp");
    if FileUrl::from_local_path(&directory).exists() || is_in_temp_directory || has_unknown_root(setting, file) {
        return None;
    }
    let is_certain = MACHINE_DIRECTORIES.contains(&components[1].as_str()) || callee.is_some();
    let reason = "a path is in a directory that this machine lacks";
    let message = format!("{reason}: \"{}\"; map it under [paths] in samovar.toml", setting.source_text);
    let cause = if is_certain { Cause::UnmappedPath } else { Cause::UnverifiedPath };
    Some(create_finding(file, setting, cause, &message).with_reason(reason))
}

/// Whether the path is absolute only because it starts with a parameter that has no default.
fn has_unknown_root(setting: &PathSetting<'_>, file: &SourceFile) -> bool {
    let first_name = setting.source_text.strip_prefix("${").and_then(|rest| rest.split_once('}'));
    first_name.is_some_and(|(name, _)| file.variables.get(name) == Some(""))
}

fn create_finding(file: &SourceFile, setting: &PathSetting<'_>, cause: Cause, message: &str) -> Finding {
    let components = split_local_name(&setting.name).unwrap_or_default();
    let directory_length = components.len().saturating_sub(1).clamp(1, SUBJECT_COMPONENTS);
    let subject = components.get(..directory_length).map_or_else(|| setting.name.clone(), format_prefix);
    file.create_finding(cause, (setting.step.index, &setting.tag_path), &subject, message).with_value(&setting.name)
}

/// Joins the result of `split_local_name`, with the separator of the system that it was written for.
pub(super) fn format_prefix(components: &[String]) -> String {
    match components.split_first() {
        Some((root, rest)) if root == "/" => format!("/{}", rest.join("/")),
        Some((root, rest)) if root == "//" => format!(r"\\{}", rest.join(r"\")),
        Some((drive, rest)) => format!(r"{}\{}", drive.to_uppercase(), rest.join(r"\")),
        None => String::new(),
    }
}
