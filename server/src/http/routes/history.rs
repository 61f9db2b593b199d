//! The routes that read the run history.

use axum::{Extension, Json};
use samovar_api::accounts::{Identity, Role};
use samovar_api::history::{RunDetail, RunFilterValues, RunLogPage, RunLogQuery, RunPage, RunQuery, TrendPoint};
use samovar_api::runs::RunId;
use samovar_shared::api::files::FilePath;

use super::ServicesState;
use crate::http::ApiResult;
use crate::service::ServiceError;

pub async fn list_runs(state: ServicesState, Json(query): Json<RunQuery>) -> ApiResult<Json<RunPage>> {
    Ok(Json(state.runs.read_history().await?.list_runs(&query).await?))
}

pub async fn list_filter_values(state: ServicesState) -> ApiResult<Json<RunFilterValues>> {
    Ok(Json(state.runs.read_history().await?.list_filter_values().await.map_err(ServiceError::from)?))
}

pub async fn read_detail(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(id): Json<RunId>,
) -> ApiResult<Json<RunDetail>> {
    Ok(Json(state.runs.read_history().await?.read_detail(id, identity.role >= Role::Operator).await?))
}

pub async fn read_log(state: ServicesState, Json(query): Json<RunLogQuery>) -> ApiResult<Json<RunLogPage>> {
    Ok(Json(state.runs.read_history().await?.read_log_page(&query).await?))
}

pub async fn read_trend(state: ServicesState, Json(file): Json<FilePath>) -> ApiResult<Json<Vec<TrendPoint>>> {
    let path = state.workspace.resolve(&file.path)?;
    Ok(Json(state.runs.read_history().await?.list_trend(&path).await.map_err(ServiceError::from)?))
}
