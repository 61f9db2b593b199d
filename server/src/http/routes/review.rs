//! The routes that list changed files, read their versions and preview them.

use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_shared::api::files::StageRequest;
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision, RevisionContext, RevisionRowsRequest};
use samovar_shared::preview::resources::ExternalResource;

use super::{EncodedJson, ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::service::preview::revision;
use crate::service::redaction::{Mask, redact_file};
use crate::service::review;

pub async fn get_git_status(state: ServicesState) -> ApiResult<Json<Option<Vec<ChangedFile>>>> {
    call_blocking(state, |services| Ok(review::get_git_status(&services.workspace))).await.map(Json)
}

pub async fn list_changed_files(
    state: ServicesState,
    Json(target): Json<ReviewTarget>,
) -> ApiResult<Json<Vec<ChangedFile>>> {
    call_blocking(state, move |services| review::list_changed_files(&services.workspace, &target)).await.map(Json)
}

pub async fn read_revision(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(revision): Json<Revision>,
) -> ApiResult<JsonWithDocument<()>> {
    let bytes = call_blocking(state, move |services| {
        redact_file(review::read_revision(&services.workspace, &revision)?, identity.role, Mask::Fingerprint)
    })
    .await?;
    Ok(JsonWithDocument((), bytes.into()))
}

pub async fn read_merge_stage(
    state: ServicesState,
    Json(request): Json<StageRequest>,
) -> ApiResult<JsonWithDocument<()>> {
    let bytes = call_blocking(state, move |services| review::read_merge_stage(&services.workspace, &request)).await?;
    Ok(JsonWithDocument((), bytes.into()))
}

pub async fn list_resources(
    state: ServicesState,
    JsonWithDocument(version, bytes): JsonWithDocument<RevisionContext>,
) -> ApiResult<Json<Vec<ExternalResource>>> {
    call_blocking(state, move |services| revision::list_resources(&services.workspace, version, &bytes)).await.map(Json)
}

pub async fn preview_revision(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<RevisionRowsRequest>,
) -> ApiResult<EncodedJson> {
    Ok(EncodedJson(state.workers.preview_revision(identity.user.as_deref(), body, &bytes).await?))
}
