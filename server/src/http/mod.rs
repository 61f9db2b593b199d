//! The HTTP adapter: the web UI's routes and static files, and Carte's API. Entry point: [`build_router`].
//!
//! To add a route, add a line to [`Route`] and one to [`routes::build_handler`]. [`AuthMiddleware`] wraps the whole
//! router, so a new route is authenticated, checked against its role and covered by the tests of both automatically. A
//! route that changes something also needs a line in [`audit::find_audit_rule`].

mod audit;
mod auth;
mod carte;
mod error;
mod json_with_document;
mod layers;
mod listener;
mod monitoring;
mod origins;
mod request_log;
mod route_policy;
mod routes;
mod socket;
mod static_files;

use std::sync::Arc;

pub use auth::{AuthMiddleware, AuthMode};
use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
pub use carte::CarteCredentials;
use error::{ApiError, ApiResult};
pub use listener::{TlsCertificate, serve_connections};
pub use monitoring::MetricsToken;
pub use origins::AllowedOrigins;
pub use request_log::enable_request_log;
use samovar_api::{Method, Route};

use crate::service::Services;

/// Builds the router. With `carte_credentials`, it also serves Carte's API under `/kettle`.
pub fn build_router(
    services: Arc<Services>,
    auth: AuthMiddleware,
    carte_credentials: Option<CarteCredentials>,
    metrics_token: Option<MetricsToken>,
) -> Router {
    let auth = Arc::new(auth);
    let mut router = Router::new().fallback(get(static_files::serve_static_file));
    for &route in Route::ALL {
        let mut handler = routes::build_handler(route).layer(from_fn_with_state(route, route_policy::enforce_role));
        if let Some(rule) = audit::find_audit_rule(route) {
            handler = handler.layer(from_fn_with_state(rule, audit::audit_request));
        }
        if route.role().is_none() {
            handler = handler.layer(from_fn(route_policy::limit_public_body));
        }
        if route.method() != Method::Socket {
            handler = handler.layer(layers::build_compression_layer());
        }
        router = router.route(route.path(), handler);
    }
    router = router.route(monitoring::METRICS_PATH, get(monitoring::serve_metrics));
    // Each layer wraps the previous ones, so a request passes through them from the last to the first.
    let mut router = layers::limit_body_size(router.with_state(services.clone()))
        .layer(from_fn_with_state(auth.clone(), auth::authenticate_request));
    let monitoring_state = (services.clone(), metrics_token);
    router = router.layer(from_fn_with_state(monitoring_state, monitoring::intercept_request));
    if let Some(credentials) = carte_credentials {
        router = router.nest_service("/kettle", carte::build_router(services, auth.clone(), credentials));
    }
    request_log::log_requests(layers::set_response_headers(layers::catch_panics(router)), auth)
}
