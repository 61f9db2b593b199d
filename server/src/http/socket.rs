//! The WebSocket upgrade of every route. A socket is closed when its session or API token is revoked or expires, or its
//! role changes.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::WebSocket;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{FromRequestParts, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::response::Response;
use samovar_api::SOCKET_PROTOCOL;

use crate::service::accounts::{Authenticator, Credential};

/// The credential is polled, because the command line changes accounts from another process.
const CREDENTIAL_POLL_INTERVAL: Duration = Duration::from_millis(500);
/// No client sends anything but control frames.
const MAX_MESSAGE_BYTES: usize = 4096;

pub struct SocketUpgrade {
    upgrade: WebSocketUpgrade,
    login: Option<(Arc<Authenticator>, Credential)>,
}

impl<S: Send + Sync> FromRequestParts<S> for SocketUpgrade {
    type Rejection = WebSocketUpgradeRejection;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Self::Rejection> {
        let login = parts.extensions.get().cloned().zip(parts.extensions.get().cloned());
        Ok(Self { upgrade: WebSocketUpgrade::from_request_parts(parts, state).await?, login })
    }
}

impl SocketUpgrade {
    pub fn accept<F: Future + Send + 'static>(self, serve: impl FnOnce(WebSocket) -> F + Send + 'static) -> Response {
        let Self { upgrade, login } = self;
        let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
        upgrade.protocols([SOCKET_PROTOCOL]).on_upgrade(move |socket| async move {
            tokio::select! {
                _ = serve(socket) => {}
                () = wait_until_changed(login) => {}
            }
        })
    }
}

async fn wait_until_changed(login: Option<(Arc<Authenticator>, Credential)>) {
    let Some((authenticator, credential)) = login else { return std::future::pending().await };
    loop {
        tokio::time::sleep(CREDENTIAL_POLL_INTERVAL).await;
        if !authenticator.store.is_unchanged(&credential).await.unwrap_or(false) {
            return;
        }
    }
}
