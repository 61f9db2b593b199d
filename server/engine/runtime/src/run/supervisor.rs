//! Starts the steps of a plan and supervises them until they end.
//!
//! When a step fails, its downstream steps first process the rows that preceded the error. The written output and the
//! order of reported failures therefore depend on row position, not on batch size.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use samovar_core::error::{StepError, StepResult};
use samovar_shared::api::run::{RunCompletion, RunStatus, StepState};
use samovar_shared::document::Kind;
use samovar_shared::error::Failure;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::run::job::run_job;
use crate::run::logging::kettle_lines::{log_run_end, log_run_start};
use crate::run::logging::table_recorder::LogTableRecorder;
use crate::run::plan::PlanError;
use crate::run::plan::validation::validate_callee_support;
use crate::run::state::RunState;
use crate::run::step::StepContext;
use crate::run::step::channels::create_step_contexts;
use crate::stream::input_queues::StreamEnd;

/// How long a stopped operator may take to clean up.
const STOP_GRACE_PERIOD: Duration = Duration::from_millis(500);
/// How long downstream steps may continue after a failure.
const FAILURE_GRACE_PERIOD: Duration = Duration::from_secs(3);

/// A panic outside any step's own code fails the run too.
pub(crate) async fn supervise_run(run_state: Arc<RunState>, plan_error: Option<PlanError>) -> RunCompletion {
    run_state.nesting.root.timeline.attach_run(&run_state);
    let status = AssertUnwindSafe(validate_and_run(&run_state, plan_error)).catch_unwind().await.unwrap_or_else(|_| {
        run_state.control.stop.cancel();
        // Dropping shared connections closes them, which rolls back their open transactions.
        run_state.resources.completion_hooks.lock().clear();
        run_state.resources.shared_objects.clear();
        run_state.progress.failures.lock().push(Failure::new_internal());
        run_state.finalize_result(RunStatus::Failed);
        RunStatus::Failed
    });
    if run_state.nesting.is_outermost() {
        run_state.nesting.root.checkpointer.finish(status == RunStatus::Ok, &run_state.logger);
        run_state.resources.jvm.shut_down().await;
    }
    run_state.nesting.root.timeline.record_run_end(&run_state, status);
    let failures = run_state.progress.failures.lock().clone();
    RunCompletion { status, failures, elapsed_ms: run_state.progress.start_time.elapsed().as_millis() as u64 }
}

async fn validate_and_run(run_state: &Arc<RunState>, plan_error: Option<PlanError>) -> RunStatus {
    if run_state.nesting.is_outermost() {
        samovar_io::environment::log_variable_sources(&run_state.config.variables, &run_state.logger);
    }
    log_run_start(run_state);
    let status = match plan_error.or_else(|| validate_callee_support(run_state).err()) {
        None => {
            run_with_log_tables(run_state).await.unwrap_or_else(|error| run_state.record_failure(error.into()));
            compute_status(run_state)
        }
        Some(plan_error) => {
            run_state.start_barrier.mark_failed();
            for mut failure in plan_error.failures {
                // No row has been read yet. The variables of a nested run may come from its caller's rows.
                failure.summary = run_state.nesting.is_outermost().then(|| failure.message.clone());
                run_state.record_failure(failure);
            }
            plan_error.status
        }
    };
    run_state.finalize_result(status);
    run_state.nesting.report_row_totals(run_state.get_row_totals());
    log_run_end(run_state);
    status
}

async fn run_with_log_tables(run_state: &Arc<RunState>) -> StepResult {
    let Some(open_result) = run_state.control.stop.run_until_cancelled(LogTableRecorder::open(run_state)).await else {
        return Ok(());
    };
    let log_tables = open_result?;
    if run_state.config.document.kind() == Kind::Job {
        run_job(run_state).await
    } else {
        run_steps(run_state).await
    }
    let status = run_completion_hooks(run_state).await;
    match log_tables {
        Some(log_tables) => log_tables.write_end_records(run_state, status).await,
        None => Ok(()),
    }
}

async fn run_steps(run_state: &Arc<RunState>) {
    let plan = &run_state.plan;
    let stop_tokens: Arc<[_]> = plan.steps.iter().map(|_| run_state.control.stop.child_token()).collect();
    let mut tasks = JoinSet::new();
    for (step_index, cx) in create_step_contexts(run_state, &stop_tokens) {
        tasks.spawn(run_copy(run_state.clone(), stop_tokens.clone(), step_index, cx));
    }
    tasks.join_all().await;

    // A downstream step can only have failed on an earlier row than an upstream step, so its failure comes first.
    let get_depth =
        |name: &Option<String>| plan.steps.iter().find(|step| Some(&step.name) == name.as_ref()).map(|step| step.depth);
    if run_state.start_barrier.is_open() {
        run_state.progress.failures.lock().sort_by_key(|failure| std::cmp::Reverse(get_depth(&failure.step)));
    }
}

async fn run_completion_hooks(run_state: &RunState) -> RunStatus {
    let hooks = std::mem::take(&mut *run_state.resources.completion_hooks.lock());
    for hook in hooks {
        if let Err(error) = hook(compute_status(run_state) == RunStatus::Ok).await {
            run_state.record_failure(error.into());
        }
    }
    run_state.resources.shared_objects.clear();
    compute_status(run_state)
}

fn compute_status(run_state: &RunState) -> RunStatus {
    if run_state.nesting.has_unsupported() {
        RunStatus::Unsupported
    } else if !run_state.progress.failures.lock().is_empty() {
        RunStatus::Failed
    } else if run_state.control.is_interrupted() || run_state.nesting.is_caller_stopped() {
        RunStatus::Stopped
    } else {
        RunStatus::Ok
    }
}

async fn run_copy(
    run_state: Arc<RunState>,
    stop_tokens: Arc<[CancellationToken]>,
    step_index: usize,
    mut cx: StepContext,
) {
    let result = run_supervised(
        async { run_state.plan.steps[step_index].implementation.run(&mut cx).await },
        &stop_tokens[step_index],
        STOP_GRACE_PERIOD,
    )
    .await;
    let state = match result {
        Ok(()) => StepState::Finished,
        Err(StepError::Stopped) => StepState::Stopped,
        Err(StepError::Failed(failure)) => {
            run_state.record_failure(failure.with_step(cx.name()));
            stop_after_failure(&run_state, &stop_tokens, step_index);
            StepState::Failed
        }
    };
    cx.finish_initialization();
    cx.receiving.input_queues.close_receiver();
    cx.sending.close(if state == StepState::Finished { StreamEnd::Complete } else { StreamEnd::Aborted });
    drop(cx);
    run_state.progress.steps[step_index].record_copy_end(state);
}

/// Runs a step's or an entry's `future`. A panic becomes an error, and `future` is dropped `grace_period` after `stop`.
pub(crate) async fn run_supervised<T>(
    future: impl Future<Output = StepResult<T>>,
    stop: &CancellationToken,
    grace_period: Duration,
) -> StepResult<T> {
    tokio::select! {
        result = AssertUnwindSafe(future).catch_unwind() => {
            result.unwrap_or_else(|_| Err(Failure::new_internal().into()))
        }
        () = stop.cancelled().then(|()| tokio::time::sleep(grace_period)) => Err(StepError::Stopped),
    }
}

fn stop_after_failure(run_state: &RunState, stop_tokens: &[CancellationToken], failed_index: usize) {
    if !run_state.start_barrier.is_open() {
        run_state.start_barrier.mark_failed();
        return run_state.control.stop.cancel();
    }
    let downstream_flags = run_state.plan.compute_downstream_flags(failed_index);
    stop_tokens
        .iter()
        .zip(downstream_flags)
        .filter(|(_, is_downstream)| !is_downstream)
        .for_each(|(stop, _)| stop.cancel());
    let stop = run_state.control.stop.clone();
    tokio::spawn(tokio::time::sleep(FAILURE_GRACE_PERIOD).map(move |()| stop.cancel()));
}
