//! The panel of a note.

use leptos::prelude::*;
use samovar_shared::document::Target;
use samovar_shared::settings::Setting;

use super::{create_text_setting, draw_delete_button, draw_panel};
use crate::editor::Editor;
use crate::settings::form::Form;
use crate::ui::icons;

static NOTE: [Setting; 1] = [Setting { language: "text", ..create_text_setting("note", tr_key!("Text"), "") }];

pub fn draw_note_panel(editor: Editor, note_index: usize) -> AnyView {
    let body = view! {
        <div class="note-text">{Form::new(editor, Target::Note(note_index), &NOTE).draw()}</div>
        <div class="actions">{draw_delete_button(editor)}</div>
    };
    draw_panel(icons::LuStickyNote, tr!("Note"), body)
}
