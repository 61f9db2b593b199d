//! Kettle's `Result`: what a job entry passes to the next entry, and a run to its caller.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_io::FileUrl;
use samovar_shared::api::run::{Counters, RunStatus};
use samovar_shared::document::Kind;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::run::context::ExecutionContext;
use crate::run::state::RunState;
use crate::run::step::StepContext;
use crate::status::step::Counter;

/// Cheap to clone: change `rows` and `files` through [`Arc::make_mut`].
#[derive(Clone, Debug, Default)]
pub struct RunResult {
    pub success: bool,
    /// An evaluation entry whose condition is false has neither success nor errors.
    pub error_count: u64,
    pub counters: Counters,
    /// The [`EntryContext::entry_number`](crate::EntryContext::entry_number) of the last entry that called a file.
    pub entry_number: u64,
    /// The numbers of the lines that were logged while the last entry ran.
    pub log_lines: Range<u64>,
    /// How many files an entry fetched from another machine.
    pub fetched_file_count: u64,
    /// The exit status of the last shell command.
    pub exit_status: i32,
    pub rows: Arc<Vec<Batch>>,
    /// Set if a transformation wrote result rows, even zero rows, which then replace the earlier ones.
    pub replaces_rows: bool,
    pub files: Arc<BTreeMap<FileUrl, ResultFile>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResultFile {
    pub kind: FileKind,
    /// The names of the transformation or job, and of the step or entry, that added it.
    pub document: String,
    pub step: String,
    pub comment: String,
    /// Milliseconds since the Unix epoch.
    pub added_at: i64,
}

impl RunResult {
    pub fn row_count(&self) -> usize {
        self.rows.iter().map(Batch::len).sum()
    }

    /// Returns each row as a single-row batch.
    pub fn iter_rows(&self) -> impl Iterator<Item = Batch> + '_ {
        self.rows.iter().flat_map(|batch| batch.chunks(1))
    }

    pub(crate) fn add_files(&mut self, other: &Self) {
        if !other.files.is_empty() && !Arc::ptr_eq(&self.files, &other.files) {
            Arc::make_mut(&mut self.files).extend(other.files.iter().map(|(path, file)| (path.clone(), file.clone())));
        }
    }

    /// Takes the counters and files of `run_result`, and its rows if it has any.
    pub fn merge_from(&mut self, run_result: &Self) {
        self.error_count = run_result.error_count;
        self.counters = run_result.counters;
        self.add_files(run_result);
        if run_result.replaces_rows || !run_result.rows.is_empty() {
            self.rows = run_result.rows.clone();
        }
    }
}

impl ExecutionContext {
    pub fn create_result_file(&self, kind: FileKind, comment: &str) -> ResultFile {
        let added_at = jiff::Timestamp::now().as_millisecond();
        ResultFile {
            kind,
            document: self.document().name(),
            step: self.name().into(),
            comment: comment.into(),
            added_at,
        }
    }
}

impl StepContext {
    /// The result of the entry before the one that started this run, or the rows that an executor step passed.
    pub fn previous_result(&self) -> &RunResult {
        &self.run_state.nesting.previous_result
    }

    pub fn add_result_rows(&self, rows: Vec<Batch>) {
        let mut result = self.run_state.nesting.result.lock();
        Arc::make_mut(&mut result.rows).extend(rows);
        result.replaces_rows = true;
    }

    pub fn add_result_file(&self, path: &FileUrl, kind: FileKind, comment: &str) {
        let file = self.create_result_file(kind, comment);
        Arc::make_mut(&mut self.run_state.nesting.result.lock().files).insert(path.clone(), file);
    }
}

impl RunState {
    /// Completes the result once the run has ended.
    pub(crate) fn finalize_result(&self, status: RunStatus) {
        let mut result = self.nesting.result.lock();
        result.success = status == RunStatus::Ok;
        if self.config.document.kind() == Kind::Job {
            return;
        }
        result.error_count = (!result.success).into();
        // Each counter comes from the step that the log table's settings name for it, or else is 0 (Trans.getResult).
        let get_count = |id: &str, counter: Counter| {
            let mut fields = self.config.document.root().find_all("info/log/trans-log-table/field");
            let subject = fields.find(|field| field.get_string("id") == id).map(|field| field.get_string("subject"));
            self.progress
                .steps
                .iter()
                .find(|step| Some(&step.name) == subject.as_ref())
                .map_or(0, |step| step.get_counter(counter))
        };
        result.counters = Counters {
            input: get_count("LINES_INPUT", Counter::Input),
            output: get_count("LINES_OUTPUT", Counter::Output),
            read: get_count("LINES_READ", Counter::Read),
            written: get_count("LINES_WRITTEN", Counter::Written),
            updated: get_count("LINES_UPDATED", Counter::Updated),
            rejected: get_count("LINES_REJECTED", Counter::Rejected),
        };
    }
}
