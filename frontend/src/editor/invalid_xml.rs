//! Retains XML that does not parse, so that it outlives the editor component in which it was typed.

use std::cell::RefCell;

use samovar_shared::document::Document;

use crate::editor::Editor;

thread_local! {
    static RETAINED: RefCell<Vec<InvalidXml>> = RefCell::default();
}

#[derive(Clone)]
pub struct InvalidXml {
    pub editor: Editor,
    /// `None` for the source of the whole file.
    pub step_name: Option<String>,
    pub text: String,
    /// The document's XML when `text` was typed.
    pub stored_text: String,
    pub error: String,
}

impl InvalidXml {
    /// Whether the file is open, and still holds `stored_text`.
    fn is_current(&self) -> bool {
        let get_text = |document: Document| match &self.step_name {
            Some(name) => Some(document.steps()[document.find_step_index(name)?].element.to_xml()),
            None => Some(document.to_text()),
        };
        self.editor.try_get_document().and_then(get_text).is_some_and(|text| text == self.stored_text)
    }

    fn has_key(&self, editor: Editor, step_name: Option<&str>) -> bool {
        self.editor == editor && self.step_name.as_deref() == step_name
    }
}

pub fn retain_invalid_xml(entry: InvalidXml) {
    RETAINED.with_borrow_mut(|entries| entries.push(entry));
}

/// Also drops the entries of closed files.
pub fn discard_invalid_xml(editor: Editor, step_name: Option<&str>) {
    RETAINED.with_borrow_mut(|entries| {
        entries.retain(|entry| !entry.has_key(editor, step_name) && entry.editor.try_get_document().is_some());
    });
}

pub fn find_invalid_xml(editor: Editor, step_name: Option<&str>) -> Option<InvalidXml> {
    RETAINED.with_borrow(|entries| {
        entries.iter().find(|entry| entry.has_key(editor, step_name) && entry.is_current()).cloned()
    })
}

/// Whether any open file has XML that unloading the page would lose.
pub fn has_invalid_xml() -> bool {
    RETAINED.with_borrow(|entries| entries.iter().any(InvalidXml::is_current))
}

/// Whether the file of `editor` has XML that closing it would lose.
pub fn has_invalid_xml_in(editor: Editor) -> bool {
    RETAINED.with_borrow(|entries| entries.iter().any(|entry| entry.editor == editor && entry.is_current()))
}
