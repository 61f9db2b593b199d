//! Kettle's repositories, as `repositories.xml` lists them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use samovar_core::log::Logger;
use samovar_io::environment::find_settings_file;
use samovar_io::{AccessMode, IoContext};
use samovar_shared::api::run::LogLevel;
use samovar_shared::names::is_same_name;
use samovar_shared::variables::Variables;
use samovar_shared::xml::{Element, Tree};

use crate::service::project_file::{ProjectFile, load_variables};

const REPOSITORIES_FILE: &str = "repositories.xml";

pub struct Repository(Element);

pub fn list_repositories() -> Result<Vec<Repository>> {
    let root = read_root(&find_settings_file(REPOSITORIES_FILE))?;
    Ok(root.find_all("repository").cloned().map(Repository).collect())
}

fn read_root(path: &Path) -> Result<Element> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Tree::parse(&bytes).with_context(|| format!("cannot open {}", path.display()))?.root)
}

/// Returns the `<connection>` of the database repository `name`, and the file that defines it. `None` if no repository
/// has that name.
pub fn find_database_connection(name: &str) -> Result<Option<(Element, PathBuf)>> {
    let path = find_settings_file(REPOSITORIES_FILE);
    if !path.exists() {
        return Ok(None);
    }
    let root = read_root(&path)?;
    let find_by_name =
        |tag, name: &str| root.find_all(tag).find(|element| is_same_name(&element.get_string("name"), name));
    let Some(repository) = find_by_name("repository", name) else { return Ok(None) };
    ensure!(
        repository.get_string("id") == "KettleDatabaseRepository",
        "{name:?} is not a database repository; export it from Spoon, and unpack the export"
    );
    let connection_name = repository.get_string("connection");
    let connection = find_by_name("connection", &connection_name)
        .with_context(|| format!("{} does not define the connection {connection_name:?}", path.display()))?;
    Ok(Some((connection.clone(), path)))
}

/// Resolves the path `name` of a flag. One that is not local is mapped by the project file of `working_directory`.
pub fn resolve_project_path(working_directory: &Path, name: &str, environment: Option<&str>) -> Result<PathBuf> {
    let variables = match ProjectFile::find(working_directory) {
        Ok(Some(_)) if !working_directory.join(name).exists() => load_variables(working_directory, environment)?,
        _ => Variables::new(),
    };
    let logger = Logger::new(LogLevel::Nothing, None);
    Ok(IoContext::new(working_directory, AccessMode::ReadOnly, logger).with_project(&variables).resolve_path(name)?)
}

/// Returns the base directory of the file repository `name`. If `repositories.xml` has none of that name, returns the
/// repository of the working directory's project file.
pub fn find_directory(name: &str, environment: Option<&str>) -> Result<PathBuf> {
    let working_directory = std::env::current_dir()?;
    match find_base_directory(name) {
        Ok(base_directory) => resolve_project_path(&working_directory, &base_directory, environment),
        Err(error) => load_variables(&working_directory, None)?.project().repository.clone().ok_or(error),
    }
}

fn find_base_directory(name: &str) -> Result<String> {
    let repository =
        list_repositories()?.into_iter().find(|repository| repository.get_name().eq_ignore_ascii_case(name));
    let Repository(element) =
        repository.with_context(|| format!("{REPOSITORIES_FILE} has no repository named {name:?}"))?;
    ensure!(
        element.get_string("id") == "KettleFileRepository",
        "{name:?} is not a file repository; write it to one with `samovar unpack`"
    );
    Ok(element.get_string("base_directory"))
}

impl Repository {
    pub fn get_name(&self) -> String {
        self.0.get_string("name")
    }

    pub fn get_description(&self) -> String {
        self.0.get_string("description")
    }
}

/// Returns the names of the files in `directory` with `extension`, or of its subdirectories if `extension` is `None`.
pub fn list_names(directory: &Path, extension: Option<&str>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(directory).with_context(|| format!("cannot list {}", directory.display()))? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        names.extend(match extension {
            Some(extension) => name.strip_suffix(extension).map(str::to_owned),
            None => (path.is_dir() && !name.starts_with('.')).then_some(name),
        });
    }
    names.sort();
    Ok(names)
}
