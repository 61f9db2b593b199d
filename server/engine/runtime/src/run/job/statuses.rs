//! The status of a job's entries while it runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_shared::api::run::{Counters, StepProgress, StepState};
use samovar_shared::document::Document;

use crate::run::handle::Run;
use crate::run::logging::table_recorder::ExecutionSummary;
use crate::run::nesting::row_totals::add_counters;
use crate::run::request::RunRequest;
use crate::run::result::RunResult;

pub(crate) struct JobEntryStatuses {
    /// The latest execution of each entry that has started, by entry index.
    executions: Mutex<Vec<Option<EntryExecution>>>,
    finished: Mutex<Vec<(usize, bool)>>,
    max_finished_count: usize,
}

#[derive(Clone)]
struct EntryExecution {
    state: StepState,
    start_time: Instant,
    duration: Option<Duration>,
    called_run: Option<Run>,
    /// The called runs whose rows are not yet in `row_totals`.
    active_runs: Vec<Run>,
    /// Summed over all executions of the entry.
    row_totals: Counters,
    summary: ExecutionSummary,
}

impl JobEntryStatuses {
    pub fn new(request: &RunRequest) -> Self {
        let executions = Mutex::new(vec![None; request.document.steps().len()]);
        Self { executions, finished: Mutex::default(), max_finished_count: request.max_sample_rows }
    }

    pub(super) fn record_start(&self, entry_index: usize) {
        let execution = &mut self.executions.lock()[entry_index];
        let (active_runs, row_totals) =
            execution.take().map(|previous| (previous.active_runs, previous.row_totals)).unwrap_or_default();
        *execution = Some(EntryExecution {
            state: StepState::Running,
            start_time: Instant::now(),
            duration: None,
            called_run: None,
            active_runs,
            row_totals,
            summary: ExecutionSummary::default(),
        });
    }

    pub(super) fn record_call(&self, entry_index: usize, run: &Run) {
        if let Some(execution) = &mut self.executions.lock()[entry_index] {
            execution.called_run = Some(run.clone());
            execution.active_runs.push(run.clone());
        }
    }

    /// Moves the row totals of `run`, which has ended, to the entry at `entry_index`, and returns them.
    pub(super) fn finish_call(&self, entry_index: usize, run: &Run) -> Counters {
        let totals = run.run_state.get_row_totals();
        if let Some(execution) = &mut self.executions.lock()[entry_index] {
            execution.active_runs.retain(|active| !Arc::ptr_eq(&active.run_state, &run.run_state));
            execution.row_totals = add_counters(execution.row_totals, totals);
        }
        totals
    }

    pub(super) fn record_end(&self, entry_index: usize, state: StepState, result: &RunResult) {
        if let Some(execution) = &mut self.executions.lock()[entry_index] {
            execution.state = state;
            execution.duration = Some(execution.start_time.elapsed());
            execution.summary = result.into();
        }
        let mut finished = self.finished.lock();
        if finished.len() < self.max_finished_count {
            finished.push((entry_index, state == StepState::Finished));
        }
    }

    pub fn get_called_run(&self, entry_index: usize) -> Option<Run> {
        self.executions.lock()[entry_index].as_ref()?.called_run.clone()
    }

    pub fn list_finished(&self, job: &Document) -> Vec<(String, bool)> {
        self.finished
            .lock()
            .iter()
            .map(|(entry_index, success)| (job.steps()[*entry_index].name.clone(), *success))
            .collect()
    }

    pub(super) fn list_latest_results(&self, job: &Document) -> Vec<(String, bool)> {
        let executions = self.executions.lock();
        let started_entries = job
            .steps()
            .iter()
            .zip(executions.iter())
            .filter_map(|(entry, execution)| Some((entry, execution.as_ref()?)));
        let mut ended_entries: Vec<_> = started_entries.filter(|(_, execution)| execution.duration.is_some()).collect();
        ended_entries.sort_by_key(|(_, execution)| execution.start_time);
        ended_entries
            .iter()
            .map(|(entry, execution)| (entry.name.clone(), execution.state == StepState::Finished))
            .collect()
    }

    /// Returns a summary of every entry, including those that have not started.
    pub fn list_summaries(&self, job: &Document) -> Vec<(String, ExecutionSummary)> {
        let get_summary = |execution: &Option<EntryExecution>| {
            execution.as_ref().map(|execution| execution.summary).unwrap_or_default()
        };
        job.steps().iter().map(|entry| entry.name.clone()).zip(self.executions.lock().iter().map(get_summary)).collect()
    }

    pub fn get_progress(&self, job: &Document) -> Vec<StepProgress> {
        let executions = self.executions.lock();
        let started_entries = job
            .steps()
            .iter()
            .zip(executions.iter())
            .filter_map(|(entry, execution)| Some((entry, execution.as_ref()?)));
        let progress = started_entries.map(|(entry, execution)| {
            let active_totals = execution.active_runs.iter().map(|run| run.run_state.get_row_totals());
            let counters = active_totals.fold(execution.row_totals, add_counters);
            let elapsed_ms = execution.duration.unwrap_or_else(|| execution.start_time.elapsed()).as_millis() as u64;
            let name = entry.name.clone();
            StepProgress {
                name,
                state: execution.state,
                counters,
                elapsed_ms,
                busy_ms: elapsed_ms,
                sent_row_counts: Vec::new(),
                processed_row_count: None,
            }
        });
        progress.collect()
    }
}
