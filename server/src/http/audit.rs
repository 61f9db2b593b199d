//! The table of audited routes, and the middleware that records their requests on a server with accounts.
//!
//! Invariant: only the members that a rule names are recorded, so no password, token or document is.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use samovar_api::Route;
use samovar_api::accounts::Identity;
use serde_json::Value;

use super::{ApiError, ApiResult};
use crate::service::ServiceError;
use crate::service::accounts::{AuditEvent, Authenticator, Client};
use crate::service::redaction::redact_json;

#[derive(Clone, Copy)]
pub struct AuditRule {
    action: &'static str,
    /// The name of each detail, and its JSON pointer in the request.
    details: &'static [(&'static str, &'static str)],
    /// The name under which the body of a successful response is recorded.
    result_name: Option<&'static str>,
    /// A request without this JSON pointer is not recorded.
    condition: &'static str,
}

/// A response extension that names the user of a request without an identity.
#[derive(Clone)]
pub struct LoginUser(pub Option<String>);

pub fn find_audit_rule(route: Route) -> Option<AuditRule> {
    const PATH: (&str, &str) = ("path", "/path");
    const NAME: (&str, &str) = ("name", "/name");
    const ROLE: (&str, &str) = ("role", "/role");
    const ENVIRONMENT: (&str, &str) = ("environment", "/environment");
    let create_rule = |action, details: &'static [_]| AuditRule { action, details, result_name: None, condition: "" };
    Some(match route {
        Route::LogIn => create_rule("login.password", &[]),
        Route::FinishOidcLogin => create_rule("login.oidc", &[]),
        Route::LogOut => create_rule("logout", &[]),
        Route::ChangePassword => create_rule("password.change", &[]),
        Route::CreateToken => create_rule("token.create", &[("token", "/name"), ROLE]),
        Route::RevokeCredential => create_rule("credential.revoke", &[("id", "")]),
        Route::AddAccount => create_rule("account.add", &[NAME, ROLE]),
        Route::AssignRole => create_rule("account.role", &[NAME, ROLE]),
        Route::ResetPassword => create_rule("account.password", &[NAME]),
        Route::RevokeAccess => create_rule("account.revoke", &[NAME]),
        Route::RemoveAccount => create_rule("account.remove", &[NAME]),
        Route::SaveFile => create_rule("file.save", &[PATH]),
        Route::RenameFile => create_rule("file.rename", &[("from", "/from"), ("to", "/to")]),
        Route::DeleteFile => create_rule("file.delete", &[PATH]),
        Route::ApplyRename => create_rule("project.rename", &[("rename", "/rename")]),
        Route::CopyExample => create_rule("examples.copy", &[PATH]),
        Route::ReadSettingsFile => create_rule("settings.read", &[("file", "/kind")]),
        Route::SaveSettingsFile => create_rule("settings.save", &[("file", "/key/kind")]),
        Route::CreateProjectFile => create_rule("settings.create", &[]),
        Route::ChangePin => create_rule("pin.change", &[PATH]),
        Route::SaveTest => create_rule("test.save", &[("path", "/context/path"), ("directory", "/directory")]),
        Route::Database => AuditRule {
            condition: "/operation/Execute",
            ..create_rule("sql.execute", &[("path", "/context/path"), ("connection", "/connection")])
        },
        Route::StartRun => AuditRule {
            result_name: Some("run"),
            ..create_rule("run.start", &[PATH, ENVIRONMENT, ("entry", "/start_entry")])
        },
        Route::ResumeRun => AuditRule { result_name: Some("run"), ..create_rule("run.resume", &[("resumed", "/id")]) },
        Route::ControlRun => create_rule("run.control", &[("run", "/id"), ("action", "/action")]),
        Route::ChangeSchedule => {
            create_rule("schedule.change", &[NAME, ("file", "/settings/file"), ("cron", "/settings/cron")])
        }
        Route::RunSchedule => AuditRule { result_name: Some("run"), ..create_rule("schedule.run", &[NAME]) },
        Route::ChangeAlertTarget => create_rule("alert.change", &[NAME, ("type", "/settings/type")]),
        Route::SendTestAlert => create_rule("alert.test", &[NAME]),
        _ => return None,
    })
}

pub async fn audit_request(State(rule): State<AuditRule>, request: Request, next: Next) -> ApiResult<Response> {
    let extensions = request.extensions();
    let Some(authenticator) = extensions.get::<Arc<Authenticator>>().cloned() else {
        return Ok(next.run(request).await);
    };
    let mut event = AuditEvent {
        user: extensions.get::<Identity>().and_then(|identity| identity.user.clone()),
        address: extensions.get::<Client>().map(|client| client.address),
        action: rule.action,
        details: Vec::new(),
        error_status: None,
    };
    let (parts, body) = request.into_parts();
    let bytes = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(bytes) => bytes,
        Err(rejection) => return Ok(rejection.into_response()),
    };
    // A document may follow the JSON.
    let json = serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>().next();
    let json = json.and_then(Result::ok).unwrap_or_default();
    // Serde also reads a struct from an array, in which the pointers would find nothing.
    if json.is_array() {
        return Err(ApiError::bad_request("The request body must not be a JSON array."));
    }
    let request = Request::from_parts(parts, Body::from(bytes));
    if json.pointer(rule.condition).is_none() {
        return Ok(next.run(request).await);
    }
    for &(name, pointer) in rule.details {
        if let Some(mut value) = json.pointer(pointer).filter(|value| !value.is_null()).cloned() {
            redact_json(&mut value);
            event.details.push((name, value));
        }
    }
    // Runs in a separate task, so that a client cannot prevent the entry by disconnecting.
    let task = tokio::spawn(async move {
        let response = complete_event(&mut event, rule, next.run(request).await).await?;
        if response.status() != StatusCode::TOO_MANY_REQUESTS {
            authenticator.store.record_event(event).await;
        }
        Ok(response)
    });
    task.await.map_err(ServiceError::from)?
}

/// Adds the outcome to `event`, and returns `response` unchanged.
async fn complete_event(event: &mut AuditEvent, rule: AuditRule, response: Response) -> ApiResult<Response> {
    if let Some(LoginUser(user)) = response.extensions().get() {
        event.user.clone_from(user);
    }
    if !response.status().is_success() {
        event.error_status = Some(response.status().as_u16());
        return Ok(response);
    }
    let Some(name) = rule.result_name else { return Ok(response) };
    let (parts, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.map_err(ApiError::internal)?;
    event.details.push((name, serde_json::from_slice(&bytes).unwrap_or_default()));
    Ok(Response::from_parts(parts, Body::from(bytes)))
}
