//! Writes the progress of a job as records. Entry point: [`Encoder::write_state`].
//!
//! A shared value is written once for each file, so the cost of a save depends on what has changed since the last one.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use samovar_core::batch::Batch;
use samovar_core::error::{StepResult, fail};
use samovar_io::{FileUrl, run_blocking_in_place};
use samovar_shared::document::Document;
use samovar_shared::settings::Choice;

use super::format::{
    CompletedNode, ListNode, RecordId, StoredActivity, StoredCalls, StoredFile, StoredInput, StoredJob, StoredPosition,
    StoredResult,
};
use super::parameters::ParameterSnapshot;
use super::progress::{
    Activity, Assignment, Assignments, CallProgress, EntryId, EntryInput, JobProgress, PendingEntry, Position,
};
use super::records::RecordWriter;
use super::rows::{StoredBatch, split_batch};
use super::secrets::Masker;
use crate::run::result::{ResultFile, RunResult};

/// A loop through an entry that starts parallel branches nests them once for each iteration.
const MAX_BRANCH_DEPTH: usize = 100;
/// Fewer rows are written sooner than a worker thread can be handed over.
const MIN_BLOCKING_ROWS: usize = 1000;

type Files = Arc<BTreeMap<FileUrl, ResultFile>>;

pub(super) struct Encoder {
    pub records: RecordWriter,
    masker: Masker,
    /// By address. The weak reference keeps the address from being reused, and makes `Arc::make_mut` move the value.
    written_values: HashMap<usize, (Weak<dyn Any + Send + Sync>, WrittenValue)>,
    last_files: Option<(Files, RecordId)>,
    branch_depth: usize,
}

#[derive(Clone, Copy)]
struct WrittenValue {
    id: RecordId,
    /// The length of an append-only list when it was written.
    item_count: usize,
}

impl Encoder {
    pub fn new(records: RecordWriter, masker: Masker) -> Self {
        Self { records, masker, written_values: HashMap::new(), last_files: None, branch_depth: 0 }
    }

    pub fn write_state(&mut self, job: &Arc<JobProgress>) -> StepResult {
        let job_id = self.write_job(job)?;
        Ok(self.records.commit(job_id)?)
    }

    fn find_written<T>(&self, value: &Arc<T>) -> Option<WrittenValue> {
        self.written_values.get(&Arc::as_ptr(value).addr()).map(|(_, written)| *written)
    }

    fn mark_written<T: Any + Send + Sync>(&mut self, value: &Arc<T>, id: RecordId, item_count: usize) {
        let reference: Weak<T> = Arc::downgrade(value);
        self.written_values.insert(Arc::as_ptr(value).addr(), (reference, WrittenValue { id, item_count }));
    }

    /// Calls `write`, unless the file already has `value`.
    fn write_once<T: Any + Send + Sync>(
        &mut self,
        value: &Arc<T>,
        write: impl FnOnce(&mut Self) -> StepResult<RecordId>,
    ) -> StepResult<RecordId> {
        if let Some(written) = self.find_written(value) {
            return Ok(written.id);
        }
        let id = write(self)?;
        self.mark_written(value, id, 0);
        Ok(id)
    }

    fn write_job(&mut self, job: &Arc<JobProgress>) -> StepResult<RecordId> {
        // The position is read first: an entry is listed as completed before the position moves past it.
        let position = job.branch.lock().clone();
        let position = self.encode_position(&position, &job.document)?;
        let written = self.find_written(job);
        let written_count = written.map_or(0, |written| written.item_count);
        let mut completed = written.map(|written| written.id);
        let new_entries = job.completed.lock().list[written_count..].to_vec();
        for (index, item) in new_entries.into_iter().enumerate() {
            let id = self.records.append(&CompletedNode { item, next: completed })?;
            self.mark_written(job, id, written_count + index + 1);
            completed = Some(id);
        }
        let parameters = self.write_parameters(&job.parameters)?;
        Ok(self.records.append(&StoredJob { path: job.path.clone(), parameters, completed, position })?)
    }

    fn write_parameters(&mut self, parameters: &Arc<ParameterSnapshot>) -> StepResult<Option<RecordId>> {
        if parameters.is_empty() {
            return Ok(None);
        }
        let write = |encoder: &mut Self| {
            let is_secret = |_: &str, value: &str| encoder.masker.mask(value) != value;
            let stored = ParameterSnapshot::clone(parameters).without_secrets(is_secret);
            Ok(encoder.records.append(&stored)?)
        };
        self.write_once(parameters, write).map(Some)
    }

    fn encode_position(&mut self, position: &Position, job: &Document) -> StepResult<StoredPosition> {
        let activity = match &position.activity {
            Activity::Entry(entry) => {
                let calls = entry.state.lock().calls.clone();
                StoredActivity::Entry(EntryId::new(job, entry.index), self.write_calls(calls)?)
            }
            Activity::Fork { branches, .. } => {
                if self.branch_depth == MAX_BRANCH_DEPTH {
                    fail!(ResourceLimit, "parallel branches are nested more than {MAX_BRANCH_DEPTH} deep");
                }
                self.branch_depth += 1;
                let mut ids = Vec::new();
                for branch in branches {
                    let position = branch.lock().clone();
                    let stored = self.encode_position(&position, job)?;
                    ids.push(self.records.append(&stored)?);
                }
                self.branch_depth -= 1;
                StoredActivity::Fork(ids)
            }
            Activity::Finished(_) => StoredActivity::Finished,
        };
        Ok(StoredPosition {
            activity,
            input: self.encode_input(position.activity.get_input())?,
            pending: self.write_pending(position.pending.as_ref(), job)?,
            assignments: self.write_assignments(&position.assignments)?,
        })
    }

    fn write_calls(&mut self, calls: CallProgress) -> StepResult<Option<RecordId>> {
        if calls.completed_count == 0 && calls.job.is_none() {
            return Ok(None);
        }
        let stored = StoredCalls {
            completed_count: calls.completed_count,
            result: calls.result.map(|result| self.encode_result(&result)).transpose()?,
            assignments: self.write_assignments(&calls.assignments)?,
            job: calls.job.map(|job| self.write_job(&job)).transpose()?,
            settings_digest: calls.settings_digest,
        };
        Ok(Some(self.records.append(&stored)?))
    }

    fn write_pending(&mut self, top: Option<&Arc<PendingEntry>>, job: &Document) -> StepResult<Option<RecordId>> {
        let mut new_nodes = Vec::new();
        let mut next = None;
        for node in std::iter::successors(top, |node| node.next.as_ref()) {
            next = self.find_written(node).map(|written| written.id);
            if next.is_some() {
                break;
            }
            new_nodes.push(node);
        }
        for node in new_nodes.into_iter().rev() {
            let item = (EntryId::new(job, node.index), self.encode_input(&node.input)?);
            let id = self.records.append(&ListNode { item, next })?;
            self.mark_written(node, id, 0);
            next = Some(id);
        }
        Ok(next)
    }

    fn write_assignments(&mut self, Assignments(assignments): &Assignments) -> StepResult<Option<RecordId>> {
        let write = |encoder: &mut Self| {
            let mask = |assignment: &Assignment| Assignment {
                name: assignment.name.clone(),
                value: assignment.value.as_deref().map(|value| encoder.masker.mask(value).into_owned()),
                ..*assignment
            };
            let masked: Vec<_> = assignments.values().map(mask).collect();
            Ok(encoder.records.append(&masked)?)
        };
        (!assignments.is_empty()).then(|| self.write_once(assignments, write)).transpose()
    }

    fn encode_input(&mut self, input: &EntryInput) -> StepResult<StoredInput> {
        let result = self.encode_result(&input.result)?;
        Ok(StoredInput { result, failure: input.failure.clone(), entry_number: input.entry_number })
    }

    fn encode_result(&mut self, result: &RunResult) -> StepResult<StoredResult> {
        let write_rows = |encoder: &mut Self| match result.row_count() < MIN_BLOCKING_ROWS {
            true => encoder.write_rows(&result.rows),
            false => run_blocking_in_place(|| encoder.write_rows(&result.rows)),
        };
        let write_files = |encoder: &mut Self| encoder.write_files(&result.files);
        Ok(StoredResult {
            success: result.success,
            error_count: result.error_count,
            counters: result.counters,
            entry_number: result.entry_number,
            fetched_file_count: result.fetched_file_count,
            exit_status: result.exit_status,
            replaces_rows: result.replaces_rows,
            rows: (!result.rows.is_empty()).then(|| self.write_once(&result.rows, write_rows)).transpose()?,
            files: (!result.files.is_empty()).then(|| self.write_once(&result.files, write_files)).transpose()?,
        })
    }

    fn write_rows(&mut self, batches: &[Batch]) -> StepResult<RecordId> {
        let mut ids = Vec::new();
        for batch in batches.iter().flat_map(split_batch) {
            let fields = self.write_once(batch.fields(), |encoder| Ok(encoder.records.append(batch.fields())?))?;
            ids.push(self.records.append(&StoredBatch::encode(&batch, fields, &self.masker))?);
        }
        Ok(self.records.append(&ids)?)
    }

    /// Writes only the additions to the files that were written last, unless one of those has been removed.
    fn write_files(&mut self, files: &Files) -> StepResult<RecordId> {
        let base = self.last_files.take();
        let mut base_files = base.iter().flat_map(|(base_files, _)| base_files.iter()).peekable();
        let mut added_files = Vec::new();
        for (url, file) in files.iter() {
            if base_files.next_if(|(base_url, _)| *base_url == url).is_none_or(|(_, base_file)| base_file != file) {
                added_files.push((url, file));
            }
        }
        let next = base.as_ref().filter(|_| base_files.peek().is_none()).map(|(_, id)| *id);
        if next.is_none() {
            added_files = files.iter().collect();
        }
        let encode_file = |(url, file): (&FileUrl, &ResultFile)| StoredFile {
            location: self.masker.mask(&url.to_string()).into_owned(),
            is_local: url.is_local(),
            kind: file.kind.code().to_owned(),
            document: file.document.clone(),
            step: file.step.clone(),
            comment: self.masker.mask(&file.comment).into_owned(),
            added_at: file.added_at,
        };
        let item: Vec<_> = added_files.into_iter().map(encode_file).collect();
        let id = self.records.append(&ListNode { item, next })?;
        self.last_files = Some((files.clone(), id));
        Ok(id)
    }
}
