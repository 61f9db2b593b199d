//! Lists what one version of a file would access, and previews a step of it for Compare rows.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use samovar_runtime::{Preview, Run, RunRequest, Sample, list_run_resources};
use samovar_shared::api::review::{
    DIGEST_SEPARATOR, RevisionContext, RevisionRows, RevisionRowsRequest, RevisionStream,
};
use samovar_shared::api::rows::{Column, ColumnProfile, RowSample, StreamRole};
use samovar_shared::api::run::{LogLevel, RunStatus};
use samovar_shared::preview::resources::ExternalResource;
use samovar_shared::review::{WrittenColumn, list_written_columns};
use samovar_shared::secrets::{Secrets, redact_text};
use samovar_shared::settings::MASKED_PASSWORD;
use samovar_shared::value::{TextFormat, Value};

use super::PreviewRun;
use crate::service::git::Repository;
use crate::service::rows::{limit_visible_rows, list_output_samples, read_cells, truncate_cell};
use crate::service::run_context::build_workspace_request;
use crate::service::worker::WorkerState;
use crate::service::workspace::Workspace;
use crate::service::{ServiceError, ServiceResult, run_blocking};

/// How many rows are read from each source.
const MAX_SOURCE_ROWS: usize = 1000;
/// A preview ends once its step has output this many rows.
const MAX_OUTPUT_ROWS: usize = 20_000;
/// How long a slow preview continues before it is stopped with the rows that it has.
const PARTIAL_RESULT_TIMEOUT: Duration = Duration::from_secs(10);

fn build_request(workspace: &Workspace, version: RevisionContext, bytes: &[u8]) -> ServiceResult<RunRequest> {
    let run_path = workspace.resolve(&version.context.path)?;
    let mut request = build_workspace_request(workspace, version.context, bytes)?;
    if let Some(revision) = version.revision
        && let Some(commit) = revision.commit
    {
        let committed_path = workspace.resolve(&revision.path)?;
        let repository = Repository::new(workspace.root());
        request.document_source = Some(repository.open_document_source(commit, &run_path, &committed_path)?);
    }
    Ok(request)
}

pub fn list_resources(
    workspace: &Workspace,
    version: RevisionContext,
    bytes: &[u8],
) -> ServiceResult<Vec<ExternalResource>> {
    list_run_resources(&build_request(workspace, version, bytes)?).map_err(ServiceError::invalid_input)
}

/// Previews a step of the document `bytes`. Dropping the future stops the preview.
pub async fn preview_revision(
    state: Arc<WorkerState>,
    RevisionRowsRequest { version, step }: RevisionRowsRequest,
    bytes: Bytes,
) -> ServiceResult<RevisionRows> {
    let digest_key = state.digest_key;
    let mut request = run_blocking(move || build_request(&state.workspace, version, &bytes)).await?;
    request.batch_rows = MAX_SOURCE_ROWS;
    request.max_sample_rows = MAX_OUTPUT_ROWS;
    request.log_level = LogLevel::Nothing;
    let preview = Preview { step: step.clone(), max_source_rows: Some(MAX_SOURCE_ROWS as u64), ..Preview::default() };
    let preview_run = PreviewRun::start(request, preview);
    let (completion, _) = preview_run.wait(PARTIAL_RESULT_TIMEOUT).await;
    run_blocking(move || {
        let run = preview_run.run();
        let is_partial = completion.status == RunStatus::Stopped
            || run.is_truncated()
            || preview_run.count_output_rows() >= MAX_OUTPUT_ROWS as u64;
        let secrets = Secrets::from_documents(&[run.document()]);
        let samples = list_output_samples(run, &step).into_iter();
        let streams =
            samples.map(|(role, sample)| build_stream(run, &step, &secrets, role, &sample, digest_key)).collect();
        Ok(RevisionRows { streams, failures: completion.failures, is_partial })
    })
    .await
}

fn build_stream(
    run: &Run,
    step: &str,
    secrets: &Secrets,
    role: StreamRole,
    sample: &Sample,
    digest_key: u64,
) -> RevisionStream {
    let fields = sample.batches.first().map(|batch| batch.fields().clone()).unwrap_or_default();
    let row_count = limit_visible_rows(sample.get_retained_row_count(), fields.len());
    let build_column = |WrittenColumn { field_index, field, null_text, format_description }| {
        let format = TextFormat::new(&field, run.format_settings());
        let is_secret = secrets.is_secret(&field.name) || secrets.is_secret(&fields[field_index].name);
        let format_value = |value: &Value| {
            if value.is_null() && !null_text.is_empty() { Some(null_text.clone()) } else { format.format(value) }
        };
        let texts = read_cells(sample, field_index, format_value).take(row_count);
        Column {
            cells: texts.map(|(text, _)| text.map(|text| encode_cell(text, is_secret, digest_key))).collect(),
            name: field.name.clone(),
            kind: field.kind,
            mask: format_description,
            origin: field.origin.clone(),
            change: None,
            profile: ColumnProfile::default(),
        }
    };
    let passed_columns = fields.iter().enumerate().map(|(field_index, field)| WrittenColumn {
        field_index,
        field: field.clone(),
        null_text: String::new(),
        format_description: String::new(),
    });
    let step_index = run.document().find_step_index(step).filter(|_| role == StreamRole::Output);
    let written_columns = step_index.and_then(|index| list_written_columns(run.document(), index, &fields));
    RevisionStream {
        written_columns: written_columns.map(|columns| columns.into_iter().map(build_column).collect()),
        rows: RowSample {
            role,
            row_count: sample.total_row_count,
            sample_row_count: row_count,
            columns: passed_columns.map(build_column).collect(),
        },
    }
}

/// Returns `text` for display. If it is redacted or truncated, a digest is appended, so that cells can still be
/// compared. `digest_key` is random, so that the digest of a password cannot be reversed by lookup.
fn encode_cell(text: String, is_secret: bool, digest_key: u64) -> String {
    let visible_text = if is_secret { MASKED_PASSWORD.to_owned() } else { truncate_cell(redact_text(&text)) };
    if visible_text == text && !text.contains(DIGEST_SEPARATOR) {
        return text;
    }
    let mut hasher = DefaultHasher::new();
    (digest_key, text).hash(&mut hasher);
    format!("{visible_text}{DIGEST_SEPARATOR}{:x}", hasher.finish())
}
