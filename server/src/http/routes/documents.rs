//! The routes that evaluate an open document, which may be unsaved, in the context of its run.

use axum::body::Bytes;
use axum::{Extension, Json};
use samovar_api::accounts::{Identity, Role};
use samovar_runtime::RunRequest;
use samovar_shared::api::database::DatabaseRequest;
use samovar_shared::api::java::CompileError;
use samovar_shared::api::rows::{DocumentContext, PreviewRequest, StepRequest};
use samovar_shared::support::HostInfo;
use samovar_shared::variables::Variables;

use super::{EncodedJson, ServicesState, call_blocking, call_user_worker};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::service::redaction::{Mask, redact_file, redact_variables};
use crate::service::worker::Request;
use crate::service::{java, run_blocking, run_context};

async fn build_request(state: ServicesState, context: DocumentContext, bytes: Bytes) -> ApiResult<RunRequest> {
    call_blocking(state, move |services| run_context::build_workspace_request(&services.workspace, context, &bytes))
        .await
}

/// Below the role editor, the saved file replaces `bytes` and the parameters. A document of the sender's choice could
/// quote any variable, or probe any path.
async fn build_permitted_request(
    state: ServicesState,
    mut context: DocumentContext,
    bytes: Bytes,
    role: Role,
) -> ApiResult<RunRequest> {
    if role >= Role::Editor {
        return build_request(state, context, bytes).await;
    }
    context.parameters.clear();
    call_blocking(state, move |services| {
        let bytes = redact_file(services.workspace.read(&context.path)?, role, Mask::Constant)?;
        run_context::build_workspace_request(&services.workspace, context, &bytes)
    })
    .await
}

pub async fn get_variables(
    state: ServicesState,
    Extension(Identity { role, .. }): Extension<Identity>,
    JsonWithDocument(context, bytes): JsonWithDocument<DocumentContext>,
) -> ApiResult<Json<Variables>> {
    let request = build_permitted_request(state, context, bytes, role).await?;
    Ok(Json(redact_variables(run_context::resolve_masked_variables(&request), role)))
}

pub async fn collect_host_info(
    state: ServicesState,
    Extension(Identity { role, .. }): Extension<Identity>,
    JsonWithDocument(context, bytes): JsonWithDocument<DocumentContext>,
) -> ApiResult<Json<HostInfo>> {
    let request = build_permitted_request(state, context, bytes, role).await?;
    Ok(Json(run_blocking(move || run_context::collect_host_info(&request)).await?))
}

pub async fn infer_fields(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<StepRequest>,
) -> ApiResult<EncodedJson> {
    call_user_worker(state, identity, Request::InferFields(body), bytes).await
}

pub async fn compile_java(
    state: ServicesState,
    JsonWithDocument(body, bytes): JsonWithDocument<StepRequest>,
) -> ApiResult<Json<Option<CompileError>>> {
    let request = build_request(state, body.context, bytes).await?;
    Ok(Json(java::compile_step(&request, body.step_index).await?))
}

pub async fn run_database_operation(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<DatabaseRequest>,
) -> ApiResult<EncodedJson> {
    call_user_worker(state, identity, Request::Database(body), bytes).await
}

pub async fn run_preview(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(body, bytes): JsonWithDocument<PreviewRequest>,
) -> ApiResult<EncodedJson> {
    Ok(EncodedJson(state.workers.run_preview(identity.user.as_deref(), body, &bytes).await?))
}
