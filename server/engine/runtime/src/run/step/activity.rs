//! Detects that a run has stalled: every step waits for another, or for something that only another can release.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use samovar_core::error::StepResult;
use samovar_shared::error::{ErrorCode, Failure};

use super::StepContext;
use crate::run::state::RunState;
use crate::stream::input_queues::InputQueues;

/// Shared by all steps of a run.
#[derive(Default)]
pub(super) struct Activity {
    /// The number of step copies that are not waiting for another step, and of their parallel tasks.
    active_count: AtomicUsize,
    activation_count: AtomicU64,
}

impl Activity {
    pub fn activate(&self) {
        self.activation_count.fetch_add(1, SeqCst);
        self.active_count.fetch_add(1, SeqCst);
    }

    pub fn deactivate(&self) {
        self.active_count.fetch_sub(1, SeqCst);
    }

    pub fn start_task(self: &Arc<Self>) -> ActiveTask {
        self.activate();
        ActiveTask(self.clone())
    }
}

/// Counts as active until it is dropped.
pub(super) struct ActiveTask(Arc<Activity>);

impl Drop for ActiveTask {
    fn drop(&mut self) {
        self.0.deactivate();
    }
}

pub struct StallDetector {
    run_state: Arc<RunState>,
    activity: Arc<Activity>,
    /// The activation count of the current stall, and when it was first seen.
    stall: Option<(u64, Instant)>,
}

impl StallDetector {
    /// Returns for how long successive calls have found no step active, other than `blocked_count` blocked copies.
    pub fn measure_stall(&mut self, blocked_count: usize) -> Duration {
        let is_stalled = self.activity.active_count.load(SeqCst) <= blocked_count
            && !*self.run_state.control.paused.borrow()
            && self.run_state.progress.failures.lock().is_empty();
        let activation_count = self.activity.activation_count.load(SeqCst);
        let ongoing_stall = self.stall.filter(|(count, _)| *count == activation_count);
        self.stall = is_stalled.then(|| ongoing_stall.unwrap_or((activation_count, Instant::now())));
        self.stall.map_or(Duration::ZERO, |(_, start_time)| start_time.elapsed())
    }

    /// Records `message` as the failure of the step `step_name`, and stops all steps.
    pub fn fail_run(&self, step_name: &str, message: &str) {
        self.run_state.record_failure(Failure::new(ErrorCode::Deadlock, message).with_step(step_name));
        self.run_state.control.stop.cancel();
    }
}

/// The input queues of one step copy, for use by another task.
pub struct InputQueuesHandle(Arc<InputQueues>);

impl InputQueuesHandle {
    /// For the rest of the run, a full queue spills and does not block its sender.
    pub fn disable_backpressure(&self) {
        self.0.disable_backpressure();
    }
}

impl StepContext {
    pub fn create_stall_detector(&self) -> StallDetector {
        StallDetector { run_state: self.run_state.clone(), activity: self.activity.clone(), stall: None }
    }

    pub fn get_input_queues(&self) -> InputQueuesHandle {
        InputQueuesHandle(self.receiving.input_queues.clone())
    }

    /// Waits for `event`, which another step causes. Rows that arrive meanwhile are queued, and spilled if necessary.
    pub async fn wait_with_spilling<T>(&mut self, event: impl Future<Output = T>) -> StepResult<T> {
        let input_queues = self.receiving.input_queues.clone();
        self.wait_idle(input_queues.wait_with_spilling(event)).await
    }
}
