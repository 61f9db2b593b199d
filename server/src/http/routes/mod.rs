//! The handlers of the web UI's routes. Each extracts its arguments, calls a service and encodes the result.

mod accounts;
mod documents;
mod files;
mod history;
mod index;
mod project;
mod review;
mod runs;
mod schedules;
mod session;
mod snapshots;

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use samovar_api::accounts::Identity;
use samovar_api::{Method, Route};

use super::ApiResult;
use crate::service::worker::Request;
use crate::service::{ServiceError, ServiceResult, Services, run_blocking};

type ServicesState = axum::extract::State<Arc<Services>>;

/// A response body that a worker process has encoded as JSON.
struct EncodedJson(Bytes);

impl IntoResponse for EncodedJson {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}

pub fn build_handler(route: Route) -> MethodRouter<Arc<Services>> {
    let method = match route.method() {
        Method::Get | Method::Socket => MethodFilter::GET,
        Method::Post => MethodFilter::POST,
    };
    match route {
        Route::LoginState => on(method, accounts::get_login_state),
        Route::LogIn => on(method, accounts::log_in),
        Route::StartOidcLogin => on(method, accounts::start_oidc_login),
        Route::FinishOidcLogin => on(method, accounts::finish_oidc_login),
        Route::LogOut => on(method, accounts::log_out),
        Route::ReadAccount => on(method, accounts::read_account),
        Route::ChangePassword => on(method, accounts::change_password),
        Route::CreateToken => on(method, accounts::create_token),
        Route::RevokeCredential => on(method, accounts::revoke_credential),
        Route::ListAccounts => on(method, accounts::list_accounts),
        Route::AddAccount => on(method, accounts::add_account),
        Route::AssignRole => on(method, accounts::assign_role),
        Route::ResetPassword => on(method, accounts::reset_password),
        Route::RevokeAccess => on(method, accounts::revoke_access),
        Route::RemoveAccount => on(method, accounts::remove_account),
        Route::ListAuditEntries => on(method, accounts::list_audit_entries),
        Route::Workspace => on(method, files::list_workspace),
        Route::ListDirectory => on(method, files::list_directory),
        Route::ReadFile => on(method, files::read_file),
        Route::SaveFile => on(method, files::save_file),
        Route::ListReferences => on(method, files::list_references),
        Route::ReadMergeStage => on(method, review::read_merge_stage),
        Route::RenameFile => on(method, files::rename_file),
        Route::DeleteFile => on(method, files::delete_file),
        Route::FileVersions => on(method, files::get_file_versions),
        Route::IndexRevision => on(method, index::get_revision),
        Route::Search => on(method, index::search),
        Route::ProjectGraph => on(method, index::get_graph),
        Route::Lineage => on(method, index::trace_lineage),
        Route::ProjectImpact => on(method, index::find_impact),
        Route::ProjectProblems => on(method, index::list_problems),
        Route::PlanRename => on(method, index::plan_rename),
        Route::ApplyRename => on(method, index::apply_rename),
        Route::ReadAutosave => on(method, files::read_autosave),
        Route::StoreAutosave => on(method, files::write_autosave),
        Route::DeleteAutosave => on(method, files::discard_autosave),
        Route::ConnectSession => on(method, session::connect_session),
        Route::ReadRunOptions => on(method, session::read_run_options),
        Route::WriteRunOptions => on(method, session::write_run_options),
        Route::CopyExample => on(method, files::copy_example),
        Route::ProjectSummary => on(method, project::get_summary),
        Route::ReadSettingsFile => on(method, project::read_settings_file),
        Route::SaveSettingsFile => on(method, project::save_settings_file),
        Route::MigrationReport => on(method, project::build_migration_report),
        Route::CreateProjectFile => on(method, project::create_project_file),
        Route::ListSchedules => on(method, schedules::list_schedules),
        Route::ListNextTimes => on(method, schedules::list_next_times),
        Route::ChangeSchedule => on(method, schedules::change_schedule),
        Route::RunSchedule => on(method, schedules::run_schedule),
        Route::ChangeAlertTarget => on(method, schedules::change_alert_target),
        Route::SendTestAlert => on(method, schedules::send_test_alert),
        Route::Variables => on(method, documents::get_variables),
        Route::HostInfo => on(method, documents::collect_host_info),
        Route::InferFields => on(method, documents::infer_fields),
        Route::CompileJava => on(method, documents::compile_java),
        Route::Database => on(method, documents::run_database_operation),
        Route::Preview => on(method, documents::run_preview),
        Route::QueryRows => on(method, snapshots::query_rows),
        Route::ExportRows => on(method, snapshots::export_rows),
        Route::TraceRow => on(method, snapshots::trace_row),
        Route::ListPins => on(method, snapshots::list_pins),
        Route::ChangePin => on(method, snapshots::change_pin),
        Route::SaveTest => on(method, snapshots::save_test),
        Route::GitStatus => on(method, review::get_git_status),
        Route::ChangedFiles => on(method, review::list_changed_files),
        Route::ReadRevision => on(method, review::read_revision),
        Route::ListResources => on(method, review::list_resources),
        Route::PreviewRevision => on(method, review::preview_revision),
        Route::StartRun => on(method, runs::start_run),
        Route::ReadResumePlan => on(method, runs::read_resume_plan),
        Route::ResumeRun => on(method, runs::resume_run),
        Route::ControlRun => on(method, runs::control_run),
        Route::RunRows => on(method, runs::get_step_rows),
        Route::RunDocument => on(method, runs::read_document),
        Route::ListRuns => on(method, history::list_runs),
        Route::ListRunFilterValues => on(method, history::list_filter_values),
        Route::ReadRunDetail => on(method, history::read_detail),
        Route::ReadRunLog => on(method, history::read_log),
        Route::ReadRunTrend => on(method, history::read_trend),
        Route::RunHistory => on(method, runs::list_run_history),
        Route::WatchRun => on(method, runs::watch_run),
    }
}

/// Sends `request` to the worker process of the user `identity`.
async fn call_user_worker(
    state: ServicesState,
    identity: Identity,
    request: Request,
    document: Bytes,
) -> ApiResult<EncodedJson> {
    let body = state.workers.call_user_worker(identity.user.as_deref(), request, &document).await;
    Ok(EncodedJson(body.map_err(ServiceError::from)?))
}

/// Calls a blocking operation of the services on the blocking thread pool.
async fn call_blocking<T: Send + 'static>(
    state: ServicesState,
    operation: impl FnOnce(&Services) -> ServiceResult<T> + Send + 'static,
) -> ApiResult<T> {
    Ok(run_blocking(move || operation(&state)).await?)
}
