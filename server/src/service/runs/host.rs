//! Executes a run inside its worker process, and reports its state to the server as [`RunEvent`]s.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use samovar_api::runs::{RunAction, ThroughputSample};
use samovar_api::timeline::Timeline;
use samovar_runtime::Run;
use samovar_shared::api::rows::BreakpointHit;
use samovar_shared::api::run::{LogLine, RunCompletion, StepProgress};
use samovar_shared::document::Kind;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Notify, mpsc, watch};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::RunSpec;
use super::throughput::ThroughputSampler;
use crate::service::ServiceResult;
use crate::service::breakpoint::Breakpoint;
use crate::service::history::build_timeline;
use crate::service::snapshots::Snapshot;

/// The number of rows of each step that a run samples for display.
const SAMPLE_ROWS: usize = 100;
/// Half the interval of a socket's updates, so that each of those has new counters.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);
const HISTORY_INTERVAL: Duration = Duration::from_millis(250);
/// After a log event, the next is delayed by this much for each line that it had, up to `MAX_LOG_DELAY`. An occasional
/// line thus reaches the server before a crash can lose it, and a flood of lines is sent in batches.
const LOG_DELAY_PER_LINE: Duration = Duration::from_millis(1);
const MAX_LOG_DELAY: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub enum RunEvent {
    Progress(RunProgress),
    /// The lines since the previous such event.
    Log(Vec<LogLine>),
    History(HistoryDetail),
}

/// What only the run history needs.
#[derive(Serialize, Deserialize)]
pub struct HistoryDetail {
    pub timeline: Timeline,
    /// With the secrets redacted that the run has used so far, also in a file whose name is only known at run time.
    pub parameters: Vec<(String, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RunProgress {
    pub steps: Vec<StepProgress>,
    pub throughput_samples: Vec<ThroughputSample>,
    /// The number of the server's actions that `is_paused` and `breakpoint_hit` reflect.
    pub applied_action_count: usize,
    pub is_paused: bool,
    pub breakpoint_hit: Option<BreakpointHit>,
}

#[derive(Serialize, Deserialize)]
pub struct RunOutcome {
    pub completion: RunCompletion,
    pub result: ResultSummary,
    /// The worker stopped the run because it is exiting, as after a termination signal.
    pub is_terminated: bool,
}

/// The members of a run's result that Carte reports.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct ResultSummary {
    pub error_count: u64,
    pub exit_status: i32,
}

pub struct RunHost {
    started_run: OnceLock<StartedRun>,
    action_sender: mpsc::UnboundedSender<RunAction>,
    action_receiver: Mutex<mpsc::UnboundedReceiver<RunAction>>,
}

struct StartedRun {
    run: Run,
    breakpoint: Option<Arc<Breakpoint>>,
}

impl Default for RunHost {
    fn default() -> Self {
        let (action_sender, action_receiver) = mpsc::unbounded_channel();
        Self { started_run: OnceLock::new(), action_sender, action_receiver: Mutex::new(action_receiver) }
    }
}

impl RunHost {
    /// The action takes effect once the run has started.
    pub fn enqueue_action(&self, action: RunAction) {
        _ = self.action_sender.send(action);
    }

    /// Returns the sampled rows of `step`, or its last rows if the run is paused at its breakpoint. `None` until the run
    /// has started.
    pub fn create_snapshot(&self, step: &str) -> Option<Snapshot> {
        let StartedRun { run, breakpoint } = self.started_run.get()?;
        let hit = breakpoint.as_ref().and_then(|breakpoint| breakpoint.get_hit());
        Some(match hit.filter(|hit| hit.summary.step == step) {
            Some(hit) => Snapshot::from_hit(run, hit),
            None => Snapshot::from_samples(run, step),
        })
    }

    /// Runs the document `bytes`, until it ends or `cancel_token` stops it. The last events have its final state.
    pub async fn execute_run(
        &self,
        spec: &RunSpec,
        masked_parameters: &[(String, String)],
        bytes: &[u8],
        cancel_token: &CancellationToken,
        send_event: &(dyn Fn(RunEvent) + Sync),
    ) -> ServiceResult<RunOutcome> {
        let (mut request, breakpoint) = spec.build_request(bytes)?;
        request.max_sample_rows = SAMPLE_ROWS;
        request.max_input_sample_rows = SAMPLE_ROWS;
        let line_logged = Arc::new(Notify::new());
        let listener_notify = line_logged.clone();
        request.log_listener = Some(Box::new(move |_| listener_notify.notify_one()));
        let started_run = self.started_run.get_or_init(|| StartedRun { run: Run::start(request), breakpoint });
        let run = &started_run.run;

        let log_sender = LogSender { run, send_event, next_line: AtomicU64::new(0) };
        let send_history_detail = || {
            let redact_parameter = |(name, value): &(String, String)| (name.clone(), run.redact_secrets(value));
            let parameters = masked_parameters.iter().map(redact_parameter).collect();
            send_event(RunEvent::History(HistoryDetail { timeline: build_timeline(run), parameters }));
        };
        let stream_history_details = async {
            loop {
                send_history_detail();
                sleep(HISTORY_INTERVAL).await;
            }
        };
        let mut controller = RunController::new(started_run);
        let mut actions = self.action_receiver.lock().await;
        let completion = tokio::select! {
            completion = controller.control_run(&mut actions, cancel_token, send_event) => completion,
            never = log_sender.stream_lines(&line_logged) => match never {},
            never = stream_history_details => never,
        };
        log_sender.send_new_lines();
        send_history_detail();
        let result = run.get_result();
        Ok(RunOutcome {
            completion,
            result: ResultSummary { error_count: result.error_count, exit_status: result.exit_status },
            is_terminated: cancel_token.is_cancelled(),
        })
    }
}

struct LogSender<'a> {
    run: &'a Run,
    send_event: &'a (dyn Fn(RunEvent) + Sync),
    next_line: AtomicU64,
}

impl LogSender<'_> {
    /// Returns the number of lines that it has sent.
    fn send_new_lines(&self) -> usize {
        let lines = self.run.get_log_lines_since(self.next_line.load(Ordering::Relaxed));
        let line_count = lines.len();
        if let Some(last_line) = lines.last() {
            self.next_line.store(last_line.sequence_number + 1, Ordering::Relaxed);
            (self.send_event)(RunEvent::Log(lines));
        }
        line_count
    }

    async fn stream_lines(&self, line_logged: &Notify) -> Infallible {
        loop {
            line_logged.notified().await;
            sleep((LOG_DELAY_PER_LINE * self.send_new_lines() as u32).min(MAX_LOG_DELAY)).await;
        }
    }
}

/// Applies actions and breakpoint hits to a run, and reports its progress.
struct RunController<'a> {
    run: &'a Run,
    breakpoint: Option<&'a Breakpoint>,
    start_time: Instant,
    applied_action_count: usize,
    /// In milliseconds since `start_time`. The current pause ends at `u64::MAX`.
    pauses: Vec<Range<u64>>,
    sampler: ThroughputSampler,
}

impl<'a> RunController<'a> {
    fn new(started_run: &'a StartedRun) -> Self {
        Self {
            run: &started_run.run,
            breakpoint: started_run.breakpoint.as_deref(),
            start_time: Instant::now(),
            applied_action_count: 0,
            pauses: Vec::new(),
            sampler: ThroughputSampler::new(started_run.run.document().kind()),
        }
    }

    async fn control_run(
        &mut self,
        actions: &mut mpsc::UnboundedReceiver<RunAction>,
        cancel_token: &CancellationToken,
        send_event: &(dyn Fn(RunEvent) + Sync),
    ) -> RunCompletion {
        let run = self.run;
        let mut hits = self.breakpoint.map_or_else(|| watch::channel(None).1, |breakpoint| breakpoint.hit.subscribe());
        hits.mark_changed();
        let mut is_terminating = false;
        loop {
            send_event(RunEvent::Progress(self.collect_progress(false)));
            tokio::select! {
                completion = run.wait() => {
                    self.breakpoint.into_iter().for_each(Breakpoint::release);
                    send_event(RunEvent::Progress(self.collect_progress(true)));
                    return completion;
                }
                Some(action) = actions.recv() => {
                    self.applied_action_count += 1;
                    self.apply_action(action);
                }
                Ok(()) = hits.changed() => {
                    if self.get_breakpoint_hit().is_some() {
                        self.apply_action(RunAction::Pause);
                    }
                }
                () = cancel_token.cancelled(), if !is_terminating => {
                    is_terminating = true;
                    self.apply_action(RunAction::Stop);
                }
                () = sleep(PROGRESS_INTERVAL) => {}
            }
        }
    }

    fn apply_action(&mut self, action: RunAction) {
        let is_paused = action == RunAction::Pause;
        if action == RunAction::Stop {
            self.run.stop();
        }
        self.run.set_paused(is_paused);
        let now = self.start_time.elapsed().as_millis() as u64;
        match self.pauses.last_mut().filter(|pause| pause.end == u64::MAX) {
            Some(pause) if !is_paused => pause.end = now,
            None if is_paused => self.pauses.push(now..u64::MAX),
            _ => {}
        }
        if let Some(breakpoint) = self.breakpoint.filter(|_| !is_paused) {
            if action != RunAction::Resume {
                breakpoint.disable();
            }
            breakpoint.release();
        }
    }

    fn get_breakpoint_hit(&self) -> Option<BreakpointHit> {
        Some(self.breakpoint?.get_hit()?.summary)
    }

    fn collect_progress(&mut self, has_ended: bool) -> RunProgress {
        let mut steps = self.run.get_progress();
        self.sampler.sample_if_due(&steps, self.start_time.elapsed(), has_ended);
        if self.run.document().kind() == Kind::Transformation {
            // The rates of steps are based on `elapsed_ms`, which must therefore exclude the pauses.
            for step in &mut steps {
                let get_overlap = |pause: &Range<u64>| pause.end.min(step.elapsed_ms).saturating_sub(pause.start);
                step.elapsed_ms -= self.pauses.iter().map(get_overlap).sum::<u64>();
            }
        }
        RunProgress {
            steps,
            throughput_samples: self.sampler.samples().to_vec(),
            applied_action_count: self.applied_action_count,
            is_paused: self.pauses.last().is_some_and(|pause| pause.end == u64::MAX),
            breakpoint_hit: self.get_breakpoint_hit(),
        }
    }
}
