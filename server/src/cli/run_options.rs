//! Options shared by `run` and `preview`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use samovar_io::environment::load_base_variables;
use samovar_runtime::RunRequest;
use samovar_shared::variables::{Origin, Variables};

use super::environment_option::EnvironmentOption;
use crate::service::documents;
use crate::service::project_file::ProjectFile;
use crate::service::run_context::build_run_request;

#[derive(clap::Args)]
pub struct RunOptions {
    /// Set a parameter; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<(String, String)>,
    /// How much memory sorts, groups, joins and queues may use before they spill to disk [default: 512MB, or a sixth of
    /// the process's memory limit if that is less]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    memory: Option<usize>,
    /// The base directory for relative paths [default: the file's directory]
    #[arg(long, value_name = "DIRECTORY")]
    base_dir: Option<PathBuf>,
    #[command(flatten)]
    pub environment: EnvironmentOption,
    /// The project file of the test case that FILE is a copy of
    #[arg(long, value_name = "FILE", hide = true)]
    case_project: Option<PathBuf>,
}

impl RunOptions {
    pub fn build_request(&self, file: &Path) -> anyhow::Result<RunRequest> {
        let document = documents::open_document(file)?;
        let path = documents::to_absolute_path(file);
        let variables = match &self.case_project {
            Some(project_path) => self.load_case_variables(project_path.clone())?,
            None => self.environment.load_variables(&path)?,
        };
        let mut request = build_run_request(document, path, self.parameters.clone(), variables);
        request.base_directory =
            self.base_dir.as_ref().map(std::path::absolute).transpose()?.or(request.base_directory);
        request.memory_limit = self.memory.unwrap_or(request.memory_limit);
        Ok(request)
    }

    /// A case uses no default environment, and its own variables, which are in `kettle.properties`, take precedence. So
    /// it reaches no server of the project by accident.
    fn load_case_variables(&self, project_path: PathBuf) -> anyhow::Result<Variables> {
        let mut variables = ProjectFile::open(project_path)?.build_variables(self.environment.name.as_deref())?;
        for (name, value, origin) in load_base_variables()?.iter().filter(|(.., origin)| *origin == Origin::Properties)
        {
            variables.set(name, value, origin);
        }
        Ok(variables)
    }
}

pub fn parse_parameter(text: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).context("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn parse_memory_size(text: &str) -> anyhow::Result<usize> {
    let bytes =
        parse_size::Config::new().with_binary().parse_size(text).context("expected a size such as 512MB or 2GB")?;
    Ok(bytes.try_into()?)
}
