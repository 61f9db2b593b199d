//! Resumes a run of the workspace. Entry point: [`resume_run`].

use std::sync::Arc;

use samovar_api::accounts::Role;
use samovar_api::runs::{ResumePlan, ResumeRun, RunId, RunOrigin};
use samovar_runtime::Checkpoint;

use super::{LiveRun, RunSpec, start_run};
use crate::service::resume::{JobStart, ResumedRun};
use crate::service::run_permissions::restrict_run;
use crate::service::{ErrorKind, ServiceError, ServiceResult, Services, run_blocking};

/// Returns the workspace-relative path of the run `id`. Fails if it is not a run of the workspace.
async fn locate_run(services: &Services, id: RunId) -> ServiceResult<(String, ResumedRun)> {
    let record = services.runs.read_history().await?.read_record(id).await?;
    Ok((record.path, ResumedRun::new(services.runs.history.data_directory(), id)))
}

async fn open_checkpoint(run: ResumedRun) -> ServiceResult<Checkpoint> {
    run_blocking(move || run.open_checkpoint().map_err(|error| ServiceError::conflict(error.to_string()))).await
}

/// Returns `None` if the run `id` has no checkpoint that can be resumed. It does not check the job for changes.
pub async fn read_resume_plan(services: &Services, id: RunId) -> ServiceResult<Option<ResumePlan>> {
    let (_, run) = locate_run(services, id).await?;
    let checkpoint = open_checkpoint(run).await.ok();
    Ok(checkpoint.map(|checkpoint| ResumePlan { required_parameters: checkpoint.list_secret_parameters() }))
}

/// Queues a run of the saved file that continues the run `request.id`.
pub async fn resume_run(
    services: Arc<Services>,
    request: ResumeRun,
    origin: RunOrigin,
    role: Role,
) -> ServiceResult<Arc<LiveRun>> {
    let ResumeRun { id, parameters } = request;
    let (path, run) = locate_run(&services, id).await?;
    let checkpoint = open_checkpoint(run.clone()).await?;
    let required_parameters = checkpoint.list_secret_parameters();
    if let Some((name, _)) = parameters.iter().find(|(name, _)| !required_parameters.contains(name)) {
        return Err(ServiceError::invalid_input(format!("{name:?} is not a secret parameter of run {id}.")));
    }
    let environment = checkpoint.environment().map(str::to_owned);
    drop(checkpoint);
    let path = services.workspace.resolve(&path)?;
    let spec = RunSpec { parameters, environment, start: JobStart::Resumed(run), ..RunSpec::new(path, origin) };
    let spec = restrict_run(services.clone(), spec, role).await?;
    start_run(services, spec).await.map_err(|error| match error.kind {
        ErrorKind::InvalidInput => ServiceError::conflict(error.message),
        _ => error,
    })
}
