//! The routes that start, control and inspect runs.

use std::time::Duration;

use axum::extract::Query;
use axum::extract::ws::{Message, WebSocket};
use axum::response::Response;
use axum::{Extension, Json};
use samovar_api::accounts::{Identity, Role};
use samovar_api::runs::{
    ControlRun, ResumePlan, ResumeRun, RunId, RunOrigin, RunStep, RunSummary, RunUpdate, StartRun, Trigger,
};
use samovar_core::platform::get_user_name;
use samovar_shared::api::files::FilePath;
use serde::Deserialize;
use tokio::time::timeout;

use super::{EncodedJson, ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::http::socket::SocketUpgrade;
use crate::service::redaction::{Mask, redact_file, redact_run_summary, redact_run_update};
use crate::service::resume::JobStart;
use crate::service::run_permissions::restrict_run;
use crate::service::runs::{self, LiveRun, RunSpec};

const UPDATE_INTERVAL: Duration = Duration::from_millis(100);
/// A socket whose send blocks for this long is closed, so that it does not keep its run in memory. The web UI
/// reconnects.
const SOCKET_SEND_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn start_run(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<StartRun>,
) -> ApiResult<Json<RunId>> {
    let origin = build_origin(&identity);
    let spec = RunSpec {
        document: (!bytes.is_empty()).then_some(bytes),
        parameters: body.context.parameters,
        environment: body.context.environment,
        log_level: body.log_level,
        breakpoint: body.breakpoint,
        start: JobStart::from_entry(body.start_entry),
        ..RunSpec::new(state.workspace.resolve(&body.context.path)?, origin)
    };
    let spec = restrict_run(state.0.clone(), spec, identity.role).await?;
    Ok(Json(runs::start_run(state.0, spec).await?.get_id()))
}

fn build_origin(identity: &Identity) -> RunOrigin {
    RunOrigin { trigger: Trigger::WebUi, user: identity.user.clone().or_else(get_user_name) }
}

pub async fn read_resume_plan(state: ServicesState, Json(id): Json<RunId>) -> ApiResult<Json<Option<ResumePlan>>> {
    Ok(Json(runs::read_resume_plan(&state, id).await?))
}

pub async fn resume_run(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<ResumeRun>,
) -> ApiResult<Json<RunId>> {
    Ok(Json(runs::resume_run(state.0, body, build_origin(&identity), identity.role).await?.get_id()))
}

pub async fn control_run(state: ServicesState, Json(body): Json<ControlRun>) -> ApiResult<Json<()>> {
    state.runs.get_retained_run(body.id)?.apply_action(body.action);
    Ok(Json(()))
}

pub async fn get_step_rows(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<RunStep>,
) -> ApiResult<EncodedJson> {
    Ok(EncodedJson(runs::fetch_step_rows(&state, identity.user.as_deref(), body).await?))
}

pub async fn read_document(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(id): Json<RunId>,
) -> ApiResult<JsonWithDocument<()>> {
    let bytes = call_blocking(state, move |services| {
        redact_file(services.runs.get_retained_run(id)?.document.to_bytes(), identity.role, Mask::Constant)
    });
    Ok(JsonWithDocument((), bytes.await?.into()))
}

pub async fn list_run_history(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(file): Json<FilePath>,
) -> ApiResult<Json<Vec<RunSummary>>> {
    let mut summaries = state.runs.list_runs(&state.workspace.resolve(&file.path)?).await?;
    summaries.iter_mut().for_each(|summary| redact_run_summary(summary, identity.role));
    Ok(Json(summaries))
}

#[derive(Deserialize)]
pub struct WatchQuery {
    id: RunId,
}

pub async fn watch_run(
    state: ServicesState,
    Query(WatchQuery { id }): Query<WatchQuery>,
    Extension(Identity { role, .. }): Extension<Identity>,
    upgrade: SocketUpgrade,
) -> ApiResult<Response> {
    if let Some(live_run) = state.runs.find_run(id) {
        return Ok(upgrade.accept(async move |socket| _ = send_until_ended(socket, &live_run, role).await));
    }
    let archived_update = state.runs.read_history().await?.read_update(id, role >= Role::Operator).await?;
    Ok(upgrade.accept(async move |mut socket| _ = send_update(&mut socket, archived_update, role).await))
}

async fn send_until_ended(mut socket: WebSocket, live_run: &LiveRun, role: Role) -> anyhow::Result<()> {
    let mut receiver = live_run.summary.subscribe();
    let mut next_line = 0;
    loop {
        let update = live_run.build_update(next_line);
        next_line = update.log.last().map_or(next_line, |line| line.sequence_number + 1);
        let is_active = update.summary.state.is_active();
        send_update(&mut socket, update, role).await?;
        if !is_active {
            return Ok(());
        }
        _ = timeout(UPDATE_INTERVAL, receiver.changed()).await;
    }
}

async fn send_update(socket: &mut WebSocket, mut update: RunUpdate, role: Role) -> anyhow::Result<()> {
    redact_run_update(&mut update, role);
    timeout(SOCKET_SEND_TIMEOUT, socket.send(Message::text(serde_json::to_string(&update)?))).await??;
    if !update.summary.state.is_active() {
        timeout(SOCKET_SEND_TIMEOUT, socket.send(Message::Close(None))).await??;
    }
    Ok(())
}
