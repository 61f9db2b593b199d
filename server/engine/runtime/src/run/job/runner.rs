//! What the branches of one job share: the execution of a single entry, and the job's part of the checkpoint.

use std::sync::Arc;
use std::time::Duration;

use samovar_core::error::StepError;
use samovar_io::WriterId;
use samovar_shared::api::run::{LogLevel, StepState};
use samovar_shared::error::{ErrorCode, Failure};

use super::context::EntryContext;
use super::resume_points::ResumePolicy;
use crate::graph::format_followed_hops;
use crate::run::checkpoint::progress::{CompletedEntry, EntryId, EntryInput, EntryProgress, JobProgress};
use crate::run::nesting::row_totals::format_counters;
use crate::run::plan::validation::validate_resolved_values;
use crate::run::registry::ActionRegistration;
use crate::run::state::RunState;
use crate::run::supervisor::run_supervised;

/// Longer than a step's, so that a transformation has ended before the entry that waits for it is dropped.
const STOP_GRACE_PERIOD: Duration = Duration::from_millis(800);

pub(super) struct JobRunner {
    pub run_state: Arc<RunState>,
    pub progress: Arc<JobProgress>,
    pub policy: ResumePolicy,
}

impl JobRunner {
    pub fn is_stopped(&self) -> bool {
        self.run_state.control.stop.is_cancelled()
    }

    pub fn is_checkpointed(&self) -> bool {
        self.run_state.nesting.is_checkpointed()
    }

    pub fn save_checkpoint(&self) {
        self.run_state.save_checkpoint();
    }

    pub fn get_registration(&self, index: usize) -> &'static ActionRegistration {
        let config = &self.run_state.config;
        config
            .registry
            .find_action(&config.document.steps()[index].type_id)
            .expect("a job with an unknown entry is rejected before it runs")
    }

    /// Records what a resumed run must find unchanged in order to skip `entry`.
    pub fn record_completion(&self, entry: &EntryProgress, success: bool) {
        let JobProgress { path, document, completed, .. } = &*self.progress;
        let index = entry.index;
        let files = entry.state.lock().files.clone();
        completed.lock().record((index, success), files, |files| CompletedEntry {
            entry: EntryId::new(document, index),
            success,
            settings_digest: self
                .run_state
                .nesting
                .root
                .checkpointer
                .digests
                .get_digests(path, document)
                .get_entry_digest(index),
            hops: format_followed_hops(document, index, self.get_registration(index).evaluates, success),
            files,
        });
    }

    /// Runs one entry, whose output paths are registered under `branch`. Returns the input of its successors.
    pub async fn run_entry(&self, progress: &Arc<EntryProgress>, branch: &WriterId) -> (EntryInput, StepState) {
        let (run_state, index, previous) = (&self.run_state, progress.index, &progress.input);
        let entry = &run_state.config.document.steps()[index];
        let registration = self.get_registration(index);
        let mut paused = run_state.control.paused.subscribe();
        run_state.control.stop.run_until_cancelled(async { paused.wait_for(|paused| !paused).await.is_ok() }).await;
        run_state.logger.info(format!("Starting entry [{}]", entry.name));
        run_state.progress.entries.record_start(index);

        let mut cx = EntryContext::new(run_state, progress, branch);
        let first_line = run_state.logger.get_next_line_number();
        let execution = async {
            validate_resolved_values(run_state, index, cx.variables())?;
            (registration.run)(&entry.element, &mut cx).await
        };
        let entry_result = run_supervised(execution, &run_state.control.stop, STOP_GRACE_PERIOD).await;
        let create_failure = |failure: Failure| Some(run_state.logger.redact_failure(failure.with_step(&entry.name)));
        let (state, failure) = match entry_result {
            Ok(true) => (StepState::Finished, previous.failure.clone().filter(|_| cx.result.error_count > 0)),
            Ok(false) if !registration.evaluates => (StepState::Failed, previous.failure.clone()),
            Ok(false) => {
                let message = "its result is a failure, and no later entry handles it";
                (StepState::Failed, create_failure(Failure::new_data_free(ErrorCode::EntryFailed, message)))
            }
            Err(StepError::Stopped) => (StepState::Stopped, None),
            Err(StepError::Failed(failure)) => {
                cx.logger().write(LogLevel::Error, &failure.message);
                cx.result.error_count = cx.result.error_count.max(1);
                (StepState::Failed, create_failure(*failure))
            }
        };
        cx.result.success = state == StepState::Finished;
        run_state.nesting.root.timeline.record_end(cx.span, state);
        if let Some(totals) = cx.row_totals {
            cx.logger().info(format!("Rows: {}", format_counters(totals)));
        }
        cx.result.log_lines = first_line..run_state.logger.get_next_line_number();
        run_state.progress.entries.record_end(index, state, &cx.result);
        run_state.logger.info(format!("Finished job entry [{}] (result=[{}])", entry.name, cx.result.success));
        (EntryInput { result: cx.result, failure, entry_number: previous.entry_number + 1 }, state)
    }
}
