//! The serializable description of a run, from which any process can build its [`RunRequest`].

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use samovar_api::runs::RunOrigin;
use samovar_runtime::{CheckpointTarget, RunRequest};
use samovar_shared::api::rows::BreakpointRequest;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::Document;
use serde::{Deserialize, Serialize};

use crate::service::breakpoint::Breakpoint;
use crate::service::project_file::{ProjectSnapshot, load_variables_with_fallback};
use crate::service::resume::JobStart;
use crate::service::run_context::build_run_request;
use crate::service::{ServiceError, ServiceResult};

#[derive(Clone, Serialize, Deserialize)]
pub struct RunSpec {
    /// The absolute path of a file in the workspace.
    pub path: PathBuf,
    /// `None` runs the saved file. It is sent beside the JSON, not in it.
    #[serde(skip)]
    pub document: Option<Bytes>,
    pub parameters: Vec<(String, String)>,
    /// `None` selects the server's environment.
    pub environment: Option<String>,
    /// Replaces the project file if that is invalid when the run starts.
    pub project: Option<ProjectSnapshot>,
    pub log_level: LogLevel,
    pub breakpoint: Option<BreakpointRequest>,
    /// Measured from the end of the time in the queue. A run that exceeds it is stopped, and ends as failed.
    pub timeout: Option<Duration>,
    pub origin: RunOrigin,
    pub start: JobStart,
    /// Set once the run has an id.
    pub checkpoint_path: Option<PathBuf>,
    pub carte: Option<CarteOptions>,
}

/// The settings of a run that was started through Carte's API, which also logs as Kettle does.
#[derive(Clone, Serialize, Deserialize)]
pub struct CarteOptions {
    /// The root of the file repository, unless the project file names one.
    pub default_repository: PathBuf,
    /// See [`RunRequest::stdout_path`].
    pub stdout_path: Option<PathBuf>,
}

impl RunSpec {
    /// Describes a run of the saved file at the absolute `path`, with default settings.
    pub fn new(path: PathBuf, origin: RunOrigin) -> Self {
        Self {
            path,
            document: None,
            parameters: Vec::new(),
            environment: None,
            project: None,
            log_level: LogLevel::default(),
            breakpoint: None,
            timeout: None,
            origin,
            start: JobStart::Beginning,
            checkpoint_path: None,
            carte: None,
        }
    }

    /// Builds the request to run the document `bytes`, and returns it with its breakpoint.
    pub(super) fn build_request(&self, bytes: &[u8]) -> ServiceResult<(RunRequest, Option<Arc<Breakpoint>>)> {
        let document = Document::parse(bytes).map_err(ServiceError::invalid_input)?;
        let variables = load_variables_with_fallback(&self.path, self.environment.as_deref(), self.project.as_ref())
            .map_err(ServiceError::invalid_input)?;
        let mut request = build_run_request(document, self.path.clone(), self.parameters.clone(), variables);
        request.log_level = self.log_level;
        if let Some(CarteOptions { default_repository, stdout_path }) = self.carte.clone() {
            request.repository = request.variables.project().repository.clone().or(Some(default_repository));
            request.stdout_path = stdout_path;
            request.logs_as_kettle = true;
        }
        request.checkpoint_target = self.checkpoint_path.clone().map_or(CheckpointTarget::None, CheckpointTarget::Path);
        self.start.apply_to(&mut request).map_err(ServiceError::invalid_input)?;
        let breakpoint =
            self.breakpoint.as_ref().map(|options| Breakpoint::attach(&mut request, options)).transpose()?;
        Ok((request, breakpoint))
    }
}
