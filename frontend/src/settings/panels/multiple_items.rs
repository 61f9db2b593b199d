//! The panel of a selection of several items.

use leptos::prelude::*;

use super::{draw_button, draw_delete_button, draw_panel};
use crate::designer::keys;
use crate::editor::Editor;
use crate::ui::icons;

pub fn draw_multiple_items_panel(editor: Editor) -> AnyView {
    let title = move || tr!("{count} selected", count = editor.selection.read().items().count());
    let body = view! {
        <div class="actions">{keys::build_alignment_commands(editor).map(draw_button).collect_view()}</div>
        <div class="actions">{draw_button(keys::build_duplicate_command(editor))} {draw_delete_button(editor)}</div>
    };
    draw_panel(icons::LuSquareDashed, title, body)
}
