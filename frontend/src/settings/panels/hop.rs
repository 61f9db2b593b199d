//! The panel of a hop: its enabled flag and its roles.

use leptos::prelude::*;
use samovar_shared::document::{Document, Edit, Kind};

use super::{draw_button, draw_delete_button, draw_panel};
use crate::current_user::can_edit;
use crate::designer::hop_edits::{HopRole, list_input_roles, list_output_roles};
use crate::designer::keys;
use crate::editor::Editor;
use crate::ui::{generate_element_id, icons};

pub fn draw_hop_panel(editor: Editor, hop_index: usize) -> AnyView {
    let link = Memo::new(move |_| editor.document.read().hops().get(hop_index).cloned());
    let title = move || link.get().map(|link| format!("{} → {}", link.from, link.to));
    let draw_roles = move |label: &'static str, list_roles: fn(&Document, usize) -> Vec<HopRole>| {
        let roles =
            Memo::new(
                move |_| {
                    if link.read().is_some() { list_roles(&editor.document.read(), hop_index) } else { Vec::new() }
                },
            );
        let group_name = generate_element_id();
        let draw_choice = move |index: usize| {
            let role = move || roles.read().get(index).cloned();
            view! {
                <label class="row">
                    <input
                        disabled=!can_edit()
                        type="radio"
                        name=group_name.clone()
                        prop:checked=move || role().is_some_and(|role| role.is_current)
                        on:change=move |_| _ = untrack(role).map(|role| editor.apply(role.edit))
                    />
                    <span class="ellipsis">{move || role().map(|role| role.title)}</span>
                    <span class="faint">{move || role().is_some_and(|role| role.is_in_use).then_some(tr!("in use"))}</span>
                </label>
            }
        };
        view! {
            <div class="setting stacked" role="radiogroup" aria-label=label hidden=move || roles.read().len() < 2>
                <span class="label">{label}</span>
                <For each=move || 0..roles.read().len() key=|index| *index children=draw_choice />
            </div>
        }
    };
    let body = view! {
        <div class="settings">
            <label class="row">
                <input
                    disabled=!can_edit()
                    type="checkbox"
                    prop:checked=move || link.get().is_some_and(|link| link.enabled)
                    on:change=move |event| _ = editor.apply(Edit::EnableHop { hop: hop_index, enabled: event_target_checked(&event) })
                />
                {tr!("Enabled")}
            </label>
            {draw_roles(if editor.kind() == Kind::Job { tr!("Hop condition") } else { tr!("Output type") }, list_output_roles)}
            {draw_roles(tr!("Input type"), list_input_roles)}
        </div>
        <div class="actions">{draw_button(keys::build_add_step_command(editor))} {draw_delete_button(editor)}</div>
    };
    draw_panel(icons::LuSpline, title, body)
}
