//! The settings of a project file in one environment. Entry point: [`ProjectSettings`].
//!
//! The server reads `samovar.toml`, and attaches the result to a run's `Variables`. So the settings reach every step and
//! called file. Invariants: every path is absolute, and no secret's value is stored here.

mod paths;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use paths::{PathMapping, PathMappings, split_local_name, split_path};

use crate::names::is_same_connection;

pub const PROJECT_FILE_NAME: &str = "samovar.toml";

/// The default represents a file that belongs to no project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProjectSettings {
    /// The path of the project file.
    pub path: Option<PathBuf>,
    /// The name of the selected environment.
    pub environment: Option<String>,
    pub path_mappings: PathMappings,
    /// Every local path matches files in any letter case. A mapped path always does.
    pub ignores_case: bool,
    pub class_path: Vec<PathBuf>,
    pub repository: Option<PathBuf>,
    pub base_directory: Option<PathBuf>,
    pub shared_xml: Option<PathBuf>,
    pub kettle_properties: Option<PathBuf>,
    /// By variable name. Such a variable is unset until a run or a connection needs it.
    pub secrets: BTreeMap<String, SecretSource>,
    pub connections: Vec<ConnectionOverride>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SecretSource {
    /// The name of a variable of the process's environment.
    ProcessVariable(String),
    File(PathBuf),
}

/// Replaces settings of the connection `name`, wherever it is defined. Values may contain variables.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ConnectionOverride {
    pub name: String,
    /// Kettle's code for the kind of database. With it, the connection needs no other definition.
    pub database_type: Option<String>,
    pub host: Option<String>,
    pub port: Option<String>,
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    /// The JDBC URL of a Generic connection.
    pub url: Option<String>,
    /// The driver class of a Generic connection.
    pub driver: Option<String>,
}

/// Values are left out, since some are passwords.
impl std::fmt::Debug for ConnectionOverride {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ConnectionOverride").field("name", &self.name).finish_non_exhaustive()
    }
}

impl ProjectSettings {
    pub fn find_connection(&self, name: &str) -> Option<&ConnectionOverride> {
        self.connections.iter().find(|connection| is_same_connection(&connection.name, name))
    }
}
