//! Finds the resumes of scheduled runs in the run history, where any process may record one. Entry point:
//! [`apply_resumes`].

use std::collections::BTreeSet;

use anyhow::Result;
use samovar_api::history::{RunRecord, RunStatusKind};
use samovar_api::runs::RunId;
use samovar_api::schedules::{AttemptResult, Outcome};

use super::state::{Decision, ScheduleState};
use crate::service::Services;
use crate::service::project_file::ScheduleSet;

/// Stores each successful resume as the result of its schedule. Returns the runs whose retries must wait, because a
/// resume is queued or running.
pub async fn apply_resumes(services: &Services, set: &ScheduleSet) -> Result<BTreeSet<RunId>> {
    let session = services.scheduler.open_session().await?;
    let states = session.store.list_states(set).await?;
    let mut executions = Vec::new();
    for (name, state) in &states {
        if let Some(schedule) = set.find_schedule(name) {
            executions.extend(state.iter_resumable_executions().map(|execution| (name, schedule, execution)));
        }
    }
    let mut resumed_run_ids = BTreeSet::new();
    if executions.is_empty() {
        return Ok(resumed_run_ids);
    }
    let history = services.runs.read_history().await?;
    for (name, schedule, execution) in executions {
        let continuations = history.list_continuations(&execution.ended_run_ids).await?;
        if let Some(run) = continuations.iter().find(|run| run.status == RunStatusKind::Ok) {
            let finish = |state: &mut ScheduleState, decision: &mut Decision<'_>| {
                state.finish_resume(decision, execution, build_success_result(run));
            };
            session.store.update_state(session.observe(set), name, schedule, finish).await?;
        } else if continuations.iter().any(|run| run.status.is_active()) {
            resumed_run_ids.extend(&execution.ended_run_ids);
        }
    }
    Ok(resumed_run_ids)
}

fn build_success_result(run: &RunRecord) -> AttemptResult {
    AttemptResult {
        outcome: Outcome::Succeeded,
        run_id: Some(run.id),
        end_time: run.start_time.saturating_add_unsigned(run.duration_ms),
        duration_ms: Some(run.duration_ms),
        step: None,
        error: None,
    }
}
