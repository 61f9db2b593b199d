//! Live preview: synchronizes the selected step's rows with the unsaved document.
//!
//! Invariant: nothing runs until the user requests a preview in this file, and a step that connects to a server runs
//! only with the settings that it had at the last request. Incomplete SQL is therefore never sent. Java code
//! runs under the same rule, and only after the user has allowed it in this file.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::rows::{Preview, PreviewRequest, StreamRole};
use samovar_shared::document::{Document, Kind};
use samovar_shared::preview::digests::StepDigests;
use samovar_shared::steps::SchemaRequest;
use samovar_shared::value::Field;

use super::{approval, build_document_context, pins, spawn_restarting_task};
use crate::api;
use crate::ui::time::sleep;
use crate::workspace::Tab;
use crate::workspace::environment::get_selected_environment;
use crate::workspace::preview_state::PreviewStatus;
use crate::workspace::results::{Pane, RowSource, StepTables};

/// Defers the preview until after the keystroke that triggered it has been handled.
const DEBOUNCE_MS: u64 = 15;

/// Handles an explicit preview request, and enables the live preview.
pub fn request_preview(tab: Tab) {
    if tab.editor.kind() == Kind::Job {
        return;
    }
    tab.editor.commit_input();
    approval::run_when_approved(tab, tr!("Preview"), move || {
        let results = tab.results;
        let document = tab.editor.get_document();
        let digests = StepDigests::from_document(&document);
        results.previews.approved_state.set_value((
            digests.iter_remote_steps().map(|(_, digest)| digest).collect(),
            untrack(|| build_document_context(tab)),
        ));
        results.previews.java_consent.update_value(|consent| {
            if let Some(approved_digests) = consent {
                *approved_digests = digests.iter_code_digests(&document).collect();
            }
        });
        results.previews.cancel_request();
        results.previews.status.set(PreviewStatus::Current);
        results.source.set(RowSource::Preview);
        results.pane.set(Pane::Data);
        untrack(|| refresh_preview(tab, true));
    });
}

/// Allows Java code to run in the previews of this file, and requests one.
pub fn request_preview_with_java(tab: Tab) {
    tab.results.previews.java_consent.set_value(Some(Default::default()));
    request_preview(tab);
}

pub(super) fn refresh_on_edits(tab: Tab) {
    let previews = tab.results.previews;
    spawn_restarting_task(tab, move || {
        _ = (tab.editor.document.read(), tab.editor.selected_step.read(), previews.source_row_limit.get());
        _ = (tab.results.parameters.read(), tab.results.source.get(), get_selected_environment());
        _ = (tab.editor.pins.read(), previews.breakpoint.read());
        (*previews.status.read_untracked() != PreviewStatus::Off).then_some(async move {
            sleep(DEBOUNCE_MS).await;
            untrack(|| refresh_preview(tab, false));
        })
    });
}

fn refresh_preview(tab: Tab, should_bypass_cache: bool) {
    let previews = tab.results.previews;
    let document = tab.editor.get_document();
    let Some(index) = tab.editor.selected_step.get().and_then(|step| document.find_step_index(&step)) else { return };
    let digests = StepDigests::from_step(&document, index);
    if previews.status.get() == PreviewStatus::Off {
        return;
    }
    if tab.results.source.get() == RowSource::Run {
        if tab.results.runs.is_earlier_run() || !tab.results.runs.is_outdated(&digests, &document, index) {
            return;
        }
        tab.results.source.set(RowSource::Preview);
    }
    let step = document.steps()[index].name.clone();
    let source_row_limit = previews.source_row_limit.get();
    let context = build_document_context(tab);
    let allows_java = previews.approved_state.read_value().1.parameters == context.parameters
        && previews.java_consent.read_value().as_ref().is_some_and(|approved_digests| {
            digests.iter_code_digests(&document).all(|digest| approved_digests.contains(&digest))
        });
    let breakpoint = previews.breakpoint.get().filter(|breakpoint| breakpoint.step == step);
    let request = PreviewRequest { context, step, source_row_limit, should_refresh: false, allows_java, breakpoint };
    let request_key = Some((digests.get_output_digest(index), request.clone()));
    if *previews.last_request.read_value() == request_key {
        return;
    }
    previews.cancel_request();
    let (executed_steps, _) = pins::partition_steps(tab, &document, index);
    let unapproved = previews.approved_state.with_value(|(approved_digests, document_context)| {
        digests.iter_remote_steps().filter(|(step, _)| executed_steps.contains(step)).find(|(_, digest)| {
            !approved_digests.contains(digest) || document_context.parameters != request.context.parameters
        })
    });
    if let Some((remote_step, _)) = unapproved {
        return previews.status.set(PreviewStatus::NeedsConfirmation(document.steps()[remote_step].name.clone()));
    }
    previews.last_request.set_value(request_key);
    previews.status.set(PreviewStatus::Loading);
    let request = PreviewRequest { should_refresh: should_bypass_cache, ..request };
    previews.request_handle.set_value(Some(tab.spawn(async move {
        match api::upload_document::<Preview>(Route::Preview, &request, &document.to_bytes()).await {
            Ok(mut response) => {
                previews.tables.set(StepTables::new(request.step, std::mem::take(&mut response.rows)));
                previews.response.set(Some(response));
                record_query_schemas(tab, &document);
                previews.status.set(PreviewStatus::Current);
            }
            Err(error) => {
                previews.last_request.set_value(None);
                previews.status.set(PreviewStatus::Failed(error.message));
            }
        }
    })));
}

/// Records the columns of the previewed queries, so that later steps can suggest and check them.
fn record_query_schemas(tab: Tab, previewed: &Document) {
    let analysis = tab.editor.analysis.get_untracked();
    let tables = tab.results.previews.tables.get_untracked();
    if !analysis.document().is_same_version(previewed) {
        return;
    }
    for stream in tables.inputs.iter().chain(&tables.outputs).filter(|stream| !stream.columns.is_empty()) {
        let step = match &stream.role {
            StreamRole::From(sender) => sender,
            _ => &tables.step,
        };
        let source = previewed.find_step_index(step).filter(|step| analysis.get_input_schemas(*step).is_empty());
        if let Some(schema_request @ SchemaRequest::Query { .. }) =
            source.and_then(|step| analysis.get_output_fields(step).schema_request.clone())
        {
            let fields =
                stream.columns.iter().map(|column| Field::new(&column.name, column.kind).with_mask(&column.mask));
            tab.editor
                .resolved_schemas
                .update(|schemas| _ = Arc::make_mut(schemas).insert(schema_request, fields.collect()));
        }
    }
}
