//! `/healthz` and `/metrics`.
//!
//! Invariants: a probe or a scraper may name the server by any host, since neither response is useful to a page that
//! rebinds its DNS name: one is constant, and the other needs a token; the metrics token is valid for nothing else.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::ApiResult;
use crate::service::Services;
use crate::service::metrics::encode_metrics;

pub const METRICS_PATH: &str = "/metrics";
const HEALTH_PATH: &str = "/healthz";
const METRICS_CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const MIN_TOKEN_LENGTH: usize = 16;

/// A bearer token that stays valid across restarts, and only for `/metrics`.
#[derive(Clone)]
pub struct MetricsToken(Arc<str>);

impl MetricsToken {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let token = text.trim();
        ensure!(
            token.len() >= MIN_TOKEN_LENGTH && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{} must hold one token of at least {MIN_TOKEN_LENGTH} ASCII characters, without spaces",
            path.display()
        );
        Ok(Self(token.into()))
    }

    fn is_sent_with(&self, request: &Request) -> bool {
        let authorization = request.headers().get(header::AUTHORIZATION);
        let token = authorization.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
        token.is_some_and(|token| token.ct_eq(self.0.as_bytes()).into())
    }
}

pub async fn serve_metrics(State(services): State<Arc<Services>>) -> ApiResult<Response> {
    Ok(([(header::CONTENT_TYPE, METRICS_CONTENT_TYPE)], encode_metrics(&services).await?).into_response())
}

/// Responds to a probe, and to a scraper that has the metrics token. Any other request goes on to authentication.
pub async fn intercept_request(
    State((services, token)): State<(Arc<Services>, Option<MetricsToken>)>,
    request: Request,
    next: Next,
) -> Response {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    if is_read && request.uri().path() == HEALTH_PATH {
        return "ok\n".into_response();
    }
    let is_scrape = is_read && request.uri().path() == METRICS_PATH;
    if is_scrape && token.is_some_and(|token| token.is_sent_with(&request)) {
        return serve_metrics(State(services)).await.into_response();
    }
    next.run(request).await
}
