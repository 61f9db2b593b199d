//! The option `--env`, of every command that runs or checks a file or opens a connection.

use std::path::Path;

use samovar_shared::variables::Variables;

use crate::service::project_file;

#[derive(clap::Args, Clone, Debug)]
pub struct EnvironmentOption {
    /// Use this environment of samovar.toml [default: its default_environment]
    #[arg(id = "env", long = "env", value_name = "NAME")]
    pub name: Option<String>,
}

impl EnvironmentOption {
    /// Returns the variables and project settings that a run of the file at `path` inherits.
    pub fn load_variables(&self, path: &Path) -> anyhow::Result<Variables> {
        project_file::load_variables(path, self.name.as_deref())
    }
}
