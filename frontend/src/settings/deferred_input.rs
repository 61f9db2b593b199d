//! Text inputs, such as names, whose value is applied when editing ends instead of on each keystroke.

use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::editor::Editor;

/// Connects a text box to [`Editor::defer_input`]. Call `handle_input` on `input`, and [`Editor::commit_input`] on `blur`.
#[derive(Clone, Copy)]
pub struct DeferredInput {
    editor: Editor,
    stored_text: Memo<String>,
    apply: Callback<String>,
}

impl DeferredInput {
    /// `apply` may reject or normalize the text. The input then shows `stored_text`.
    pub fn new(editor: Editor, stored_text: Memo<String>, apply: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self { editor, stored_text, apply: Callback::new(apply) }
    }

    pub fn handle_input(self, event: &leptos::ev::Event) {
        let text = event_target_value(event);
        if text == *self.stored_text.read_untracked() {
            return self.editor.cancel_input();
        }
        let text_box = JsValue::from(event.target());
        self.editor.defer_input(move || {
            self.apply.try_run(text);
            if let Some(stored_text) = self.stored_text.try_get_untracked() {
                _ = js_sys::Reflect::set(&text_box, &"value".into(), &stored_text.into());
            }
        });
    }
}
