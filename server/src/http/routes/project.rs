//! The routes of the project file, the settings files and the migration report.

use axum::Json;
use samovar_api::project::{ProjectContext, ProjectSummary};
use samovar_api::settings_files::{SaveSettingsFile, SettingsFile, SettingsFileKey};
use samovar_shared::api::migration::{MigrationReport, MigrationRequest};

use super::{ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::service::migration::{Migration, WriteOutcome};
use crate::service::{ServiceError, Services, project_file, settings_files};

pub async fn get_summary(state: ServicesState, Json(context): Json<ProjectContext>) -> ApiResult<Json<ProjectSummary>> {
    let build_summary = move |services: &Services| {
        let workspace = &services.workspace;
        let path = context.path.map(|path| workspace.resolve(&path)).transpose()?;
        let environment = workspace.select_environment(context.environment.as_deref());
        Ok(project_file::build_summary(path.as_deref().unwrap_or(workspace.root()), environment))
    };
    call_blocking(state, build_summary).await.map(Json)
}

pub async fn read_settings_file(
    state: ServicesState,
    Json(key): Json<SettingsFileKey>,
) -> ApiResult<Json<SettingsFile>> {
    call_blocking(state, move |services| settings_files::read_settings_file(&services.workspace, &key)).await.map(Json)
}

pub async fn save_settings_file(
    state: ServicesState,
    Json(body): Json<SaveSettingsFile>,
) -> ApiResult<Json<SettingsFile>> {
    call_blocking(state, move |services| settings_files::save_settings_file(&services.workspace, &body)).await.map(Json)
}

fn create_migration(services: &Services, environment: Option<&str>) -> anyhow::Result<Migration> {
    Migration::new(services.workspace.root(), services.workspace.select_environment(environment))
}

pub async fn build_migration_report(
    state: ServicesState,
    Json(body): Json<MigrationRequest>,
) -> ApiResult<Json<MigrationReport>> {
    let build_report = move |services: &Services| {
        let migration = create_migration(services, body.environment.as_deref());
        migration.and_then(|migration| migration.build_report(body.should_connect)).map_err(ServiceError::invalid_input)
    };
    call_blocking(state, build_report).await.map(Json)
}

pub async fn create_project_file(state: ServicesState) -> ApiResult<Json<()>> {
    let create_file = |services: &Services| {
        let outcome = create_migration(services, None).and_then(|migration| migration.write_project_file());
        match outcome.map_err(ServiceError::invalid_input)? {
            WriteOutcome::Created(_) => Ok(()),
            WriteOutcome::Exists(path, _) => Err(ServiceError::conflict(format!("{} already exists.", path.display()))),
        }
    };
    call_blocking(state, create_file).await.map(Json)
}
