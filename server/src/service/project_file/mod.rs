//! The project file, `samovar.toml`. Entry points: [`load_variables`] and [`ProjectFile::find`].
//!
//! Invariants: loading reads no secret; an error names the file and the line, and quotes no line, since one may hold a
//! password; a file of another user than the caller or root is refused.

mod alerts;
mod connection_edits;
mod schedules;
mod settings;
mod syntax;
mod tables;
mod timing;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use samovar_api::project::{EnvironmentColor, EnvironmentSummary, ProjectSummary};
use samovar_io::environment::load_base_variables;
use samovar_shared::project_settings::PROJECT_FILE_NAME;
use samovar_shared::variables::Variables;
use serde::{Deserialize, Serialize};

pub use self::alerts::{AlertTarget, AlertTransport};
pub use self::connection_edits::ConnectionEditor;
pub use self::schedules::{Schedule, ScheduleSet};
pub use self::settings::read_secret;
use self::syntax::ProjectTable;
pub use self::tables::{Definition, Definitions, TableProblem, edit_table, validate_name};
pub use self::timing::Timing;
use super::documents::to_absolute_path;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct ProjectFile {
    /// Absolute.
    pub path: PathBuf,
    text: String,
    table: ProjectTable,
}

/// A valid version of a project file. Its text may hold passwords.
#[derive(Clone, Serialize, Deserialize)]
pub struct ProjectSnapshot {
    path: PathBuf,
    text: String,
}

/// Returns the variables that a run of the file at `path` inherits, with the settings of its project. `environment`
/// overrides the project's default environment.
pub fn load_variables(path: &Path, environment: Option<&str>) -> Result<Variables> {
    load_variables_with_fallback(path, environment, None)
}

/// As [`load_variables`], but uses `fallback` if it is a version of the project file, and that cannot be opened.
pub fn load_variables_with_fallback(
    path: &Path,
    environment: Option<&str>,
    fallback: Option<&ProjectSnapshot>,
) -> Result<Variables> {
    let open_project = |project_path: PathBuf| {
        let fallback = fallback.filter(|fallback| fallback.path == project_path);
        match (ProjectFile::open(project_path), fallback) {
            (Err(_), Some(fallback)) => ProjectFile::parse(fallback.path.clone(), &fallback.text),
            (result, _) => result,
        }
    };
    match (find_project_path(path).map(open_project).transpose()?, environment) {
        (Some(project), _) => project.build_variables(environment.or(project.get_default_environment())),
        (None, None) => Ok(load_base_variables()?),
        (None, Some(name)) => {
            bail!("the environment {name:?} is not defined: no {PROJECT_FILE_NAME} applies to {}", path.display())
        }
    }
}

/// Describes the project of `path` for the web UI. `environment` overrides the project's default environment.
pub fn build_summary(path: &Path, environment: Option<&str>) -> ProjectSummary {
    let project = ProjectFile::find(path).ok().flatten();
    ProjectSummary {
        environments: project.as_ref().map(ProjectFile::list_environments).unwrap_or_default(),
        environment: environment.or_else(|| project.as_ref()?.get_default_environment()).map(str::to_owned),
        error: load_variables(path, environment).err().map(|error| format!("{error:#}")),
    }
}

/// Returns the path of the nearest project file in or above `path`, which is a file or a directory.
pub fn find_project_path(path: &Path) -> Option<PathBuf> {
    to_absolute_path(path).ancestors().map(|directory| directory.join(PROJECT_FILE_NAME)).find(|path| path.is_file())
}

impl ProjectFile {
    /// Opens the file that [`find_project_path`] returns.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        find_project_path(path).map(Self::open).transpose()
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        let text = read_text(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(path, &text)
    }

    pub fn parse(path: PathBuf, text: &str) -> Result<Self> {
        let create_error = |span: Option<std::ops::Range<usize>>, message: &str| {
            anyhow!("{}:{}: {}", path.display(), find_line_number(text, span), message.trim_end())
        };
        let document = toml_edit::Document::parse(text.to_owned()).map_err(|error| {
            let hint = if error.message().contains("escape") {
                "; write a path with backslashes in single quotes"
            } else {
                ""
            };
            create_error(error.span(), &format!("{}{hint}", error.message()))
        })?;
        let default_environment_span = document.get("default_environment").and_then(toml_edit::Item::span);
        let table: ProjectTable =
            toml_edit::de::from_document(document).map_err(|error| create_error(error.span(), error.message()))?;
        if let Some(name) = table.default_environment.as_ref().filter(|name| !table.environments.contains_key(*name)) {
            return Err(create_error(default_environment_span, &format!("there is no table [environments.{name}]")));
        }
        Ok(Self { path, text: text.to_owned(), table })
    }

    pub fn create_snapshot(&self) -> ProjectSnapshot {
        ProjectSnapshot { path: self.path.clone(), text: self.text.clone() }
    }

    pub fn get_directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn get_default_environment(&self) -> Option<&str> {
        self.table.default_environment.as_deref()
    }

    /// Returns the environments in the order of their names.
    fn list_environments(&self) -> Vec<EnvironmentSummary> {
        let environments = self.table.environments.iter().map(|(name, environment)| EnvironmentSummary {
            name: name.clone(),
            color: environment.color.unwrap_or_else(|| EnvironmentColor::from_environment_name(name)),
        });
        environments.collect()
    }
}

/// Returns the one-based line of `text` on which `span` starts.
fn find_line_number(text: &str, span: Option<std::ops::Range<usize>>) -> usize {
    1 + text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count()
}

/// Reads a project file, unless it is too large or belongs to another user.
pub fn read_text(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path)?;
    ensure!(
        samovar_core::platform::is_owned_by_caller_or_root(&file.metadata()?),
        "it belongs to another user, who could use it to run code as you. Change its owner to you or to root"
    );
    let text = std::io::read_to_string(file.take(MAX_FILE_BYTES + 1))?;
    ensure!(text.len() as u64 <= MAX_FILE_BYTES, "it is larger than {} MB", MAX_FILE_BYTES >> 20);
    Ok(text)
}
