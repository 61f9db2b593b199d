//! The server's copy of the state of a run, which its worker process keeps up to date.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_api::runs::{RunAction, RunId, RunState, RunSummary, RunUpdate, ThroughputSample};
use samovar_core::log::LineBuffer;
use samovar_shared::api::run::{LogLevel, LogLine, RunCompletion, RunStatus, StepState};
use samovar_shared::document::{Document, Kind};
use samovar_shared::error::{ErrorCode, Failure};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::host::{HistoryDetail, ResultSummary, RunEvent, RunOutcome, RunProgress};
use super::{RunSpec, StopCause};
use crate::service::worker::{CallError, Command, Request, Worker, WorkerPool, decode_response};
use crate::service::{ErrorKind, ServiceError};

/// A worker whose run has not ended this long after a stop is killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(15);

pub struct LiveRun {
    pub document: Document,
    pub path: PathBuf,
    pub summary: watch::Sender<RunSummary>,
    stop_token: CancellationToken,
    stop_cause: OnceLock<StopCause>,
    state: Mutex<MirroredState>,
}

#[derive(Default)]
struct MirroredState {
    /// `None` until the worker is started.
    worker: Option<Weak<Worker>>,
    /// Every action since the run left the queue.
    actions: Vec<RunAction>,
    progress: RunProgress,
    log: LineBuffer,
    result: ResultSummary,
    history_detail: Option<HistoryDetail>,
}

impl LiveRun {
    pub fn new(document: Document, path: PathBuf, summary: RunSummary) -> Self {
        let progress = RunProgress { throughput_samples: vec![ThroughputSample::default()], ..RunProgress::default() };
        Self {
            document,
            path,
            summary: watch::Sender::new(summary),
            stop_token: CancellationToken::new(),
            stop_cause: OnceLock::new(),
            state: Mutex::new(MirroredState { progress, ..MirroredState::default() }),
        }
    }

    pub fn get_id(&self) -> RunId {
        self.summary.borrow().id
    }

    pub fn is_active(&self) -> bool {
        self.summary.borrow().state.is_active()
    }

    /// It is complete once the run has ended.
    pub fn get_result(&self) -> ResultSummary {
        self.state.lock().result
    }

    /// Returns the worker that has the run's sample rows, or `None` if the run has none.
    pub(super) fn find_sample_worker(&self) -> Result<Option<Arc<Worker>>, ServiceError> {
        let worker = self.state.lock().worker.clone().filter(|_| self.document.kind() == Kind::Transformation);
        let create_error =
            || ServiceError::not_found(format!("The rows of run {} are no longer in memory.", self.get_id()));
        worker.map(|worker| worker.upgrade().filter(|worker| !worker.has_exited()).ok_or_else(create_error)).transpose()
    }

    /// Waits until the run has ended and its completion is stored in the history.
    pub async fn wait_for_completion(&self) -> RunCompletion {
        let mut receiver = self.summary.subscribe();
        loop {
            if let RunState::Ended(completion) = &receiver.borrow_and_update().state {
                return completion.clone();
            }
            _ = receiver.changed().await;
        }
    }

    /// Applies `action`. A queued run can only be stopped.
    pub fn apply_action(&self, action: RunAction) {
        let mut state = self.state.lock();
        if action == RunAction::Stop {
            self.stop_token.cancel();
        } else if !matches!(self.summary.borrow().state, RunState::Running | RunState::Paused) {
            return;
        }
        state.actions.push(action);
        if let Some(worker) = state.worker.as_ref().and_then(Weak::upgrade) {
            worker.send_command(&Command::ControlRun(action));
        }
        if action != RunAction::Pause {
            state.progress.breakpoint_hit = None;
        }
        self.set_paused(action == RunAction::Pause);
    }

    /// Has no effect if the run is already stopping.
    pub(super) fn set_stop_cause(&self, cause: StopCause) {
        if !self.stop_token.is_cancelled() {
            _ = self.stop_cause.set(cause);
        }
    }

    fn apply_stop_cause(&self, mut completion: RunCompletion) -> RunCompletion {
        if let Some(cause) = self.stop_cause.get()
            && let Some(failure) = cause.apply_to(&mut completion)
        {
            self.record_failure(failure);
        }
        completion
    }

    fn set_paused(&self, is_paused: bool) {
        self.summary.send_if_modified(|summary| {
            let new_state = match summary.state {
                RunState::Running if is_paused => RunState::Paused,
                RunState::Paused if !is_paused => RunState::Running,
                _ => return false,
            };
            summary.state = new_state;
            true
        });
    }

    fn apply_event(&self, event: RunEvent) {
        let mut state = self.state.lock();
        match event {
            RunEvent::Log(lines) => lines.into_iter().for_each(|line| state.log.push(line)),
            RunEvent::History(detail) => state.history_detail = Some(detail),
            RunEvent::Progress(mut progress) => {
                // An event that predates an action must not undo it.
                if progress.applied_action_count == state.actions.len() {
                    self.set_paused(progress.is_paused);
                } else {
                    progress.breakpoint_hit = state.progress.breakpoint_hit.take();
                }
                state.progress = progress;
            }
        }
    }

    /// Executes `spec` in a worker once `acquire_permit` yields a permit, which is held until the run has ended.
    pub(super) async fn execute_run<T>(
        self: &Arc<Self>,
        workers: &WorkerPool,
        spec: RunSpec,
        acquire_permit: impl Future<Output = Option<T>>,
    ) -> RunCompletion {
        let permit = self.stop_token.run_until_cancelled(acquire_permit).await.flatten();
        let Some(_permit) = permit.filter(|_| !self.stop_token.is_cancelled()) else {
            let completion = RunCompletion { status: RunStatus::Stopped, failures: Vec::new(), elapsed_ms: 0 };
            return self.apply_stop_cause(completion);
        };
        self.summary.send_modify(|summary| {
            if summary.state == RunState::Queued {
                summary.state = RunState::Running;
            }
        });
        let start_time = Instant::now();
        let timeout = spec.timeout;
        let enforce_timeout = async {
            if let Some(timeout) = timeout
                && self.stop_token.run_until_cancelled(sleep(timeout)).await.is_some()
            {
                self.set_stop_cause(StopCause::Timeout(timeout));
                self.apply_action(RunAction::Stop);
            }
            std::future::pending::<Infallible>().await
        };
        let result = tokio::select! {
            result = self.run_in_worker(workers, spec) => result,
            never = enforce_timeout => match never {},
        };
        let completion = match result {
            Ok(outcome) => {
                if outcome.is_terminated {
                    self.set_stop_cause(StopCause::WorkerSignal);
                }
                self.state.lock().result = outcome.result;
                outcome.completion
            }
            Err(error) => self.record_worker_error(error, start_time.elapsed()),
        };
        self.apply_stop_cause(completion)
    }

    async fn run_in_worker(self: &Arc<Self>, workers: &WorkerPool, mut spec: RunSpec) -> Result<RunOutcome, CallError> {
        let live_run = Arc::downgrade(self);
        let worker = workers.spawn_run_worker(Box::new(move |event| {
            if let Some(live_run) = live_run.upgrade() {
                live_run.apply_event(event);
            }
        }))?;
        {
            let mut state = self.state.lock();
            state.actions.iter().for_each(|action| worker.send_command(&Command::ControlRun(*action)));
            state.worker = Some(Arc::downgrade(&worker));
        }
        let enforce_stop = async {
            self.stop_token.cancelled().await;
            sleep(STOP_TIMEOUT).await;
            let message =
                format!("the run did not stop within {} s, so its worker process was killed", STOP_TIMEOUT.as_secs());
            worker.kill(Failure::new_data_free(ErrorCode::Timeout, message));
            std::future::pending::<Infallible>().await
        };
        let document = spec.document.take().unwrap_or_default();
        let request = Request::Run { spec: spec.into(), masked_parameters: self.summary.borrow().parameters.clone() };
        let body = tokio::select! {
            result = worker.call(request, &document) => result?,
            never = enforce_stop => match never {},
        };
        let outcome = decode_response(&body).map_err(CallError::Service)?;
        if self.document.kind() == Kind::Transformation {
            workers.retain_finished_worker(worker);
        }
        Ok(outcome)
    }

    /// Ends a run whose worker reported no outcome. The counters and the log remain as it last reported them.
    fn record_worker_error(&self, error: CallError, elapsed: Duration) -> RunCompletion {
        let mut failure = match error {
            CallError::Process(failure) => *failure,
            CallError::Service(error) if error.kind == ErrorKind::Internal => Failure::new(ErrorCode::Internal, error),
            CallError::Service(error) => Failure::new(ErrorCode::InvalidSetting, error),
        };
        self.record_failure(&failure);
        let is_stopped = self.stop_token.is_cancelled();
        let (status, final_state) =
            if is_stopped { (RunStatus::Stopped, StepState::Stopped) } else { (RunStatus::Failed, StepState::Failed) };
        let is_active = |state: StepState| matches!(state, StepState::Starting | StepState::Running);
        let MirroredState { progress, history_detail, .. } = &mut *self.state.lock();
        progress.breakpoint_hit = None;
        let mut active_steps: Vec<_> = progress.steps.iter_mut().filter(|step| is_active(step.state)).collect();
        // The steps of a transformation are all active at once, so none of them can be named as the cause.
        if let ([entry], Kind::Job) = (&mut active_steps[..], self.document.kind()) {
            entry.state = final_state;
            failure.step = Some(entry.name.clone());
        } else {
            active_steps.iter_mut().for_each(|step| step.state = StepState::Stopped);
        }
        let spans = history_detail.iter_mut().flat_map(|detail| &mut detail.timeline.spans);
        spans.filter(|span| is_active(span.state)).for_each(|span| span.state = final_state);
        RunCompletion { status, failures: vec![failure], elapsed_ms: elapsed.as_millis() as u64 }
    }

    /// Logs and counts a `failure` that the run itself has not seen.
    fn record_failure(&self, failure: &Failure) {
        let mut state = self.state.lock();
        let line = LogLine {
            sequence_number: state.log.get_next_number(),
            time: jiff::Timestamp::now().as_millisecond(),
            level: LogLevel::Error,
            step: None,
            text: failure.message.clone(),
        };
        state.log.push(line);
        state.result.error_count += 1;
    }

    /// Returns the run's current state, with the log starting at `first_log_line`.
    pub fn build_update(&self, first_log_line: u64) -> RunUpdate {
        let state = self.state.lock();
        // Read under the lock: an update whose state is `Ended` must contain the final counters and log lines.
        let summary = self.summary.borrow().clone();
        RunUpdate {
            summary,
            steps: state.progress.steps.clone(),
            throughput_samples: state.progress.throughput_samples.clone(),
            log: state.log.get_lines_since(first_log_line),
            is_archived: false,
            breakpoint_hit: state.progress.breakpoint_hit.clone(),
            timeline: None,
        }
    }

    /// [`Self::build_update`], with the timeline and the parameters that the history records.
    pub(super) fn build_history_update(&self, first_log_line: u64) -> RunUpdate {
        let mut update = self.build_update(first_log_line);
        if let Some(detail) = &self.state.lock().history_detail {
            update.timeline = Some(detail.timeline.clone());
            update.summary.parameters.clone_from(&detail.parameters);
        }
        update
    }
}
