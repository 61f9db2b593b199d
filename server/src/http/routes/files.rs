//! The routes for workspace files, their autosaves and the examples.

use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_shared::api::files::{
    Autosave, AutosaveKey, ContentVersion, DirectoryEntry, FilePath, FilePrecondition, FileReference, FileVersion,
    RenameRequest, WorkspaceListing,
};

use super::{ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::http::json_with_document::JsonWithDocument;
use crate::service::redaction::{Mask, redact_file, redact_version};
use crate::service::workspace::compute_version;
use crate::service::{Services, examples, references};

pub async fn list_workspace(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
) -> ApiResult<Json<WorkspaceListing>> {
    call_blocking(state, move |services| Ok(services.list_workspace(&identity))).await.map(Json)
}

pub async fn list_directory(
    state: ServicesState,
    Json(directory): Json<FilePath>,
) -> ApiResult<Json<Vec<DirectoryEntry>>> {
    call_blocking(state, move |services| services.workspace.list_directory(&directory.path)).await.map(Json)
}

pub async fn read_file(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(file): Json<FilePath>,
) -> ApiResult<JsonWithDocument<FileVersion>> {
    let read = move |services: &Services| {
        let bytes = services.workspace.read(&file.path)?;
        let version = redact_version(compute_version(&bytes), identity.role);
        Ok(JsonWithDocument(FileVersion { version }, redact_file(bytes, identity.role, Mask::Constant)?.into()))
    };
    call_blocking(state, read).await
}

pub async fn save_file(
    state: ServicesState,
    JsonWithDocument(file, bytes): JsonWithDocument<FilePrecondition>,
) -> ApiResult<Json<FileVersion>> {
    let save = move |services: &Services| services.workspace.save(&file.path, file.base_version.as_ref(), &bytes);
    Ok(Json(FileVersion { version: call_blocking(state, save).await? }))
}

pub async fn list_references(state: ServicesState, Json(file): Json<FilePath>) -> ApiResult<Json<Vec<FileReference>>> {
    call_blocking(state, move |services| references::list_references(&services.workspace, &file.path)).await.map(Json)
}

pub async fn rename_file(state: ServicesState, Json(request): Json<RenameRequest>) -> ApiResult<Json<()>> {
    Ok(Json(state.0.rename_file(request).await?))
}

pub async fn delete_file(state: ServicesState, Json(file): Json<FilePrecondition>) -> ApiResult<Json<()>> {
    let delete = move |services: &Services| {
        services.workspace.delete(&file.path, file.base_version.as_ref())?;
        services.pins.move_pins(&services.workspace.resolve(&file.path)?, None);
        Ok(())
    };
    call_blocking(state, delete).await.map(Json)
}

pub async fn get_file_versions(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(paths): Json<Vec<String>>,
) -> ApiResult<Json<Vec<Option<ContentVersion>>>> {
    let get_versions = move |services: &Services| {
        let get_version =
            |path: &String| Some(redact_version(services.workspace.get_version(path).ok()??, identity.role));
        Ok(paths.iter().map(get_version).collect())
    };
    call_blocking(state, get_versions).await.map(Json)
}

pub async fn read_autosave(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(key): Json<AutosaveKey>,
) -> ApiResult<Vec<u8>> {
    call_blocking(state, move |services| services.autosaves.select_user(&identity).read(&key)).await
}

pub async fn write_autosave(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    JsonWithDocument(autosave, bytes): JsonWithDocument<Autosave>,
) -> ApiResult<Json<()>> {
    call_blocking(state, move |services| services.autosaves.select_user(&identity).write(&autosave, &bytes))
        .await
        .map(Json)
}

pub async fn discard_autosave(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(key): Json<AutosaveKey>,
) -> ApiResult<Json<()>> {
    call_blocking(state, move |services| services.autosaves.select_user(&identity).discard(&key)).await.map(Json)
}

pub async fn copy_example(state: ServicesState, Json(example): Json<FilePath>) -> ApiResult<Json<FilePath>> {
    let path = call_blocking(state, move |services| examples::copy_example(&services.workspace, &example.path)).await?;
    Ok(Json(FilePath { path }))
}
