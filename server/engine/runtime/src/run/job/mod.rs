//! Runs a job's entries sequentially, depth first, along the hops that each entry's result enables.
//!
//! Pending entries are kept in a list, not on the call stack, so a loop uses constant memory. A resumed job differs from
//! a new one only in the [`Position`] at which its branches start.

mod branch;
mod context;
mod resume_points;
mod runner;
mod statuses;

use std::sync::Arc;

use branch::{FailureTest, run_branch};
pub use context::EntryContext;
use parking_lot::Mutex;
use resume_points::ResumePolicy;
use runner::JobRunner;
use samovar_core::error::{StepResult, fail};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::support::find_start_entry;
pub(crate) use statuses::JobEntryStatuses;

use crate::run::checkpoint::parameters::ParameterSnapshot;
use crate::run::checkpoint::progress::{Assignments, EntryInput, JobProgress, Position};
use crate::run::context::ExecutionContext;
use crate::run::logging::secrets::is_secret_variable;
use crate::run::state::RunState;

pub(crate) async fn run_job(run_state: &Arc<RunState>) {
    let (config, stop) = (&run_state.config, &run_state.control.stop);
    let Some(start) = config.start_entry.or_else(|| find_start_entry(&config.document)) else {
        return run_state
            .record_failure(Failure::new_data_free(ErrorCode::InvalidSetting, "the job has no Start entry"));
    };
    let should_repeat = Some(start) == find_start_entry(&config.document)
        && config.document.steps()[start].element.get_flag("repeat", false);
    let mut result = run_state.nesting.previous_result.clone();
    // An entry after Start expects a successful result.
    result.success |= config.start_entry.is_some();
    let entry_number = if result.entry_number > 0 { result.entry_number + 1 } else { 0 };
    let first = Position::new(start, EntryInput { result, failure: None, entry_number });
    let progress = match restore_or_create_progress(run_state, first.clone()) {
        Ok(progress) => progress,
        Err(error) => return run_state.record_failure(error.into()),
    };
    let branch = progress.branch.clone();
    let policy = ResumePolicy::new(config.document.clone());
    let job = Arc::new(JobRunner { run_state: run_state.clone(), progress, policy });
    let is_failure: FailureTest = |result| !result.success || result.error_count > 0;
    let run_once = || run_branch(job.clone(), branch.clone(), run_state.nesting.writer.clone(), is_failure);
    let mut outcome = run_once().await;
    while should_repeat && !stop.is_cancelled() {
        *branch.lock() =
            Position { assignments: outcome.assignments, ..Position::new(start, first.activity.get_input().clone()) };
        outcome = run_once().await;
    }
    let last = outcome.last;
    if is_failure(&last.result) {
        run_state.progress.failures.lock().extend(last.failure.or_else(|| {
            let message = "the job's last result is a failure";
            (!stop.is_cancelled()).then(|| Failure::new_data_free(ErrorCode::EntryFailed, message))
        }));
    }
    *run_state.nesting.result.lock() = last.result;
}

/// Returns the job's node of the progress tree, which is at `first` unless the job is resumed. Restores its variables.
fn restore_or_create_progress(run_state: &Arc<RunState>, first: Position) -> StepResult<Arc<JobProgress>> {
    let (config, nesting) = (&run_state.config, &run_state.nesting);
    let path = config.path.clone().unwrap_or_default();
    let parameters = match nesting.is_checkpointed() {
        true => ParameterSnapshot::capture(&config.document, &config.variables)
            .without_secrets(|name, value| is_secret_variable(run_state, name, value)),
        false => ParameterSnapshot::default(),
    };
    let new_progress = Arc::new(JobProgress {
        path: path.clone(),
        document: config.document.clone(),
        parameters: Arc::new(parameters),
        branch: Arc::new(Mutex::new(first)),
        completed: Mutex::default(),
    });
    let progress = match &nesting.calling_entry {
        Some(entry) => entry.state.lock().calls.job.get_or_insert(new_progress).clone(),
        None if nesting.is_outermost() => nesting.root.checkpointer.start_job(run_state, new_progress)?,
        None => new_progress,
    };
    if !nesting.is_outermost() && (progress.path != path || progress.document.root() != config.document.root()) {
        let (expected, actual) = (progress.path.display(), path.display());
        fail!(InvalidSetting, "cannot resume {expected}: the entry now calls {actual}, or another version of the file");
    }
    let mut assignments = Assignments::default();
    let position = progress.branch.lock().clone();
    position.visit(&mut |position| assignments.merge_from(&position.assignments));
    if !assignments.0.is_empty() {
        ExecutionContext::new(
            run_state,
            &config.document.name(),
            config.variables.clone(),
            run_state.control.stop.clone(),
        )
        .replay_assignments(&assignments)?;
    }
    Ok(progress)
}
