//! Offers to propagate a field's new name to downstream steps.

use std::cell::RefCell;
use std::collections::HashMap;

use samovar_shared::check::Analysis;
use samovar_shared::document::{Document, Edit};
use samovar_shared::refactor::{FieldRename, Rewrite, get_created_field_name, propagate_field_renames};
use samovar_shared::registry::get_step_type;

use super::form::Form;
use super::value::Value;
use crate::editor::Editor;
use crate::translation::translate_message;
use crate::ui::{show_action_toast, show_error_toast};

thread_local! {
    /// The renames that have not been applied to downstream steps. Each new offer includes them.
    static PENDING_RENAMES: RefCell<HashMap<Editor, Vec<EditedName>>> = RefCell::default();
}

/// A setting that names a new field, with its text before and after the user's edit.
#[derive(Clone)]
struct EditedName {
    step: String,
    path: String,
    old_text: String,
    new_text: String,
}

impl EditedName {
    /// `None` if the setting no longer holds the new text, as after an undo.
    fn find_rename(&self, document: &Document) -> Option<FieldRename> {
        let step = document.find_step_index(&self.step)?;
        let mut rename = None;
        get_step_type(document, step)?.create_scope(&document.steps()[step].element).walk(&mut |setting| {
            if setting.setting.is_value() && setting.get_path() == self.path && setting.get_text() == self.new_text {
                let old = get_created_field_name(setting, &self.old_text);
                let new = get_created_field_name(setting, &self.new_text);
                rename = (!old.is_empty() && !new.is_empty() && old != new).then_some(FieldRename { step, old, new });
            }
        });
        rename
    }
}

/// Computed from the current document, since the user may edit it before accepting the offer.
fn build_rewrite(editor: Editor) -> Option<(Vec<FieldRename>, Rewrite)> {
    let document = editor.try_get_document()?;
    let pending = PENDING_RENAMES.with_borrow(|pending| pending.get(&editor).cloned())?;
    let find_rename = |edited: &EditedName| {
        let rename = edited.find_rename(&document)?;
        Some((Edit::set(rename.step, &edited.path, &edited.old_text), rename))
    };
    let (reverts, renames): (Vec<Edit>, Vec<FieldRename>) = pending.iter().filter_map(find_rename).unzip();
    let before = document.apply(&Edit::Batch(reverts)).ok()?;
    let rewrite = propagate_field_renames(&Analysis::from_document(&before), &document, &renames);
    Some((renames, rewrite))
}

/// Called when the user has finished changing settings that name new fields. `changes` has each old text and new value.
pub fn offer_renames(form: Form, changes: Vec<(String, Value)>) {
    let editor = form.editor;
    let Some(step) = form.get_step_index().and_then(|step| Some(editor.get_document().steps().get(step)?.name.clone()))
    else {
        return;
    };
    PENDING_RENAMES.with_borrow_mut(|pending| {
        pending.retain(|editor, _| editor.try_get_document().is_some());
        let names = pending.entry(editor).or_default();
        for (old_text, value) in changes {
            let earlier_index = names.iter().position(|name| name.step == step && name.path == value.path);
            // After two edits of one setting, later steps still use the name from before the first.
            let earlier = earlier_index.map(|index| names.remove(index)).filter(|earlier| earlier.new_text == old_text);
            let old_text = earlier.map_or(old_text, |earlier| earlier.old_text);
            names.push(EditedName { step: step.clone(), path: value.path, old_text, new_text: value.text });
        }
    });
    let Some((renames, _)) = build_rewrite(editor).filter(|(_, rewrite)| !rewrite.edits.is_empty()) else {
        // Retain entries with an empty `new_text`, since the next edit may supply the new name.
        PENDING_RENAMES
            .with_borrow_mut(|pending| pending.entry(editor).or_default().retain(|name| name.new_text.is_empty()));
        return;
    };
    let old_names: Vec<String> = renames.iter().map(|rename| format!("\"{}\"", rename.old)).collect();
    show_action_toast(
        tr!("Later steps still use {old_names}.", old_names = old_names.join(", ")),
        tr!("Rename there too"),
        move || {
            let Some((_, rewrite)) = build_rewrite(editor) else { return };
            PENDING_RENAMES.with_borrow_mut(|pending| pending.remove(&editor));
            if editor.apply(rewrite.to_batch_edit()) && !rewrite.warnings.is_empty() {
                let warnings: Vec<String> = rewrite.warnings.iter().map(|warning| translate_message(warning)).collect();
                show_error_toast(tr!("Renamed, but review this: {warnings}.", warnings = warnings.join("; ")));
            }
        },
    );
}
