//! Recovers orphans: the autosaves of browser tabs that were closed or crashed.
//!
//! Invariant: recovery overwrites neither a newer save nor other unsaved changes. A conflicting autosave opens as a
//! copy.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::files::{Autosave, OrphanedAutosave};

use super::{Files, actions};
use crate::api;
use crate::api::ApiError;
use crate::ui::format::format_date_time;
use crate::ui::{Dialog, Icon, close_dialog, icons, show_error_toast, show_toast};
use crate::workspace::tab::{DiskState, TabContents, parse_document};
use crate::workspace::{Tab, autosave, browser_session};

fn list_orphans(files: Files) -> Vec<OrphanedAutosave> {
    let mut orphans =
        files.workspace.listing.read().as_ref().map(|listing| listing.autosaves.clone()).unwrap_or_default();
    // This session's autosaves are listed until its socket has connected.
    orphans.retain(|orphan| orphan.key.session != browser_session::get_id());
    orphans
}

/// Recovers each orphan that is the only autosave of its file and is based on the saved version. Returns their paths.
pub async fn recover_unambiguous_orphans(files: Files) -> Vec<String> {
    let orphans = untrack(|| list_orphans(files));
    let mut recovered_paths = Vec::new();
    for orphan in orphans.iter().filter(|orphan| !orphan.is_outdated) {
        let is_only_orphan = orphans.iter().filter(|other| other.key.path == orphan.key.path).count() == 1;
        if is_only_orphan
            && matches!(autosave::find_autosave(&orphan.key.path).await, Ok(None))
            && let Ok(tab) = recover_orphan(files, orphan).await
        {
            recovered_paths.push(tab.path.get_untracked());
        }
    }
    if !recovered_paths.is_empty() {
        show_toast(tr!(
            "Recovered unsaved changes to {recovered_paths} from a closed browser tab.",
            recovered_paths = recovered_paths.join(", ")
        ));
        files.refresh_listing().await;
    }
    recovered_paths
}

/// Opens `orphan` in a tab, and moves its autosave to this session.
async fn recover_orphan(files: Files, orphan: &OrphanedAutosave) -> Result<Tab, String> {
    let get_message = |error: ApiError| error.message;
    let stored = api::download_document::<Autosave>(Route::ReadAutosave, &orphan.key).await.map_err(get_message)?;
    let (mut autosave, bytes) = stored.ok_or(tr!("Another browser tab has recovered or discarded this autosave."))?;
    let document = parse_document(&bytes)?;
    let on_disk = DiskState::read(&autosave.path).await.map_err(get_message)?;
    let open_tab = files.find_tab(&autosave.path);
    let mut saved_document = on_disk.document.ok();
    if on_disk.version == autosave.base_version && open_tab.is_none_or(|tab| !tab.editor.is_dirty.get_untracked()) {
        open_tab.into_iter().for_each(|tab| files.remove_tab(tab));
    } else {
        let (stem, extension) = autosave.path.rsplit_once('.').unwrap_or((&autosave.path, "ktr"));
        autosave.path = actions::find_unused_path(files, &format!("{stem}-recovered.{extension}"));
        autosave.base_version = None;
        saved_document = None;
    }
    let tab = files.add_tab(TabContents { autosave, document, saved_document, is_restored: false });
    // The orphan stays unless this session's copy is stored.
    if tab.with_disk_lock(autosave::sync_autosave(tab)).await.is_ok() {
        _ = api::send_json::<()>(Route::DeleteAutosave, &orphan.key).await;
    }
    Ok(tab)
}

/// Shown while there are orphans. It opens their list.
#[component]
pub fn RecoveryButton() -> impl IntoView {
    let files = expect_context::<Files>();
    let orphan_count = Memo::new(move |_| if files.is_restored.get() { list_orphans(files).len() } else { 0 });
    view! {
        <button class="notice warning recovery-button" hidden=move || orphan_count.get() == 0 on:click=move |_| show_orphans(files)>
            <Icon icon=icons::LuHistory />
            <span class="spacer">{tr!("Recover unsaved work")}</span>
            {orphan_count}
        </button>
    }
}

fn show_orphans(files: Files) {
    let draw_row = move |orphan: OrphanedAutosave| {
        let path = orphan.key.path.clone();
        let suffix =
            if orphan.is_outdated { tr!(" · The file has changed since, so this opens as a copy") } else { "" };
        let details =
            tr!("Edited {modified_time}{suffix}", modified_time = format_date_time(orphan.modified_time), suffix);
        let orphan = StoredValue::new(orphan);
        let recover = move |event| {
            close_dialog(&event);
            let orphan = orphan.get_value();
            files.run_operation(async move {
                recover_orphan(files, &orphan).await.map_or_else(show_error_toast, |tab| files.show_tab(tab));
                Ok(())
            });
        };
        let discard = move |event| {
            if untrack(|| list_orphans(files)).len() == 1 {
                close_dialog(&event);
            }
            let key = orphan.read_value().key.clone();
            files.run_operation(async move { api::send_json(Route::DeleteAutosave, &key).await });
        };
        view! {
            <li class="row">
                <div class="spacer"><strong>{path}</strong><p class="faint">{details}</p></div>
                <button type="button" class="button small" on:click=recover>{tr!("Recover")}</button>
                <button type="button" class="button small danger" on:click=discard>{tr!("Discard")}</button>
            </li>
        }
    };
    Dialog::new(tr!("Unsaved work")).open(move || {
        view! {
            <p class="muted">{tr!("These changes were not saved when their browser tabs closed.")}</p>
            <ul class="orphan-list" aria-label=tr!("Autosaves")>
                <For each=move || list_orphans(files) key=|orphan| (orphan.key.path.clone(), orphan.key.revision_token, orphan.is_outdated) children=draw_row />
            </ul>
        }
    });
}
