//! Resolves a step's input fields on request: from the analysis, from the database, or else from a preview.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::database::{DatabaseOperation, DatabaseRequest};
use samovar_shared::api::rows::{Preview, PreviewRequest, StreamRole};
use samovar_shared::names::is_same_name;
use samovar_shared::steps::{KnownFields, SchemaRequest};
use samovar_shared::value::{Field, Fields};
use serde::de::DeserializeOwned;

use crate::translation::format_sentence;
use crate::ui::show_error_toast;
use crate::workspace::Tab;
use crate::workspace::preview_state::SOURCE_ROW_LIMITS;
use crate::{api, runs};

/// The error is a message for the user.
pub type ToolResult<T = ()> = Result<T, String>;

pub async fn send_database_request<T: DeserializeOwned>(
    tab: Tab,
    connection: &str,
    operation: DatabaseOperation,
) -> ToolResult<T> {
    let request = DatabaseRequest {
        context: untrack(|| runs::build_document_context(tab)),
        connection: connection.to_owned(),
        operation,
    };
    api::upload_document(Route::Database, &request, &tab.editor.get_document().to_bytes())
        .await
        .map_err(|error| format_sentence(&error.message))
}

/// Fetches the schema of a query or table from the database, and stores it for the checks.
pub async fn fetch_schema(tab: Tab, request: SchemaRequest) -> ToolResult<Fields> {
    let (SchemaRequest::Query { connection, .. } | SchemaRequest::Table { connection, .. }) = &request else {
        return Err(tr!("Preview the steps before this one first, so that their fields are known.").to_owned());
    };
    let fields: Fields = send_database_request(tab, connection, DatabaseOperation::Describe(request.clone())).await?;
    tab.editor.resolved_schemas.update(|schemas| _ = Arc::make_mut(schemas).insert(request, fields.clone()));
    Ok(fields)
}

/// The main input of a step, or its input from the step named `source`.
#[derive(Clone)]
pub struct StepInput {
    pub tab: Tab,
    pub step_index: usize,
    pub source: Option<String>,
}

impl StepInput {
    /// Returns the name of the first step that sends this input, and the fields that the analysis knows.
    fn get_known_fields(&self) -> Option<(String, Arc<KnownFields>)> {
        self.tab.editor.end_debounce();
        let analysis = self.tab.editor.analysis.read_untracked();
        analysis.document().steps().get(self.step_index)?;
        let mut schemas = analysis.get_input_schemas(self.step_index).iter();
        let (schema, fields) = match &self.source {
            Some(source) => {
                schemas.find(|schema| is_same_name(&schema.step, source)).map(|schema| (schema, &schema.fields))?
            }
            None => (schemas.find(|schema| !schema.is_source)?, analysis.get_input_fields(self.step_index)),
        };
        Some((schema.step.clone(), fields.clone()))
    }

    /// Whether [`Self::resolve_fields`] needs the server.
    pub fn is_incomplete(&self) -> bool {
        self.get_known_fields().is_some_and(|(_, input)| !input.is_complete)
    }

    pub async fn resolve_fields(&self) -> ToolResult<Fields> {
        let get_empty_error = || tr!("The step has no input fields. Connect a step before this one.").to_owned();
        let fields = loop {
            let (sender, input) = self.get_known_fields().ok_or_else(get_empty_error)?;
            let is_unresolved =
                |request: &SchemaRequest| !self.tab.editor.resolved_schemas.read_untracked().contains_key(request);
            match input.schema_request.clone().filter(is_unresolved) {
                Some(request) => _ = fetch_schema(self.tab, request).await?,
                None if input.is_complete => break input.fields.clone(),
                None => match self.preview_fields(sender, &input.fields).await {
                    Ok(fields) => break fields,
                    Err(reason) if input.fields.is_empty() => return Err(reason),
                    Err(reason) => {
                        show_error_toast(tr!("Some input fields may be missing. {reason}", reason));
                        break input.fields.clone();
                    }
                },
            }
        };
        if fields.is_empty() { Err(get_empty_error()) } else { Ok(fields) }
    }

    /// Returns the fields that `sender` outputs in a preview. Those in `known_fields` keep their metadata.
    async fn preview_fields(&self, sender: String, known_fields: &Fields) -> ToolResult<Fields> {
        let document = self.tab.editor.get_document();
        let request = PreviewRequest {
            context: untrack(|| runs::build_document_context(self.tab)),
            step: sender,
            source_row_limit: SOURCE_ROW_LIMITS[0],
            should_refresh: false,
            allows_java: false,
            breakpoint: None,
        };
        let preview: Preview = api::upload_document(Route::Preview, &request, &document.to_bytes())
            .await
            .map_err(|error| format_sentence(&error.message))?;
        let receiver = &document.steps()[self.step_index].name;
        let streams = preview.rows.outputs.iter().filter(|stream| !stream.columns.is_empty());
        let Some(stream) = streams
            .min_by_key(|stream| !matches!(&stream.role, StreamRole::To(target) if is_same_name(target, receiver)))
        else {
            return Err(match preview.failures.first() {
                Some(failure) => format_sentence(&failure.message),
                None => tr!("The preview of {step} has no rows, so its fields are unknown.", step = request.step),
            });
        };
        let fields = stream.columns.iter().map(|column| {
            let known_field = known_fields.iter().find(|field| field.name == column.name);
            known_field.cloned().unwrap_or_else(|| Field::new(&column.name, column.kind).with_mask(&column.mask))
        });
        Ok(fields.collect())
    }
}
