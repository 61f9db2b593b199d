//! The panel for each kind of selection.

mod error_handling;
mod file;
mod hop;
mod multiple_items;
mod note;
mod step;

use leptos::prelude::*;
use samovar_shared::settings::{SemanticType, Setting, SettingKind};

pub use self::file::draw_file_panel;
pub use self::hop::draw_hop_panel;
pub use self::multiple_items::draw_multiple_items_panel;
pub use self::note::draw_note_panel;
pub use self::step::draw_step_panel;
use super::width::PanelWidth;
use crate::commands::Command;
use crate::designer::actions;
use crate::editor::Editor;
use crate::ui::{Glyph, Icon, IconButton, icons};

const fn create_text_setting(xml: &'static str, label: &'static str, help: &'static str) -> Setting {
    Setting { name: xml, xml, label, help, ..Setting::from_kind(SettingKind::Text(SemanticType::Plain)) }
}

const fn create_variable_setting(xml: &'static str, label: &'static str, help: &'static str) -> Setting {
    Setting { variables: true, ..create_text_setting(xml, label, help) }
}

fn draw_heading(icon: Glyph, family_class: &'static str, title: AnyView) -> impl IntoView {
    let width: PanelWidth = expect_context();
    view! {
        <header class=format!("panel-heading {family_class}")>
            <span class="panel-icon"><Icon icon /></span>
            {title}
            <IconButton
                icon=icons::LuPanelRightOpen
                label=tr!("Widen the panel")
                attr:aria-pressed=move || width.is_wide().to_string()
                on:click=move |_| width.toggle()
            />
        </header>
    }
}

fn draw_panel(icon: Glyph, title: impl IntoView + 'static, body: impl IntoView + 'static) -> AnyView {
    view! {
        {draw_heading(icon, "family-utility", view! { <h2 class="ellipsis">{title}</h2> }.into_any())}
        <div class="panel-body">{body}</div>
    }
    .into_any()
}

fn draw_button(command: Command) -> impl IntoView {
    let icon = command.icon;
    let title = command.title;
    view! { <button class="button" on:click=move |_| command.run()><Icon icon />{title}</button> }
}

fn draw_delete_button(editor: Editor) -> impl IntoView {
    draw_button(Command::new(tr!("Delete"), icons::LuTrash2, move || actions::delete_selection(editor)))
}
