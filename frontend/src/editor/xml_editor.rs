//! Edits XML as text. While the text does not parse, the document keeps its last valid version.

use leptos::prelude::*;
use samovar_shared::document::Edit;

use super::invalid_xml::{InvalidXml, discard_invalid_xml, find_invalid_xml, retain_invalid_xml};
use crate::editor::Editor;
use crate::translation::format_sentence;
use crate::ui::{CodeEditor, Icon, icons, show_error_toast};

#[component]
pub fn XmlEditor(
    label: &'static str,
    /// The index of the edited step. Without it, the text is the whole file.
    #[prop(optional)]
    step_index: Option<usize>,
    #[prop(into, optional)] line: Signal<usize>,
    text: impl Fn() -> String + Send + Sync + 'static,
    edit: impl Fn(String) -> Edit + 'static,
) -> impl IntoView {
    let editor: Editor = expect_context();
    let stored = Memo::new(move |_| text());
    let get_step_name = move || Some(editor.get_document().steps().get(step_index?)?.name.clone());
    let retained = find_invalid_xml(editor, get_step_name().as_deref());
    // The entered text, the document's text after it, and the parse error. Valid until the document changes otherwise.
    let last_input = RwSignal::new(retained.map(|entry| (entry.text, entry.stored_text, Some(entry.error))));
    let get_current_input = move || last_input.get().filter(|(_, stored_after, _)| *stored_after == *stored.read());
    let displayed_text = Signal::derive(move || get_current_input().map_or_else(|| stored.get(), |(text, ..)| text));
    let on_change = move |text: String| {
        let step_name = get_step_name();
        discard_invalid_xml(editor, step_name.as_deref());
        let parse_error = editor.apply_typing(edit(text.clone())).err().map(|error| format_sentence(&error));
        match parse_error.clone() {
            Some(error) => {
                let message = tr!("The edited XML was not applied. {error}", error);
                editor.defer_input(move || show_error_toast(message));
                let stored_text = stored.get_untracked();
                retain_invalid_xml(InvalidXml { editor, step_name, text: text.clone(), stored_text, error });
            }
            None => editor.cancel_input(),
        }
        last_input.set(Some((text, stored.get_untracked(), parse_error)));
    };
    let error_notice = move || {
        let (.., error) = get_current_input()?;
        Some(view! {
            <div class="notice error" role="alert">
                <Icon icon=icons::LuCircleAlert />
                <p>{error?} " " {tr!("Until this is fixed, the file keeps its last valid XML.")}</p>
            </div>
        })
    };
    view! {
        <CodeEditor text=displayed_text language="xml" label line on_change />
        {error_notice}
    }
}
