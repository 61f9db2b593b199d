//! The routes that query, download, trace and pin the rows of a step, and save them as a test.

use axum::body::Bytes;
use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_api::snapshots::{
    ExportRequest, PinChange, PinRequest, PinSummary, RowQuery, SaveTestRequest, TraceRequest,
};
use samovar_shared::api::files::FilePath;

use super::{EncodedJson, ServicesState, call_blocking, call_user_worker};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::service::Services;
use crate::service::pins::format::Pin;
use crate::service::worker::{Request, decode_response};

pub async fn query_rows(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<RowQuery>,
) -> ApiResult<EncodedJson> {
    let user = identity.user.as_deref();
    Ok(EncodedJson(state.workers.call_snapshot_worker(user, body.snapshot_id, Request::QueryRows(body)).await?))
}

pub async fn export_rows(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<ExportRequest>,
) -> ApiResult<Bytes> {
    let user = identity.user.as_deref();
    Ok(state.workers.call_snapshot_worker(user, body.query.snapshot_id, Request::ExportRows(body)).await?)
}

pub async fn trace_row(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<TraceRequest>,
) -> ApiResult<EncodedJson> {
    let user = identity.user.as_deref();
    Ok(EncodedJson(state.workers.call_snapshot_worker(user, body.snapshot_id, Request::TraceRow(body)).await?))
}

pub async fn list_pins(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(file): Json<FilePath>,
) -> ApiResult<Json<Vec<PinSummary>>> {
    let list_pins = move |services: &Services| {
        Ok(services.pins.load_pins(identity.user.as_deref(), &services.workspace.resolve(&file.path)?)?.summarize())
    };
    call_blocking(state, list_pins).await.map(Json)
}

pub async fn change_pin(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(body): Json<PinRequest>,
) -> ApiResult<Json<Vec<PinSummary>>> {
    let (step, encoded_pin) = match body.change {
        PinChange::Add(id) => (
            String::new(),
            Some(state.workers.call_snapshot_worker(identity.user.as_deref(), id, Request::CreatePin(id)).await?),
        ),
        PinChange::Remove(step) => (step, None),
    };
    let summaries = call_blocking(state, move |services| {
        let path = services.workspace.resolve(&body.path)?;
        let pin: Option<Pin> = encoded_pin.as_deref().map(decode_response).transpose()?;
        let step = pin.as_ref().map_or(step, |pin| pin.step.clone());
        Ok(services.pins.set_pin(identity.user.as_deref(), &path, &step, pin)?.summarize())
    });
    summaries.await.map(Json)
}

pub async fn save_test(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<SaveTestRequest>,
) -> ApiResult<EncodedJson> {
    call_user_worker(state, identity, Request::SaveTest(body), bytes).await
}
