//! The origins from which the web UI may be loaded, and the validation of `Host` and `Origin` against them.

use std::net::SocketAddr;

use axum::http::{HeaderMap, StatusCode, Uri, header};

use super::{ApiError, ApiResult};

/// The first origin is the public one.
pub struct AllowedOrigins(Vec<String>);

impl AllowedOrigins {
    /// `public_url` is the https:// URL of a proxy, or of the server itself.
    pub fn new(socket_address: SocketAddr, has_tls: bool, public_url: Option<&Uri>) -> Self {
        let scheme = if has_tls { "https" } else { "http" };
        let public_origin = public_url.and_then(Uri::authority).map(|authority| format!("https://{authority}"));
        let local_origins =
            [format!("{scheme}://{socket_address}"), format!("{scheme}://localhost:{}", socket_address.port())];
        // Browsers omit a scheme's default port.
        let normalize_origin = |origin: String| {
            origin.trim_end_matches(if origin.starts_with("https") { ":443" } else { ":80" }).to_lowercase()
        };
        Self(public_origin.into_iter().chain(local_origins).map(normalize_origin).collect())
    }

    /// Returns the URL at which users reach the server, without a trailing slash.
    pub fn get_public_url(&self) -> &str {
        &self.0[0]
    }

    pub(super) fn validate_host(&self, headers: &HeaderMap) -> ApiResult<()> {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let mut hosts = self.0.iter().filter_map(|origin| origin.split_once("://"));
        if !hosts.any(|(_, allowed_host)| allowed_host.eq_ignore_ascii_case(host)) {
            let message = format!(
                "Host header \"{host}\" is not allowed. Use the URL that Samovar printed, or set --public-url or --proxy."
            );
            return Err(ApiError::new(StatusCode::FORBIDDEN, message));
        }
        Ok(())
    }

    pub(super) fn validate_origin(&self, headers: &HeaderMap) -> ApiResult<()> {
        if headers.get(header::ORIGIN).is_some_and(|origin| !self.0.iter().any(|allowed| origin == allowed.as_str())) {
            return Err(ApiError::new(StatusCode::FORBIDDEN, "Cross-origin requests are not allowed."));
        }
        Ok(())
    }
}
