//! The ID of this browser tab, under which the server stores autosaves and run options.
//!
//! The ID is in `sessionStorage` only between `pagehide` and the next load. A reload therefore keeps it, and a
//! duplicated browser tab, which gets a copy of that storage, does not.

use futures_util::StreamExt;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;

use super::get_session_storage;
use crate::api;
use crate::ui::time::sleep;

const STORAGE_KEY: &str = "samovar.session";
const RECONNECT_DELAY_MS: u64 = 1000;

thread_local! {
    static SESSION_ID: String = take_stored_id().unwrap_or_else(generate_id);
    static RECONNECTED: ArcTrigger = ArcTrigger::new();
}

pub fn get_id() -> String {
    SESSION_ID.with(String::clone)
}

/// Reruns the current effect after each reconnection, since the server may have lost or reassigned the session's state.
pub fn track_reconnection() {
    RECONNECTED.with(ArcTrigger::track);
}

pub(crate) fn generate_random_number() -> u32 {
    (js_sys::Math::random() * f64::from(u32::MAX)) as u32
}

fn generate_id() -> String {
    format!("{:08x}{:08x}", generate_random_number(), generate_random_number())
}

fn take_stored_id() -> Option<String> {
    let storage = get_session_storage()?;
    let id = storage.get_item(STORAGE_KEY).ok()?;
    _ = storage.remove_item(STORAGE_KEY);
    id
}

/// Keeps a socket open while the page is loaded, so that other browser tabs do not treat its autosaves as orphans.
pub fn connect_session() {
    let query = format!("id={}", get_id());
    window_event_listener(ev::pagehide, |_| {
        _ = get_session_storage().map(|storage| storage.set_item(STORAGE_KEY, &get_id()))
    });
    window_event_listener(ev::pageshow, |_| _ = take_stored_id());
    spawn_local(async move {
        for attempt in 0..=u32::MAX {
            if let Some(mut socket) = api::open_socket(Route::ConnectSession, &query) {
                while let Some(Ok(_)) = socket.next().await {
                    if attempt > 0 {
                        RECONNECTED.with(ArcTrigger::notify);
                    }
                }
            }
            sleep(RECONNECT_DELAY_MS).await;
        }
    });
}
