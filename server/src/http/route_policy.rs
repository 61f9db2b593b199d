//! The middleware of each route: it enforces the route's role, and masks secrets in the JSON that a viewer or an
//! operator receives.

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use samovar_api::Route;
use samovar_api::accounts::{Identity, Role};

use super::{ApiError, ApiResult};
use crate::service::redaction::redact_json;
use crate::service::run_blocking;

/// The limit on the body of a route that needs no login.
const MAX_PUBLIC_REQUEST_BYTES: usize = 16 << 10;

pub fn require_role(identity: &Identity, required_role: Role) -> ApiResult<()> {
    let role = identity.role;
    if role < required_role {
        let message = format!("This action needs the role {required_role}, but you have the role {role}.");
        return Err(ApiError::new(StatusCode::FORBIDDEN, message));
    }
    Ok(())
}

pub async fn enforce_role(State(route): State<Route>, request: Request, next: Next) -> ApiResult<Response> {
    let Some(required_role) = route.role() else { return Ok(next.run(request).await) };
    let identity = request.extensions().get::<Identity>().cloned();
    let identity = identity.ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, "The request has no identity."))?;
    require_role(&identity, required_role)?;
    let response = next.run(request).await;
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|name| name == "application/json");
    if is_json && !identity.role.can_read_secrets() { redact_response(response).await } else { Ok(response) }
}

async fn redact_response(response: Response) -> ApiResult<Response> {
    let (mut parts, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.map_err(ApiError::internal)?;
    let redacted_json = run_blocking(move || {
        let mut value = serde_json::from_slice(&bytes).map_err(anyhow::Error::from)?;
        redact_json(&mut value);
        Ok(value.to_string())
    });
    parts.headers.remove(header::CONTENT_LENGTH);
    Ok(Response::from_parts(parts, Body::from(redacted_json.await?)))
}

/// Keeps an anonymous client from making the server buffer a body of the general limit.
pub async fn limit_public_body(request: Request, next: Next) -> ApiResult<Response> {
    let (parts, body) = request.into_parts();
    let bytes = to_bytes(body, MAX_PUBLIC_REQUEST_BYTES).await.map_err(|_| {
        let message = format!("A login request is limited to {} kB.", MAX_PUBLIC_REQUEST_BYTES >> 10);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    })?;
    Ok(next.run(Request::from_parts(parts, Body::from(bytes))).await)
}
