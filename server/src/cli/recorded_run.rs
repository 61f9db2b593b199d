//! Records the run of a command in the history. A failure to record never affects the run or the exit code.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use samovar_api::runs::{RunId, RunOrigin, RunState, RunSummary, RunUpdate, Trigger};
use samovar_core::executor::get_runtime;
use samovar_core::platform::get_user_name;
use samovar_runtime::{CheckpointTarget, Run, RunRequest};
use samovar_shared::api::run::{LogLevel, RunCompletion, RunStatus};
use samovar_shared::document::Kind;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::secrets::redact_text;
use tokio::task::JoinHandle;

use crate::service::documents::to_absolute_path;
use crate::service::history::{History, RunDescription, RunRecorder, build_timeline, get_checkpoint_path};
use crate::service::runs::StopCause;

/// How long a job that did not succeed waits for a locked history, in order to print its id.
const ID_TIMEOUT: Duration = Duration::from_secs(1);

/// The recording of a command's run.
pub struct CommandRecording {
    history: Arc<History>,
    recorder: Arc<RunRecorder>,
    poll_task: Option<JoinHandle<()>>,
    stop_cause: Option<StopCause>,
}

impl CommandRecording {
    /// Starts to record the run of `request`, and makes a job write a checkpoint, unless the history is disabled. The
    /// request's log listener must have been set.
    pub async fn start(
        request: &mut RunRequest,
        trigger: Trigger,
        resumed_run: Option<RunId>,
        start_entry: Option<String>,
    ) -> Option<Self> {
        let history = History::for_command().filter(|_| request.preview.is_none())?;
        let description = RunDescription::new(request, build_origin(trigger), false)
            .with_resumed_run(resumed_run)
            .with_start_entry(start_entry);
        let recorder = RunRecorder::start(history.clone(), description);
        request.checkpoint_target = CheckpointTarget::Deferred;
        // Only a resumed run waits for its id: it must have its own checkpoint before it invalidates the earlier one.
        if resumed_run.is_some()
            && let Some(id) = recorder.wait_for_id(ID_TIMEOUT).await
        {
            request.checkpoint_target = CheckpointTarget::Path(get_checkpoint_path(history.data_directory(), id));
        }
        let (log_recorder, print_line) = (recorder.clone(), request.log_listener.take());
        request.log_listener = Some(Box::new(move |line| {
            log_recorder.record_log_line(line);
            print_line.iter().for_each(|print_line| print_line(line));
        }));
        Some(Self { history, recorder, poll_task: None, stop_cause: None })
    }

    /// Records the progress of `run` until [`Self::finish`].
    pub fn follow_run(mut self, run: &Run) -> Self {
        let (recorder, run) = (self.recorder.clone(), run.clone());
        let data_directory = self.history.data_directory().to_owned();
        self.poll_task = Some(tokio::spawn(async move {
            let parameters = recorder.list_initial_parameters().await;
            let start_checkpoints = async {
                if let Some(id) = recorder.wait_for_id(Duration::MAX).await {
                    run.set_checkpoint_path(get_checkpoint_path(&data_directory, id));
                }
            };
            let poll_updates = recorder.poll_updates(|_| build_run_update(&run, RunState::Running, &parameters));
            match futures_util::future::join(start_checkpoints, poll_updates).await.1 {}
        }));
        self
    }

    /// `stop_cause` affects only the completion that the history records.
    pub fn with_stop_cause(self, stop_cause: Option<StopCause>) -> Self {
        Self { stop_cause, ..self }
    }

    /// Records the end of `run`. If it is a job that did not succeed, logs and returns its id. Must be called outside a
    /// Tokio runtime.
    pub fn finish(self, run: &Run, completion: &RunCompletion, log: &dyn Fn(LogLevel, &str)) -> Option<RunId> {
        let data_directory = self.history.data_directory().to_owned();
        match get_runtime().block_on(self.record_end(run, completion)) {
            Ok(id) => id.inspect(|&id| {
                log(LogLevel::Minimal, &format!("Run {id}. For details: samovar runs show {id}"));
                if get_checkpoint_path(&data_directory, id).is_file() {
                    log(LogLevel::Minimal, &format!("To continue it: samovar run --resume {id}"));
                }
            }),
            Err(error) => {
                log(LogLevel::Detailed, &format!("The run was not recorded in the history: {error:#}"));
                None
            }
        }
    }

    async fn record_end(self, run: &Run, completion: &RunCompletion) -> anyhow::Result<Option<RunId>> {
        if let Some(poll_task) = self.poll_task {
            poll_task.abort();
            // Otherwise its last update could replace the final one.
            _ = poll_task.await;
        }
        let parameters = self.recorder.list_initial_parameters().await;
        let needs_id = run.document().kind() == Kind::Job && completion.status != RunStatus::Ok;
        let id = if needs_id { self.recorder.wait_for_id(ID_TIMEOUT).await } else { None };
        id.into_iter().for_each(|id| run.set_checkpoint_path(get_checkpoint_path(self.history.data_directory(), id)));
        let mut completion = completion.clone();
        if let Some(cause) = self.stop_cause {
            cause.apply_to(&mut completion);
        }
        let result = self.recorder.finish(build_run_update(run, RunState::Ended(completion), &parameters)).await;
        self.history.detach();
        result.map(|()| id)
    }
}

/// Records that `error` prevented a run of the file at `path` from starting.
pub fn record_rejected_run(path: &Path, trigger: Trigger, error: &anyhow::Error) {
    let Some(history) = History::for_command() else { return };
    let description = RunDescription::without_request(to_absolute_path(path), build_origin(trigger));
    let failure = Failure::new_data_free(ErrorCode::Unclassified, redact_text(&format!("{error:#}")));
    let completion = RunCompletion { status: RunStatus::Failed, failures: vec![failure], elapsed_ms: 0 };
    let update = build_empty_update(RunState::Ended(completion));
    _ = get_runtime().block_on(async { RunRecorder::start(history.clone(), description).finish(update).await });
    history.detach();
}

fn build_origin(trigger: Trigger) -> RunOrigin {
    RunOrigin { trigger, user: get_user_name().or_else(|| std::env::var("USERNAME").ok()) }
}

fn build_empty_update(state: RunState) -> RunUpdate {
    RunUpdate {
        summary: RunSummary { id: 0, start_time: 0, state, parameters: Vec::new(), has_unsaved_changes: false },
        steps: Vec::new(),
        throughput_samples: Vec::new(),
        log: Vec::new(),
        is_archived: false,
        breakpoint_hit: None,
        timeline: None,
    }
}

/// The update has no log lines, since the listener records them.
fn build_run_update(run: &Run, state: RunState, parameters: &[(String, String)]) -> RunUpdate {
    let mut update =
        RunUpdate { steps: run.get_progress(), timeline: Some(build_timeline(run)), ..build_empty_update(state) };
    update.summary.parameters =
        parameters.iter().map(|(name, value)| (name.clone(), run.redact_secrets(value))).collect();
    update
}
