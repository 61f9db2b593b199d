//! Initial variables of a run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_core::error::{ErrorContext, StepResult};
use samovar_core::log::Logger;
use samovar_core::platform;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::{Document, Kind};
use samovar_shared::support::split_file_scheme;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::{Origin, Variables};

use crate::file_system::FileUrl;
use crate::properties::parse_properties;

/// The name of the variable that sets the preview timeout, in seconds.
pub const PREVIEW_TIMEOUT_VARIABLE: &str = "SAMOVAR_PREVIEW_SECONDS";

pub fn get_preview_timeout(variables: &Variables) -> Duration {
    Duration::from_secs(
        variables.get(PREVIEW_TIMEOUT_VARIABLE).and_then(|seconds| seconds.trim().parse().ok()).unwrap_or(600),
    )
}
pub const PARTITION_VARIABLE: &str = "Internal.Step.Partition.ID";

pub const KETTLE_PROPERTIES: &str = "kettle.properties";

fn get_kettle_home() -> Option<PathBuf> {
    std::env::var_os("KETTLE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}

/// Returns the directory that contains `kettle.properties` and `shared.xml`.
pub fn get_kettle_directory() -> PathBuf {
    get_kettle_home().or_else(std::env::home_dir).unwrap_or_default().join(".kettle")
}

/// Returns the path of one of Kettle's settings files: the first that exists under `KETTLE_HOME` and in the working
/// directory, or else the one in [`get_kettle_directory`].
pub fn find_settings_file(name: &str) -> PathBuf {
    let default_path = get_kettle_directory().join(name);
    let is_selected_explicitly = get_kettle_home().is_some() && default_path.is_file();
    if !is_selected_explicitly && Path::new(name).is_file() { name.into() } else { default_path }
}

/// Logs which files `variables` were read from, and the selected environment.
pub fn log_variable_sources(variables: &Variables, logger: &Logger) {
    let project = variables.project();
    match (&project.path, &project.environment) {
        (Some(path), Some(name)) => logger.notice(format!("Using the environment {name} of {}", path.display())),
        (Some(path), None) => logger.info(format!("Read project settings from {}", path.display())),
        (None, _) => {}
    }
    let path = find_settings_file(KETTLE_PROPERTIES);
    let format_path = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into()).display().to_string();
    match path.try_exists() {
        Ok(true) => logger.info(format!("Read variables from {}", format_path(&path))),
        Ok(false) => logger.write(LogLevel::Detailed, &format!("{} does not exist", format_path(&path))),
        Err(error) => logger.notice(format!("Skipped {}: {error}", format_path(&path))),
    }
    let local_path = Path::new(KETTLE_PROPERTIES);
    if local_path.is_file() && local_path.canonicalize().ok() != path.canonicalize().ok() {
        logger.notice(format!("Skipped {}: KETTLE_HOME takes precedence", format_path(local_path)));
    }
}

/// Loads the commonly used Java system properties, then `kettle.properties`, then the `-D` options that Kettle's
/// scripts would pass to Java. As in Kettle, the process's environment variables are not included.
pub fn load_base_variables() -> StepResult<Variables> {
    load_variables_with_project(Vec::new())
}

/// As [`load_base_variables`]. `project_properties` take precedence over the user's `kettle.properties`.
pub fn load_variables_with_project(project_properties: Vec<(String, String)>) -> StepResult<Variables> {
    let mut variables = Variables::default();
    let path_to_string = |path: PathBuf| path.to_string_lossy().into_owned();
    let system_properties = [
        ("java.io.tmpdir", Some(path_to_string(std::env::temp_dir()))),
        ("user.home", std::env::home_dir().map(path_to_string)),
        ("user.dir", std::env::current_dir().ok().map(path_to_string)),
        (
            "user.name",
            std::env::var("USER").or_else(|_| std::env::var("USERNAME")).ok().or_else(platform::get_user_name),
        ),
        ("user.timezone", std::env::var("TZ").ok().or_else(platform::get_time_zone_name)),
        ("os.name", Some(platform::get_java_os_name().to_owned())),
        ("os.arch", Some(platform::get_java_os_arch().to_owned())),
        ("file.separator", Some(std::path::MAIN_SEPARATOR.to_string())),
        ("path.separator", Some(platform::PATH_SEPARATOR.to_owned())),
        ("line.separator", Some(platform::LINE_SEPARATOR.to_owned())),
        ("file.encoding", Some("UTF-8".to_owned())),
        ("KETTLE_HOME", std::env::var("KETTLE_HOME").ok()),
        ("Internal.Kettle.Version", Some("9.2.0.0".to_owned())),
    ];
    for (name, value) in system_properties.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        variables.set(name, value, Origin::Environment);
    }
    let path = find_settings_file(KETTLE_PROPERTIES);
    let user_properties = read_properties(&path).with_context(|| format!("cannot read {}", path.display()))?;
    for (name, value) in user_properties.into_iter().chain(project_properties) {
        // Spoon's editor writes an empty value for every name that it lists.
        if !value.is_empty() || variables.get_origin(&name) != Some(Origin::Environment) {
            variables.set(name, value, Origin::Properties);
        }
    }
    for options in ["OPT", "PENTAHO_DI_JAVA_OPTIONS"].into_iter().filter_map(|name| std::env::var(name).ok()) {
        let options = platform::escape_path_separators(&options);
        for setting in shlex::Shlex::new(&options).filter_map(|argument| argument.strip_prefix("-D").map(str::to_owned))
        {
            let (name, value) = setting.split_once('=').unwrap_or((&setting, ""));
            variables.set(name, value, Origin::Environment);
        }
    }
    set_default_locale(&mut variables);
    Ok(variables)
}

/// Sets `user.language` and `user.country` from the process's locale, unless either is set: they select one locale.
fn set_default_locale(variables: &mut Variables) {
    if ["user.language", "user.country"]
        .into_iter()
        .filter_map(|name| variables.get(name))
        .any(|value| !value.is_empty())
    {
        return;
    }
    let format_settings = FormatSettings::new(&|_| None);
    let has_locale_variable =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().any(|name| std::env::var_os(name).is_some());
    let system_locale = platform::get_system_locale().filter(|_| !has_locale_variable);
    if let Some((language, country)) = system_locale.as_deref().unwrap_or(format_settings.locale_code()).split_once('_')
    {
        variables.set("user.language", language, Origin::Environment);
        variables.set("user.country", country, Origin::Environment);
    }
}

#[expect(clippy::disallowed_methods, reason = "read before any run has an IoContext")]
pub fn read_properties(path: &Path) -> StepResult<Vec<(String, String)>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        // A service account often cannot enter its HOME. A directory that KETTLE_HOME names must be accessible.
        Err(_) if get_kettle_home().is_none() && path.starts_with(get_kettle_directory()) && !path.exists() => {
            Ok(Vec::new())
        }
        bytes => parse_properties(&bytes?),
    }
}

/// Returns the URL of a document or of its directory. The `path` of a called file that is not local is already a URL.
pub fn format_document_url(path: &Path) -> String {
    match path.to_str().filter(|url| split_file_scheme(url).is_some()) {
        Some(url) => url.to_owned(),
        None => FileUrl::from_local_path(path).format_url(),
    }
}

/// Returns the variables of `document`: `inherited`, the internal variables for its name and `path`, and its
/// parameters.
pub fn build_document_variables(
    inherited: &Variables,
    document: &Document,
    path: Option<&Path>,
    parameters: &[(String, String)],
) -> Variables {
    let mut variables = inherited.clone();
    let directory = path.and_then(Path::parent).map(format_document_url).unwrap_or_default();
    let file_name = path.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let kind = if document.kind() == Kind::Job { "Job" } else { "Transformation" };
    let internal_variables: [(&str, &str); 2] = [("Name", &document.name()), ("Filename.Name", &file_name)];
    for (name, value) in internal_variables {
        variables.set(format!("Internal.{kind}.{name}"), value, Origin::Internal);
    }
    variables.set_directory_variables(document.kind(), &directory);
    for (name, value) in parameters {
        variables.set(name, value, Origin::Supplied);
    }
    variables.set_parameters(&document.parameters(), parameters);
    variables
}

pub fn build_step_variables(
    inherited: &Variables,
    step_name: &str,
    (copy_index, copy_count): (usize, usize),
    partition: Option<&str>,
) -> Variables {
    let mut variables = inherited.clone();
    variables.set("Internal.Step.Name", step_name, Origin::Internal);
    variables.set("Internal.Step.CopyNr", copy_index.to_string(), Origin::Internal);
    variables.set("Internal.Step.Unique.Number", copy_index.to_string(), Origin::Internal);
    variables.set("Internal.Step.Unique.Count", copy_count.to_string(), Origin::Internal);
    if let Some(id) = partition {
        variables.set(PARTITION_VARIABLE, id, Origin::Internal);
        variables.set("Internal.Step.Partition.Number", format!("{copy_index:03}"), Origin::Internal);
    }
    variables
}
