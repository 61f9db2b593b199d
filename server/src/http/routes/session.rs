//! The state of a browser session, which is one browser tab across its reloads: its liveness and its run options.

use std::time::Duration;

use axum::extract::Query;
use axum::extract::ws::{Message, WebSocket};
use axum::response::Response;
use axum::{Extension, Json};
use samovar_api::accounts::Identity;
use samovar_api::runs::{RunOptions, SessionFile};
use serde::Deserialize;
use tokio::time::timeout;

use super::{ServicesState, call_blocking};
use crate::http::ApiResult;
use crate::http::socket::SocketUpgrade;

/// A session that does not respond to a ping within this time is disconnected.
const PING_INTERVAL: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub struct SessionQuery {
    id: String,
}

pub async fn connect_session(
    state: ServicesState,
    Query(SessionQuery { id }): Query<SessionQuery>,
    Extension(identity): Extension<Identity>,
    upgrade: SocketUpgrade,
) -> ApiResult<Response> {
    let lock =
        call_blocking(state, move |services| services.autosaves.select_user(&identity).lock_session(&id)).await?;
    Ok(upgrade.accept(async move |mut socket| {
        wait_until_disconnected(&mut socket).await;
        drop(lock);
    }))
}

async fn wait_until_disconnected(socket: &mut WebSocket) -> Option<()> {
    socket.send(Message::text("connected")).await.ok()?;
    let mut is_pong_pending = false;
    loop {
        let message = timeout(PING_INTERVAL, socket.recv()).await;
        match message {
            Ok(None | Some(Err(_) | Ok(Message::Close(_)))) => return None,
            Ok(Some(Ok(_))) => is_pong_pending = false,
            Err(_) if is_pong_pending => return None,
            Err(_) => {
                socket.send(Message::Ping(Default::default())).await.ok()?;
                is_pong_pending = true;
            }
        }
    }
}

pub async fn read_run_options(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json(key): Json<SessionFile>,
) -> Json<RunOptions> {
    Json(state.run_options.get(&(identity.user, key)))
}

pub async fn write_run_options(
    state: ServicesState,
    Extension(identity): Extension<Identity>,
    Json((key, options)): Json<(SessionFile, RunOptions)>,
) -> Json<()> {
    state.run_options.insert((identity.user, key), options);
    Json(())
}
