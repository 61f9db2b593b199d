//! The routes of schedules and alert targets.

use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_api::alerts::AlertSettings;
use samovar_api::runs::RunId;
use samovar_api::schedules::{NextTimesRequest, ScheduleOverview, ScheduleSettings, TableChange, TableName, ZonedTime};

use super::{ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::service::scheduler;

pub async fn list_schedules(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
) -> ApiResult<Json<ScheduleOverview>> {
    Ok(Json(scheduler::build_overview(&state.0, identity.role).await?))
}

pub async fn list_next_times(
    state: ServicesState,
    Json(body): Json<NextTimesRequest>,
) -> ApiResult<Json<Vec<ZonedTime>>> {
    call_blocking(state, move |_| scheduler::list_next_times(&body)).await.map(Json)
}

pub async fn change_schedule(
    state: ServicesState,
    Json(body): Json<TableChange<ScheduleSettings>>,
) -> ApiResult<Json<()>> {
    call_blocking(state, move |services| scheduler::change_schedule(&services.workspace, &body)).await.map(Json)
}

pub async fn run_schedule(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<TableName>,
) -> ApiResult<Json<RunId>> {
    let user = identity.user.or_else(samovar_core::platform::get_user_name);
    Ok(Json(scheduler::run_now(state.0, body.name, user).await?))
}

pub async fn change_alert_target(
    state: ServicesState,
    Json(body): Json<TableChange<AlertSettings>>,
) -> ApiResult<Json<()>> {
    call_blocking(state, move |services| scheduler::change_alert_target(&services.workspace, &body)).await.map(Json)
}

pub async fn send_test_alert(state: ServicesState, Json(body): Json<TableName>) -> ApiResult<Json<()>> {
    Ok(Json(scheduler::send_test_alert(state.0, body.name).await?))
}
