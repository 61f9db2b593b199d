//! An untrusted file is not executed until the user has approved its external resources.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::review::RevisionContext;
use samovar_shared::diff::escape_control_characters;
use samovar_shared::preview::resources::ExternalResource;

use crate::api;
use crate::translation::translate;
use crate::ui::{Dialog, show_error_toast};
use crate::workspace::Tab;

/// Calls `action` immediately for a workspace file, and for an untrusted file after the user approves it.
pub fn run_when_approved(tab: Tab, button_label: &'static str, action: impl Fn() + 'static) {
    if !tab.is_untrusted.get_untracked() {
        return action();
    }
    let on_approve = move || {
        tab.is_untrusted.set(false);
        action();
    };
    let version = RevisionContext { context: untrack(|| super::build_document_context(tab)), revision: None };
    tab.spawn(async move {
        match api::upload_document(Route::ListResources, &version, &tab.editor.get_document().to_bytes()).await {
            Ok(resources) => prompt_for_approval(
                tr!("Let this file run?"),
                tr!("It came from outside your workspace."),
                resources,
                button_label,
                on_approve,
            ),
            Err(error) => show_error_toast(error.message),
        }
    });
}

/// Shows `resources`, programs and scripts first, after the sentence `reason`.
pub fn prompt_for_approval(
    title: &str,
    reason: &'static str,
    mut resources: Vec<ExternalResource>,
    button_label: &'static str,
    on_approve: impl Fn() + 'static,
) {
    resources.sort_by_key(|resource| resource.kind);
    let draw_row = |ExternalResource { kind, name, step }| {
        view! {
            <tr>
                <td class="muted">{translate(kind.get_label())}</td>
                <td class="mono">{escape_control_characters(&name)}</td>
                <td class="muted">{escape_control_characters(&step)}</td>
            </tr>
        }
    };
    Dialog::new(title).with_button(button_label, "danger", on_approve).open(move || match resources.is_empty() {
        true => view! { <p>{reason}" "{tr!("It names no program, script, file, host or connection.")}</p> }.into_any(),
        false => view! {
            <p>{reason}" "{tr!("It would access these resources with your permissions:")}</p>
            <div class="external-resources">
                <table class="listing" aria-label=tr!("External resources")>
                    <thead><tr><th>{tr!("Kind")}</th><th>{tr!("Name")}</th><th>{tr!("Step")}</th></tr></thead>
                    <tbody>{resources.into_iter().map(draw_row).collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any(),
    });
}
