//! The controls that list, add and open a file's connections.

use leptos::prelude::*;
use samovar_shared::connection::Connection;
use samovar_shared::document::Edit;
use samovar_shared::names::is_same_name;
use samovar_shared::settings::SemanticType;
use samovar_shared::xml::escape_text;

use super::super::form::Section;
use super::DatabaseTools;
use super::connection_editor::{ConnectionEditor, list_connection_names};
use crate::editor::Editor;
use crate::ui::{Icon, icons};
use crate::workspace::Tab;

/// Returns the edit that adds a connection, and the connection's name.
fn build_add_connection_edit(editor: Editor, preferred_name: &str) -> (Edit, String) {
    let existing_names = untrack(|| list_connection_names(editor));
    let candidates = [preferred_name.to_owned(), "database".to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("database {number}")));
    let name = candidates
        .into_iter()
        .find(|name| !name.is_empty() && !existing_names.iter().any(|existing_name| is_same_name(existing_name, name)))
        .unwrap_or_default();
    (
        Edit::AddConnection {
            xml: Connection::NEW_XML.replace("<name/>", &format!("<name>{}</name>", escape_text(&name))),
        },
        name,
    )
}

/// Draws the Edit and New buttons below a step's connection setting.
pub(super) fn draw_connection_tools(tools: DatabaseTools) -> AnyView {
    let editor = tools.tab.editor;
    let is_open = RwSignal::new(false);
    let index = Memo::new(move |_| {
        let names = list_connection_names(editor);
        let selected_name = tools.get_setting(SemanticType::Connection).ok()?.get_text().into_owned();
        names.iter().position(|name| is_same_name(name, &selected_name))
    });
    let add = move |_| {
        let Ok(setting) = tools.get_setting(SemanticType::Connection) else { return };
        let (add_edit, name) = build_add_connection_edit(editor, &setting.get_text());
        is_open.set(editor.apply(Edit::Batch(vec![add_edit, tools.form.retarget_edit(setting.set(0, &name))])));
    };
    view! {
        <div class="database-tools row">
            <button class="button quiet small" aria-label=tr!("Edit the connection") hidden=move || index.read().is_none()
                aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|is_expanded| *is_expanded ^= true)>
                <Icon icon=icons::LuPencil />{tr!("Edit")}
            </button>
            <button class="button quiet small" aria-label=tr!("New connection") on:click=add><Icon icon=icons::LuPlus />{tr!("New")}</button>
        </div>
        {move || index.get().filter(|_| is_open.get()).map(|index| untrack(|| ConnectionEditor::new(tools.tab, index).draw()))}
    }
    .into_any()
}

/// Draws the connections that the file defines, for its panel.
pub fn draw_connection_list(editor: Editor) -> impl IntoView {
    let tab = Tab::from_context();
    let expanded_index = RwSignal::new(None::<usize>);
    let names = Memo::new(move |_| list_connection_names(editor));
    let draw_row = move |index: usize| {
        let is_open = Memo::new(move |_| expanded_index.get() == Some(index));
        view! {
            <button class="list-item" aria-expanded=move || is_open.get().to_string() on:click=move |_| expanded_index.set((!is_open.get()).then_some(index))>
                <Icon icon=icons::LuDatabase /><span class="ellipsis">{move || names.read().get(index).cloned()}</span>
            </button>
            {move || is_open.get().then(|| untrack(|| ConnectionEditor::new(tab, index).draw()))}
        }
    };
    let add = move |_| {
        editor.apply(build_add_connection_edit(editor, "").0);
        expanded_index.set(names.read().len().checked_sub(1));
    };
    view! {
        <Section title=tr!("Connections") open=true>
            <div class="connections">
                <For each=move || 0..names.read().len() key=|index| *index children=draw_row />
                <button class="button quiet small" on:click=add><Icon icon=icons::LuPlus />{tr!("New connection")}</button>
            </div>
        </Section>
    }
}
