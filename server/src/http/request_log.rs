//! The request log of `--log-requests`: one line on standard error for each response.
//!
//! Invariant: it contains no header, query string, body or token.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use tower_http::trace::TraceLayer;
use tracing::{Level, Span};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use super::AuthMiddleware;

/// Installs the process's subscriber. It enables only this module's events, since those of the database drivers contain
/// SQL.
pub fn enable_request_log() -> anyhow::Result<()> {
    let subscriber = tracing_subscriber::registry()
        .with(Targets::new().with_target(module_path!(), Level::INFO))
        .with(tracing_subscriber::fmt::layer().with_target(false).with_writer(std::io::stderr));
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}

pub fn log_requests(router: Router, auth: Arc<AuthMiddleware>) -> Router {
    let create_span = move |request: &Request| tracing::info_span!("request", method = %request.method(), path = %redact_path(request.uri().path(), &auth));
    let log_response = |response: &Response, duration: Duration, _: &Span| {
        tracing::info!(status = response.status().as_u16(), duration_ms = duration.as_millis());
    };
    router.layer(TraceLayer::new_for_http().make_span_with(create_span).on_response(log_response))
}

/// Truncates `path` at the first character that no route contains, because a malformed URL can have its query string or
/// fragment in the path.
fn redact_path(path: &str, auth: &AuthMiddleware) -> String {
    let is_route_character = |character: &char| character.is_ascii_alphanumeric() || "/._-".contains(*character);
    auth.redact_token(&path.chars().take_while(is_route_character).collect::<String>())
}
