//! The dialog that resolves a conflict between a tab and its file on disk.

use leptos::prelude::*;
use samovar_shared::diff::{Change, Diff, Line, LineKind};
use samovar_shared::document::Document;

use super::tab::{DiskState, Tab};
use crate::ui::Dialog;

/// Prompts the user to keep either the tab's version or the version on disk.
pub fn show_disk_conflict(tab: Tab) {
    let Some(DiskState { version, document, .. }) = tab.disk_conflict.get_untracked() else { return };
    let is_deleted = version.is_none();
    let on_disk = document.clone().ok();
    let overwrite = move || {
        tab.rebase(version.clone(), on_disk.clone());
        tab.spawn(async move { _ = tab.save().await });
    };
    if is_deleted {
        return overwrite();
    }
    let mut dialog = Dialog::new(tr!("This file was changed on disk"));
    if document.is_ok() {
        dialog = dialog.with_button(tr!("Discard my changes"), "danger", move || tab.reload());
    }
    dialog.with_button(tr!("Overwrite the file"), "danger", overwrite).open(move || match document {
        Ok(on_disk) => draw_diff(&on_disk, &tab.editor.get_document()).into_any(),
        Err(cause) => view! { <p>{tr!("It cannot be parsed. ")} {cause}</p> }.into_any(),
    });
}

fn draw_diff(on_disk: &Document, edited: &Document) -> impl IntoView + use<> {
    let Diff { changes, layout, .. } = Diff::from_versions(on_disk, edited);
    let draw_line = |diff_line: Line| {
        let (class, marker) = match diff_line.kind {
            LineKind::Removed => ("theirs", "disk"),
            LineKind::Added => ("mine", "mine"),
            LineKind::Same => ("", ""),
            LineKind::Gap => ("", "…"),
        };
        let text: String = diff_line.spans.into_iter().map(|span| span.text).collect();
        view! { <li class=class><span class="mark">{marker}</span>{text}</li> }
    };
    let draw_change = |change: Change| {
        let description = change.format_summary();
        view! {
            <li>
                <strong>{change.step}</strong>" "{description}
                <ul class="line-diff mono">{change.lines.into_iter().map(draw_line).collect_view()}</ul>
            </li>
        }
    };
    let is_same = changes.is_empty() && layout.is_empty();
    view! {
        <p>{tr!("Nothing has been saved. Overwriting the file would make these changes to it:")}</p>
        <ul class="disk-conflict-list" aria-label=tr!("Differences")>
            {changes.into_iter().chain(layout).map(draw_change).collect_view()}
            <li hidden=!is_same>{tr!("Only its XML formatting would change.")}</li>
        </ul>
    }
}
