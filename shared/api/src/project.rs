//! The project file and its environments.

use serde::{Deserialize, Serialize};

/// Selects a project file, and one of its environments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ProjectContext {
    /// A Kettle file of the project. The default is the workspace's directory.
    pub path: Option<String>,
    /// The default is the server's `--env`, or else the project's default.
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectSummary {
    /// Empty if there is no project file.
    pub environments: Vec<EnvironmentSummary>,
    /// The name of the environment that a run would use.
    pub environment: Option<String>,
    /// Why the project file cannot be used, with its line number.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EnvironmentSummary {
    pub name: String,
    pub color: EnvironmentColor,
}

/// The source of a secret: `{ env = "NAME" }` or `{ file = "path" }`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum SecretReference {
    #[serde(rename = "env")]
    ProcessVariable(String),
    #[serde(rename = "file")]
    File(String),
}

/// The colour of an environment's banner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EnvironmentColor {
    Red,
    Orange,
    Green,
    Blue,
    Purple,
    Gray,
}

impl EnvironmentColor {
    /// Returns the colour of an environment that specifies none.
    pub fn from_environment_name(name: &str) -> Self {
        let name = name.to_lowercase();
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if has_prefix(&["prod", "prd", "live"]) {
            Self::Red
        } else if has_prefix(&["dev", "local"]) {
            Self::Green
        } else {
            Self::Orange
        }
    }
}
