//! The limits on the runs of an operator, who must not be able to execute anything but the saved files.

use std::sync::Arc;

use samovar_api::accounts::Role;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::Document;
use samovar_shared::variables::has_variable;

use super::resume::JobStart;
use super::runs::RunSpec;
use super::{ServiceError, ServiceResult, Services, run_blocking};

/// Returns `spec` as a user with `role` may run it. For an operator, the saved file replaces the document.
pub async fn restrict_run(services: Arc<Services>, mut spec: RunSpec, role: Role) -> ServiceResult<RunSpec> {
    if role >= Role::Editor {
        return Ok(spec);
    }
    if spec.breakpoint.is_some() {
        return Err(ServiceError::forbidden("A breakpoint needs the role editor."));
    }
    // The skipped entries may be checks, and the entry may be one that no hop reaches.
    if matches!(spec.start, JobStart::Entry(_)) {
        return Err(ServiceError::forbidden("Starting a job at another entry than Start needs the role editor."));
    }
    if spec.log_level == LogLevel::RowLevel {
        return Err(ServiceError::forbidden("The log level Rowlevel logs data rows, so it needs the role editor."));
    }
    spec.document = None;
    run_blocking(move || {
        let workspace = &services.workspace;
        let path = spec.path.strip_prefix(workspace.root()).unwrap_or(&spec.path).to_string_lossy().into_owned();
        let document = Document::parse(&workspace.read(&path)?).map_err(ServiceError::invalid_input)?;
        let declared_parameters = document.parameters();
        for (name, value) in &spec.parameters {
            if !declared_parameters.iter().any(|parameter| parameter.name == *name) {
                let message = format!("{path} declares no parameter {name:?}. Only an editor can set other variables.");
                return Err(ServiceError::forbidden(message));
            }
            // A variable may hold a secret, which the run would write wherever the parameter is used.
            if has_variable(value) || value.contains("$[") {
                let message =
                    format!("The value of the parameter {name:?} has a variable, which needs the role editor.");
                return Err(ServiceError::forbidden(message));
            }
        }
        Ok(spec)
    })
    .await
}
