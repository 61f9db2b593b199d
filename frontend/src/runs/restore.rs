//! Restores a tab's run options, and the run that it showed, after a reload.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::runs::{RunId, RunOptions, SessionFile};

use super::spawn_restarting_task;
use crate::api;
use crate::workspace::results::{Pane, RowSource};
use crate::workspace::{Tab, browser_session, get_session_storage};

type RunView = (RunId, Pane, RowSource);

fn get_storage_key(path: &str) -> String {
    format!("samovar.run.{path}")
}

/// Shows the run that `tab` showed before the reload, if it is in the history.
pub(super) fn restore_run_view(tab: Tab) -> Option<()> {
    let stored = get_session_storage()?.get_item(&get_storage_key(&tab.path.read_untracked())).ok()??;
    let (id, pane, source): RunView = serde_json::from_str(&stored).ok()?;
    tab.results.runs.history.read_untracked().iter().find(|run| run.id == id)?;
    tab.results.runs.watched_id.set(Some(id));
    tab.results.pane.set(if pane.is_permitted() { pane } else { Pane::Metrics });
    tab.results.source.set(source);
    Some(())
}

pub(super) fn persist_run_view(tab: Tab) {
    let results = tab.results;
    Effect::new(move || {
        let Some(id) = results.runs.watched_id.get() else { return };
        let view: RunView = (id, results.pane.get(), results.source.get());
        let key = get_storage_key(&tab.path.read());
        _ = get_session_storage()
            .zip(serde_json::to_string(&view).ok())
            .map(|(storage, json)| storage.set_item(&key, &json));
        on_cleanup(move || _ = get_session_storage().map(|storage| storage.remove_item(&key)));
    });
}

/// Loads the run options of `tab` from the server's memory, then writes each change back. Parameters can be
/// passwords, so they stay out of the browser's storage.
pub(super) fn persist_run_options(tab: Tab) {
    let results = tab.results;
    let build_key = move || SessionFile { session: browser_session::get_id(), path: tab.path.get() };
    let get_options =
        move || RunOptions { parameters: results.parameters.get(), log_level: results.runs.log_level.get() };
    let is_loaded = RwSignal::new(false);
    tab.spawn(async move {
        let stored = api::send_json::<RunOptions>(Route::ReadRunOptions, &untrack(build_key)).await.unwrap_or_default();
        if stored != RunOptions::default() && untrack(get_options) == RunOptions::default() {
            results.parameters.set(stored.parameters);
            results.runs.log_level.set(stored.log_level);
        }
        is_loaded.set(true);
    });
    spawn_restarting_task(tab, move || {
        browser_session::track_reconnection();
        let entry = (build_key(), get_options());
        is_loaded.get().then(|| write_run_options(entry))
    });
    // Otherwise the file's previews would silently reuse these parameters when it is reopened.
    on_cleanup(move || spawn_local(write_run_options((untrack(build_key), RunOptions::default()))));
}

async fn write_run_options(entry: (SessionFile, RunOptions)) {
    _ = api::send_json::<()>(Route::WriteRunOptions, &entry).await;
}
