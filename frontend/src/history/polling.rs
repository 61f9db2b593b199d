//! Keeps a response of the run history up to date. Entry point: [`poll_route`].

use leptos::prelude::*;
use samovar_api::Route;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::{self, ApiError};
use crate::ui::time::sleep;
use crate::ui::{Icon, icons, set_if_changed, spawn_owned};

/// The interval for an active run, which the history updates about twice per second.
pub const ACTIVE_INTERVAL_MS: u64 = 500;
/// The interval for noticing new runs, and for retrying a request.
pub const IDLE_INTERVAL_MS: u64 = 2000;

pub struct Polled<T: 'static> {
    /// The latest response, which is retained while requests fail.
    pub value: RwSignal<Option<T>>,
    pub error: RwSignal<Option<ApiError>>,
}

/// Sends the body that `get_body` returns, again whenever a signal that it reads changes, and again after the interval
/// that `get_interval_ms` returns for a response. Polling ends with the current reactive owner.
pub fn poll_route<B, T>(
    route: Route,
    get_body: impl Fn() -> B + 'static,
    get_interval_ms: fn(&T) -> Option<u64>,
) -> Polled<T>
where
    B: Serialize + 'static,
    T: DeserializeOwned + PartialEq + Send + Sync + 'static,
{
    let value = RwSignal::new(None);
    let error = RwSignal::new(None);
    Effect::new(move || {
        let body = get_body();
        spawn_owned(async move {
            loop {
                let response = api::send_json::<T>(route, &body).await;
                let interval_ms = response.as_ref().map_or_else(get_retry_interval_ms, get_interval_ms);
                set_if_changed(error, response.as_ref().err().cloned());
                if let Ok(response) = response {
                    set_if_changed(value, Some(response));
                }
                let Some(interval_ms) = interval_ms else { return };
                sleep_until_visible(interval_ms).await;
            }
        });
    });
    Polled { value, error }
}

/// Returns `None` if the server rejected the request itself, so that a retry would fail too.
pub fn get_retry_interval_ms(error: &ApiError) -> Option<u64> {
    (!(400..500).contains(&error.status)).then_some(IDLE_INTERVAL_MS)
}

/// Sleeps for `interval_ms`, and for as long as the browser tab is hidden.
pub async fn sleep_until_visible(interval_ms: u64) {
    sleep(interval_ms).await;
    while document().hidden() {
        sleep(ACTIVE_INTERVAL_MS).await;
    }
}

pub fn draw_error(error: RwSignal<Option<ApiError>>) -> impl IntoView {
    move || {
        let message = error.get()?.message;
        Some(view! { <p class="notice error runs-error" role="alert"><Icon icon=icons::LuCircleAlert />{message}</p> })
    }
}
