//! Locates a step's file, and converts the inferred schema to an edit of that step.

mod typed_schemas;

use std::path::Path;

use samovar_core::error::{StepResult, fail};
use samovar_core::log::Logger;
use samovar_formats::text::inference::{Hints, infer_schema};
use samovar_io::environment::build_document_variables;
use samovar_io::{AccessMode, FileUrl, IoContext};
use samovar_runtime::RunRequest;
use samovar_shared::api::run::LogLevel;
use samovar_shared::api::schema_inference::{InferredSchema, SchemaProposal};
use samovar_shared::document::Edit;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{Choice, SettingScope, Settings};
use samovar_shared::steps::DeclaredStep;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::input::access_input::AccessInput;
use samovar_shared::steps::input::csv_input::CsvInput;
use samovar_shared::steps::input::mongodb_input::MongoDbInput;
use samovar_shared::steps::input::parquet_input::ParquetInput;
use samovar_shared::steps::input::text_file_input::TextFileInput;

use self::typed_schemas::{TypedSchema, read_access_schema, read_parquet_schema, sample_mongodb_schema};
use crate::common::file_list::{FileList, FileSearch};

/// Returns the file `name`, or the files in the directory `name` that an input step with these patterns would read.
pub fn list_matching_files(io: &IoContext, name: &str, wildcard: &str, exclude: &str) -> StepResult<Vec<FileUrl>> {
    let mut list = FileList::default();
    list.add_matches((io.files(), io.logger()), FileSearch { wildcard, exclude, ..FileSearch::from_name(name) })?;
    Ok(list.files)
}

/// Proposes settings for the file or the collection that a step reads. Uses blocking I/O.
pub fn infer_step_settings(request: &RunRequest, step_index: usize) -> StepResult<SchemaProposal> {
    let document = &request.document;
    let path = request.path.as_deref();
    let variables = build_document_variables(&request.variables, document, path, &request.parameters);
    let log = Logger::new(LogLevel::Nothing, None);
    let io = IoContext::new(
        request.base_directory.as_deref().or(path.and_then(Path::parent)).unwrap_or(Path::new(".")),
        AccessMode::ReadOnly,
        log.clone(),
    )
    .with_project(&variables)
    .with_mounts(Default::default(), &variables);
    let Some(step_type) = get_step_type(document, step_index) else { fail!("the type of this step is unknown") };
    let element = &document.steps()[step_index].element;
    let scope = step_type.create_scope(element);
    let typed_schema = match step_type {
        _ if [CsvInput::TYPE, TextFileInput::TYPE].contains(&step_type) => None,
        _ if step_type == ParquetInput::TYPE => {
            Some(read_parquet_schema(&ParquetInput::from_element(element), &io, &variables)?)
        }
        _ if step_type == AccessInput::TYPE => {
            Some(read_access_schema(&AccessInput::from_element(element), &io, &variables)?)
        }
        _ if step_type == MongoDbInput::TYPE => {
            Some(sample_mongodb_schema(&MongoDbInput::from_element(element), &io, &variables)?)
        }
        _ => fail!("this step does not read a delimited file"),
    };
    if let Some(TypedSchema { schema, extra_cells }) = typed_schema {
        let rows = schema.fields.iter().zip(&extra_cells).map(|(field, cells)| {
            let common_cells = [("name", field.name.as_str()), ("kind", field.kind.name())];
            common_cells.into_iter().chain(cells.iter().map(|(name, text)| (*name, text.as_str()))).collect()
        });
        return Ok(SchemaProposal {
            edit: Edit::Batch(replace_field_rows(&scope, step_index, rows.collect())),
            inferred_schema: schema,
        });
    }
    let file: FileUrl = if step_type == CsvInput::TYPE {
        io.files().resolve_url(&CsvInput::from_element(element).filename.resolve(&variables))?
    } else {
        let entries = TextFileInput::from_element(element).files;
        let files =
            FileList::from_entries_with_access((io.files(), &log), &variables, &entries, FileTypeFilter::Files)?
                .into_checked_paths()?;
        let Some(file) = files.into_iter().find(|file| file.get_metadata().is_ok_and(|file| file.size > 0)) else {
            fail!(FileNotFound, "none of the listed files was found, or all are empty");
        };
        file
    };
    let get_setting =
        |name| scope.find(name).map(|setting| variables.substitute(&setting.get_text())).unwrap_or_default();
    let mut schema = infer_schema(
        io.files(),
        &log,
        &file,
        &Hints { encoding: get_setting("encoding"), separator: get_setting("separator") },
    )?;
    if schema.title_line_count > 0 && step_type == CsvInput::TYPE {
        let line_count = schema.title_line_count;
        schema.notes.push(format!(
            "this step cannot skip the {line_count} line(s) above the table: use Text file input, or remove them"
        ));
    }
    let texts = [("encoding", &schema.encoding), ("separator", &schema.separator), ("enclosure", &schema.enclosure)];
    let changed_settings = texts.into_iter().filter(|(name, text)| get_setting(name) != **text);
    let mut edits: Vec<_> = changed_settings
        .filter_map(|(name, text)| Some(scope.find(name)?.set(step_index, &text.replace('\t', "$[09]"))))
        .collect();
    edits.extend(build_layout_edits(&scope, step_index, &schema));
    Ok(SchemaProposal { edit: Edit::Batch(edits), inferred_schema: schema })
}

fn build_layout_edits(scope: &SettingScope, step_index: usize, schema: &InferredSchema) -> Vec<Edit> {
    let skipped_line_count = schema.title_line_count + usize::from(schema.has_header);
    let mut edits =
        Vec::from_iter(scope.find("header").map(|header| header.set_flag(step_index, skipped_line_count > 0)));
    if scope.find("header_lines").is_some() {
        let header_lines = skipped_line_count.max(1).to_string();
        let texts = [
            ("header_lines", header_lines.as_str()),
            ("layout", "CSV"),
            ("line_ends", "mixed"),
            ("compression", schema.compression.code()),
        ];
        edits.extend(texts.into_iter().filter_map(|(name, text)| Some(scope.find(name)?.set(step_index, text))));
    }
    let rows = schema.fields.iter().map(|field| {
        vec![
            ("name", field.name.as_str()),
            ("kind", field.kind.name()),
            ("mask", &field.mask),
            ("decimal", &field.decimal_symbol),
            ("group", &field.grouping_symbol),
            ("trim", field.trim.name()),
        ]
    });
    edits.extend(replace_field_rows(scope, step_index, rows.collect()));
    edits
}

/// Each of `rows` has the setting names and the texts of its cells.
fn replace_field_rows(scope: &SettingScope, step_index: usize, rows: Vec<Vec<(&str, &str)>>) -> Vec<Edit> {
    let Some(grid) = scope.find("fields") else { return Vec::new() };
    let removals = (0..grid.list_rows().len()).rev().map(|row| grid.remove_row(step_index, row));
    removals.chain(rows.iter().enumerate().map(|(row, cells)| grid.insert_row(step_index, row, cells))).collect()
}
