//! Derives what the history records from a run's request, and from the run itself.

use std::path::PathBuf;

use samovar_api::history::RunRecord;
use samovar_api::runs::{RunId, RunOrigin};
use samovar_api::timeline::{FileLocation, SpanKind, Timeline, TimelineSpan};
use samovar_runtime::{CallTreeAnalyzer, Run, RunRequest, Span};
use samovar_shared::settings::MASKED_PASSWORD;

use super::normalize_path;
use crate::service::git::read_head_commit;
use crate::service::run_context::{build_run_request, mask_variables, resolve_variables};

/// What is known of a run before it starts. Creating it does not access the disk.
pub struct RunDescription {
    path: PathBuf,
    origin: RunOrigin,
    has_unsaved_changes: bool,
    resumed_run: Option<RunId>,
    start_entry: Option<String>,
    /// A copy of the members that determine the run's variables. `None` if the file could not be loaded.
    request: Option<RunRequest>,
}

impl RunDescription {
    pub fn new(request: &RunRequest, origin: RunOrigin, has_unsaved_changes: bool) -> Self {
        let path = request.path.clone().unwrap_or_default();
        let RunRequest { document, parameters, variables, repository, .. } = request;
        let mut copy = build_run_request(document.clone(), path.clone(), parameters.clone(), variables.clone());
        copy.repository.clone_from(repository);
        Self { path, origin, has_unsaved_changes, resumed_run: None, start_entry: None, request: Some(copy) }
    }

    pub fn with_resumed_run(self, resumed_run: Option<RunId>) -> Self {
        Self { resumed_run, ..self }
    }

    pub fn with_start_entry(self, start_entry: Option<String>) -> Self {
        Self { start_entry, ..self }
    }

    /// Describes an attempt to run the file at the absolute `path` that failed before it had a request.
    pub fn without_request(path: PathBuf, origin: RunOrigin) -> Self {
        Self { path, origin, has_unsaved_changes: false, resumed_run: None, start_entry: None, request: None }
    }

    /// Reads the git commit and, to mask the parameters, the called files.
    pub(super) fn build_record(self, start_time: i64) -> RunRecord {
        let path = normalize_path(&self.path);
        RunRecord {
            origin: Some(self.origin),
            environment: self.request.as_ref().and_then(|request| request.variables.project().environment.clone()),
            commit: read_head_commit(path.as_ref()),
            parameters: self.request.as_ref().map(mask_parameters).unwrap_or_default(),
            has_unsaved_changes: self.has_unsaved_changes,
            resumed_run: self.resumed_run,
            start_entry: self.start_entry,
            ..RunRecord::new(path, start_time)
        }
    }
}

/// Masks each parameter that the file, or a file that it is known to call, uses as a password.
fn mask_parameters(request: &RunRequest) -> Vec<(String, String)> {
    if request.parameters.is_empty() {
        return Vec::new();
    }
    let variables = resolve_variables(request);
    let path = request.path.clone().unwrap_or_default();
    let analyzer = CallTreeAnalyzer::new(request.repository.clone());
    let documents = analyzer.list_documents(&request.document, &path, &variables);
    let variables = mask_variables(variables, &documents.iter().collect::<Vec<_>>());
    let mask_parameter = |(name, passed_value): &(String, String)| {
        // A parameter that takes its secret default stays empty, so that "Run again" does not require a value for it.
        let value = variables.get(name).filter(|value| !(passed_value.is_empty() && value.contains(MASKED_PASSWORD)));
        (name.clone(), value.unwrap_or_default().to_owned())
    };
    request.parameters.iter().map(mask_parameter).collect()
}

/// Returns the current timeline of `run`, for [`RunUpdate::timeline`](samovar_api::runs::RunUpdate).
pub fn build_timeline(run: &Run) -> Timeline {
    let convert_span = |span: Span| TimelineSpan {
        parent: span.subject.parent,
        name: span.subject.name,
        kind: span.subject.path.map_or(SpanKind::Entry, |path| {
            SpanKind::File(FileLocation { path: path.to_string_lossy().into_owned(), is_in_workspace: false })
        }),
        state: span.state,
        start_ms: span.start_time.as_millis() as u64,
        duration_ms: (span.end_time.as_millis() - span.start_time.as_millis()) as u64,
        execution_count: span.execution_count,
        failure_count: span.failure_count,
        counters: span.counters,
    };
    let (spans, omitted_count) = run.get_timeline();
    Timeline { spans: spans.into_iter().map(convert_span).collect(), omitted_count }
}
