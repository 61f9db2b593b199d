//! The banner shown when both the file on disk and the tab have changed.

use leptos::prelude::*;

use super::{Files, actions};
use crate::current_user::can_edit;
use crate::ui::{Icon, icons};
use crate::workspace::Tab;
use crate::workspace::disk_conflict::show_disk_conflict;
use crate::workspace::tab::DiskState;

#[component]
pub fn DiskConflictBanner() -> impl IntoView {
    let files = expect_context::<Files>();
    let tab = Tab::from_context();
    move || {
        let disk_conflict = tab.disk_conflict.get()?;
        let (message, action_label) = match &disk_conflict {
            DiskState { version: None, .. } => {
                (tr!("This file was deleted or moved on disk.").to_owned(), tr!("Save it again"))
            }
            DiskState { has_conflict_markers: true, .. } => {
                (tr!("A merge left conflicts in this file.").to_owned(), tr!("Keep mine"))
            }
            DiskState { document: Err(cause), .. } => {
                (tr!("The file on disk cannot be parsed. {cause}", cause), tr!("Keep mine"))
            }
            _ => (tr!("This file was changed on disk, and you have unsaved changes.").to_owned(), tr!("Compare")),
        };
        let cause = disk_conflict.document.err().filter(|_| disk_conflict.has_conflict_markers);
        let resolve_button = cause.map(|cause| {
            let show_conflicts = move |_| files.show_open_error(&tab.path.get_untracked(), &cause);
            view! { <button class="button small" on:click=show_conflicts>{tr!("Resolve conflicts")}</button> }
        });
        Some(view! {
            <div class="notice warning banner" role="alert">
                <Icon icon=icons::LuTriangleAlert />
                <span class="spacer">{message}</span>
                <button class="button small" hidden=!can_edit() on:click=move |_| actions::save_as(files, tab)>{tr!("Save mine as…")}</button>
                <button class="button small" hidden=!can_edit() on:click=move |_| show_disk_conflict(tab)>{action_label}</button>
                {resolve_button}
            </div>
        })
    }
}
