//! API client of the web UI. Every request carries the token from the launch URL, or that of the session.
//!
//! Invariant: a request that the user's role does not permit, or that follows the end of the session, is not sent.

use std::cell::RefCell;

use gloo_net::http::{Method as HttpMethod, RequestBuilder, Response};
use gloo_net::websocket::futures::WebSocket;
use leptos::prelude::*;
use samovar_api::accounts::ROLE_HEADER;
use samovar_api::{
    ErrorResponse, Method, Route, SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX, decode_with_document, encode_with_document,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use web_sys::AbortController;

use crate::current_user::CurrentUser;
use crate::preference;
use crate::translation::translate_message;

/// The token is in storage because storage, unlike cookies, is isolated by port. It expires with its session or,
/// without accounts, when its server exits.
const TOKEN_STORAGE_KEY: &str = "token";

thread_local! {
    /// It overrides the stored token, which a login in another browser tab may replace with that of another user.
    static SESSION_TOKEN: RefCell<Option<String>> = const { RefCell::new(None) };
    static IS_SESSION_ENDED: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Clone, Debug, PartialEq)]
pub struct ApiError {
    /// The HTTP status, or 0 if there was no response.
    pub status: u16,
    pub message: String,
}

impl ApiError {
    pub fn is_not_found(&self) -> bool {
        self.status == 404
    }

    pub fn is_conflict(&self) -> bool {
        self.status == 409
    }
}

impl From<gloo_net::Error> for ApiError {
    fn from(_: gloo_net::Error) -> Self {
        Self { status: 0, message: tr!("Samovar is not responding. Restart it, and open its URL in this tab.").into() }
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self { status: 500, message: tr!("Cannot parse the server's response ({error}). Reload the page.", error) }
    }
}

/// Moves the token from the URL fragment into storage.
pub fn take_token() {
    let page_location = location();
    if let Some(token) = page_location.hash().unwrap_or_default().strip_prefix("#token=") {
        store_token(token);
        replace_url_query(&page_location.search().unwrap_or_default());
    }
}

pub fn store_token(token: &str) {
    preference::set_value(TOKEN_STORAGE_KEY, token);
    SESSION_TOKEN.set(SESSION_TOKEN.with_borrow(Option::is_some).then(|| token.to_owned()));
}

/// Binds this page to the stored token, which is that of a session.
pub fn begin_session() {
    SESSION_TOKEN.set(Some(get_token()));
    IS_SESSION_ENDED.with(|is_ended| is_ended.set(false));
}

/// Whether the server has rejected the session.
pub fn is_session_ended() -> bool {
    IS_SESSION_ENDED.with(|is_ended| is_ended.get())
}

fn validate_permission(route: Route) -> ApiResult<()> {
    match route.role() {
        Some(_) if untrack(is_session_ended) => {
            Err(ApiError { status: 401, message: tr!("Your session has ended. Log in to continue.").into() })
        }
        Some(role) if !CurrentUser::get().has_role(role) => {
            Err(ApiError { status: 403, message: tr!("Your role does not permit this action.").into() })
        }
        _ => Ok(()),
    }
}

/// Reacts to the end of the session whose `token` was sent, and to a change of its role.
fn follow_session(token: &str, response: &Response) {
    let Some(identity) = CurrentUser::get().identity().filter(|identity| identity.user.is_some()) else { return };
    if response.status() == 401 && token == get_token() && !untrack(is_session_ended) {
        IS_SESSION_ENDED.with(|is_ended| is_ended.set(true));
    } else if response.headers().get(ROLE_HEADER).is_some_and(|role| role != identity.role.as_str()) {
        _ = location().reload();
    }
}

/// Replaces the URL's query string with `query`, without adding a history entry.
pub fn replace_url_query(query: &str) {
    let url = location().pathname().unwrap_or_default() + query;
    _ = window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url)));
}

fn get_token() -> String {
    SESSION_TOKEN.with_borrow(Option::clone).or_else(|| preference::get_value(TOKEN_STORAGE_KEY)).unwrap_or_default()
}

/// Aborts the request on drop, which cancels its work on the server.
struct AbortOnDrop(Option<AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

async fn send_request(route: Route, body: Vec<u8>) -> ApiResult<Vec<u8>> {
    validate_permission(route)?;
    let token = get_token();
    let abort_guard = AbortOnDrop(AbortController::new().ok());
    let request = RequestBuilder::new(route.path())
        .header("authorization", &format!("Bearer {token}"))
        .header("content-type", "application/json")
        .abort_signal(abort_guard.0.as_ref().map(AbortController::signal).as_ref());
    let request = match route.method() {
        Method::Post => request.method(HttpMethod::POST).body(js_sys::Uint8Array::from(body.as_slice())),
        Method::Get | Method::Socket => request.build(),
    };
    let response = request?.send().await?;
    follow_session(&token, &response);
    let bytes = response.binary().await?;
    if response.ok() {
        return Ok(bytes);
    }
    let error_body = serde_json::from_slice::<ErrorResponse>(&bytes);
    let message = error_body.map_or_else(
        |_| String::from_utf8_lossy(&bytes).into_owned(),
        |error_body| translate_message(&error_body.message),
    );
    Err(ApiError { status: response.status(), message })
}

/// Sends JSON and reads JSON.
pub async fn send_json<T: DeserializeOwned>(route: Route, body: &impl Serialize) -> ApiResult<T> {
    Ok(serde_json::from_slice(&send_request(route, serde_json::to_vec(body)?).await?)?)
}

/// Sends JSON with a document, and reads JSON.
pub async fn upload_document<T: DeserializeOwned>(
    route: Route,
    header: &impl Serialize,
    document: &[u8],
) -> ApiResult<T> {
    Ok(serde_json::from_slice(&send_request(route, encode_with_document(header, document)).await?)?)
}

/// Sends JSON, and reads JSON with a document. `None` if there is no such document.
pub async fn download_document<T: DeserializeOwned>(
    route: Route,
    body: &impl Serialize,
) -> ApiResult<Option<(T, Vec<u8>)>> {
    match send_request(route, serde_json::to_vec(body)?).await {
        Err(error) if error.is_not_found() => Ok(None),
        response => Ok(Some(decode_with_document(&response?).map(|(header, document)| (header, document.to_vec()))?)),
    }
}

/// Runs the request that `create_request` returns, and again whenever a signal that it reads changes. A new request, or
/// the disposal of the current component, aborts the previous one.
pub fn load_latest<T: 'static, F: Future<Output = T> + 'static>(
    create_request: impl Fn() -> F + 'static,
    on_response: impl Fn(T) + Copy + 'static,
) {
    Effect::new(move || {
        let (request, abort_handle) = futures_util::future::abortable(create_request());
        on_cleanup(move || abort_handle.abort());
        leptos::task::spawn_local(async move { request.await.into_iter().for_each(on_response) });
    });
}

pub fn open_socket(route: Route, query: &str) -> Option<WebSocket> {
    validate_permission(route).ok()?;
    let origin = location().origin().ok()?.replacen("http", "ws", 1);
    let protocols = [SOCKET_PROTOCOL, &format!("{SOCKET_TOKEN_PREFIX}{}", get_token())];
    WebSocket::open_with_protocols(&format!("{origin}{}?{query}", route.path()), &protocols).ok()
}
