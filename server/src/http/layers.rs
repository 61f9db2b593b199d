//! Response headers, the request size limit, compression and panic recovery.

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use samovar_api::MAX_REQUEST_BYTES;
use samovar_shared::error::INTERNAL_ERROR_MESSAGE;
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;
use tower_http::limit::RequestBodyLimitLayer;
use tower_http::set_header::SetResponseHeaderLayer;

use super::ApiError;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; \
    style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const SECURITY_HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// A smaller response fits in one packet.
const MIN_COMPRESSED_BYTES: u64 = 1024;

/// Sets the security headers, and disables caching unless the handler has set `Cache-Control`.
pub fn set_response_headers(mut router: Router) -> Router {
    for (name, value) in SECURITY_HEADERS {
        router = router
            .layer(SetResponseHeaderLayer::overriding(HeaderName::from_static(name), HeaderValue::from_static(value)));
    }
    router.layer(SetResponseHeaderLayer::if_not_present(header::CACHE_CONTROL, HeaderValue::from_static("no-store")))
}

/// Rejects a body above [`MAX_REQUEST_BYTES`]; before it is sent, if the request declares its length.
pub fn limit_body_size(router: Router) -> Router {
    router
        .layer(DefaultBodyLimit::disable())
        .layer(RequestBodyLimitLayer::new(MAX_REQUEST_BYTES))
        .layer(axum::middleware::map_response(describe_size_limit))
}

/// Replaces the plain-text 413 response of the limit layer or of an extractor. A handler's own error is JSON.
async fn describe_size_limit(response: Response) -> Response {
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|name| name == "application/json");
    if response.status() != StatusCode::PAYLOAD_TOO_LARGE || is_json {
        return response;
    }
    let message = format!("The request exceeds the size limit of {} MB.", MAX_REQUEST_BYTES >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message).into_response()
}

/// Uses gzip's fastest level, because most clients are on loopback. Static files are compressed at build time instead.
pub fn build_compression_layer() -> CompressionLayer<SizeAbove> {
    CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(SizeAbove::new(MIN_COMPRESSED_BYTES))
}

/// Responds to a panic with status 500. Its message may contain data, so it goes only to standard error.
pub fn catch_panics(router: Router) -> Router {
    router.layer(CatchPanicLayer::custom(|_| {
        ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, INTERNAL_ERROR_MESSAGE).into_response()
    }))
}

#[cfg(test)]
mod tests {
    use axum::routing::get;
    use samovar_api::ErrorResponse;

    use super::*;

    #[test]
    fn a_panic_in_a_handler_becomes_an_error_response_and_the_server_continues() {
        async fn panic_in_handler() {
            panic!("row data");
        }
        let router = set_response_headers(catch_panics(Router::new().route("/", get(panic_in_handler))));
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router).into_future());

        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        for _ in 0..2 {
            let mut response = agent.get(&url).call().unwrap();
            assert_eq!(response.status(), 500);
            assert!(response.headers().contains_key("content-security-policy"));
            let error: ErrorResponse = serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap();
            assert_eq!(error.message, INTERNAL_ERROR_MESSAGE);
        }
    }
}
