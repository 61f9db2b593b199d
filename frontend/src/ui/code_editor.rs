//! A code editor. `assets/editor/source.js` defines the element, and is loaded when first needed.

use crate::current_user::can_edit;
use leptos::prelude::*;
use leptos::{ev, html};
use serde::Serialize;

/// An autocompletion candidate.
#[derive(Clone, PartialEq, Serialize)]
pub struct Completion {
    pub label: String,
    pub detail: String,
}

fn load_script() -> Option<()> {
    const SCRIPT_ELEMENT_ID: &str = "code-editor-script";
    if document().get_element_by_id(SCRIPT_ELEMENT_ID).is_none() {
        let script = document().create_element("script").ok()?;
        for (name, value) in [("id", SCRIPT_ELEMENT_ID), ("type", "module"), ("src", "editor.js")] {
            script.set_attribute(name, value).ok()?;
        }
        document().head()?.append_child(&script).ok()?;
    }
    Some(())
}

#[component]
pub fn CodeEditor(
    #[prop(into)] text: Signal<String>,
    /// `sql`, `javascript`, `java`, `java-class`, `xml` or `json`; anything else is plain text.
    language: &'static str,
    #[prop(into)] label: String,
    #[prop(into, optional)] completions: Signal<Vec<Completion>>,
    /// The line to scroll to, counted from 1.
    #[prop(into, optional)]
    line: Signal<usize>,
    on_change: impl Fn(String) + 'static,
) -> impl IntoView {
    load_script();
    let handle_change = move |event: ev::Event| {
        let value = event.target().and_then(|editor| js_sys::Reflect::get(&editor, &"value".into()).ok());
        if let Some(text) = value.and_then(|value| value.as_string()) {
            on_change(text);
        }
    };
    html::custom("code-editor")
        .attr("language", language)
        .attr("label", label)
        .attr("readonly", !can_edit())
        .attr("text", move || text.get())
        .attr("line", move || line.get())
        .attr("words", move || serde_json::to_string(&*completions.read()).unwrap_or_default())
        .on(ev::change, handle_change)
}
