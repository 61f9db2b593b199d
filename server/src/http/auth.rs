//! The middleware that validates every request's Host, Origin and token, and determines its [`Identity`].
//!
//! Only the web UI's static files, and the login routes of a server with accounts, require no token. The files are
//! identical in every copy of Samovar, and a browser could send a token with them only in a cookie, which other ports
//! can read. For the same reason a session is a bearer token too: the server sets no cookie.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use samovar_api::accounts::{Identity, ROLE_HEADER, Role};
use samovar_api::{Route, SOCKET_TOKEN_PREFIX};
use subtle::ConstantTimeEq;

use super::{AllowedOrigins, ApiError, ApiResult, static_files};
use crate::service::accounts::{Authenticator, Client, TOKEN_PREFIX};

/// A browser offers one token. Each further one would cost a query.
const MAX_TOKENS_PER_REQUEST: usize = 2;

pub enum AuthMode {
    /// One token, which grants every role.
    Token(String),
    Accounts(Arc<Authenticator>),
}

pub struct AuthMiddleware {
    pub origins: AllowedOrigins,
    pub mode: AuthMode,
    /// The client's address is then the last one in `X-Forwarded-For`.
    pub is_behind_proxy: bool,
}

impl AuthMiddleware {
    /// Returns the URL to open. A token is in the fragment, which browsers do not send in requests.
    pub fn build_launch_url(&self, query: &str) -> String {
        let url = format!("{}/{query}", self.origins.get_public_url());
        match &self.mode {
            AuthMode::Token(token) => format!("{url}#token={token}"),
            AuthMode::Accounts(_) => url,
        }
    }

    pub(super) fn redact_token(&self, text: &str) -> String {
        match &self.mode {
            AuthMode::Token(token) => text.replace(token, "TOKEN"),
            AuthMode::Accounts(_) => {
                text.split_once(TOKEN_PREFIX).map_or_else(|| text.to_owned(), |(prefix, _)| format!("{prefix}TOKEN"))
            }
        }
    }

    pub(super) fn identify_client(&self, request: &Request) -> Client {
        let get_header = |name: &str| request.headers().get_all(name).iter().next_back()?.to_str().ok();
        let forwarded_address = get_header("x-forwarded-for")
            .filter(|_| self.is_behind_proxy)
            .and_then(|list| list.rsplit(',').next()?.trim().parse::<IpAddr>().ok());
        let peer_address = request.extensions().get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        Client {
            address: forwarded_address.or(peer_address).unwrap_or(IpAddr::from([0, 0, 0, 0])).to_canonical(),
            user_agent: get_header("user-agent").unwrap_or_default().to_owned(),
        }
    }

    /// Adds the sender's [`Identity`] to the extensions of `request` if it has a valid token. With accounts, it also adds
    /// the `Credential`, the [`Client`] and the [`Authenticator`].
    async fn authenticate(&self, request: &mut Request) -> ApiResult<()> {
        let tokens = list_tokens(request.headers());
        match &self.mode {
            AuthMode::Token(expected) => {
                if tokens.iter().any(|token| token.as_bytes().ct_eq(expected.as_bytes()).into()) {
                    request.extensions_mut().insert(Identity { user: None, role: Role::Admin });
                }
            }
            AuthMode::Accounts(authenticator) => {
                let client = self.identify_client(request);
                let extensions = request.extensions_mut();
                extensions.insert(client);
                extensions.insert(authenticator.clone());
                for token in &tokens {
                    if let Some(credential) = authenticator.store.find_credential(token).await? {
                        extensions.insert(credential.to_identity());
                        extensions.insert(credential);
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn reject_anonymous_request(&self, path: &str) -> ApiResult<()> {
        let is_login_route = || Route::ALL.iter().any(|route| route.role().is_none() && route.path() == path);
        let message = match self.mode {
            _ if static_files::is_static_file(path) => return Ok(()),
            AuthMode::Accounts(_) if is_login_route() => return Ok(()),
            AuthMode::Accounts(_) => "The request has no valid session or API token. Log in again.",
            AuthMode::Token(_) => "The request has no valid token. Open the URL that Samovar printed when it started.",
        };
        Err(ApiError::new(StatusCode::UNAUTHORIZED, message))
    }
}

fn list_tokens(headers: &HeaderMap) -> Vec<String> {
    let get_header_values = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    let bearer_tokens = get_header_values(header::AUTHORIZATION).filter_map(|value| value.strip_prefix("Bearer "));
    let protocol_tokens = get_header_values(header::SEC_WEBSOCKET_PROTOCOL)
        .flat_map(|list| list.split(','))
        .filter_map(|protocol| protocol.trim().strip_prefix(SOCKET_TOKEN_PREFIX));
    bearer_tokens.chain(protocol_tokens).take(MAX_TOKENS_PER_REQUEST).map(str::to_owned).collect()
}

pub async fn authenticate_request(
    State(auth): State<Arc<AuthMiddleware>>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    auth.origins.validate_host(request.headers())?;
    auth.origins.validate_origin(request.headers())?;
    auth.authenticate(&mut request).await?;
    let identity = request.extensions().get::<Identity>().cloned();
    if identity.is_none() {
        auth.reject_anonymous_request(request.uri().path())?;
    }
    let mut response = next.run(request).await;
    if let Some(Identity { user: Some(_), role }) = identity {
        response.headers_mut().insert(ROLE_HEADER, HeaderValue::from_static(role.as_str()));
    }
    Ok(response)
}
