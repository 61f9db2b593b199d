//! The environment of the project file that this browser tab has selected. Every request that runs or connects names it.

use leptos::prelude::*;

use super::get_session_storage;

const STORAGE_KEY: &str = "samovar.environment";

thread_local! {
    static SELECTED_ENVIRONMENT: ArcRwSignal<Option<String>> =
        ArcRwSignal::new(get_session_storage().and_then(|storage| storage.get_item(STORAGE_KEY).ok()?));
}

/// `None` selects the server's default. A caller is also notified by [`notify_settings_changed`].
pub fn get_selected_environment() -> Option<String> {
    SELECTED_ENVIRONMENT.with(ArcRwSignal::get)
}

pub fn select_environment(name: Option<String>) {
    _ = get_session_storage().map(|storage| match &name {
        Some(name) => storage.set_item(STORAGE_KEY, name),
        None => storage.remove_item(STORAGE_KEY),
    });
    SELECTED_ENVIRONMENT.with(|selected| selected.set(name));
}

/// Reloads everything that depends on the project's settings, after one of its settings files has changed.
pub fn notify_settings_changed() {
    SELECTED_ENVIRONMENT.with(ArcRwSignal::notify);
}
