//! Copy, cut and paste, as the XML that Spoon puts on the clipboard.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::canvas::geometry::Point;
use samovar_shared::canvas::scene::CENTRE_OFFSET;
use samovar_shared::document::{Edit, EditError};

use super::Designer;
use super::actions::{apply_and_select_new, delete_selection, to_document_point};
use crate::canvas::gesture::GRID_SIZE;
use crate::commands::{format_shortcut, is_typing};
use crate::editor::Editor;
use crate::ui::show_error_toast;

fn get_selected_xml(editor: Editor) -> Option<String> {
    let selection = editor.selection.read_untracked();
    let steps = selection.list_steps();
    let notes = selection.list_notes();
    // Store the automatic layout, or the pasted steps would overlap.
    let document = editor.get_document().apply(&super::actions::with_displayed_layout(editor, Vec::new())).ok()?;
    (steps.len() + notes.len() > 0).then(|| document.copy_selection(&steps, &notes))
}

fn paste_xml(editor: Editor, xml: String, position: Option<Point>) {
    let edit = Edit::Paste {
        xml,
        position: position.map(|position| to_document_point((position - CENTRE_OFFSET).snap_to_grid(GRID_SIZE))),
    };
    match editor.get_document().apply(&edit) {
        Err(EditError::Xml(_) | EditError::WrongElement { .. }) => {
            show_error_toast(tr!("The clipboard contains no Samovar or Spoon steps for this file type."));
        }
        _ => apply_and_select_new(editor, vec![edit]),
    }
}

pub fn duplicate_selection(editor: Editor) {
    if let Some(xml) = get_selected_xml(editor) {
        paste_xml(editor, xml, None);
    }
}

/// Used by menus. Keyboard shortcuts use [`register_listeners`], which needs no clipboard permission.
pub fn copy_selection(editor: Editor) {
    get_selected_xml(editor).inspect(|xml| _ = window().navigator().clipboard().write_text(xml));
}

pub fn read_and_paste(editor: Editor, position: Point) {
    leptos::task::spawn_local(async move {
        let text = wasm_bindgen_futures::JsFuture::from(window().navigator().clipboard().read_text()).await;
        match text.ok().and_then(|text| text.as_string()) {
            Some(xml) if editor.try_get_document().is_some() => paste_xml(editor, xml, Some(position)),
            Some(_) => {}
            None => show_error_toast(format_shortcut(tr!(
                "The browser denied access to the clipboard. Press Mod+V instead."
            ))),
        }
    });
}

pub fn register_listeners(designer: Designer) {
    let editor = designer.editor;
    let is_for_canvas = move |event: &ev::ClipboardEvent| {
        let frame = designer.camera.frame.get_untracked();
        let has_focus = frame.is_some_and(|frame| frame.matches(":focus").unwrap_or(false));
        !event.default_prevented() && (has_focus || !is_typing(event) && !has_selected_text())
    };
    let write_selection = move |event: &ev::ClipboardEvent| {
        let xml = get_selected_xml(editor).filter(|_| is_for_canvas(event))?;
        event.prevent_default();
        event.clipboard_data()?.set_data("text/plain", &xml).ok()
    };
    let listeners = [
        window_event_listener(ev::copy, move |event| _ = write_selection(&event)),
        window_event_listener(ev::cut, move |event| _ = write_selection(&event).map(|()| delete_selection(editor))),
        window_event_listener(ev::paste, move |event| {
            let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok());
            if let Some(xml) = text.filter(|_| is_for_canvas(&event)) {
                event.prevent_default();
                paste_xml(editor, xml, designer.get_pointer_position());
            }
        }),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}

fn has_selected_text() -> bool {
    window().get_selection().ok().flatten().is_some_and(|selection| !selection.is_collapsed())
}
