//! Builds run requests, and resolves the variables and host information that a document would have in a run.

use std::path::{Path, PathBuf};

use samovar_io::environment::build_document_variables;
use samovar_operators::schema_inference::infer_step_settings;
use samovar_runtime::{CallTreeAnalyzer, RunRequest};
use samovar_shared::api::rows::DocumentContext;
use samovar_shared::api::schema_inference::SchemaProposal;
use samovar_shared::document::{Document, Kind};
use samovar_shared::secrets::Secrets;
use samovar_shared::support::HostInfo;
use samovar_shared::variables::{Origin, Variables};

use super::project_file::load_variables;
use super::workspace::Workspace;
use super::{ServiceError, ServiceResult, documents};

/// Builds a request to run `document` as the file at the absolute `path`, with the `variables` that
/// [`load_variables`] returns for it.
pub fn build_run_request(
    document: Document,
    path: PathBuf,
    parameters: Vec<(String, String)>,
    variables: Variables,
) -> RunRequest {
    let mut request = RunRequest::new(document, variables, &samovar_operators::REGISTRY);
    request.base_directory = request.variables.project().base_directory.clone();
    request.path = Some(path);
    request.parameters = parameters;
    request
}

/// Builds the request from which a command takes connections and variables: that of `file`, or else of an empty
/// transformation in the working directory.
pub fn build_connection_request(
    file: Option<&Path>,
    parameters: Vec<(String, String)>,
    environment: Option<&str>,
) -> anyhow::Result<RunRequest> {
    let document = file.map_or_else(|| Ok(Document::new(Kind::Transformation, "command")), documents::open_document)?;
    let path = documents::to_absolute_path(file.unwrap_or(Path::new("command.ktr")));
    let variables = load_variables(&path, environment)?;
    Ok(build_run_request(document, path, parameters, variables))
}

/// Builds a request to run the document `bytes`, which may be unsaved, as a file of `workspace`.
pub fn build_workspace_request(
    workspace: &Workspace,
    context: DocumentContext,
    bytes: &[u8],
) -> ServiceResult<RunRequest> {
    let document = Document::parse(bytes).map_err(ServiceError::invalid_input)?;
    let path = workspace.resolve(&context.path)?;
    let environment = workspace.select_environment(context.environment.as_deref());
    let variables = load_variables(&path, environment).map_err(ServiceError::invalid_input)?;
    Ok(build_run_request(document, path, context.parameters, variables))
}

/// Returns the variables that the run would start with.
pub fn resolve_variables(request: &RunRequest) -> Variables {
    build_document_variables(&request.variables, &request.document, request.path.as_deref(), &request.parameters)
}

/// [`resolve_variables`], with each password masked.
pub fn resolve_masked_variables(request: &RunRequest) -> Variables {
    mask_variables(resolve_variables(request), &[&request.document])
}

/// Masks the project's secrets, and each variable that one of `documents` uses as a password.
pub fn mask_variables(mut variables: Variables, documents: &[&Document]) -> Variables {
    let secret_names: Vec<String> = variables.project().secrets.keys().cloned().collect();
    for name in secret_names {
        variables.set(&name, "", Origin::Secret);
    }
    Secrets::from_documents(documents).redact_variables(&variables)
}

pub fn collect_host_info(request: &RunRequest) -> ServiceResult<HostInfo> {
    let path = request.path.clone().unwrap_or_default();
    let analyzer = CallTreeAnalyzer::new(request.repository.clone());
    let host_info = analyzer.collect_host_info(&request.document, &path, &resolve_variables(request));
    host_info.map_err(ServiceError::invalid_input)
}

/// Infers the settings of the step at `step_index` from the file that it reads.
pub fn infer_fields(request: &RunRequest, step_index: usize) -> ServiceResult<SchemaProposal> {
    infer_step_settings(request, step_index).map_err(ServiceError::invalid_input)
}
