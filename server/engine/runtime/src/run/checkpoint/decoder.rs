//! Rebuilds the progress of a job from its records, for the current versions of its files. Entry point:
//! [`Decoder::read_job`].

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_core::batch::Batch;
use samovar_core::error::{StepResult, fail};
use samovar_io::FileUrl;
use samovar_shared::document::{Document, Kind};
use samovar_shared::settings::Choice;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::support::find_start_entry;
use samovar_shared::value::Fields;

use super::digests::compute_call_digest;
use super::format::{
    RecordId, StoredActivity, StoredCalls, StoredFile, StoredInput, StoredJob, StoredPendingEntry, StoredPosition,
    StoredResult,
};
use super::parameters::ParameterSnapshot;
use super::progress::{
    Activity, Assignment, Assignments, CallProgress, CalledFiles, EntryId, EntryInput, EntryProgress, EntryState,
    JobProgress, PendingEntry, Position,
};
use super::records::{RecordReader, validate_reference};
use super::rows::StoredBatch;
use super::secrets::Unmasker;
use super::validation::Validator;
use crate::graph::find_reachable_entries;
use crate::run::result::{ResultFile, RunResult};

pub(super) struct Decoder<'a> {
    records: &'a RecordReader,
    validator: Validator<'a>,
    pub unmasker: Unmasker,
    /// Results that shared a value share it again.
    fields: HashMap<RecordId, Arc<Fields>>,
    rows: HashMap<RecordId, Arc<Vec<Batch>>>,
    files: HashMap<RecordId, Arc<BTreeMap<FileUrl, ResultFile>>>,
}

/// The current version of a job.
struct JobVersion<'a> {
    path: &'a Path,
    document: &'a Document,
    /// The entries that can run.
    indexes: HashMap<EntryId, usize>,
}

impl JobVersion<'_> {
    fn find_entry(&self, entry: &EntryId) -> StepResult<usize> {
        let Some(index) = self.indexes.get(entry) else {
            let (name, file) = (&entry.name, self.path.display());
            fail!(InvalidSetting, "the entry {name:?} in {file} has been removed, renamed or disconnected");
        };
        Ok(*index)
    }
}

impl<'a> Decoder<'a> {
    pub fn new(records: &'a RecordReader, validator: Validator<'a>) -> Self {
        let unmasker = Unmasker::new(validator.variables.clone());
        Self { records, validator, unmasker, fields: HashMap::new(), rows: HashMap::new(), files: HashMap::new() }
    }

    /// Reads the job in the record `id`. `outermost` is its document and start entry, unless it is a called job.
    pub fn read_job(
        &mut self,
        id: RecordId,
        outermost: Option<(&Document, Option<usize>)>,
    ) -> StepResult<Arc<JobProgress>> {
        let StoredJob { path, parameters, completed, position } = self.records.read(id)?;
        let (document, start_entry) = match outermost {
            Some((document, start_entry)) => (document.clone(), start_entry),
            None => (self.validator.load_document(&path, Kind::Job)?, None),
        };
        let Some(first_index) = start_entry.or_else(|| find_start_entry(&document)) else {
            fail!(InvalidSetting, "{} has no Start entry", path.display());
        };
        let reachable = find_reachable_entries(&document, Some(first_index)).into_iter();
        let indexes = reachable.map(|index| (EntryId::new(&document, index), index)).collect();
        let position = self.decode_position(id, position, &JobVersion { path: &path, document: &document, indexes })?;
        let parameters = parameters.map(|id| self.records.read::<ParameterSnapshot>(id)).transpose()?;
        let job = JobProgress {
            path,
            document,
            parameters: Arc::new(parameters.unwrap_or_default()),
            branch: Arc::new(Mutex::new(position)),
            completed: Mutex::default(),
        };
        let completed = self.records.read_list_reversed(completed)?;
        let skipped = self.validator.validate_skipped(&job, first_index, &completed)?;
        *job.completed.lock() = skipped;
        Ok(Arc::new(job))
    }

    fn decode_position(&mut self, id: RecordId, stored: StoredPosition, job: &JobVersion) -> StepResult<Position> {
        let input = self.decode_input(stored.input)?;
        let activity = match stored.activity {
            StoredActivity::Entry(entry, calls) => {
                let index = job.find_entry(&entry)?;
                let state =
                    calls.map(|calls| self.read_calls(validate_reference(calls, id)?, index, job)).transpose()?;
                Activity::Entry(Arc::new(EntryProgress { index, input, state: Mutex::new(state.unwrap_or_default()) }))
            }
            StoredActivity::Fork(branch_ids) => {
                let mut branches = Vec::new();
                for branch_id in branch_ids {
                    let stored = self.records.read(validate_reference(branch_id, id)?)?;
                    branches.push(Arc::new(Mutex::new(self.decode_position(branch_id, stored, job)?)));
                }
                Activity::Fork { launcher: input, branches }
            }
            StoredActivity::Finished => Activity::Finished(input),
        };
        let mut pending = None;
        for (entry, input) in self.records.read_list_reversed::<StoredPendingEntry>(stored.pending)? {
            let (index, input) = (job.find_entry(&entry)?, self.decode_input(input)?);
            pending = Some(Arc::new(PendingEntry { index, input, resume_point: None, next: pending }));
        }
        Ok(Position { activity, pending, assignments: self.read_assignments(stored.assignments)? })
    }

    fn read_calls(&mut self, id: RecordId, index: usize, job: &JobVersion) -> StepResult<EntryState> {
        let stored: StoredCalls = self.records.read(id)?;
        if stored.settings_digest != Some(compute_call_digest(job.document, index)) {
            let (name, file) = (&job.document.steps()[index].name, job.path.display());
            fail!(
                InvalidSetting,
                "the partly completed entry {name:?} in {file} now calls another file, or its setting \"Execute for \
                 every input row\" has changed"
            );
        }
        let calls = CallProgress {
            completed_count: stored.completed_count,
            result: stored.result.map(|result| self.decode_result(result)).transpose()?,
            assignments: self.read_assignments(stored.assignments)?,
            job: stored.job.map(|job_id| self.read_job(validate_reference(job_id, id)?, None)).transpose()?,
            settings_digest: stored.settings_digest,
        };
        let files = calls.job.as_deref().map(list_called_files).unwrap_or_default();
        Ok(EntryState { assignments: Assignments::default(), files, calls })
    }

    fn read_assignments(&mut self, id: Option<RecordId>) -> StepResult<Assignments> {
        let stored: Option<Vec<Assignment>> = id.map(|id| self.records.read(id)).transpose()?;
        let mut assignments = Assignments::default();
        for mut assignment in stored.unwrap_or_default() {
            assignment.value = assignment.value.map(|value| self.unmasker.unmask(&value)).transpose()?;
            assignment.reserve_sequence();
            assignments.insert(&assignment);
        }
        Ok(assignments)
    }

    fn decode_input(&mut self, stored: StoredInput) -> StepResult<EntryInput> {
        let result = self.decode_result(stored.result)?;
        Ok(EntryInput { result, failure: stored.failure, entry_number: stored.entry_number })
    }

    fn decode_result(&mut self, stored: StoredResult) -> StepResult<RunResult> {
        Ok(RunResult {
            success: stored.success,
            error_count: stored.error_count,
            counters: stored.counters,
            entry_number: stored.entry_number,
            log_lines: 0..0,
            fetched_file_count: stored.fetched_file_count,
            exit_status: stored.exit_status,
            replaces_rows: stored.replaces_rows,
            rows: stored.rows.map(|id| self.read_rows(id)).transpose()?.unwrap_or_default(),
            files: stored.files.map(|id| self.read_files(id)).transpose()?.unwrap_or_default(),
        })
    }

    fn read_rows(&mut self, id: RecordId) -> StepResult<Arc<Vec<Batch>>> {
        if let Some(rows) = self.rows.get(&id) {
            return Ok(rows.clone());
        }
        let mut batches = Vec::new();
        for batch_id in self.records.read::<Vec<RecordId>>(id)? {
            let stored: StoredBatch = self.records.read(batch_id)?;
            let fields = match self.fields.get(&stored.fields) {
                Some(fields) => fields.clone(),
                None => Arc::new(self.records.read(stored.fields)?),
            };
            self.fields.insert(stored.fields, fields.clone());
            batches.push(stored.decode(fields, &mut self.unmasker)?);
        }
        Ok(self.rows.entry(id).or_insert(Arc::new(batches)).clone())
    }

    fn read_files(&mut self, id: RecordId) -> StepResult<Arc<BTreeMap<FileUrl, ResultFile>>> {
        if let Some(files) = self.files.get(&id) {
            return Ok(files.clone());
        }
        let mut files = BTreeMap::new();
        for stored in self.records.read_list_reversed::<Vec<StoredFile>>(Some(id))?.into_iter().flatten() {
            let location = self.unmasker.unmask(&stored.location)?;
            let url = match stored.is_local {
                true => FileUrl::from_local_path(location),
                false => self.validator.io.files().resolve_url(&location)?,
            };
            let file = ResultFile {
                kind: FileKind::from_code(&stored.kind),
                document: stored.document,
                step: stored.step,
                comment: self.unmasker.unmask(&stored.comment)?,
                added_at: stored.added_at,
            };
            files.insert(url, file);
        }
        Ok(self.files.entry(id).or_insert(Arc::new(files)).clone())
    }
}

/// Returns the files that the skipped entries of the restored `job` have called, at any depth.
fn list_called_files(job: &JobProgress) -> CalledFiles {
    let mut files: CalledFiles = job.completed.lock().list.iter().flat_map(|entry| entry.files.clone()).collect();
    let running_entries = job.branch.lock().clone().list_running_entries();
    running_entries.iter().for_each(|entry| files.extend(entry.state.lock().files.clone()));
    files
}
