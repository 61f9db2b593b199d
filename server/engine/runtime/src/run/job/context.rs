//! The interface between a job entry and its job.

use std::ops::Deref;
use std::sync::Arc;

use samovar_core::error::StepResult;
use samovar_io::{FileUrl, WriterId};
use samovar_shared::api::run::Counters;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::xml::Element;

use crate::run::checkpoint::digests::compute_call_digest;
use crate::run::checkpoint::progress::{EntryProgress, EntryState};
use crate::run::context::ExecutionContext;
use crate::run::handle::Run;
use crate::run::nesting::row_totals::add_counters;
use crate::run::nesting::{CallRequest, VariableScope};
use crate::run::result::RunResult;
use crate::run::state::RunState;
use crate::run::timeline::SpanSubject;

/// The context of one execution of one entry.
pub struct EntryContext {
    execution_context: ExecutionContext,
    entry_index: usize,
    progress: Arc<EntryProgress>,
    /// The number of entries on the path to this one, including those of calling jobs.
    pub entry_number: u64,
    /// The previous entry's result, which this entry may modify. The runner sets `success` from the action's return
    /// value.
    pub result: RunResult,
    /// The row totals of the runs that this execution has called, if it has called any.
    pub(super) row_totals: Option<Counters>,
}

impl EntryContext {
    pub(super) fn new(run_state: &Arc<RunState>, progress: &Arc<EntryProgress>, branch: &WriterId) -> Self {
        let entry_index = progress.index;
        let name = &run_state.config.document.steps()[entry_index].name;
        let variables = run_state.nesting.variables.lock().clone();
        let writer = branch.with_name(&format!("{name:?}"));
        let subject = SpanSubject { parent: run_state.nesting.span, name: name.clone(), path: None };
        let mut execution_context = ExecutionContext::new(run_state, name, variables, run_state.control.stop.clone())
            .with_writer(writer)
            .with_span(run_state.nesting.root.timeline.record_start(subject));
        execution_context.entry_progress = Some(progress.clone());
        Self {
            execution_context,
            entry_index,
            progress: progress.clone(),
            entry_number: progress.input.entry_number,
            result: progress.input.result.clone(),
            row_totals: None,
        }
    }

    pub fn get_element(&self) -> &Element {
        &self.document().steps()[self.entry_index].element
    }

    /// Returns the parameter values passed to this job, excluding defaults.
    pub fn get_explicit_parameters(&self) -> &[(String, String)] {
        &self.run_state.nesting.explicit_parameters
    }

    /// Returns the name and default of each parameter of this job. A resumed job has the defaults of its first run.
    pub fn list_parameter_defaults(&self) -> Vec<(String, String)> {
        let restored_parameters = &self.run_state.nesting.restored_parameters;
        let defaults = self.document().parameters().into_iter().map(|parameter| {
            let default = restored_parameters.get_default(&parameter.name).map_or(parameter.default, str::to_owned);
            (parameter.name, default)
        });
        defaults.collect()
    }

    /// Like [`ExecutionContext::set_variable`], and also makes the new value visible to this entry.
    pub fn set_variable(&mut self, name: &str, value: Option<&str>, scope: VariableScope) -> StepResult {
        let result = self.execution_context.set_variable(name, value, scope);
        let variables = self.run_state.nesting.variables.lock().clone();
        self.execution_context.variables = variables;
        result
    }

    pub fn add_result_file(&mut self, path: &FileUrl, kind: FileKind) {
        let file = self.create_result_file(kind, "");
        Arc::make_mut(&mut self.result.files).insert(path.clone(), file);
    }

    /// Returns how many calls this entry had completed in the run that this one resumes, and restores the result and the
    /// variables that they left. Call it before the first [`Self::start_call`].
    pub fn restore_completed_calls(&mut self) -> StepResult<usize> {
        let is_checkpointed = self.run_state.nesting.is_checkpointed();
        let digest = is_checkpointed.then(|| compute_call_digest(self.document(), self.entry_index));
        let calls = {
            let mut state = self.progress.state.lock();
            state.calls.settings_digest = digest;
            state.calls.clone()
        };
        self.replay_assignments(&calls.assignments)?;
        if let Some(result) = calls.result {
            self.result = result;
        }
        Ok(calls.completed_count)
    }

    /// Records that a call has succeeded and is part of [`Self::result`], so that a resumed run does not repeat it.
    pub fn complete_call(&self) {
        {
            let EntryState { assignments, calls, .. } = &mut *self.progress.state.lock();
            calls.completed_count += 1;
            calls.result = Some(self.result.clone());
            calls.assignments = assignments.clone();
            calls.job = None;
        }
        self.run_state.save_checkpoint();
    }

    /// Like [`ExecutionContext::start_call`], and records the run so that the web UI can open it from this entry.
    pub fn start_call(&self, call_request: CallRequest) -> StepResult<Run> {
        self.execution_context
            .start_call(call_request)
            .inspect(|run| self.run_state.progress.entries.record_call(self.entry_index, run))
    }

    /// Like [`ExecutionContext::wait_for_result`], and adds the run's rows to this entry's counters.
    pub async fn wait_for_result(&mut self, run: &Run) -> RunResult {
        let result = self.execution_context.wait_for_result(run).await;
        let totals = self.run_state.progress.entries.finish_call(self.entry_index, run);
        self.row_totals = Some(add_counters(self.row_totals.unwrap_or_default(), totals));
        result
    }

    /// Returns the name and success of each entry that has run, ordered by latest execution.
    pub fn list_entry_results(&self) -> Vec<(String, bool)> {
        self.run_state.progress.entries.list_latest_results(self.document())
    }

    /// Stops this job, including its parallel branches, but not its parent jobs.
    pub fn stop_job(&self) {
        self.run_state.control.stop.cancel();
    }
}

impl Deref for EntryContext {
    type Target = ExecutionContext;

    fn deref(&self) -> &ExecutionContext {
        &self.execution_context
    }
}
