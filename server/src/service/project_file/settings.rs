//! Combines the top-level tables of a project file with those of one environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use samovar_api::project::SecretReference;
use samovar_io::environment::{load_variables_with_project, read_properties};
use samovar_shared::names::is_same_connection;
use samovar_shared::project_settings::{ConnectionOverride, PathMapping, PathMappings, ProjectSettings, SecretSource};
use samovar_shared::variables::{Origin, Variables};

use super::ProjectFile;
use super::syntax::{ConnectionTable, EnvironmentTable, TextOrSecret};

impl ProjectFile {
    /// Returns the variables of this process and of the project, with the project's settings attached.
    pub fn build_variables(&self, environment_name: Option<&str>) -> Result<Variables> {
        let no_environment = EnvironmentTable::default();
        let environment =
            environment_name.map(|name| self.get_environment(name)).transpose()?.unwrap_or(&no_environment);
        let table = &self.table;
        let resolve_path = |name: Option<&String>| name.map(|name| self.resolve_path(name));
        let mappings = table.paths.iter().chain(&environment.paths).map(|(prefix, target)| PathMapping {
            prefix: prefix.0.clone(),
            target: match target.0.contains("://") {
                true => target.0.clone(),
                false => self.resolve_path(&target.0).to_string_lossy().into_owned(),
            },
        });
        let mut settings = ProjectSettings {
            path: Some(self.path.clone()),
            environment: environment_name.map(str::to_owned),
            path_mappings: PathMappings(mappings.collect()),
            ignores_case: table.ignore_case,
            class_path: table.class_path.iter().map(|name| self.resolve_path(name)).collect(),
            repository: resolve_path(table.repository.as_ref()),
            base_directory: resolve_path(table.base_directory.as_ref()),
            shared_xml: resolve_path(environment.shared_xml.as_ref().or(table.shared_xml.as_ref())),
            kettle_properties: resolve_path(
                environment.kettle_properties.as_ref().or(table.kettle_properties.as_ref()),
            ),
            ..ProjectSettings::default()
        };
        for (key, path) in [("shared_xml", &settings.shared_xml), ("kettle_properties", &settings.kettle_properties)] {
            if let Some(path) = path {
                ensure!(path.is_file(), "{}: {key} is {}, which is not a file", self.path.display(), path.display());
            }
        }
        for (name, connection) in table.connections.iter().chain(&environment.connections) {
            self.add_connection(&mut settings, name, connection);
        }

        let properties = settings
            .kettle_properties
            .as_ref()
            .map(|path| read_properties(path).with_context(|| format!("cannot read {}", path.display())));
        let mut variables = load_variables_with_project(properties.transpose()?.unwrap_or_default())?;
        if let Some(encoding) = &table.encoding {
            variables.set("file.encoding", &encoding.0, Origin::Project);
        }
        let values: BTreeMap<_, _> = table.variables.iter().chain(&environment.variables).collect();
        for (name, value) in values {
            match value {
                TextOrSecret::Text(text) => variables.set(name, text, Origin::Project),
                TextOrSecret::Secret(secret) => {
                    variables.remove(name);
                    settings.secrets.insert(name.clone(), resolve_secret_source(self.get_directory(), secret));
                }
            }
        }
        Ok(variables.with_project(settings))
    }

    /// Returns the variables without an environment, and those of each environment whose files exist on this machine.
    pub fn build_all_variables(&self) -> Vec<Variables> {
        let names = [None].into_iter().chain(self.table.environments.keys().map(|name| Some(name.as_str())));
        names.filter_map(|name| self.build_variables(name).ok()).collect()
    }

    fn get_environment(&self, name: &str) -> Result<&EnvironmentTable> {
        if let Some(environment) = self.table.environments.get(name) {
            return Ok(environment);
        }
        let names: Vec<&str> = self.table.environments.keys().map(String::as_str).collect();
        let defined_names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        bail!("the environment {name:?} is not defined: {} defines {defined_names}", self.path.display())
    }

    fn resolve_path(&self, name: &str) -> PathBuf {
        resolve_path(self.get_directory(), name)
    }

    /// Merges `table` into the override of the connection `name`. A secret becomes a variable that is named after its key.
    fn add_connection(&self, settings: &mut ProjectSettings, name: &str, table: &ConnectionTable) {
        let index = settings.connections.iter().position(|connection| is_same_connection(&connection.name, name));
        let previous = index.map(|index| settings.connections.remove(index)).unwrap_or_default();
        let mut to_template = |key: &str, value: &Option<TextOrSecret>| {
            Some(match value.as_ref()? {
                TextOrSecret::Text(text) => text.clone(),
                TextOrSecret::Secret(secret) => {
                    let variable_name = format!("connections.{name}.{key}");
                    settings.secrets.insert(variable_name.clone(), resolve_secret_source(self.get_directory(), secret));
                    format!("${{{variable_name}}}")
                }
            })
        };
        let connection = ConnectionOverride {
            name: name.to_owned(),
            database_type: table.database_type.as_ref().map(|code| code.0.clone()).or(previous.database_type),
            host: to_template("host", &table.host).or(previous.host),
            port: to_template("port", &table.port).or(previous.port),
            database: to_template("database", &table.database).or(previous.database),
            user: to_template("user", &table.user).or(previous.user),
            password: to_template("password", &table.password).or(previous.password),
            url: to_template("url", &table.url).or(previous.url),
            driver: table.driver.clone().or(previous.driver),
        };
        settings.connections.push(connection);
    }
}

/// `name` is absolute, or relative to `project_directory` or, after `~/`, to the home directory.
fn resolve_path(project_directory: &Path, name: &str) -> PathBuf {
    let home_path = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    path_clean::clean(home_path.unwrap_or_else(|| project_directory.join(name)))
}

fn resolve_secret_source(project_directory: &Path, secret: &SecretReference) -> SecretSource {
    match secret {
        SecretReference::ProcessVariable(name) => SecretSource::ProcessVariable(name.clone()),
        SecretReference::File(name) => SecretSource::File(resolve_path(project_directory, name)),
    }
}

/// Reads a secret outside a run, as a run would. An error refers to it as `name`.
pub fn read_secret(project_directory: &Path, name: &str, secret: &SecretReference) -> Result<String> {
    let secrets = BTreeMap::from([(name.to_owned(), resolve_secret_source(project_directory, secret))]);
    let mut variables = Variables::new().with_project(ProjectSettings { secrets, ..ProjectSettings::default() });
    let template = format!("${{{name}}}");
    samovar_io::secrets::read_secrets(&mut variables, &template)?;
    Ok(variables.substitute(&template))
}
