//! The routes that query the project index, and rename across the project.

use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_shared::api::index::{
    ApplyRename, FileDiagnostics, FileImpact, ImpactRequest, Lineage, LineageRequest, ProjectGraph, ProjectRename,
    RenamePlan, SearchQuery, SearchResults,
};
use samovar_shared::index::ProjectIndex;

use super::{ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::service::{index, renames};

const MAX_SEARCH_MATCHES: usize = 300;

async fn query_index<T: Send + 'static>(
    state: ServicesState,
    identity: Identity,
    query: impl FnOnce(&ProjectIndex) -> T + Send + 'static,
) -> ApiResult<Json<T>> {
    call_blocking(state, move |services| Ok(query(&services.select_index(&identity).refresh(&services.workspace).0)))
        .await
        .map(Json)
}

pub async fn get_revision(state: ServicesState, Extension(identity): Extension<Identity>) -> ApiResult<Json<u64>> {
    call_blocking(state, move |services| Ok(services.select_index(&identity).refresh(&services.workspace).1))
        .await
        .map(Json)
}

pub async fn search(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(query): Json<SearchQuery>,
) -> ApiResult<Json<SearchResults>> {
    query_index(state, identity, move |project| project.search(&query, MAX_SEARCH_MATCHES)).await
}

pub async fn get_graph(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
) -> ApiResult<Json<ProjectGraph>> {
    query_index(state, identity, ProjectIndex::build_graph).await
}

pub async fn trace_lineage(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(request): Json<LineageRequest>,
) -> ApiResult<Json<Lineage>> {
    query_index(state, identity, move |project| project.trace_lineage(&request)).await
}

pub async fn find_impact(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(request, versions): JsonWithDocument<ImpactRequest>,
) -> ApiResult<Json<Vec<FileImpact>>> {
    call_blocking(state, move |services| {
        index::find_impact(services.select_index(&identity), &services.workspace, &request, &versions)
    })
    .await
    .map(Json)
}

pub async fn list_problems(state: ServicesState) -> ApiResult<Json<Vec<FileDiagnostics>>> {
    call_blocking(state, |services| index::list_problems(&services.workspace)).await.map(Json)
}

pub async fn plan_rename(state: ServicesState, Json(rename): Json<ProjectRename>) -> ApiResult<Json<RenamePlan>> {
    call_blocking(state, move |services| renames::plan_rename(&services.workspace, &rename)).await.map(Json)
}

pub async fn apply_rename(state: ServicesState, Json(request): Json<ApplyRename>) -> ApiResult<Json<()>> {
    Ok(Json(state.0.apply_rename(request).await?))
}
