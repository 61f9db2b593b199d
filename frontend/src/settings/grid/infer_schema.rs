//! The "Get fields" button of a step that reads a file or a collection: the server reads it and proposes the settings.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::rows::StepRequest;
use samovar_shared::api::schema_inference::SchemaProposal;
use samovar_shared::document::Document;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::Setting;

use crate::settings::form::Form;
use crate::translation::{format_sentence, translate_message};
use crate::ui::{Dialog, Icon, icons, show_error_toast, show_toast};
use crate::workspace::Tab;
use crate::{api, runs};

const READER_STEP_IDS: &[&str] = &["AccessInput", "CsvInput", "MongoDbInput", "ParquetInput", "TextFileInput"];

#[component]
pub(super) fn InferFieldsButton(form: Form, setting: &'static Setting) -> impl IntoView {
    let step = form.get_step_index().filter(|_| setting.name == "fields")?;
    get_step_type(&form.editor.get_document(), step).filter(|step_type| READER_STEP_IDS.contains(&step_type.ids[0]))?;
    let tab = Tab::from_context();
    Some(view! {
        <button class="button quiet small" title=tr!("Read the source, and propose its fields and their format")
            on:click=move |_| _ = tab.spawn(infer_fields(tab, step))>
            <Icon icon=icons::LuListPlus />{tr!("Get fields")}
        </button>
    })
}

async fn infer_fields(tab: Tab, step: usize) {
    let document = tab.editor.get_document();
    let request = StepRequest { context: untrack(|| runs::build_document_context(tab)), step_index: step };
    match api::upload_document::<SchemaProposal>(Route::InferFields, &request, &document.to_bytes()).await {
        Err(error) => show_error_toast(format_sentence(&error.message)),
        Ok(proposal) if overwrites_fields(&document, step, &proposal) => {
            Dialog::new(tr!("Replace the fields?"))
                .with_button(tr!("Replace fields"), "primary", move || apply_proposal(tab, &document, proposal.clone()))
                .open(|| view! { <p>{tr!("The fields in the grid differ from those in the file. Their names, types and formats will be replaced.")}</p> });
        }
        Ok(proposal) => apply_proposal(tab, &document, proposal),
    }
}

/// Returns the cells of each row in the grid of fields of `step`.
fn list_field_rows(document: &Document, step: usize) -> Option<Vec<Vec<String>>> {
    let scope = get_step_type(document, step)?.create_scope(&document.steps()[step].element);
    let grid = scope.list_settings().into_iter().find(|setting| setting.setting.name == "fields")?;
    Some(
        grid.list_rows()
            .iter()
            .map(|row| row.list_cells().iter().map(|cell| cell.get_canonical_text().into_owned()).collect())
            .collect(),
    )
}

/// Whether `proposal` changes or removes an existing field of `step`.
fn overwrites_fields(document: &Document, step: usize, proposal: &SchemaProposal) -> bool {
    let Ok(proposed) = document.apply(&proposal.edit) else { return false };
    let current_rows = list_field_rows(document, step).unwrap_or_default();
    !list_field_rows(&proposed, step).unwrap_or_default().starts_with(&current_rows)
}

/// `document` is the version that the proposal was computed for.
fn apply_proposal(tab: Tab, document: &Document, SchemaProposal { inferred_schema, edit }: SchemaProposal) {
    if !tab.editor.get_document().is_same_version(document) {
        return show_error_toast(tr!("The file was edited meanwhile. Press Get fields again."));
    }
    if !tab.editor.apply(edit) {
        return;
    }
    let notes: Vec<String> = inferred_schema.notes.iter().map(|note| format_sentence(note)).collect();
    let sample = translate_message(&inferred_schema.describe_sample());
    match notes.is_empty() {
        true => show_toast(tr!(
            "Fields found: {count}. {sample} Undo restores the previous settings.",
            count = inferred_schema.fields.len(),
            sample
        )),
        false => show_error_toast(format!("{} {sample}", notes.join(" "))),
    }
}
