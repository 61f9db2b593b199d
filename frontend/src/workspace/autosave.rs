//! Autosave: stores this browser session's unsaved changes on the server, so that they survive a reload or a crash.
//!
//! When the page unloads, the server may lack the last edits. Those stay in `sessionStorage` until the next load. That
//! storage is deleted with the browser tab, so the browser also prompts for confirmation before unloading.

use leptos::ev;
use leptos::prelude::*;
use samovar_api::{Route, decode_with_document, encode_with_document};
use samovar_shared::api::files::{Autosave, AutosaveKey};
use samovar_shared::document::Document;

use super::{Tab, browser_session, get_session_storage};
use crate::api;
use crate::api::ApiResult;
use crate::current_user::{CurrentUser, can_edit};
use crate::editor::invalid_xml::has_invalid_xml;
use crate::ui::time::sleep;
use crate::workspace::Workspace;

const DEBOUNCE_MS: u64 = 300;
const RETRY_DELAY_MS: u64 = 2000;

#[derive(Clone, Copy)]
pub struct AutosaveState {
    /// The path under which the server may have an autosave of this tab.
    stored_path: StoredValue<Option<String>>,
    /// The document that the server last confirmed.
    stored_document: StoredValue<Option<Document>>,
    /// The number of changes that the server has not confirmed.
    unsent_change_count: StoredValue<u32>,
    is_closed: StoredValue<bool>,
}

impl AutosaveState {
    pub fn new(stored_path: Option<String>) -> Self {
        Self {
            stored_path: StoredValue::new(stored_path),
            stored_document: StoredValue::default(),
            unsent_change_count: StoredValue::new(0),
            is_closed: StoredValue::new(false),
        }
    }
}

fn build_storage_key(path: &str) -> String {
    format!("samovar.unsent{}.{path}", CurrentUser::get().name().map(|name| format!(":{name}:")).unwrap_or_default())
}

fn build_key(path: String) -> AutosaveKey {
    AutosaveKey { session: browser_session::get_id(), path, revision_token: None }
}

fn build_autosave(tab: Tab) -> Autosave {
    Autosave {
        session: browser_session::get_id(),
        path: tab.path.get_untracked(),
        base_version: tab.base_version.get_untracked(),
        is_untrusted: tab.is_untrusted.get_untracked(),
        revision_token: browser_session::generate_random_number(),
    }
}

/// Returns this browser session's autosave of `path`.
pub async fn find_autosave(path: &str) -> ApiResult<Option<(Autosave, Vec<u8>)>> {
    if !can_edit() {
        return Ok(None);
    }
    if let Some(stored) = get_session_storage().and_then(|storage| storage.get_item(&build_storage_key(path)).ok()?) {
        let bytes: Vec<u8> = stored.chars().map(|byte| byte as u8).collect();
        let (autosave, document) = decode_with_document(&bytes)?;
        return Ok(Some((autosave, document.to_vec())));
    }
    api::download_document(Route::ReadAutosave, &build_key(path.to_owned())).await
}

/// Sends the document of `tab` after each debounce interval with edits, until the tab closes.
pub fn start_autosave(tab: Tab) {
    let unsent_change_count = tab.autosave.unsent_change_count;
    Effect::new(move || {
        _ = (
            tab.editor.document.read(),
            tab.editor.is_dirty.get(),
            tab.path.read(),
            tab.base_version.read(),
            tab.is_untrusted.get(),
        );
        browser_session::track_reconnection();
        unsent_change_count.update_value(|count| *count += 1);
        if unsent_change_count.get_value() > 1 {
            return;
        }
        tab.spawn(async move {
            while unsent_change_count.get_value() > 0 {
                sleep(DEBOUNCE_MS).await;
                let sent_change_count = unsent_change_count.get_value();
                match tab.with_disk_lock(sync_autosave(tab)).await {
                    Ok(()) => unsent_change_count.update_value(|count| *count -= sent_change_count),
                    Err(_) => sleep(RETRY_DELAY_MS).await,
                }
            }
        });
    });
}

/// Stores the autosave of `tab`, or deletes it if the tab is saved or closed. Call it inside [`Tab::with_disk_lock`].
pub async fn sync_autosave(tab: Tab) -> ApiResult<()> {
    let autosave = build_autosave(tab);
    let has_unsaved_changes = tab.editor.is_dirty.get_untracked() && !tab.autosave.is_closed.get_value();
    let document = has_unsaved_changes.then(|| tab.editor.get_document());
    let previous_path = tab.autosave.stored_path.get_value();
    if let Some(document) = &document {
        // The server may store the autosave although its response is lost.
        tab.autosave.stored_path.update_value(|path| _ = path.get_or_insert_with(|| autosave.path.clone()));
        api::upload_document::<()>(Route::StoreAutosave, &autosave, &document.to_bytes()).await?;
    }
    if let Some(previous_path) = previous_path.filter(|path| !has_unsaved_changes || *path != autosave.path) {
        api::send_json::<()>(Route::DeleteAutosave, &build_key(previous_path)).await?;
    }
    tab.autosave.stored_path.set_value(has_unsaved_changes.then(|| autosave.path.clone()));
    tab.autosave.stored_document.set_value(document);
    _ = get_session_storage().map(|storage| storage.remove_item(&build_storage_key(&autosave.path)));
    Ok(())
}

pub async fn discard_autosave(tab: Tab) {
    tab.autosave.is_closed.set_value(true);
    _ = tab.with_disk_lock(sync_autosave(tab)).await;
}

pub fn register_unload_handlers(workspace: Workspace) {
    window_event_listener(ev::beforeunload, move |event| {
        if has_invalid_xml() {
            event.prevent_default();
        }
        for tab in store_unsent_changes(workspace).into_iter().filter(|tab| tab.editor.is_dirty.get_untracked()) {
            event.prevent_default();
            tab.spawn(async move { _ = tab.with_disk_lock(sync_autosave(tab)).await });
        }
    });
    // Scripts run until the next page loads, and a response to `sync_autosave` in that interval clears the storage.
    window_event_listener(ev::pagehide, move |_| _ = store_unsent_changes(workspace));
}

/// Whether the server's autosave, or its absence, matches `tab`.
fn is_synchronized(tab: Tab) -> bool {
    let stored_path = tab.autosave.stored_path.get_value();
    if !tab.editor.is_dirty.get_untracked() {
        return stored_path.is_none();
    }
    stored_path == Some(tab.path.get_untracked())
        && tab
            .autosave
            .stored_document
            .read_value()
            .as_ref()
            .is_some_and(|stored| stored.is_same_version(&tab.editor.get_document()))
}

/// Copies the changes that the server has not confirmed to `sessionStorage`, and returns their tabs.
fn store_unsent_changes(workspace: Workspace) -> Vec<Tab> {
    let mut tabs = workspace.tabs.get_untracked();
    tabs.iter().for_each(|tab| tab.editor.commit_input());
    tabs.retain(|tab| !is_synchronized(*tab));
    for tab in &tabs {
        let autosave = build_autosave(*tab);
        let text: String = encode_with_document(&autosave, &tab.editor.get_document().to_bytes())
            .into_iter()
            .map(char::from)
            .collect();
        _ = get_session_storage().map(|storage| storage.set_item(&build_storage_key(&autosave.path), &text));
    }
    tabs
}
